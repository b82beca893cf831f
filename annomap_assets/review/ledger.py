"""Who has answered what: the page's decisions, laid over the stored reviews."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import product

from annomap_assets.ingest.cleaning.reviews import UNDECIDED
from annomap_assets.library.decisions import Decision, DecisionLog
from annomap_assets.project.pseudonyms import pseudonym
from annomap_assets.review.questions import Asked

Key = tuple[str, int]  # an item's id, and a question's place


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


class Ledger:
    def __init__(
        self,
        log: DecisionLog,
        questions: Sequence[Asked],
        secret: bytes | None,
        in_the_tables: list[Decision],
    ) -> None:
        """With a `secret`, the tables know the reviewers by their pseudonyms."""
        self.log, self._questions, self._secret = log, questions, secret
        self.answers: dict[Key, dict[str, Answer]] = {}
        """By reviewer. The latest decided come last."""
        self._read: list[Decision] | None = None
        self._in_the_tables = in_the_tables

    def catch_up(self) -> list[str]:
        """Takes in what any page has decided since, and gives the ids of those items."""
        self.log.reload()
        new = [] if self._read is not None else list(self._stored())
        known = self._in_the_tables if self._read is None else self._read
        is_continued = self.log.rows[: len(known)] == known
        new += self._answers_in(self.log.rows[len(known) :] if is_continued else self.log.rows)
        self._read = self.log.rows
        for key, who, answer in new:
            answers = self.answers.pop(key, {}) | {who: answer}
            if kept := {name: each for name, each in answers.items() if each.answer != UNDECIDED}:
                self.answers[key] = kept
        return [item_id for (item_id, _), *_ in new]

    def _stored(self) -> Iterator[tuple[Key, str, Answer]]:
        """The tables say which answers still count. The page's own lines add when, and what the label was."""
        lines = {(key, who): answer for key, who, answer in self._answers_in(self._in_the_tables)}
        for at, question in enumerate(self._questions):
            for row in question.answers.rows.filter(role="review").to_dicts():
                key, who = (row["item_id"], at), row["who"]
                line = lines.get((key, who), Answer(who, row["label"], None, None))
                # The tables round a slider's reviews, unless they settle the item.
                answer = line.answer if question.kind == "interval" and not row["settles"] else row["label"]
                yield key, who, replace(line, answer=answer, cause=row["cause"], note=row["note"])

    def _answers_in(self, rows: list[Decision]) -> Iterator[tuple[Key, str, Answer]]:
        for row, (at, question) in product(rows, enumerate(self._questions)):
            if question.column in row and question.row(row["item_id"]):
                remarks = map(row.get, ("cause", "note", "decided_at", "was"))
                answer = Answer(row["reviewer"], row[question.column], *remarks)
                yield (row["item_id"], at), self._stored_name(row["reviewer"]), answer

    def record(self, key: Key, answer: str, reviewer: str, remarks: Mapping[str, object]) -> None:
        item_id, question = key[0], self._questions[key[1]]
        decision = {
            "item_id": item_id,
            question.column: answer,
            "reviewer": reviewer.strip() or "reviewer",
            "decided_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "was": self.was(key) or question.row(item_id)["label"],
        }
        details = {**remarks, "cut": question.cut}
        self.log.append(decision | {name: value for name, value in details.items() if value})

    def standing(self, key: Key) -> str | None:
        """The answer that most of its reviewers gave. None if there is none, or they are evenly split."""
        counts = Counter(each.answer for each in self.answers.get(key, {}).values())
        leaders = [answer for answer, count in counts.items() if count == max(counts.values())]
        return leaders[0] if len(leaders) == 1 else None

    def was(self, key: Key) -> str | None:
        return next((each.was for each in self.answers.get(key, {}).values() if each.was), None)

    def own(self, key: Key, reviewer: str) -> Answer | None:
        return self.answers.get(key, {}).get(self._stored_name(reviewer))

    def _stored_name(self, reviewer: str) -> str:
        name = reviewer.strip() or "reviewer"
        return pseudonym(self._secret, name) if self._secret else name
