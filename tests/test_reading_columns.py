"""Headers, sheets and columns: each is plain, or else it is asked for."""

import logging
import zipfile

import openpyxl
import pandas as pd
import pytest
from small_tables import as_workbook, read, refusal, saved, texts

from hf_persuasion.data.reader import Reader, ReadOptions
from hf_persuasion.data.reader.preview import distinct_values, preview

PLEAS = [f"I need {number} for the rent." for number in range(12)]
STUDY = [
    ["ID", "Message", "Status", "Amount"],
    *([i, p, ["Funded", "Expired"][i % 2], i * i] for i, p in enumerate(PLEAS)),
]


@pytest.mark.parametrize(
    "above",
    [
        "Spring appeal\n",
        "Spring appeal\n\n",
        "sep=,\n",
        "Exported,2024-01-31\nBy,Ann\n\n",
        "Request,,\n",
        "By,Ann\n",
        "By,Ann,Sales\n\n",
    ],
)
def test_a_title_is_passed_over(tmp_path, above):
    assert texts(saved(tmp_path, f"{above}id,text,kind\n1,Help me.,text\n")) == ["Help me."]


@pytest.mark.parametrize(
    "content",
    [
        "id,message,channel\n1,Help me.,email\n2,Lend me 40.,text\n3,Thanks.,email\n",
        "Spring appeal\n\nid,message,channel\n1,help me,email\n\n2,lend me 40,text\n",
        ",message,channel\n0,help me,text\n",
    ],
)
def test_a_cell_that_says_text_is_no_header(tmp_path, content):
    error = refusal(saved(tmp_path, content), r"no column is named 'text' \(found .*'message', 'channel'\)")
    assert error.option == "text_column"
    assert read(tmp_path / "a.csv", text_column="message")[0].text.casefold().startswith("help me")


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("who,what\nid,text\n1,Help me.\n", ("1", "2")),
        ("Text\nid,text\n1,Help me.\n", ("1", "2")),
        ("message\nhello\ntext\nHelp me.\n", ("1", "3")),
    ],
)
def test_two_possible_headers_are_both_named(tmp_path, content, rows):
    error = refusal(saved(tmp_path, content), f"may be row {rows[0]} .* or row {rows[1]}")
    assert (error.option, error.choices) == ("header_row", rows)
    assert texts(tmp_path / "a.csv", header_row=int(rows[1])) == ["Help me."]
    assert preview(tmp_path / "a.csv").read.header_row == int(rows[1])


def test_export_details_are_not_listed_as_the_columns(tmp_path):
    refusal(saved(tmp_path, "By,Ann\n\nid,message\n1,Help me.\n"), r"\(found 'id', 'message'\)")


def test_the_header_can_be_given(tmp_path):
    path = saved(tmp_path, "note\n" * 60 + "id;text\n1;Help me.\n")
    assert texts(path, header_row=61) == ["Help me."]
    for row in (-1, 70):
        refusal(path, f"nothing in row {row}", header_row=row)


@pytest.mark.parametrize(
    "headings",
    [
        [["Start Date", "Write your request.", "Granted?"], [f'{{"ImportId":"{name}"}}' for name in "abc"]],
        [["When", "Write your request.", "Granted?"], [f'{{"ImportId":"{name}"}}' for name in "abc"]],
        [["Start Date", "Write your request.", "Granted?"]],
        [["", "Open-Ended Response", "Response"]],
        [["StartDate", "Q1", "Q2"]],
    ],
)
def test_further_headings_are_no_requests(tmp_path, headings):
    rows = [["StartDate", "Q1", "Q2"], *headings, ["2025-03-03", "Help me.", "Yes"]]
    for path in (saved(tmp_path, rows), as_workbook(tmp_path / "a.xlsx", survey=rows)):
        assert [(r.text, r.outcome) for r in read(path, text_column="Q1", outcome_column="Q2")] == [("Help me.", 1)]


