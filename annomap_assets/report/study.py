"""A study's page, which sets its questions side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from annomap_assets.report import html
from annomap_assets.report.blocks import Block, Cell, Link, Listing, Notice, Section
from annomap_assets.report.findings import findings as findings_of
from annomap_assets.report.findings import studies
from annomap_assets.report.privacy import Privacy
from annomap_assets.report.sections import annotators
from annomap_assets.report.sections.agreement import coefficients
from annomap_assets.report.stored import Row
from annomap_assets.report.stored_study import Question, StoredStudy
from annomap_assets.report.view import ID_LENGTH, LINK_LENGTH, MOST_ITEMS
from annomap_assets.report.wording import (
    COEFFICIENTS,
    clipped,
    counted,
    decimal,
    estimate,
    listed,
    quoted,
    whole,
)
from annomap_assets.store.tables.labels import DATASET_STATISTICS

MOST_DRAWN = 24


@dataclass(frozen=True)
class StudyPage:
    study: StoredStudy
    privacy: Privacy

    def html(self, description: str) -> str:
        study = self.study
        tags = sum(each.stored.kind == "tag" for each in study.members.values())
        sizes = [
            counted(len(study.groups), "question") + f", with {counted(tags, 'tag')}" * bool(tags),
            *([counted(study.queue.height, "item")] if study.queue.height else []),
            self.privacy.counted(len(self.privacy.pseudonyms)),
        ]
        folded = [
            Section("review", "Labels to review", [self._review()]),
            Section("annotators", "Annotators", [self._annotators()]),
        ]
        shown = [Section("agreement", "Side by side", self._side_by_side())]
        found = studies.findings(study, self.privacy.name)
        return html.page(study.name, sizes, shown, folded, found, description=description)

    def _side_by_side(self) -> Iterator[Block]:
        study = self.study
        for each in study.unbuilt:
            yield Notice(f"{each.title} is not built yet, or out of date. Run {each.stored.typed('run')}.")
        rows = (
            {
                "Name": _link(each.title, each),
                "Kind": each.stored.kind,
                "Alpha": estimate(each.alpha),
                "Votes": whole(each.stored.rows(DATASET_STATISTICS)[0]["votes"]),
                "Findings": " ".join(
                    one.conclusion for one in findings_of(each.stored, self.privacy.name, self.privacy.texts)
                ),
            }
            for each in study.questions
        )
        caption = "A name opens its own page, with its items and data map. Brackets hold 95% intervals."
        yield Listing("The worst agreement first", caption, rows)
        alphas = {each.title: each.alpha for each in study.questions[:MOST_DRAWN]}
        caption = "A rare answer lowers alpha even for careful annotators."
        yield from coefficients("alphas", "Krippendorff's alpha", caption, alphas)
        sets = {COEFFICIENTS[row["coefficient"]] + study.of(row["dataset"]): row for row in study.sets}
        caption = "Sets that overlap get part credit."
        yield from coefficients("sets", "Alpha on whole sets of tags", caption, sets)

    def _review(self) -> Listing:
        def item(row: Row) -> Cell:
            if not self.privacy.texts:  # Each question's page then numbers the items its own way.
                return ""
            place = "#item=" + quote(row["item_id"][:ID_LENGTH], safe="")
            text = clipped(row["text"] or f"Item {row['item_id']}", LINK_LENGTH)
            return _link(text, self.study.members[row["doubtful"][0]], place)

        rows = (
            {
                "Rank": whole(row["rank"]),
                "Item": item(row),
                "Wrong labels to expect": decimal(row["expected_errors"], 1),
                "Check": listed([self.study.members[each].title for each in row["doubtful"]]),
            }
            for row in self.study.queue.head(MOST_ITEMS).to_dicts()
        )
        return Listing("The review queue", "An item opens on the page of the first question to check.", rows)

    def _annotators(self) -> Listing:
        rows = [
            row | {"evidence": flagged and f"They may ignore the items of {flagged}."}
            for row in self.study.people
            for flagged in [quoted([self.study.members[each].title for each in row["flagged_on"]])]
        ]
        caption = (
            "Skill is how much nearer all their answers are to the others' than blind answers with the same habits "
            "would be: 0% is blind, and 100% is identical. Someone can also score low by holding another view."
        )
        return annotators.listing(rows, self.privacy, caption)


def _link(text: str, question: Question, place: str = "") -> Cell:
    return Link(text, question.url + place) if question.url else text
