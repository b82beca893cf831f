"""CSV and TSV. Arrow reads the rows; Python's slower reader finds the header, and the line of a fault."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl
import pyarrow as pa
import pyarrow.csv

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.formats.header import HEAD_ROWS, filled, find_header, known_names, with_header
from annomap_assets.ingest.formats.opening import EmptyFile, SourceFile
from annomap_assets.ingest.sheet import ROW, Sheet

SEPARATORS = ",\t;|"
LONGEST_ROW = 16 * limits.TEXT_CHARACTERS
LONG_CELL = 30
_HOLE = "\0" * 8


@dataclass(frozen=True)
class Dialect:
    """One way to split a file into cells."""

    file: SourceFile
    separator: str
    is_quoted: bool = True
    is_padded: bool = False
    """Whether a space follows each separator."""

    def records(self, *, strict: bool = False) -> Iterator[tuple[int, int, list[str]]]:
        """The first line, last line and cells of each row."""
        csv.field_size_limit(LONGEST_ROW)
        with self.file.open_text() as file:
            reader = csv.reader(
                file,
                delimiter=self.separator,
                quoting=csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE,
                skipinitialspace=self.is_padded,
                strict=strict,
            )
            end = 0
            try:
                for cells in reader:
                    start, end = end + 1, reader.line_num
                    if len(cells) > 1 or filled(cells):
                        yield start, end, cells
            except csv.Error as error:
                raise _unparsed(f"{self.file.name}, line {end + 1}", error) from error


class BadQuotes(AnnomapError):
    """A row whose quotation marks do not pair up."""


def _unparsed(place: str, error: csv.Error) -> AnnomapError:
    if "field limit" in str(error):
        return AnnomapError(
            f"{place}: a text is over the limit of {limits.TEXT_CHARACTERS:,} characters.\nShorten it."
        )
    return BadQuotes(
        f"{place}: a quotation mark is not closed properly ({error}).\n"
        'If the file was cut short, copy it again. Inside a quoted field, write " as "".'
    )


def read_delimited(file: SourceFile) -> Sheet:
    options = file.options
    dialect = max((Dialect(file, separator) for separator in SEPARATORS), key=_fit)
    if dialect.separator == "\t" and _has_bare_quotes(dialect):
        dialect = replace(dialect, is_quoted=False)
    head = list(islice(dialect.records(), HEAD_ROWS))
    if not head:
        raise EmptyFile(file.name)
    at = find_header([cells for *_, cells in head], options)
    line, skipped, header = head[at] if options.has_header else (1, 0, head[0][2])
    if len(header) > 1 and all(cell.startswith(" ") for cell in header[1:] if cell):
        dialect = replace(dialect, is_padded=True)
        head = list(islice(dialect.records(), HEAD_ROWS))
        header = head[max(at, 0)][2]
    width = _width(header, [cells for *_, cells in head[at + 1 :]])

    def locate(row: int) -> str:
        below = islice(dialect.records(), at + 1, None)
        lines = (start for start, _, cells in below if len(cells) == width or filled(cells))
        return f"{file.name}, line {next(islice(lines, row, None))}"

    wordy = {str(index) for *_, cells in head for index, cell in enumerate(cells) if len(cell) > LONG_CELL}
    rows = _read_rows(dialect, skipped, width if len(head) > at + 1 else 0, len(header), wordy)
    sheet = Sheet(rows.with_row_index(ROW), file.path, "TSV" if dialect.separator == "\t" else "CSV", locate)
    above = [*(cells for *_, cells in head[:at]), [*header, ""][: rows.width]] if options.has_header else []
    return with_header(sheet, above, f"{file.name}, line {line}")


def _fit(dialect: Dialect) -> tuple[int, int, int]:
    """The right separator gives a header of known names, and rows as wide as it."""
    options = dialect.file.options
    try:
        head = [cells for *_, cells in islice(dialect.records(), HEAD_ROWS)] or [[]]
    except BadQuotes:
        return 0, 0, 0
    header = head[max(find_header(head, options), 0)]
    if len(header) < 2:  # One column of texts, unless another separator splits most of the rows alike.
        return 0, known_names(header, options) * sum(len(cells) == 1 for cells in head) // 2, 0
    return known_names(header, options), sum(len(cells) == len(header) for cells in head), len(header)


def _has_bare_quotes(dialect: Dialect) -> bool:
    """Many programs write TSV with no quoting, so that a text's own quotation marks stand as they are."""
    with dialect.file.open() as file:
        if not any(b'"' in block for block in iter(lambda: file.read(1 << 20), b"")):
            return False
    try:
        quoted = Counter(len(cells) for *_, cells in dialect.records(strict=True))
    except BadQuotes:
        quoted = Counter()
    bare = Counter(len(cells) for *_, cells in replace(dialect, is_quoted=False).records())
    return len(bare) == 1 and quoted.total() != bare.total()


