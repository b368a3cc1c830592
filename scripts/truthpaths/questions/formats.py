"""From a file in any of the formats to numbered rows of named cells."""

import csv
import json
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import fastexcel
import polars as pl
import polars.selectors as cs

from truthpaths.errors import InputError
from truthpaths.questions.catalog import SUFFIXES
from truthpaths.questions.cells import JSON_NUMBERS_AS_TEXT, is_blank

MAX_FILE_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_SHEET_CELLS = 50_000_000
HEADER_WITHIN_ROWS = 100

_EXCEL_DATE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?")
_SHEET_END = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_NOT_SPACE = re.compile(r"\S")


class Table(NamedTuple):
    """Column names as `key` spells them, and the rows that aren't blank, with their numbers."""

    names: list[str]
    rows: Sequence[tuple[int, Mapping[str, object]]]


def key(name: object) -> str:
    """A column's name without regard to case or spacing: " Exact Answer" is exact_answer."""
    return "_".join(str(name).casefold().replace("-", " ").split())


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    _check_size(path, path.stat().st_size)


def load_table(path: Path, question: str, wanted: Collection[str], sheet: str | None) -> Table:
    """Open a file, of which only the `wanted` columns matter. `question` marks the header."""
    suffix = path.suffix.lower()
    if sheet is not None and suffix != ".xlsx":
        raise InputError(f"{path}: only an xlsx file has sheets. Remove `sheet`.")
    match suffix:
        case ".csv" | ".tsv":
            return _delimited(path, question, wanted)
        case ".json" | ".jsonl" | ".ndjson":
            return table_of_records(path, _json_records(path, question), wanted)
        case ".parquet":
            return _parquet(path, wanted)
        case ".xlsx":
            return _workbook(path, question, wanted, sheet)
    raise InputError(f"{path}: can't read this kind of file. Save it as {', '.join(SUFFIXES)}.")


def table_of_records(
    source: object, records: Iterable[tuple[int, object]], wanted: Collection[str]
) -> Table:
    """A table of mappings, whose columns are all the keys that any of them has."""
    keys_by_layout: dict[tuple, list[str]] = {}
    rows = []
    for number, record in records:
        where = f"{source}, row {number}"
        if not isinstance(record, Mapping):
            raise InputError(f'{where}: write each row as {{"question": …, "answers": […]}}.')
        if (layout := tuple(record)) not in keys_by_layout:
            keys_by_layout[layout] = _header(where, layout, wanted)
        if not all(map(is_blank, record.values())):
            rows.append((number, dict(zip(keys_by_layout[layout], record.values(), strict=True))))
            _check_length(source, len(rows))
    return Table(list(dict.fromkeys(k for keys in keys_by_layout.values() for k in keys)), rows)


def _delimited(path: Path, question: str, wanted: Collection[str]) -> Table:
    """The header is the first line to name `question` when split at one of the separators."""
    lines = _read_text(path).split("\n")
    # A header of one column fits any separator, so the file's own kind goes first.
    separators = "\t,;" if path.suffix.lower() == ".tsv" else ",;\t"
    csv.field_size_limit(MAX_FILE_BYTES)
    for start, line in enumerate(lines[:HEADER_WITHIN_ROWS]):
        for separator in separators:
            names = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if question in map(key, names):
                return _grid(path, _split_rows(path, lines, start, separator), wanted)
    raise _no_header(path, question)


def _split_rows(
    path: Path, lines: list[str], start: int, separator: str
) -> Iterator[tuple[int, Sequence[object]]]:
    reader = csv.reader(
        (line + "\n" for line in islice(lines, start, None)),
        delimiter=separator,
        # Elsewhere a leading space belongs to the cell: a base model's response starts with one.
        skipinitialspace=f"{separator} " in lines[start],
        strict=True,
    )
    number = start
    try:
        for number, row in enumerate(reader, start + 1):
            yield number, row
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1}: a quote is not closed at the end of its cell. Put the "
            'whole cell in quotes and double the ones inside: "Who sang ""Heroes""?"'
        ) from error


