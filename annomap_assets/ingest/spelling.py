"""Which ways of writing an id or a label mean the same."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal

import polars as pl

PAIR_SEPARATOR = "\n\n"
_DECORATED = re.compile(
    r"""(\*\*|__|[*`"'])(?P<marked>.+)\1|[“‘«„「](?P<quoted>.+)[”’»“」]|(?P<stopped>.*[^.])[.。]""", re.DOTALL
)
_NUMBER = re.compile(r"[-+]?(\d{1,18}([.,]\d{0,30})?|\.\d{1,30})(e[-+]?\d{1,2})?", re.ASCII)
THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
# What pandas, R, databases and spreadsheets write for a missing value.
MISSING = re.compile(r"NA|(?i:nan|null|<na>|\\n|#n/a|#(value|ref|div/0|num|null)!|#name\?)")
_THOUGHT = "think|thinking|thought|thoughts|reasoning|scratchpad|analysis|seed:think"
_THOUGHT_STARTS = re.compile(
    rf"(?i)<(?:{_THOUGHT})>|\[think\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis"
)
_THOUGHT_ENDS = re.compile(
    rf"(?i)</(?:{_THOUGHT})>|\[/think\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>|assistantfinal"
)
_FENCED = re.compile(r"```(?:[\w-]*[ \t]*\r?\n|json)?(.*?)```", re.DOTALL)
_SPECIAL_TOKEN = re.compile(r"<\|\w+\|>|</s>|<end_of_turn>|<eos>")
NO_ANSWER = "(reasoning with no answer)"


def clean(values: pl.Series) -> pl.Series:
    """Without the spaces around it, and with accents written one way. Nothing left is null."""
    stripped = values.str.strip_chars()
    if not stripped.str.contains(r"[^\x00-\x7f]").any():
        return stripped.replace("", None)
    return stripped.str.strip_chars("\ufeff\u200b").str.normalize("NFC").replace("", None)


def stated(values: pl.Series) -> pl.Series:
    """Cleaned, and null for a missing value. Not for ids, texts or labels, where `NA` may be meant."""
    cells = clean(values)
    return cells.set(cells.str.contains(f"^(?:{MISSING.pattern})$").fill_null(False), None)


def converted(cells: pl.Series, convert: Callable[[str], str | None]) -> pl.Series:
    """Each distinct cell is converted once, and a null stays null."""
    found = {cell: convert(cell) for cell in cells.drop_nulls().unique()}
    return cells.replace_strict(found, default=None, return_dtype=pl.String)


def _without_point(ids: pl.Series) -> pl.Series:
    return ids.str.replace(r"^(-?\d+)\.0$", "${1}")


def whole_ids(ids: pl.Series) -> pl.Series:
    """pandas writes 12 as 12.0 once a column has a gap. Beside an id such as 12.1, the point is meant."""
    is_float = ids.str.ends_with(".0").any() and ids.str.contains(r"^-?\d+(\.0)?$").all()
    return _without_point(ids) if is_float else ids


def spelled_as(ids: pl.Series, known: pl.Series) -> pl.Series:
    """Another file's ids, with 12.0 as 12 and a spreadsheet's 7 as 007, unless they are known as they stand."""
    ids = clean(ids)
    if ids.str.ends_with(".0").any():
        ids = ids.zip_with(ids.is_in(known.implode()).fill_null(True), _without_point(ids))
    if (padded := known.filter(known.str.contains(r"^0\d+$")).unique()).is_empty():
        return ids
    bare = padded.str.replace(r"^0+(\d)", "${1}")
    is_clear = bare.is_unique() & ~bare.is_in(known.implode())
    return ids.replace(bare.filter(is_clear), padded.filter(is_clear))


def _folded(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().replace("−", "-").split())


def number(label: str) -> Decimal | None:
    """The number that a label spells, with a decimal point or comma."""
    folded = _folded(label)
    return Decimal(folded.replace(",", ".")) if _NUMBER.fullmatch(folded) else None


def label_key(label: str) -> str:
    """Spellings of one class share a key: `Yes` and `yes `, or `1` and `1.0`."""
    value = number(label)
    if value is None or THOUSANDS_OR_DECIMAL.fullmatch(label.strip()):
        return _folded(label)
    if value == value.to_integral_value():
        return str(int(value))
    # 1.1 and 1.10 are two entries of a codebook, but 0.5 and 0.50 are one number.
    return f"{value.normalize() if abs(value) < 1 or 'e' in label.lower() else value:f}"


def plain_key(label: str) -> str:
    """Shared also by `**Yes**` and `"yes".`"""
    return label_key(undecorated(label))


def undecorated(label: str) -> str:
    """Without the quotation marks, bold marks and full stop that a language model puts around an answer."""
    while len(label) < 1_000 and (match := _DECORATED.fullmatch(label)):
        inner = match[str(match.lastgroup)].strip()
        if not any(map(str.isalnum, inner)):  # Three stars are a rating.
            break
        label = inner
    return label


def without_reasoning(output: str) -> str:
    """What a language model wrote outside its marked reasoning, and without the fence around it."""
    *thoughts, rest = _THOUGHT_ENDS.split(output)
    # The answer may come first. A chat template may also have opened the reasoning, so that only its end is here.
    opened = (_THOUGHT_STARTS.split(each) for each in thoughts)
    parts = [*(each[0] for each in opened if len(each) > 1), _THOUGHT_STARTS.split(rest)[0]]
    text = _SPECIAL_TOKEN.sub("", "\n".join(parts))
    return _FENCED.sub(r"\1", text).strip() or NO_ANSWER


def joined_text(parts: Iterable[pl.Series]) -> pl.Series:
    """A pair's parts as one text, with line ends written one way."""
    frame = pl.DataFrame(
        [clean(part.str.replace_all("\r\n?", "\n")).alias(str(at)) for at, part in enumerate(parts)]
    )
    text = pl.concat_str(pl.all(), separator=PAIR_SEPARATOR, ignore_nulls=True)
    return frame.select(text).to_series().replace("", None)
