"""CoNLL columns: a token on each line with its tags, and a blank line after each text."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.formats.opening import EmptyFile, SourceFile
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.sheet import ROW, Export, Sheet

_TAG = re.compile(r"O|\?|([BIESLU])(?:-(.+))?")
_UNSEEN = "?"
_ID = re.compile(r"# ?(?:sent_|item_)?id ?= ?(.+)")
# How a spreadsheet saves a comma, or a token with a quotation mark.
_QUOTED = re.compile(r'"(,|[^"]*(?:""[^"]*)+)"')
_LOOKED_AT = 200


@dataclass
class _Text:
    id: str | None = None
    lines: list[tuple[int, list[str]]] = field(default_factory=list)


def _texts(source: SourceFile) -> Iterator[_Text]:
    text = _Text()
    with source.open_text() as file:
        for at, line in enumerate(file, 1):
            cells = [cell.strip() for cell in line.rstrip().split("\t")] if "\t" in line else line.split()
            if not any(cells) or cells[0] == "-DOCSTART-":
                yield from [text] * bool(text.lines)
                text = _Text(None if text.lines else text.id)
            elif found := _ID.fullmatch(line.strip()):
                text.id = found[1]
            elif cells[0] != "#" or text.lines or ("=" not in cells and _TAG.fullmatch(cells[-1])):
                text.lines.append((at, cells))
    yield from [text] * bool(text.lines)


def is_conll(source: SourceFile) -> bool:
    """For a file whose name does not say. A table of votes has no blank lines, and no tags such as B-ORG."""
    settings = source.options.votes
    if source.suffix not in (".txt", ".tsv", "") or not (settings and settings.spans):
        return False
    first = [line for text in islice(_texts(source), 2) for line in text.lines][:_LOOKED_AT]
    return bool(first) and all(
        len(cells) > 1 and _TAG.fullmatch(cells[-1]) for _, cells in first[len(first) > 1 :]
    )


def read_conll(source: SourceFile) -> Sheet:
    """Tokens are joined by spaces. Each column of tags is an annotator. With one, the file is."""
    texts = list(_texts(source))
    if not texts:
        raise EmptyFile(source.name)
    _drop_token_numbers(texts)
    first = texts[0].lines[0][1]
    tagged = list(filter(_TAG.fullmatch, first[1:]))  # An annotator may be called B.
    has_names = len(first) > 1 + len(tagged) and set(tagged) <= set("BIESLU")
    has_header = has_names and first[0].casefold() in ("token", "tokens", "word")
    del texts[0].lines[:has_header]
    lines = [line for text in texts for line in text.lines]
    is_tag = [[bool(_TAG.fullmatch(cell)) for cell in cells[1:]] for _, cells in lines[:_LOOKED_AT]]
    # After a part of speech, as in CoNLL-2003, a column of chunks may stand before the one that is meant.
    is_wide = len(first) > 2 and (has_header or 2 * sum(map(all, is_tag)) > len(is_tag))
    columns = range(1, len(first)) if is_wide else [len(first) - 1]
    for at, cells in lines:
        if not (len(cells) == len(first) > 1 and all(_TAG.fullmatch(cells[each]) for each in columns)):
            raise AnnomapError(
                f"{source.name}, line {at}: {quote(' '.join(cells))} is not a token with its tags, in "
                f"{max(len(first), 2)} columns.\n"
                "Write each tag as O, B-LABEL or I-LABEL, or as ? in a text that was not seen."
            )
    rows, repeats = [], Counter[str]()
    for text in filter(lambda each: each.lines, texts):
        tokens = [_token(cells[0]) for _, cells in text.lines]
        repeats[joined := " ".join(tokens)] += 1
        key = text.id or f"{hashlib.sha256(joined.encode()).hexdigest()[:12]}-{repeats[joined]}"
        for column in columns:
            tags = [cells[column] for _, cells in text.lines]
            if set(tags) != {_UNSEEN}:
                who = first[column] if has_header else f"column {column + 1}"
                rows.append((text.lines[0][0], key, joined, who, json.dumps(list(_spans(tokens, tags)))))
    table = pl.DataFrame(rows, [ROW, "id", "text", "annotator", "spans"], orient="row").cast({ROW: pl.UInt32})
    export = Export("CoNLL", "id", "annotator" if is_wide else None, ["spans"], ["text"])
    table = table if is_wide else table.drop("annotator")
    return Sheet(table, source.path, "columns", lambda line: f"{source.name}, line {line}", export)


def _drop_token_numbers(texts: Sequence[_Text]) -> None:
    """Some files count each text's tokens, from 0 or from 1, in a column before them."""
    lines = [(at, cells) for text in texts for at, (_, cells) in enumerate(text.lines)]
    if any(all(len(cells) > 2 and cells[0] == str(at + base) for at, cells in lines) for base in (0, 1)):
        for _, cells in lines:
            del cells[0]


def _token(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return unicodedata.normalize("NFC", quoted[1].replace('""', '"') if quoted else cell)


def _spans(tokens: Sequence[str], tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """IOB1, IOB2, IOBES and BILOU alike."""
    at, current = 0, None
    for token, tag in zip([*tokens, ""], [*tags, "O"], strict=True):
        prefix, _, label = tag.partition("-")
        label = label or "span"
        if current and not (prefix in "IEL" and label == current[2]):
            yield current
            current = None
        if prefix not in ("O", _UNSEEN):
            current = (current[0] if current else at, at + len(token), label)
        if current and prefix in "ESLU":
            yield current
            current = None
        at += len(token) + 1
