"""What the page shows of one dataset or study, and what it may decide."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.reviews import BOTH_FAIR, UNDECIDED, UNUSABLE
from annomap_assets.library.decisions import DecisionLog
from annomap_assets.project.folder import Project
from annomap_assets.review.ledger import Answer, Key, Ledger
from annomap_assets.review.questions import questions_of
from annomap_assets.review.queue import Filters, Item, Queue
from annomap_assets.review.similar import SimilarTexts
from annomap_assets.store.reading import open_database
from annomap_assets.store.sql import batches_of, sql_text
from annomap_assets.store.tables.votes import CAUSES

Json = dict[str, Any]
DOUBTFUL = 0.25
MOST_PRECEDENTS, SIMILAR_SHOWN, AHEAD, MOST_LISTED = 5000, 3, 20, 2000


class Desk:
    def __init__(self, project: Project, name: str, update: Callable[[], None]) -> None:
        """`update` brings the queue's tables up to date."""
        self.log = DecisionLog(project, name)
        self.log.register()  # A kill may have come between the first decision and its listing.
        self.log.reload()
        in_the_tables, settings = self.log.rows, project.settings
        update()
        datasets = {each: settings.datasets[each] for each in settings.datasets_in(name)}
        own = next(iter(datasets.values()))
        with open_database(project.folder) as database:
            self.questions = questions_of(database, datasets)
            items = database.sql(sql_text("review/items"), params={"datasets": list(datasets)})
            self._queue = Queue(pl.concat(batches_of(items)), self.questions)
        if not self.questions:
            raise AnnomapError(f"{name} has no review queue. `annomap status --all` says why.")
        self.name, self._text_columns = name, own.text
        secret = project.secret() if own.anonymize else None
        self._ledger = Ledger(self.log, self.questions, secret, in_the_tables)
        self._expected = sum(float(each.queue.rows["probability_error"].sum()) for each in self.questions)
        self._similar = SimilarTexts()
        plain = self._queue.items.join(self.questions[0].queue.rows.filter(verdict="settled"), on="item_id")
        for item_id, text in plain["item_id", "text"].head(MOST_PRECEDENTS).rows():
            self._similar.add(item_id, text)

    def outline(self) -> Json:
        return {
            "name": self.name,
            "questions": [{"title": q.title, "kind": q.kind, "options": q.options} for q in self.questions],
            "causes": CAUSES,
            "textColumns": self._text_columns,
            "file": str(self.log.path),
            "filters": self._queue.choices(),
        }

    def view(self, query: Mapping[str, str]) -> Json:
        """The item that is named, or else the first open one `after` the one that is named."""
        self._catch_up()
        filters = Filters(*(query.get(name, "") for name in Filters._fields))
        item = self._queue[query["item"]] if query.get("item") else None
        after = self._queue[query["after"]]["place"] if query.get("after") else -1
        ahead = list(islice(self._open(item["place"] if item else after + 1, filters), AHEAD))
        item = item or next(iter(ahead), None)
        return {
            "item": item and self._shown(item, query.get("reviewer", ""), bool(query.get("blind"))),
            "matching": len(self._queue.places(filters)),
            "hasSkipped": item is None and next(self._open(0, filters), None) is not None,
            "progress": self._progress(ahead),
        }

    def decide(self, name: str, at: int, answer: str, reviewer: str, remarks: Mapping[str, object]) -> Json:
        """Gives what this reviewer had said before, which an undo would say again."""
        self._catch_up()
        item = self._queue[name]
        if (key := (item["item_id"], at)) not in self._keys(item):
            raise AnnomapError("The item has no such question. Reload the page.")
        if answer not in (BOTH_FAIR, UNUSABLE, UNDECIDED):
            asked = self.questions[at]
            answer = asked.question.checked(answer, asked.options, item["text"] or "")
        before = self._ledger.own(key, reviewer) or Answer(reviewer, UNDECIDED, None, None)
        said = {"answer": before.answer, "cause": before.cause or "", "note": before.note or ""}
        if said != {"answer": answer, "cause": remarks.get("cause", ""), "note": remarks.get("note", "")}:
            self._ledger.record(key, answer, reviewer, remarks)
        return said

    def decided(self) -> list[Json]:
        """The latest first."""
        self._catch_up()
        every = [
            (key, answer) for key, answers in self._ledger.answers.items() for answer in answers.values()
        ]
        return [
            self._brief(key[0]) | self._told(key, answer) | {"isTied": self._ledger.standing(key) is None}
            for key, answer in reversed(sorted(every, key=lambda each: each[1].at or "")[-MOST_LISTED:])
        ]

    def _catch_up(self) -> None:
        for item_id in self._ledger.catch_up():
            self._similar.add(item_id, self._queue[item_id]["text"])

    def _keys(self, item: Item) -> list[Key]:
        return [(item["item_id"], at) for at, each in enumerate(self.questions) if each.row(item["item_id"])]

    def _chance_wrong(self, key: Key) -> float:
        return float(self.questions[key[1]].row(key[0])["probability_error"])

    def _open(self, place: int, filters: Filters) -> Iterator[Item]:
        """Items that nobody has reviewed, or whose reviewers differ, or with a doubtful question still unanswered."""
        for item in self._queue.starting_at(place, filters):
            reviewed = [key for key in self._keys(item) if key in self._ledger.answers]
            doubtful = [key for key in self._keys(item) if self._chance_wrong(key) > DOUBTFUL]
            if not reviewed or not all(map(self._ledger.standing, [*reviewed, *doubtful])):
                yield item

    def _shown(self, item: Item, reviewer: str, is_blind: bool) -> Json:
        parts: list[Json | None] = [None] * len(self.questions)
        for key in self._keys(item):
            mine = self._ledger.own(key, reviewer)
            parts[key[1]] = {"isHidden": True} if is_blind and not mine else self._part(key, mine)
        alike = [] if {"isHidden": True} in parts else self._similar.like(item["text"])
        precedents = (
            self._brief(each) | {"answers": labels}
            for each in alike
            if each != item["item_id"]
            and any(labels := [self._settled((each, at)) for at in range(len(parts))])
        )
        shown = {name: item[name] for name in ("name", "text", "starts", "topic", "place")}
        return shown | {"parts": parts, "similar": list(islice(precedents, SIMILAR_SHOWN))}

    def _part(self, key: Key, mine: Answer | None) -> Json:
        (item_id, at), standing = key, self._ledger.standing(key)
        row, given = self.questions[at].row(item_id), self.questions[at].answers[item_id]
        return {name: row[name] for name in ("probability_error", "verdict", "reason")} | {
            "label": row["label"] if standing in (None, BOTH_FAIR, UNUSABLE) else standing,
            "given": [
                [each["role"], each["who"], each["label"]] for each in given if each["role"] != "review"
            ],
            "reviews": [self._told(key, each) for each in self._ledger.answers.get(key, {}).values()],
            "mine": mine and vars(mine),
            "isTied": key in self._ledger.answers and standing is None,
        }

    def _in_words(self, key: Key, answer: str) -> str:
        return self.questions[key[1]].question.in_words(answer, self._queue[key[0]]["text"] or "")

    def _told(self, key: Key, answer: Answer) -> Json:
        was = answer.was and self._in_words(key, answer.was)
        return vars(answer) | {"question": key[1], "shown": self._in_words(key, answer.answer), "was": was}

    def _settled(self, key: Key) -> str | None:
        if key in self._ledger.answers:
            return (answer := self._ledger.standing(key)) and f"{self._in_words(key, answer)}, by review"
        row = self.questions[key[1]].row(key[0])
        return self._in_words(key, row["label"]) if row.get("verdict") == "settled" else None

    def _brief(self, item_id: str) -> Json:
        item = self._queue[item_id]
        return {"name": item["name"], "text": (item["text"] or "")[:300]}

    def _progress(self, ahead: list[Item]) -> Json:
        standing = {key: answer for key in self._ledger.answers if (answer := self._ledger.standing(key))}
        changed = sum(
            self.questions[key[1]].question.differs(answer, was, self.questions[key[1]].options)
            for key, answer in standing.items()
            if answer not in (BOTH_FAIR, UNUSABLE) and (was := self._ledger.was(key))
        )
        return {
            "total": self._queue.items.height,
            "decided": len({item_id for item_id, _ in standing}),
            "changed": changed,
            "remaining": max(0, self._expected - sum(map(self._chance_wrong, standing))),
            "ahead": len(ahead),
            "wrongAhead": sum(
                self._chance_wrong(key) for item in ahead for key in self._keys(item) if key not in standing
            ),
        }
