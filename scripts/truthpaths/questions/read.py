"""One checked table of questions, whatever file or rows it came from."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from truthpaths.errors import InputError
from truthpaths.questions import cells
from truthpaths.questions.formats import Table, check_file, key, load_table, table_of_records
from truthpaths.questions.layouts import known_rows

_COLUMNS: dict[str, tuple[pl.DataType, Callable[[object], object]]] = {
    "id": (pl.String(), cells.text),
    "question": (pl.String(), cells.text),
    "answers": (pl.List(pl.String), cells.texts),
    "subject": (pl.String(), cells.text),
    "relation": (pl.String(), cells.text),
    "popularity": (pl.Float64(), cells.number),
    "response": (pl.String(), cells.verbatim),
    "correct": (pl.Boolean(), cells.grade),
    "exact_question": (pl.List(pl.String), cells.texts),
    "exact_answer": (pl.String(), cells.excerpt),
}
SCHEMA = pl.Schema({name: dtype for name, (dtype, _) in _COLUMNS.items()})
_USUAL_NAMES = {*_COLUMNS, "answer"}


def read_questions(
    path: Path,
    *,
    known: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    need_answers: bool = True,
) -> pl.DataFrame:
    """Read a file into the columns of SCHEMA, null where it has none, in the file's order.

    `known` names the hub data set whose layout the file has. Otherwise `columns` maps our names
    to the file's: dotted for a nested field, and "" to leave a column unread. A null `response`
    means that the file has no responses; a blank one is "".
    """
    mapped = {ours: key(theirs or "") for ours, theirs in (columns or {}).items()}
    if unknown := sorted(mapped.keys() - _COLUMNS):
        raise InputError(
            f"{path}: `columns` has the key `{unknown[0]}`. Its keys are our names "
            f"({', '.join(_COLUMNS)}), and its values the file's."
        )
    if known and (columns or sheet):
        raise InputError(f"{known} has a fixed layout. Remove `columns` and `sheet` from it.")
    try:
        check_file(path)
        if known:
            table = table_of_records(path, enumerate(known_rows(path, known), 1), _USUAL_NAMES)
        else:
            wanted = _USUAL_NAMES.union(*({name, _top(name)} for name in mapped.values())) - {""}
            table = load_table(path, mapped.get("question") or "question", wanted, sheet)
    except OSError as error:
        raise InputError(f"{path}: can't be opened ({error}). Check its permissions.") from error
    questions = _questions(path, table, mapped, need_answers)
    if questions["response"].str.strip_chars().eq_missing("").all():
        raise InputError(
            f"{path}: the response is blank in every row. Fill the column in or, to have the "
            'model answer, remove it or set `columns: {response: ""}`.'
        )
    return questions


def questions_from_rows(
    rows: Sequence[Mapping[str, object]], *, need_answers: bool
) -> pl.DataFrame:
    """Check mappings as a file's rows are checked. A key that is always None counts as absent."""
    table = table_of_records("The questions", enumerate(rows, 1), _USUAL_NAMES)
    used = [n for n in table.names if any(row.get(n) is not None for _, row in table.rows)]
    return _questions("The questions", Table(used, table.rows), {}, need_answers)


def _questions(
    source: object, table: Table, mapped: Mapping[str, str], need_answers: bool
) -> pl.DataFrame:
    if not table.rows:
        raise InputError(f"{source}: there are no rows. Add at least one question.")
    origins = _origins(source, table.names, mapped, need_answers)
    questions = []
    row_of_id: dict[str, int] = {}
    for count, (number, row) in enumerate(table.rows, 1):
        try:
            question = {"id": str(count), **_parse(row, origins)}
            _check(question, need_answers)
            if (first := row_of_id.setdefault(question["id"], number)) != number:
                raise ValueError(
                    f"the id {question['id']!r} is also that of row {first}. Make the ids unique, "
                    'or have the rows numbered with `columns: {id: ""}`.'
                )
        except ValueError as error:
            raise InputError(f"{source}, row {number}: {error}") from None
        questions.append(question)
    return pl.DataFrame(questions, schema=SCHEMA)


def _origins(
    source: object, names: Sequence[str], mapped: Mapping[str, str], need_answers: bool
) -> dict[str, str]:
    """For each of our columns that the table has, its name there."""
    found = f"The columns are: {', '.join(filter(None, names[:30]))}."
    free = set(names) - set(mapped.values())
    origins = {name: name for name in _COLUMNS if name in free}
    if "answer" in free:
        origins.setdefault("answers", "answer")
    origins = {ours: theirs for ours, theirs in {**origins, **mapped}.items() if theirs}
    for theirs in origins.values():
        if theirs not in names and _top(theirs) not in names:
            raise InputError(
                f"{source}: no column is called `{theirs}`. Correct `columns`. {found}"
            )
    required = {"question": ""}
    if described := sorted(origins.keys() & {"correct", "exact_answer"}):
        required["response"] = f", which `{described[0]}` needs"
    if need_answers and "correct" not in origins:
        required["answers"] = ""
    for name, reason in required.items():
        if name not in origins:
            raise InputError(
                f"{source}: there is no `{name}` column{reason}. Add one, or give its name as "
                f"`columns: {{{name}: …}}`. {found}"
            )
    return origins


def _parse(row: Mapping[str, object], origins: Mapping[str, str]) -> dict[str, Any]:
    question = {}
    for ours, theirs in origins.items():
        try:
            cell = row[theirs] if theirs in row else _nested(row.get(_top(theirs)), theirs)
            question[ours] = _COLUMNS[ours][1](cell)
        except ValueError as error:
            raise ValueError(f"`{theirs}` {error}") from None
    return question


def _top(dotted: str) -> str:
    return dotted.partition(".")[0]


def _nested(cell: object, dotted: str) -> object:
    """Follow a dotted name down from the cell of its first part, through any lists on the way."""
    below = dotted.partition(".")[2]
    if not below or cells.is_blank(cell):
        return cell
    if isinstance(cell, list):
        return [_nested(item, dotted) for item in cell]
    fields = {key(name): value for name, value in cell.items()} if isinstance(cell, Mapping) else {}
    if _top(below) not in fields:
        raise ValueError(f"is not there: the fields are {list(fields)}. Correct `columns`.")
    return _nested(fields[_top(below)], below)


def _check(question: Mapping[str, Any], need_answers: bool) -> None:
    for name in ("question", "id"):
        if not question[name]:
            raise ValueError(f"the {name} is blank. Fill it in, or delete the row.")
    if need_answers and not question.get("answers") and question.get("correct") is None:
        lacks = "neither answers nor a grade" if "correct" in question else "no answers"
        raise ValueError(f"the question has {lacks}. Fill that in, or delete the row.")
    for part in question.get("exact_question") or []:
        _check_excerpt(part, "question", question["question"])
    if part := question.get("exact_answer"):
        _check_excerpt(part, "response", question["response"])


def _check_excerpt(part: str, name: str, whole: str) -> None:
    if part.lower() not in whole.lower():
        raise ValueError(
            f"the exact text {reprlib.repr(part)} is not in the {name}. Copy it from there, or "
            "leave the cell blank."
        )