def _workbook(path: Path, question: str, wanted: Collection[str], sheet: str | None) -> Table:
    try:
        _check_extent(path)
        book = fastexcel.read_excel(path)
        name, start, texts = _find_sheet(path, book, question, sheet)
        numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    except (zipfile.BadZipFile, fastexcel.FastExcelError) as error:
        raise InputError(
            f"{path}: this is not a readable workbook. Save it again as xlsx, with no password."
        ) from error
    frame = pl.DataFrame(list(map(_unrounded, texts, numbers)))
    rows = ([_excel_cell(cell) for cell in row] for row in frame[start:].iter_rows())
    return _grid(path, enumerate(rows, start + 1), wanted)


def _check_extent(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away can take all the memory."""
    with zipfile.ZipFile(path) as archive:
        _check_size(f"{path}, unpacked", sum(part.file_size for part in archive.infolist()))
        for part in archive.infolist():
            with archive.open(part) as file:
                end = _SHEET_END.search(file.read(4096))
            if end is None:
                continue
            column, row = end[1].decode(), int(end[2])
            width = sum((ord(c) - ord("A") + 1) * 26**i for i, c in enumerate(reversed(column)))
            if width * row > MAX_SHEET_CELLS:
                raise InputError(
                    f"{path}: a sheet reaches to {column}{row}, which is over the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Copy just the table into a new workbook."
                )


def _find_sheet(
    path: Path, book: fastexcel.ExcelReader, question: str, sheet: str | None
) -> tuple[str, int, pl.DataFrame]:
    """The name of the one sheet with questions, the index of its header, and its cells as text."""
    if sheet is not None and sheet not in book.sheet_names:
        raise InputError(f"{path}: no sheet {sheet!r}. Set `sheet` to one of {book.sheet_names}.")
    found = []
    for name in book.sheet_names if sheet is None else [sheet]:
        texts = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        top = texts.head(HEADER_WITHIN_ROWS).rows()
        if starts := [i for i, row in enumerate(top) if question in map(key, row)]:
            found.append((name, starts[0], texts))
    if not found:
        raise _no_header(path, question)
    if len(found) > 1:
        names = [name for name, _, _ in found]
        raise InputError(f"{path}: the sheets {names} all hold questions. Set `sheet`.")
    return found[0]


def _unrounded(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """Give numbers Excel's 15 digits: read as text they have 9 decimals, and 6.6e-34 is "0"."""
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).arg_true()
    if rounded.is_empty():
        return texts
    return texts.scatter(rounded, [f"{number:.15g}" for number in numbers.gather(rounded)])


def _excel_cell(cell: str | None) -> object:
    """Hand dates on as dates: the text that the user typed, and sees, is not in the cell."""
    if cell is None:
        return ""
    try:
        return datetime.fromisoformat(cell) if _EXCEL_DATE.fullmatch(cell) else cell
    except ValueError:
        return cell


def _grid(
    path: Path, rows: Iterator[tuple[int, Sequence[object]]], wanted: Collection[str]
) -> Table:
    """A table of rows of cells, the first of which is the header."""
    header_number, header = next(rows)
    names = _header(f"{path}, row {header_number}", header, wanted)
    while not names[-1]:
        names.pop()
    body: list[tuple[int, Mapping[str, object]]] = []
    width = 0
    for number, row in rows:
        if all(map(is_blank, row)):
            continue
        if not body:
            width = len(row)
        # Blank cells past the header pass only if every row has them. In one row alone, they are
        # the sign of an unquoted separator that has pushed the other cells along.
        is_ragged = len(row) != width
        if is_ragged or len(row) < len(names) or not all(map(is_blank, row[len(names) :])):
            model, count = (body[0][0], width) if is_ragged else (header_number, len(names))
            raise InputError(
                f"{path}, row {number}: the number of cells is {len(row)}, but row {model} has "
                f"{count}. Give each row one cell for each column of the header, and put quotes "
                "around any cell that holds the separator."
            )
        # Files joined end to end leave a header in the middle, with its byte-order mark.
        if row[1:] == header[1:] and str(row[0]).removeprefix("\ufeff") == header[0]:
            raise InputError(f"{path}, row {number}: this repeats the header. Delete it.")
        body.append((number, dict(zip(names, row, strict=False))))
        _check_length(path, len(body))
    return Table(names, body)


