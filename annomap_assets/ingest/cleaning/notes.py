"""The record of everything that reading dropped, merged or doubted."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import polars as pl

EXAMPLES = 5

_HAPPENED = {
    "duplicate": "Repeats of a vote, counted once",
    "superseded": "Votes replaced by the same annotator's later vote",
    "blank_label": "Rows with no label, which are not votes",
    "skipped": "Skipped or cancelled tasks, left out",
    "draft": "Drafts, left out",
    "rejected": "Rejected work, left out (--keep rejected counts it)",
    "control_task": "Answers to control tasks, left out (--keep control_task counts them)",
    "automatic": "Scores from an API or an evaluator, left out",
    "preview": "Previews and tests of the survey, left out",
    "not_selected": "Rows that --where does not select, left out",
    "not_asked": "Rows in which the question was not asked, going by another answer",
    "unfilled_form": "Rows with nothing ticked on a form that was not filled in, which are not votes",
    "empty_file": "Files of users who labelled nothing, ignored",
    "separate_install": (
        "Files from separate installs of Label Studio, each read as the annotator that it is named after"
    ),
    "empty_as_absent": "Empty answers, counted as votes that no tag applies (--map = leaves them out)",
    "renamed_reviewer": "Reviewers whose Label Studio number is also an annotator's id, kept apart",
    "empty_span": "Spans that hold nothing but spaces, left out",
    "merged_label": "Votes merged into another spelling of their label",
    "mapped_label": "Votes renamed or dropped by label_map",
    "missing_value": "Labels read as blank (map one to itself to keep it)",
    "title_row": "Rows above the header, ignored",
    "repeated_header": "Repeats of the header among the rows, ignored",
    "total_row": "Rows of totals below the data, ignored",
    "item_without_votes": "Items with no vote, left out",
    "machine_only_item": "Items that only machines labelled, kept for prevalences and routing",
    "unlabelled_text": "Texts with no vote yet, kept for next_votes",
    "excluded": "Votes of excluded annotators, which count for nothing",
    "repeated_text": "Items whose text is also under another id, kept apart",
    "changed_attribute": "Attributes on which an annotator's rows differ, where the commonest value is kept",
    "reviewed": "Reviewed labels, which settle their items",
}
_DOUBTED = {
    "status_unknown": (
        "Responses that may be drafts or discarded, since Argilla's to_json drops their status. They "
        "count as votes. For the status, export flat with to_datasets() or to_list(flatten=True)"
    ),
    "many_superseded": (
        "Votes that the same annotator's later vote replaced, which is a large share (if a column names "
        "the question, give it as --question-column)"
    ),
    "machine_no_answer": "Machine answers that are no class, counted as wrong (read one as a class with --map)",
    "unread_spans": "Machine answers whose spans cannot be read or placed, counted as marking nothing",
    "moved_span": "Spans whose offsets miss the words that they quote, moved to the nearest such words",
    "other_offsets": "Files whose offsets fit the words only if counted unusually, and were read as counting",
    "cut_words": (
        "Spans that start or end inside a word, as most do (check that offsets count from 0, and leave out the end)"
    ),
    "unseen_texts": (
        "Texts with no span, in a long run in which others found many, read as not seen by that annotator "
        "(--map =none counts them as seen, and --map = counts no text without a span)"
    ),
    "empty_unread": (
        "Empty cells, read as items that the annotator did not see (if they mean that no tag applies, "
        "give --map =none)"
    ),
    "other_column": "Columns whose values are unlike the labels of the others, not read as votes",
    "possible_typo": "Rare labels that look like another, kept apart (merge one with --map TYPO=LABEL)",
    "possible_blank": "Labels that may mean no answer, kept as a class (drop one with --map LABEL=)",
    "missing_code": "Codes for a missing answer, which lie far from the answers, left out (--map CODE=CODE keeps one)",
    "doubtful_code": "Numbers that may be codes for a missing answer, counted as votes (--map CODE= drops one)",
    "stray_label": "Rare words among numbers, kept as a class (rename or drop one with --map)",
    "rounded_id": "Ids such as 1.23E+18, which a spreadsheet rounded and may have merged (export them as text)",
    "possible_scores": "Different numbers, each kept as a class (if they are a scale, give --interval)",
    "long_scale": "Points on a long scale, where only exact matches count (give --interval in place of --order)",
    "new_tag": "Votes with a tag that the study does not list (add the files again with --tags)",
    "new_question": "Rows of questions that the study does not list, left out (to take all in, add the files again)",
    "similar_annotators": "Annotator ids that differ only in case or punctuation, kept apart",
    "empty_column": "Label columns with no votes",
    "unread_confidence": "Confidences left out, because they, or many in their column, cannot be ranked with the rest",
    "one_sided_split": (
        "Items whose split has no part to train on, or no other, so that the share --held-out is drawn from them all"
    ),
    "unknown_split": 'Items in a part that is not named as a training part, held out (to train on it, call it "train")',
    "no_split": "Items in no part of the split, held out (to train on them, fill in their part)",
    "missing_text": "Items with no text",
    "unknown_item": "Rows of side files whose item has no votes, ignored",
    "ambiguous_dates": "Votes whose time is not used, since the day or the month could be first (write 2024-01-31)",
    "unknown_excluded": "Annotators to exclude who have no votes (check the spelling, or use --include)",
    "reviewers_tied": "Items on which the reviewers differ, which go back to the top of the queue",
    "outdated_decision": (
        "Decisions for a label that is no longer a class, set aside (decide again, or rename it with --map OLD=NEW)"
    ),
    "no_overlap": "Items with a single vote, which is all of them (if that is a surprise, check --item)",
}
WARNINGS = frozenset(_DOUBTED)


class Notes:
    """Notes hold no file names or line numbers, so the same votes give the same notes however they are saved."""

    def __init__(self, counts: Mapping[str, int] | None = None) -> None:
        self._counts = +Counter(counts)
        self._examples: defaultdict[str, set[str]] = defaultdict(set)
        self.mapped: set[str] = set()
        """The keys of label_map that some label had."""
        self.doubtful_codes: set[str] = set()

    def count(self, *kinds: str) -> int:
        return sum(self._counts[kind] for kind in kinds)

    def add(self, kind: str, count: int, examples: Iterable[str] = ()) -> None:
        if count:
            self._counts[kind] += int(count)
            self._examples[kind].update(examples)

    def frame(self) -> pl.DataFrame:
        rows = [(kind, count, self._detail(kind)) for kind, count in sorted(self._counts.items())]
        return pl.DataFrame(rows, {"kind": pl.String, "count": pl.Int64, "detail": pl.String}, orient="row")

    def _detail(self, kind: str) -> str:
        sentence = (_HAPPENED | _DOUBTED)[kind]
        examples = sorted(self._examples[kind])[:EXAMPLES]
        more = ", …" if self._counts[kind] > len(examples) == EXAMPLES else ""
        return f"{sentence}: {', '.join(examples)}{more}" if examples else sentence
