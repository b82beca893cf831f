"""A dataset's page: the findings, the data map, and the evidence for each question a click away."""

from functools import cached_property
from pathlib import Path

from annomap_assets.report import html, paths
from annomap_assets.report.blocks import Figure, Link, Section
from annomap_assets.report.explorer import explorer_data
from annomap_assets.report.findings import all_findings
from annomap_assets.report.findings.finding import headlines
from annomap_assets.report.sections import (
    about,
    agreement,
    annotators,
    labellers,
    maps,
    progress,
    rankings,
    review,
    simulation,
)
from annomap_assets.report.view import View
from annomap_assets.report.wording import counted

# By the topic of the findings whose evidence they hold.
_FOLDED = {
    "rankings": ("The systems' ranking", rankings.blocks),
    "progress": ("Changes over time", progress.blocks),
    "agreement": ("How far the annotators agree", agreement.blocks),
    "review": ("Labels to review, and what people disagree about", review.blocks),
    "annotators": ("Annotators and their groups", annotators.blocks),
    "labellers": ("Machine labellers and their mistakes", labellers.blocks),
    "simulation": ("Why a machine looks worse than it is", simulation.blocks),
    "models": ("The models behind the map", maps.model_blocks),
    "about": ("About this page", about.blocks),
}


class Page:
    """Its sections are built once, for both the HTML and the figures' files."""

    def __init__(self, view: View, description: str, study: str | None) -> None:
        self.view, self.description, self.study = view, description, study
        self.found = all_findings(view.stored, view.privacy.name, view.privacy.texts)
        self.headlines = headlines(self.found)

    @cached_property
    def map(self) -> Section:
        return maps.section(self.view)

    @cached_property
    def folded(self) -> list[Section]:
        others = [each for each in self.found if each not in self.headlines]
        return [
            Section(topic, title, [*(each for each in others if each.topic == topic), *blocks(self.view)])
            for topic, (title, blocks) in _FOLDED.items()
        ]

    def figures(self) -> list[Figure]:
        blocks = (block for section in (self.map, *self.folded) for block in section.blocks)
        return [*maps.figures(self.view), *(block for block in blocks if isinstance(block, Figure))]

    def html(self) -> str:
        stored, size = self.view.stored, self.view.statistics
        own_path = paths.page_path(Path(), stored.dataset)
        people = self.view.privacy.counted(size["annotators"])
        classes = counted(size["classes"], "class", "classes")
        return html.page(
            stored.dataset,
            [
                *(counted(size[f"{noun}s"], noun) for noun in ("item", "vote")),
                "annotators unknown" if stored.kind == "count" else people,
                "an interval scale" if stored.kind == "interval" else classes,
            ],
            [self.map],
            self.folded,
            self.headlines,
            description=self.description,
            study=self.study and Link(self.study, paths.url_of(self.study, own_path)),
            data=None if stored.kind == "spans" else explorer_data(self.view),
        )