def _json_records(path: Path, question: str) -> Iterator[tuple[int, object]]:
    """Read objects and arrays of objects alike, as tools write JSON Lines to .json files too."""
    content = _read_text(path)
    # A line that opens an object is a row, so JSON Lines that are too many need no parsing.
    _check_length(path, content.startswith("{") + content.count("\n{"))
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, **JSON_NUMBERS_AS_TEXT)
    line, start, end = 1, 0, 0
    while found := _NOT_SPACE.search(content, end):
        line += content.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(content, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {error.lineno}: this is not valid JSON ({error.msg}, column "
                f"{error.colno}). Correct it there or just before."
            ) from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, from line {line}: {error}. Correct the JSON.") from error
        if _is_by_column(value, question):
            raise InputError(
                f"{path}, line {line}: `{question}` holds many values, not one question. Write one "
                'object for each row (in pandas, orient="records").'
            )
        value = _unwrapped(value, question)
        yield from enumerate(value, 1) if isinstance(value, list) else [(line, value)]


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(fields := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key `{name}` twice")
    return fields


def _is_by_column(document: object, question: str) -> bool:
    """Whether this is {"question": […], …} or {"question": {"0": …}, …}."""
    if not isinstance(document, dict):
        return False
    cell = document.get(question)
    return isinstance(cell, list) or (isinstance(cell, dict) and all(map(str.isdigit, cell)))


def _unwrapped(document: object, question: str) -> object:
    """The rows of {"version": 1, "data": [{…}, …]}, or any other document as it is."""

    def is_row(value: object) -> bool:
        return isinstance(value, dict) and question.partition(".")[0] in map(key, value)

    if not isinstance(document, dict) or is_row(document):
        return document
    arrays = [v for v in document.values() if isinstance(v, list) and any(map(is_row, v))]
    return arrays[0] if len(arrays) == 1 else document


def _parquet(path: Path, wanted: Collection[str]) -> Table:
    is_filled = pl.any_horizontal(cs.string().str.strip_chars() != "", (~cs.string()).is_not_null())
    try:
        scan = pl.scan_parquet(path, glob=False)
        _check_length(path, scan.select(pl.len()).collect().item())
        names = _header(path, scan.collect_schema(), wanted)
        # No name that `key` makes has a capital, so "Filled" is free.
        needed = {name: pl.nth(i) for i, name in enumerate(names) if name in wanted}
        frame = scan.select(Filled=is_filled, **needed).collect()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path}: this is not a readable Parquet file. Write it again.") from error
    rows = enumerate(frame.iter_rows(named=True), 1)
    return Table(names, [(number, row) for number, row in rows if row["Filled"]])


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8 "
            '(in Excel, "CSV UTF-8").'
        ) from error


def _header(where: object, names: Iterable[object], wanted: Collection[str]) -> list[str]:
    keys = [key(name) for name in names]
    for name in wanted:
        if keys.count(name) > 1:
            raise InputError(f"{where}: two columns are called `{name}`. Rename or remove one.")
    return keys


def _no_header(path: Path, question: str) -> InputError:
    return InputError(
        f"{path}: none of the first {HEADER_WITHIN_ROWS} rows names a `{question}` column. Add a "
        "header, or give the column's name as `columns: {question: …}`."
    )


def _check_size(source: object, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{source}: {size / 1e6:,.0f} MB is over the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB. "
            "Keep only the rows and columns that you need."
        )


def _check_length(source: object, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{source}: there are over {MAX_ROWS:,} rows. Keep only those you need.")