def test_repeated_and_missing_headings_keep_their_cells(tmp_path):
    rows = [
        ["More?", "text", "More?", None, None],
        *[["a", "Hi.", "b", None, None]] * 60,
        ["c", "Ho.", "d", "late", None],
    ]
    for path in (saved(tmp_path, rows), as_workbook(tmp_path / "a.xlsx", form=rows)):
        table = Reader(path).table
        assert list(table.rows())[-1][1] == {"More? (1)": "c", "text": "Ho.", "More? (2)": "d", "column_4": "late"}
        assert [table.headings.get(name, name) for name in table.columns] == ["More?", "text", "More?", ""]


def test_a_repeated_text_column_needs_a_choice(tmp_path):
    path = saved(tmp_path, "Survey\ntext,text\nOne.,Two.\n")
    assert [texts(path, text_column=name) for name in refusal(path, "two columns").choices] == [["One."], ["Two."]]
    refusal(pd.DataFrame([["One.", "Two."]], columns=["text", "text"]), "two columns")


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    path = as_workbook(tmp_path / "a.xlsx", ["old"], new=[["message"], ["New."]], old=[["text"], ["Old."]])
    refusal(path, r"no column is named 'text' \(found 'message'\)")
    assert texts(path, sheet="Old") == ["Old."]
    assert "old" not in refusal(path, "no sheet 'other'", sheet="other").choices


def test_a_sheet_that_describes_the_columns_is_not_the_table(tmp_path):
    about = [["column", "meaning"], ["text", "what they wrote"]]
    assert texts(as_workbook(tmp_path / "a.xlsx", about=about, data=[["text"], ["Help."]])) == ["Help."]


def test_a_formula_without_a_result_stops_only_a_run_that_needs_it(tmp_path):
    rows = [["text", "won", "joined"], ["Help.", 1, "Fine."], ["Hi.", "=1>0", '=A3&"!"']]
    path = as_workbook(tmp_path / "a.xlsx", data=rows)
    book = openpyxl.load_workbook(path)
    book["data"]["A4"].number_format = "0.0"
    book.save(path)
    assert texts(path) == ["Help.", "Hi."]
    refusal(path, r"row 3: cell C3 holds the formula =A3&", text_column="joined")
    refusal(path, "cell B3", outcome_column="won")
    refusal(path, "cell B3", label_column="won")


def test_a_formula_whose_result_is_empty_is_a_blank(tmp_path):
    path = as_workbook(tmp_path / "a.xlsx", data=[["id", "text"], [1, '=""']])
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as saved_again:
        for name in source.namelist():
            saved_again.writestr(name, source.read(name).replace(b'<c r="B2">', b'<c r="B2" t="str">'))
    assert texts(tmp_path / "b.xlsx") == [""]


@pytest.mark.parametrize("column", ["sentence", "sentences"])
def test_a_court_sentence_is_not_the_text(column):
    rows = [{"text": PLEAS[0], column: "6 months"}, {"text": PLEAS[1], column: "probation"}]
    assert texts(rows) == PLEAS[:2]


def test_sentences_beside_their_whole_text_are_the_rows():
    for whole in ("Help me. Thanks.", "T1"):
        rows = [{"id": 1, "text": whole, "sentence": sentence} for sentence in ("Help me.", "Thanks.")]
        assert [request.sentences for request in read(rows)] == [["Help me.", "Thanks."]]


def test_two_columns_of_prose_need_a_choice():
    rows = [{"text": "Please be lenient.", "sentence": "Six months in jail."}]
    assert refusal(rows, "may be in 'text', or .* 'sentence'").choices == ("text", "sentence")
    assert texts(rows, text_column="text") == ["Please be lenient."]


@pytest.mark.parametrize("column", ["Status", "ID", "Amount"])
def test_statuses_and_numbers_are_no_text(tmp_path, column):
    error = refusal(saved(tmp_path, STUDY), "This does not look like text", text_column=column)
    assert (error.option, error.choices) == ("text_column", ("Message",))