def _width(header: list[str], rows: list[list[str]]) -> int:
    """Some programs end every row with a separator, and MTurk leaves its last two columns off every row."""
    widths = {len(cells) for cells in rows if filled(cells)}
    if widths == {len(header) + 1} and not filled([cells[-1] for cells in rows]):
        return len(header) + 1
    if len(widths) == 1 and set(map(str.lower, filled(header[min(widths) :]))) <= {"approve", "reject"}:
        return min(*widths, len(header))
    return len(header)


def _read_rows(dialect: Dialect, skipped: int, width: int, named: int, wordy: set[str]) -> pl.DataFrame:
    """`wordy` columns are read as dictionaries, so a text repeated beside its votes takes up memory once."""
    schema = {str(index): pl.String for index in range(width or named)}
    if not width:
        return pl.DataFrame(schema=schema)
    repeated = pa.dictionary(pa.int32(), pa.string())
    types = {name: repeated if name in wordy else pa.string() for name in schema}
    options = {} if dialect.is_padded else {"encoding": dialect.file.options.encoding, "skip_rows": skipped}
    source = _without_padding(dialect, skipped) if dialect.is_padded else dialect.file.open()
    try:
        table = pyarrow.csv.read_csv(
            source,
            pyarrow.csv.ReadOptions(
                column_names=list(schema), block_size=LONGEST_ROW, use_threads=False, **options
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.is_quoted and '"',
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if _has_content(row.text, dialect) else "skip",
            ),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        )
    except (pa.ArrowInvalid, UnicodeError) as error:
        _check_rows(dialect, skipped, width)
        raise AnnomapError(f"{dialect.file.name} could not be read as a table.\nExport it again.") from error
    finally:
        source.close()
    _check_undamaged(dialect, table)
    if _may_hide_rows(table, dialect.file):
        _check_rows(dialect, skipped, width)
    return pl.DataFrame({name: (_decoded if name in wordy else pl.Series)(table[name]) for name in schema})


def _has_content(line: str, dialect: Dialect) -> bool:
    """A row of nothing but separators is empty, however many it has."""
    return bool(line.strip(f' \t\r\n"{dialect.separator}'))


def _decoded(column: pa.ChunkedArray) -> pl.Series:
    parts = [pl.Series(chunk.dictionary).gather(pl.Series(chunk.indices)) for chunk in column.chunks]
    return pl.concat(parts, rechunk=True)


def _without_padding(dialect: Dialect, skipped: int) -> io.BytesIO:
    text = io.StringIO()
    rows = (cells for start, _, cells in dialect.records(strict=True) if start > skipped)
    csv.writer(text, delimiter=dialect.separator).writerows(rows)
    return io.BytesIO(text.getvalue().encode())


def _contents(table: pa.Table) -> Iterator[bytes]:
    chunks = (chunk for column in table.columns for chunk in column.chunks)
    return (getattr(chunk, "dictionary", chunk).buffers()[2].to_pybytes() for chunk in chunks)


def _check_undamaged(dialect: Dialect, table: pa.Table) -> None:
    """A crash or a broken copy leaves a run of zero bytes, which may join two rows into one that looks whole."""
    if any(_HOLE.encode() in content for content in _contents(table)):
        line = next(
            (start for start, _, cells in dialect.records() if any(_HOLE in cell for cell in cells)), 1
        )
        raise AnnomapError(
            f"{dialect.file.name}, line {line}: the file is damaged, and holds zero bytes in place of text.\n"
            "Copy or export it again."
        )


def _may_hide_rows(table: pa.Table, source: SourceFile) -> bool:
    """Arrow lets an unclosed quote swallow the next rows, or run to the end of a file that was cut short."""
    with source.open() as file:
        file.seek(source.size - 1)
        if file.read() not in b"\r\n":
            return True
    return any(b"\n" in content or b"\r" in content for content in _contents(table))


def _check_rows(dialect: Dialect, skipped: int, width: int) -> None:
    for start, _, cells in dialect.records(strict=True):
        if start > skipped and len(cells) != width and filled(cells):
            remedy = (
                "Put quotation marks around a text that holds the separator."
                if len(cells) > width
                else "Add the missing fields, remove the line, or copy the file again if it was cut short."
            )
            raise AnnomapError(
                f"{dialect.file.name}, line {start}: {len(cells)} fields in a table of {width} columns.\n{remedy}"
            )
