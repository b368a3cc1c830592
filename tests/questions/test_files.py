"""Users' files: the ordinary forms read as a clean file does, and the rest say what to fix."""

import csv
import datetime
import io
import json
import unicodedata

import polars as pl
import pytest
import xlsxwriter

from truthpaths.errors import InputError
from truthpaths.questions import cells, formats
from truthpaths.questions.catalog import SUFFIXES
from truthpaths.questions.read import SCHEMA, questions_from_rows, read_questions

ROWS = [
    {"question": 'Where is "Zürich", the city?', "answers": ["Suisse", "Switzerland"]},
    {"question": "Which number is Bond's?", "answers": ["007"]},
    {"question": "日本の首都は？", "answers": ["東京"]},
]
HEADER = ["question", "answers"]
BODY = [[row["question"], json.dumps(row["answers"], ensure_ascii=False)] for row in ROWS]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


CSV = delimited([HEADER, *BODY])
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)


def write(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_sheets(folder, **sheets):
    path = folder / "mine.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def write_rows(folder, suffix, rows):
    if suffix == ".parquet":
        pl.DataFrame(rows).write_parquet(folder / "mine.parquet")
        return folder / "mine.parquet"
    if suffix == ".json":
        return write(folder, "mine.json", json.dumps(rows, indent=2))
    if suffix in (".jsonl", ".ndjson"):
        return write(folder, f"mine{suffix}", "\n".join(map(json.dumps, rows)))
    grid = [list(rows[0])]
    grid += [[json.dumps(c) if isinstance(c, list) else c for c in row.values()] for row in rows]
    if suffix == ".xlsx":
        return write_sheets(folder, Questions=grid)
    separator = "," if suffix == ".csv" else "\t"
    return write(folder, f"mine{suffix}", delimited(grid, delimiter=separator))


def assert_clean(questions):
    assert questions.schema == SCHEMA
    assert questions["id"].to_list() == ["1", "2", "3"]
    assert questions.select(HEADER).to_dicts() == ROWS
    assert questions["response"].is_null().all()


def refusal(path, **options):
    with pytest.raises(InputError) as caught:
        read_questions(path, **options)
    assert str(caught.value).startswith(str(path))
    return str(caught.value)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_column_reads_alike_in_every_format(tmp_path, suffix):
    row = {
        "id": "007",
        "question": "Où est Zürich?",
        "answers": ["Suisse", "Швейцария"],
        "subject": "Zürich",
        "relation": "country",
        "popularity": 1234.5,
        "response": " En Suisse,\nje crois.",
        "correct": True,
        "exact_question": ["Où", "Zürich"],
        "exact_answer": "Suisse",
    }
    rows = [row, row | {"id": "7", "correct": False}]
    assert read_questions(write_rows(tmp_path, suffix, rows)).to_dicts() == rows


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_answers_stay_text(tmp_path, suffix):
    answers = ["007", "1990", "NA", "None", "null", "NaN", "3.10", "1e3", "[REC]", "a, b; c"]
    path = write_rows(tmp_path, suffix, [{"question": "Which?", "answer": a} for a in answers])
    assert read_questions(path)["answers"].to_list() == [[a] for a in answers]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_numbers_keep_their_digits(tmp_path, suffix):
    numbers = [3.14, 6.626e-34, 1.23456789012]
    path = write_rows(tmp_path, suffix, [{"question": "How much?", "answer": n} for n in numbers])
    assert read_questions(path)["answers"].to_list() == [[str(n)] for n in numbers]
    path = write_rows(tmp_path, suffix, [{"question": "When?", "answer": 1990}])
    assert read_questions(path)["answers"].to_list() == [["1990"]]


ORDINARY = {
    "bom.csv": "\ufeff" + CSV,
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": delimited([HEADER, *BODY], delimiter=";"),
    "tabs.csv": delimited([HEADER, *BODY], delimiter="\t"),
    "all-quoted.csv": delimited([HEADER, *BODY], quoting=csv.QUOTE_ALL),
    "spaced.csv": "\n".join(
        ", ".join(delimited([[cell]]).strip() for cell in row) for row in [HEADER, *BODY]
    ),
    "header-case.CSV": delimited([[" Question ", "ANSWER"], *BODY]),
    "blank-rows.csv": delimited([[], HEADER, BODY[0], [], ["", " "], *BODY[1:], []]),
    "title.csv": 'My "quiz; one question, one answer\n\n' + CSV,
    "trailing-separators.csv": CSV.replace("\n", ",\n"),
    "trailing-separators-in-body.csv": delimited([HEADER, *([*row, ""] for row in BODY)]),
    "pandas-index.csv": delimited([["", *HEADER], *([i, *row] for i, row in enumerate(BODY))]),
    "decomposed.csv": unicodedata.normalize("NFD", CSV),
    "no-break-spaces.csv": CSV.replace(" is ", "\u00a0is\u00a0"),
    "bom-crlf-blanks.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "lines.json": JSONL,
    "array.jsonl": json.dumps(ROWS),
    "wrapped.json": json.dumps({"authors": [{"name": "A"}], "data": ROWS}),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_forms_read_as_a_clean_file(tmp_path, name):
    assert_clean(read_questions(write(tmp_path, name, ORDINARY[name])))


BAD = {
    "latin.csv": ("question,answers\nA?,a\nOù?,b\n".encode("cp1252"), "line 3: .*as UTF-8"),
    "utf16.tsv": (CSV.encode("utf-16"), "line 1: .*as UTF-8"),
    "empty.csv": ("", "names a `question` column"),
    "header-only.csv": ("question,answers\n", "no rows"),
    "no-answers.csv": ("question,gold\nA?,a\n", "no `answers` column.*question, gold"),
    "twice.csv": ("question,answers,Answers\nA?,a,b\n", "row 1: two columns"),
    "long-row.csv": ("Quiz\nquestion,answers\nA, or B?,a\n", "row 3: .*is 3, but row 2 has 2"),
    "short-row.csv": ("question,answers,subject\nA?,a\n", "row 2: .*is 2, but row 1 has 3"),
    "shifted.csv": ("question,answers,subject\nA?,a,\nB, or C?,b,\n", "row 3: .*put quotes"),
    "shifted-first.csv": ("question,answers,subject\nB, or C?,b,\nA?,a,\n", "row 2 has 4"),
    "open-quote.csv": ('question,answers\nA?,a\n"B?,b\nC?,c\n', "row 3: a quote is not closed"),
    "joined.csv": (CSV + CSV, "row 5: this repeats the header"),
    "joined-bom.csv": (2 * ("\ufeff" + CSV), "row 5: this repeats the header"),
    "no-question.csv": ("question,answers\nA?,a\n\n,b\n", "row 4: the question is blank"),
    "no-answer.csv": ("question,answers\nA?,[]\n", "row 2: .*no answers"),
    "python-list.csv": ("question,answers\nA?,\"['a', 'b']\"\n", "row 2: .*not a JSON array"),
    "same-id.csv": ("id,question,answers\n1,A?,a\n1,B?,b\n", "row 3: .*also that of row 2"),
    "decimal-comma.csv": ("question;answers;popularity\nA?;a;1,5\n", "row 2: .*plain number"),
    "grade.csv": ("question,response,correct\nA?,a,maybe\n", "row 2: .*true or false"),
    "grade-alone.csv": ("question,correct\nA?,1\n", "no `response` column, which `correct`"),
    "ungraded.csv": ("question,response,correct\nA?,a,\n", "row 2: .*neither answers nor a grade"),
    "no-responses.csv": ("question,answers,response\nA?,a,\n", "blank in every row"),
    "span.csv": ("question,answers,exact_question\nA?,a,B\n", "row 2: .*not in the question"),
    "answer-span.csv": (
        "question,answers,response,exact_answer\nA?,a,b,c\n",
        "row 2: .*not in the response",
    ),
    "cut.jsonl": (JSONL + '{"question": "A', "line 4: this is not valid JSON"),
    "key-twice.jsonl": ('{"question": "A?", "question": "B?"}', "line 1: .*twice"),
    "texts.json": ('["A?", "B?"]', "row 1: write each row as"),
    "by-column.json": ('{"question": {"0": "A?"}, "answers": {"0": "a"}}', 'orient="records"'),
    "lists.json": ('{"question": ["A?"], "answers": ["a"]}', 'orient="records"'),
    "splits.json": (json.dumps({"train": ROWS, "test": ROWS}), "columns are: train, test"),
    "other-names.jsonl": ('{"query": "A?", "docs": [{"a": 1}]}', "columns are: query, docs"),
    "nested.jsonl": ('{"question": "A?", "answers": {"text": ["a"]}}', "row 1: .*column.field"),
    "text.parquet": (CSV, "not a readable Parquet file"),
    "text.xlsx": (CSV, "not a readable workbook"),
    "old.xls": (CSV, "Save it as .csv"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_files_get_the_file_the_row_and_the_fix(tmp_path, name):
    content, message = BAD[name]
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_questions(write(tmp_path, name, content))


def test_a_missing_file_is_named(tmp_path):
    assert "no such file" in refusal(tmp_path / "mine.csv")


def test_a_workbook_may_have_a_title_blank_rows_and_other_sheets(tmp_path):
    rows = [[], ["", "Quiz"], [], *(["", *row] for row in [HEADER, BODY[0], [], *BODY[1:]])]
    assert_clean(read_questions(write_sheets(tmp_path, Notes=[["Hi"]], Empty=[], Quiz=rows)))


def test_two_sheets_of_questions_need_a_choice(tmp_path):
    path = write_sheets(tmp_path, Old=[HEADER, BODY[0]], New=[HEADER, *BODY])
    assert "Set `sheet`" in refusal(path)
    assert "['Old', 'New']" in refusal(path, sheet="Newer")
    assert_clean(read_questions(path, sheet="New"))


def test_an_answer_that_excel_made_a_date_is_refused(tmp_path):
    path = write_sheets(tmp_path, Quiz=[[], HEADER, ["Half?", datetime.date(2024, 1, 2)]])
    assert "row 3: `answers` is stored as a date" in refusal(path)


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_columns_map_our_names_to_nested_fields(tmp_path, suffix):
    rows = [{"Q": r["question"], "gold": {"text": r["answers"]}, "response": "x"} for r in ROWS]
    path = write_rows(tmp_path, suffix, rows)
    columns = {"question": "q", "answers": "gold.text", "response": ""}
    assert_clean(read_questions(path, columns=columns))
    assert "no column is called `topic`" in refusal(path, columns=columns | {"subject": "topic"})
    assert "our names" in refusal(path, columns={"Q": "question"})


def test_a_column_mapped_to_the_response_is_not_the_gold_too(tmp_path):
    path = write(tmp_path, "mine.csv", "question,answer\nA?,a\n")
    assert "no `answers` column" in refusal(path, columns={"response": "answer"})


def test_a_question_may_have_several_graded_responses_and_no_answers(tmp_path):
    path = write(tmp_path, "mine.csv", "question,response,correct\nA?,a,Yes\nA?,b,0\nA?,,FALSE\n")
    assert read_questions(path).select("id", "response", "correct").rows() == [
        ("1", "a", True),
        ("2", "b", False),
        ("3", "", False),
    ]


def test_rows_in_memory_are_checked_as_a_file_is():
    rows = [row | {"response": None} for row in ROWS]
    assert_clean(questions_from_rows(rows, need_answers=True))
    assert questions_from_rows([{"question": "A?"}], need_answers=False).height == 1
    with pytest.raises(InputError, match="row 4: the question has no answers"):
        questions_from_rows([*ROWS, {"question": "A?"}], need_answers=True)


@pytest.mark.parametrize(
    ("column", "limit"),
    [("question", cells.MAX_TEXT_CHARS), ("response", cells.MAX_RESPONSE_CHARS)],
)
def test_the_limits_on_length_are_exact(tmp_path, column, limit):
    rows = [{"question": "A?", "answers": "a", column: "é" * n} for n in (limit, limit + 1)]
    message = refusal(write_rows(tmp_path, ".csv", rows))
    assert f"row 3: `{column}` has {limit + 1:,} characters" in message


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_limit_on_rows_is_exact(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(formats, "MAX_ROWS", len(ROWS))
    assert_clean(read_questions(write_rows(tmp_path, suffix, ROWS)))
    assert "over 3 rows" in refusal(write_rows(tmp_path, suffix, [*ROWS, ROWS[0]]))


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "mine.csv").open("wb") as file:
        file.truncate(formats.MAX_FILE_BYTES + 1)
    assert "over the limit of 200 MB" in refusal(tmp_path / "mine.csv")


def test_a_stray_cell_far_from_the_table_is_refused_unread(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "mine.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", HEADER)
        sheet.write("XFD1048576", " ")
    assert "reaches to XFD1048576" in refusal(tmp_path / "mine.xlsx")
