"""A dataset's page."""

from functools import cached_property

from annomap_assets.report.blocks import Figure, Figures, Section
from annomap_assets.report.explorer import explorer_data
from annomap_assets.report.findings import findings
from annomap_assets.report.html import render
from annomap_assets.report.sections import (
    about,
    agreement,
    annotators,
    groups,
    labellers,
    maps,
    paper,
    progress,
    rankings,
    review,
    scales,
    simulation,
    spans,
)
from annomap_assets.report.view import View
from annomap_assets.report.wording import counted

_SECTIONS = [
    each.section
    for each in (review, maps, annotators, progress, agreement, paper, groups, labellers, simulation, about)
]
_SECTIONS_OF_KIND = {
    "interval": [
        scales.review,
        maps.section,
        scales.annotators,
        progress.section,
        scales.agreement,
        scales.labellers,
        about.section,
    ],
    "spans": [spans.review, spans.agreement, spans.annotators, spans.labellers, spans.maps, about.section],
    "pair": [rankings.section, *_SECTIONS],
}
# Each topic's heading, and the section that holds its evidence.
_TOPICS = {
    "rankings": ("Ranking", "ranking"),
    "agreement": ("Agreement", "agreement"),
    "confidence": ("Confidence", "confidence"),
    "perspectives": ("Perspectives", "confidence"),
    "review": ("Labels", "review"),
    "progress": ("Progress", "progress"),
    "annotators": ("Annotators", "annotators"),
    "labellers": ("Machine labellers", "labellers"),
}


class Page:
    """Its sections are built once, for both the HTML and the figures' files."""

    def __init__(self, view: View, description: str, study: str | None) -> None:
        self.study = study
        self.view = view
        self.description = description

    @cached_property
    def sections(self) -> list[Section]:
        return [section(self.view) for section in _SECTIONS_OF_KIND.get(self.view.stored.kind, _SECTIONS)]

    def figures(self) -> list[Figure]:
        blocks = (block for section in self.sections for block in section.blocks)
        drawn = (figure for block in blocks if isinstance(block, Figures) for figure in block.figures)
        return [*maps.figures(self.view), *drawn]

    def html(self) -> str:
        stored, size = self.view.stored, self.view.statistics
        found = findings(stored, self.view.privacy.name, self.view.privacy.texts)
        topics = {each.topic: [one for one in found if one.topic == each.topic] for each in found}
        return render(
            "dataset.html",
            title=stored.dataset,
            description=self.description,
            sizes=[
                *(counted(size[f"{noun}s"], noun) for noun in ("item", "vote")),
                "annotators unknown" if stored.kind == "count" else counted(size["annotators"], "annotator"),
                "an interval scale"
                if stored.kind == "interval"
                else counted(size["classes"], "class", "classes"),
            ],
            findings=[(*_TOPICS[topic], group) for topic, group in topics.items()],
            command=stored.command(),
            sections=self.sections,
            data=None if stored.kind == "spans" else explorer_data(self.view),
        )
