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
    review,
    simulation,
)
from annomap_assets.report.view import View
from annomap_assets.report.wording import counted

_SECTIONS = (review, maps, annotators, progress, agreement, paper, groups, labellers, simulation, about)
# Each topic's heading, and the section that holds its evidence.
_TOPICS = {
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

    def __init__(self, view: View, description: str) -> None:
        self.view = view
        self.description = description

    @cached_property
    def sections(self) -> list[Section]:
        return [module.section(self.view) for module in _SECTIONS]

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
                *(counted(size[f"{noun}s"], noun) for noun in ("item", "vote", "annotator")),
                counted(size["classes"], "class", "classes"),
            ],
            findings=[(*_TOPICS[topic], group) for topic, group in topics.items()],
            command=stored.command(),
            sections=self.sections,
            data=explorer_data(self.view),
        )
