"""Side-by-side comparisons: which two systems each row shows, and which side its label names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.blinding import CODE, code_of
from annomap_assets.ingest.detection.layout import SAMPLE_ROWS
from annomap_assets.ingest.messages import Change, quote
from annomap_assets.ingest.sheet import KeyedSheet, Sheet
from annomap_assets.ingest.spelling import (
    clean,
    converted,
    label_key,
    plain_key,
    undecorated,
    whole_ids,
    without_reasoning,
)

LEFT, RIGHT, GIVEN_ID = "\0left", "\0right", "\0given_id"
_SIDE_WORDS = {
    "left": "left a modela responsea answera outputa systema assistanta optiona first model1 response1 "
    "aisbetter leftisbetter a>b",
    "right": "right b modelb responseb answerb outputb systemb assistantb optionb second model2 response2 "
    "bisbetter rightisbetter b>a",
    "tie": "tie tied draw equal same both neither bothbad bothgood tie(bothbad) nopreference a=b =",
}
_SIDES = {word: side for side, words in _SIDE_WORDS.items() for word in words.split()}
_SIDE_MARKS = (("left", "right"), ("a", "b"), ("1", "2"), ("x", "y"), ("first", "second"))


def side_named(label: str, pair: Sequence[str]) -> str | None:
    """Left, right or tie. A side may also be named by its column."""
    key = names.name_key(undecorated(label))
    return {names.name_key(pair[0]): "left", names.name_key(pair[1]): "right"}.get(key) or _SIDES.get(key)


def pair_options(sheet: Sheet, label: str) -> Change:
    """With the columns of the two systems, such as `model_a` and `model_b`, if the label says which of them won."""
    keys, sample = {names.name_key(c): c for c in sheet.columns if c != label}, sheet.rows.head(SAMPLE_ROWS)
    answers = sample[label].drop_nulls()
    codes = _side_codes(answers) if names.named([label], names.WINNER) else {}
    for (first, second), (key, left) in product(_SIDE_MARKS, keys.items()):
        others = [key.removesuffix(first) + second] if key.endswith(first) else []
        others += [second + key.removeprefix(first)] if key.startswith(first) else []
        for right in filter(None, map(keys.get, others)):
            systems = {*sample[left].drop_nulls(), *sample[right].drop_nulls()}
            sides = [
                label_key(each) in codes or each in systems or side_named(each, (left, right))
                for each in answers
            ]
            # Two annotators' columns often agree, whereas no system meets itself. Two responses never recur.
            are_rivals = 10 * (sample[left] == sample[right]).sum() < sample.height
            are_names = all(len(each) < 100 for each in systems) and len(systems) < 1.5 * sample.height
            if are_rivals and are_names and 5 * sum(map(bool, sides)) > 4 * len(sides):
                return {"pair": [left, right]} | ({"label_map": codes} if codes else {})
    return {}


def _side_codes(answers: pl.Series) -> dict[str, str]:
    """A guess at winners that are numbered. Of three numbers, the sides are the two that are about as common."""
    counts = Counter(filter(str.isdigit, map(label_key, answers)))
    if not {"1", "2"} <= counts.keys() <= {"0", "1", "2"}:
        return {}
    is_from_zero = "0" in counts and abs(counts["0"] - counts["1"]) < abs(counts["2"] - counts["1"])
    codes = zip("012" if is_from_zero else "120", ("left", "right", "tie"), strict=True)
    return {code: side for code, side in codes if code in counts}


def with_sides(
    table: KeyedSheet, pair: Sequence[str], labels: Sequence[str], votes: KeyedSheet | None = None
) -> KeyedSheet:
    """Adds LEFT, RIGHT and GIVEN_ID, and turns a label that names a system into its side.

    An id that is shown with several pairs of systems, or in both orders, becomes an item for each. A side
    table's ids are settled against those of the `votes`.
    """
    sheet = table.sheet
    known = [*votes.sheet.rows[LEFT].unique(), *votes.sheet.rows[RIGHT].unique()] if votes else []
    ids, columns = whole_ids(clean(table.ids)), [sheet.column(name, "--pair") for name in pair]
    left, right = _unblinded(sheet, _systems(sheet, columns, known), ids)
    sheet = sheet.with_columns(left.alias(LEFT), right.alias(RIGHT), ids.alias(GIVEN_ID))
    for column in labels:
        key, on_left, on_right = _keys(sheet.rows[column]), _keys(left), _keys(right)
        side = pl.when(key == on_left).then(pl.lit("left")).when(key == on_right).then(pl.lit("right"))
        sheet = sheet.with_columns(side.otherwise(pl.lit(sheet.rows[column])).alias(column))
    is_shared = pl.struct(LEFT, RIGHT).n_unique().over(GIVEN_ID) > 1
    apart = pl.format("{} ({} vs {})", GIVEN_ID, LEFT, RIGHT)
    own_ids = sheet.rows.select(pl.when(is_shared).then(apart).otherwise(GIVEN_ID)).to_series()
    if votes:
        shown = [GIVEN_ID, LEFT, RIGHT]
        voted = votes.sheet.rows.select(*shown, voted=votes.ids).unique()
        rows = sheet.rows.select(shown).join(voted, on=shown, how="left", maintain_order="left")
        is_taken = is_shared | pl.col(GIVEN_ID).is_in(voted[GIVEN_ID].implode())
        own_ids = rows.select(pl.coalesce("voted", pl.when(is_taken).then(apart), GIVEN_ID)).to_series()
    return replace(table, sheet=sheet, ids=own_ids.alias(table.ids.name))


def _unblinded(sheet: Sheet, sides: list[pl.Series], ids: pl.Series) -> list[pl.Series]:
    """A sheet of next tasks has codes for the systems, which the same id's other rows name."""
    if not any(side.str.contains(CODE).any() for side in sides):
        return sides
    shown = pl.concat(pl.DataFrame({"id": ids, "system": side}) for side in sides).drop_nulls().unique()
    systems = {code_of(*row): row[1] for row in shown.iter_rows()}
    named = [side.replace(systems) for side in sides]
    for side in named:
        sheet.refuse(
            side.str.contains(CODE),
            "the system's code fits no other row with this id.\n"
            "Keep the id and the codes as they were exported, and add the sheet beside the earlier votes.",
        )
    return named


def _keys(cells: pl.Series) -> pl.Series:
    return converted(cells, lambda cell: plain_key(without_reasoning(cell)))


def _systems(sheet: Sheet, columns: list[str], known: list[str]) -> list[pl.Series]:
    """Each as it is already known, or else under its commonest spelling."""
    sides = [clean(sheet.rows[column]).alias("name") for column in columns]
    for column, side in zip(columns, sides, strict=True):
        sheet.refuse(side.is_null(), f"{quote(column)} names no system.\nFill it in, or remove the row.")
    written = pl.concat(sides).value_counts().sort("count", "name", descending=[True, False])["name"]
    first = {plain_key(name): name for name in known}
    spellings = {name: first.setdefault(plain_key(name), name) for name in written}
    return [side.replace(spellings) for side in sides]
