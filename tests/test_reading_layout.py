"""Separators, headers and plain text: each is read rightly or asked about, and the user can say."""

import pytest
from made_up_tables import made_up_table
from small_tables import as_csv, as_workbook, read, refusal, saved, texts

from hf_persuasion import ReadOptions
from hf_persuasion.data.reader.preview import preview

PLEAS = [f"Hi all, I am short of ${number}, and my pay is late, so I ask here, with thanks." for number in range(6)]
STUDY = [["Ref", "Message", "Status"], *([f"A{index}", plea, "Funded"] for index, plea in enumerate(PLEAS))]
LETTER = "Dear friend,\n\nOur shelves are bare.\n\nWill you give today?\n\nWith thanks,\nThe volunteers"


def cells(path, **options):
    found = preview(path, ReadOptions(**options), rows=200)
    return [found.columns, *(list(row.values()) for row in found.rows)]


def test_tables_with_prose_and_no_usual_name_get_their_columns(tmp_path):
    tables = map(made_up_table, range(160))
    assert sum(cells(saved(tmp_path, as_csv(rows, mark))) == rows[:201] for rows, mark in tables) >= 158


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("title", [[], [["Appeals", "exported 2024-05-01", ""]], [["Appeals, spring"], []]])
def test_commas_in_prose_and_a_title_change_nothing(tmp_path, separator, title):
    path = saved(tmp_path, as_csv([*title, *STUDY], separator))
    assert cells(path) == STUDY
    assert texts(path, text_column="Message") == PLEAS


@pytest.mark.parametrize("cell", ["a\0b", '{"a":' * 4000 + "}", "a; b; c", "," * 30_000], ids=len)
def test_a_mark_that_is_only_in_the_cells_is_no_separator(tmp_path, cell):
    assert [request.written for request in read(saved(tmp_path, [["text"], [cell], [cell]]))] == [cell, cell]


@pytest.mark.parametrize(("name", "mark"), [(";", ";"), ("Tab", "\t"), ("\\t", "\t"), ("~", "~")])
def test_the_user_can_name_the_separator(tmp_path, name, mark):
    assert cells(saved(tmp_path, f"a,b,c{mark}d\n1,2,3{mark}4\n"), separator=name) == [["a,b,c", "d"], ["1,2,3", "4"]]
    assert refusal(saved(tmp_path, "text\nHi, all.\n"), "more cells").option == "separator"
    assert texts(tmp_path / "a.csv", separator=name) == ["Hi, all."]
    refusal(tmp_path / "a.csv", "is no separator", separator=name * 2)


@pytest.mark.parametrize("rows", [STUDY[1:], [[plea] for plea in PLEAS], [[plea[:-1]] for plea in PLEAS]])
def test_a_table_without_a_header_loses_no_row(tmp_path, rows):
    for path in (saved(tmp_path, rows), as_workbook(tmp_path / "a.xlsx", data=rows)):
        assert cells(path)[1:] == rows
        [column] = refusal(path, "first row is read as data").choices
        assert len(texts(path, text_column=column)) == 6
        assert len(cells(path, header_row=1)) == 6


def test_an_empty_row_ends_export_details_but_not_the_first_requests(tmp_path):
    rows = [*STUDY[:2], [], ["B", "thanks all", "Funded"], *STUDY[2:]]
    assert cells(saved(tmp_path, [*[["By", "Ann"]] * 5, [], *rows])) == cells(saved(tmp_path, rows, "b.csv"))
    assert cells(tmp_path / "b.csv") == list(filter(None, rows))


def test_a_heading_may_be_a_sentence_and_a_request_a_word(tmp_path):
    form = [["Day", "Please write your request."], ["2024-05-01", PLEAS[0]]]
    assert cells(saved(tmp_path, form)) == form
    assert texts(saved(tmp_path, "Help\nThanks\n"), header_row=0, text_column="column_1") == ["Help", "Thanks"]


def test_a_letter_is_not_taken_for_a_request_a_line(tmp_path, cli):
    path = saved(tmp_path, LETTER, "a.txt")
    assert refusal(path, "or one letter").choices == ("lines", "whole")
    assert cells(path) == [["text"], [LETTER]]
    for reading, requests in (("whole", 1), ("lines", 5)):
        cli("analyze", path, "--txt", reading, "--output", tmp_path / "out.csv")
        assert len(texts(tmp_path / "out.csv")) == requests
    listed = [*PLEAS, "Please help:", *PLEAS]
    assert texts(saved(tmp_path, "\n\n".join(listed), "a.txt")) == listed