def test_a_named_column_of_statuses_is_no_text_even_alone():
    refusal([{"status": "open"}] * 10, "does not look like text", text_column="status")


def test_short_texts_are_text_where_nothing_else_is():
    assert len(read([{"id": number, "text": "thanks"} for number in range(20)])) == 20
    slogans = [{"slogan": slogan, "about": PLEAS[0]} for slogan in ("Give now", "Help us", "Act today")]
    assert len(read(slogans, text_column="slogan")) == 3


def sentence_rows(**columns):
    return pd.DataFrame({"sentence": PLEAS[:4], **columns})


@pytest.mark.parametrize(
    "columns",
    [{"request_id": [7, 7, 8, 8]}, {"id": [1, 2, 3, 4], "DocID": list("abab")}, {"id": [1, "1.0", 2.0, None]}],
)
def test_sentences_are_joined_by_the_id_that_repeats(columns):
    assert [len(request.sentences) for request in read(sentence_rows(**columns))] == [2, 2]


@pytest.mark.parametrize(
    "columns", [{"letter": list("aabb")}, {"letter": ["a", "", "b", ""]}, {"case_id": list("abab")}]
)
def test_another_column_that_may_join_sentences_is_asked_about(columns):
    rows = sentence_rows(**columns)
    error = refusal(rows, "each sentence may be a request")
    assert error.option == "id_column"
    assert [len(read(rows, id_column=choice)) for choice in error.choices] == [2, 4]


def test_columns_with_a_use_or_without_runs_join_nothing():
    rows = sentence_rows(strategy=list("aabb"), outcome=[1, 1, 0, 0], colour=list("abab"), note=["", "x", "y", ""])
    assert len(read(rows)) == 4


def test_a_row_of_totals_joins_no_request():
    rows = sentence_rows(id=[1, 1, 2, 2], outcome=[1, 1, 0, 0]).to_dict("records")
    assert [request.outcome for request in read([*rows, {"outcome": 2}])] == [1, 0, None]


def test_a_run_says_once_what_it_reads(tmp_path, caplog):
    rows = [["Title"], ["text", "label", "status", "size"], *([PLEAS[0], "x", s, 1] for s in ("won", "lost", "open"))]
    path = as_workbook(tmp_path / "a.xlsx", notes=[["About"]], data=[*rows, ["[deleted]"]])
    reader = Reader(path, ReadOptions(outcome_column="status", positive="won", negative="lost", context=["size"]))
    with caplog.at_level(logging.INFO, "hf_persuasion"):
        reader.corpus(), list(reader.entries()), list(Reader(path).entries()), list(Reader(["A draft."]).entries())
    assert [message.removeprefix(f"{path} (sheet 'data', header in row 2): ") for message in caplog.messages] == [
        "text from 'text', outcome from 'status', context from 'size'; missing texts such as '[deleted]': 1; "
        "successes: 1, failures: 1; set aside as neither ('open'): 1; not used: 'label'",
        "text from 'text'; not used: 'label', 'status', 'size'",
    ]


def test_a_preview_guesses_and_does_not_ask(tmp_path):
    path = as_workbook(tmp_path / "a.xlsx", notes=[["About"]], study=[["Our study"], *STUDY, [12, "Hi.", "funded"]])
    found = preview(path, rows=2)
    assert (found.sheets, found.sheet, found.header_row) == (["notes", "study"], "study", 2)
    assert [list(row.values()) for row in found.rows] == STUDY[1:3]
    assert (found.text_columns, found.outcome_columns, found.outcome) == (["Message"], ["Status", "Amount"], "Status")
    assert distinct_values(path, "status") == {"Funded": 7, "Expired": 6}
    both = as_workbook(tmp_path / "b.xlsx", spring=[["text"], ["One."]], autumn=[["text"], ["Two."]])
    assert preview(both).sheets == preview(both, ReadOptions(sheet="autumn")).sheets == ["spring", "autumn"]
