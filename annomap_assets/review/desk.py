"""One dataset's or study's queue, with the decisions so far laid over it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.blinding import code_of
from annomap_assets.ingest.cleaning.reviews import BOTH_FAIR, UNDECIDED, UNUSABLE
from annomap_assets.project.folder import Project
from annomap_assets.project.pseudonyms import pseudonym
from annomap_assets.review.decisions import DecisionLog
from annomap_assets.review.questions import ByItem, questions_of
from annomap_assets.review.similar import SimilarTexts
from annomap_assets.store.reading import open_database
from annomap_assets.store.sql import batches_of, sql_text
from annomap_assets.store.tables.votes import CAUSES

Json = dict[str, Any]
MOST_PRECEDENTS, SIMILAR_SHOWN, AHEAD, MOST_LISTED = 5000, 3, 20, 2000
FILTERS = ("label", "annotator", "topic", "verdict", "search")


@dataclass(frozen=True)
class Answer:
    """One reviewer's last word on one question of one item."""

    reviewer: str
    answer: str
    cause: str | None
    note: str | None
    at: str | None = None
    was: str | None = None
    """The label before anyone had reviewed it on the page."""


class Desk:
    def __init__(self, project: Project, name: str) -> None:
        settings = project.settings
        datasets = {each: settings.datasets[each] for each in settings.datasets_in(name)}
        self.name, self.log = name, DecisionLog(project, settings.names_of(next(iter(datasets)))[0])
        self._secret = project.secret() if next(iter(datasets.values())).anonymize else None
        self._text_columns = next(iter(datasets.values())).text
        with open_database(project.folder) as database:
            self.questions = questions_of(database, datasets)
            found = database.sql(sql_text("review/items"), params={"datasets": list(datasets)})
            items = pl.concat(batches_of(found)).with_row_index("place")
        if not self.questions:
            raise AnnomapError(f"{name} has no review queue. `annomap status` says why.")
        codes = {each: code_of(each) for each in items.filter("names_systems")["item_id"]}
        self._items = items.with_columns(name=pl.col("item_id").replace(codes))
        self._by_id, self._id_of = ByItem(self._items), {code: each for each, code in codes.items()}
        self._expected = sum(float(each.queue.rows["probability_error"].sum()) for each in self.questions)
        self._places = lru_cache(maxsize=8)(self._matching)
        self._row = cache(lambda item, at: next(iter(self.questions[at].queue[item]), Json()))
        self._similar, self._answers, self._read = (
            SimilarTexts(),
            dict[tuple[str, int], dict[str, Answer]](),
            -1,
        )
        plain = self.questions[0].queue.rows.filter(verdict="settled")
        for item_id, text in (
            items.join(plain, on="item_id", how="semi")["item_id", "text"].head(MOST_PRECEDENTS).rows()
        ):
            self._similar.add(item_id, text)

    def outline(self) -> Json:
        def values(frames: list[pl.DataFrame], column: str) -> list[str]:
            return pl.concat(each[column] for each in frames).drop_nulls().unique().sort().to_list()

        choices = [each.options for each in self.questions if each.kind != "interval"]
        return {
            "name": self.name,
            "questions": [{"title": q.title, "kind": q.kind, "options": q.options} for q in self.questions],
            "causes": CAUSES,
            "textColumns": self._text_columns,
            "file": str(self.log.path),
            "filters": {
                "label": list(dict.fromkeys(label for each in choices for label in each)),
                "annotator": values(
                    [each.answers.rows.filter(role="vote") for each in self.questions], "who"
                ),
                "topic": values([self._items], "topic"),
                "verdict": values([each.queue.rows for each in self.questions], "verdict"),
            },
        }

    def view(self, query: Mapping[str, str]) -> Json:
        """The item that is named, or else the first open one `after` the one that is named."""
        self._catch_up()
        filters = tuple(query.get(name, "") for name in FILTERS)
        item = self._item(query["item"]) if query.get("item") else None
        start = (
            item["place"] if item else self._item(query["after"])["place"] + 1 if query.get("after") else 0
        )
        ahead = list(islice(self._open(filters, start), AHEAD))
        item = item or next(iter(ahead), None)
        return {
            "item": item and self._shown(item, query.get("reviewer", ""), bool(query.get("blind"))),
            "matching": len(self._places(filters)),
            "hasSkipped": item is None and next(self._open(filters, 0), None) is not None,
            "progress": self._progress([each["item_id"] for each in ahead]),
        }

    def decide(self, name: str, at: int, answer: str, reviewer: str, remarks: Mapping[str, Any]) -> None:
        self._catch_up()
        item_id = self._item(name)["item_id"]
        if not 0 <= at < len(self.questions) or not (row := self._row(item_id, at)):
            raise AnnomapError("The item has no such question. Reload the page.")
        question = self.questions[at]
        earlier = (each.was for each in self._answers.get((item_id, at), {}).values() if each.was is not None)
        self.log.append(
            {
                "item_id": item_id,
                question.column: answer
                if answer in (BOTH_FAIR, UNUSABLE, UNDECIDED)
                else question.checked(answer),
                "reviewer": reviewer.strip() or "reviewer",
                "decided_at": datetime.now(UTC).isoformat(timespec="seconds"),
                "was": next(earlier, row["label"]),
                **{key: value for key, value in remarks.items() if value},
            }
        )

    def decided(self) -> list[Json]:
        """The latest first."""
        self._catch_up()
        rows = [
            (answer.at or "", order, item_id, at, answer)
            for order, ((item_id, at), answers) in enumerate(self._answers.items())
            for answer in answers.values()
        ]
        return [
            self._brief(item_id)
            | vars(answer)
            | {"question": at, "isTied": self._standing(item_id, at) is None}
            for *_, item_id, at, answer in sorted(rows, key=lambda row: row[:2], reverse=True)[:MOST_LISTED]
        ]

    def _catch_up(self) -> None:
        """Takes in what any page has decided since. Beneath the log lie the reviews from sheets."""
        self.log.reload()
        if not 0 <= self._read <= len(self.log.rows):
            self._answers, self._read = {}, 0
            for at, question in enumerate(self.questions):
                for row in question.answers.rows.filter(role="review").to_dicts():
                    self._note(
                        row["item_id"],
                        at,
                        row["who"],
                        Answer(row["who"], row["label"], row["cause"], row["note"]),
                    )
        for row in self.log.rows[self._read :]:
            for at, question in enumerate(self.questions):
                if question.column in row and self._row(row["item_id"], at):
                    remarks = map(row.get, ("cause", "note", "decided_at", "was"))
                    answer = Answer(row["reviewer"], row[question.column], *remarks)
                    self._note(row["item_id"], at, self._stored_name(row["reviewer"]), answer)
        self._read = len(self.log.rows)

    def _note(self, item_id: str, at: int, who: str, answer: Answer) -> None:
        answers = self._answers.pop((item_id, at), {}) | {who: answer}
        if kept := {key: each for key, each in answers.items() if each.answer != UNDECIDED}:
            self._answers[item_id, at] = kept
            self._similar.add(item_id, self._by_id[item_id][0]["text"])

    def _stored_name(self, reviewer: str) -> str:
        name = reviewer.strip() or "reviewer"
        return pseudonym(self._secret, name) if self._secret else name

    def _standing(self, item_id: str, at: int) -> str | None:
        """The answer that most of its reviewers gave. None if there is none, or they are evenly split."""
        counts = Counter(each.answer for each in self._answers.get((item_id, at), {}).values())
        leaders = [answer for answer, count in counts.items() if count == max(counts.values())]
        return leaders[0] if len(leaders) == 1 else None

    def _item(self, name: str) -> Json:
        if not (rows := self._by_id[self._id_of.get(name, name)]):
            raise AnnomapError(f'{self.name} has no item "{name}".')
        return rows[0]

    def _matching(self, filters: tuple[str, ...]) -> np.ndarray[Any, Any]:
        label, annotator, topic, verdict, search = filters
        rows, queues = (
            self._items,
            pl.concat(each.queue.rows["item_id", "label", "verdict"] for each in self.questions),
        )
        if label:
            has_label = ("; " + pl.col("label") + "; ").str.contains(f"; {label}; ", literal=True)
            rows = rows.join(queues.filter(has_label), on="item_id", how="semi")
        if verdict:
            rows = rows.join(queues.filter(verdict=verdict), on="item_id", how="semi")
        if annotator:
            votes = (
                each.answers.rows.filter(role="vote", who=annotator).select("item_id")
                for each in self.questions
            )
            rows = rows.join(pl.concat(votes), on="item_id", how="semi")
        if search.strip():
            said = pl.concat_str("name", "text", separator="\n", ignore_nulls=True).str.to_lowercase()
            rows = rows.filter(said.str.contains(word, literal=True) for word in search.lower().split())
        return (rows.filter(topic=topic) if topic else rows)["place"].sort().to_numpy()

    def _open(self, filters: tuple[str, ...], start: int) -> Iterator[Json]:
        """Items that nobody has reviewed, or whose reviewers differ."""
        places = self._places(filters)
        for place in places[np.searchsorted(places, start) :]:
            item = self._items.row(int(place), named=True)
            reviewed = [at for at in range(len(self.questions)) if (item["item_id"], at) in self._answers]
            if not reviewed or any(self._standing(item["item_id"], at) is None for at in reviewed):
                yield item

    def _shown(self, item: Json, reviewer: str, is_blind: bool) -> Json:
        item_id, parts, has_secret = item["item_id"], [], False
        for at, question in enumerate(self.questions):
            answers = self._answers.get((item_id, at), {})
            mine, part = answers.get(self._stored_name(reviewer)), self._row(item_id, at)
            if part and is_blind and not mine:
                part, has_secret = {"isHidden": True}, True
            elif part:
                part = part | {
                    "item_id": None,
                    "label": self._label(item_id, at),
                    "given": [
                        [each[key] for key in ("role", "who", "label")] for each in question.answers[item_id]
                    ],
                    "reviews": [vars(each) for each in answers.values()],
                    "mine": mine and vars(mine),
                }
            parts.append(part or None)
        precedents = (
            self._brief(each) | {"answers": labels}
            for each in ([] if has_secret else self._similar.like(item["text"]))
            if each != item_id
            and any(labels := [self._settled(each, at) for at in range(len(self.questions))])
        )
        shown = {key: item[key] for key in ("name", "text", "starts", "topic", "place")}
        return shown | {"parts": parts, "similar": list(islice(precedents, SIMILAR_SHOWN))}

    def _label(self, item_id: str, at: int) -> str:
        answer = self._standing(item_id, at)
        return str(self._row(item_id, at)["label"] if answer in (None, BOTH_FAIR, UNUSABLE) else answer)

    def _settled(self, item_id: str, at: int) -> str | None:
        if (item_id, at) in self._answers:
            return (answer := self._standing(item_id, at)) and f"{answer}, by review"
        row = self._row(item_id, at)
        return row["label"] if row and row["verdict"] == "settled" else None

    def _brief(self, item_id: str) -> Json:
        item = self._by_id[item_id][0]
        return {"name": item["name"], "text": (item["text"] or "")[:300]}

    def _progress(self, ahead: list[str]) -> Json:
        standing = {key: answer for key in self._answers if (answer := self._standing(*key))}
        changed = sum(
            self.questions[at].differs(answer, was)
            for (item_id, at), answer in standing.items()
            if answer not in (BOTH_FAIR, UNUSABLE)
            and (was := next((each.was for each in self._answers[item_id, at].values() if each.was), None))
        )
        rows = [row for each in ahead for at in range(len(self.questions)) if (row := self._row(each, at))]
        return {
            "total": self._items.height,
            "decided": len({item_id for item_id, _ in standing}),
            "changed": changed,
            "remaining": max(
                0, self._expected - sum(self._row(*key)["probability_error"] for key in standing)
            ),
            "ahead": len(ahead),
            "wrongAhead": sum(row["probability_error"] for row in rows),
        }
