"""Sheets of several codes, of whole messages and of dialogues, there and back."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sheets import read_sheet, save_csv

from hf_persuasion import InputError, agreement, estimate, sample
from hf_persuasion.data.reader import ReadOptions
from hf_persuasion.data.request import several
from hf_persuasion.labelling import joining
from hf_persuasion.labelling.codebook import Codebook
from hf_persuasion.labelling.joining import read_labelled
from hf_persuasion.labelling.layout import wrapped
from hf_persuasion.labelling.predictions import read_predictors
from hf_persuasion.labelling.sheets import OWN_COLUMNS
from hf_persuasion.labelling.strategies import DEFINITIONS

CODES = ["need", "urgent", "thanks"]
CODEBOOK = Codebook({code: f"Speaks of {code}." for code in CODES})
SEVERAL = ReadOptions(multi_label=True)
_rng = random.Random(0)


def made_up(number):
    return f"Line {number} has {' and '.join(code for code in CODES if _rng.random() < 0.4) or 'nothing'}."


TEXTS = [{"id": n, "text": f"{made_up(2 * n)} {made_up(2 * n + 1)}"} for n in range(100)]
TALKS = [
    {"id": n, "who": who, "text": f"{made_up(10 * n + turn)} {made_up(10 * n + turn + 5)}", "outcome": n % 2}
    for n in range(40)
    for turn, who in enumerate(["Zoë", "donor", "donor", "Zoë"])
]


def codes_in(text, codes=CODES):
    return [code for code in codes if code in text]


def ticked(sheet, text="sentence", codes=CODES):
    rows = read_sheet(sheet)
    return [
        row if row["drawn"] == "context" else row | dict.fromkeys(codes_in(row[text], codes) or ["none"], "x")
        for row in rows
    ]


def is_true(labelled, requests):
    done = [request for request in labelled.corpus.requests if request.labelled]
    return len(done) == requests and all(r.tags == [several(codes_in(text)) for text in r.sentences] for r in done)


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rows():
    sample(TEXTS, 40, "sheet.xlsx", SEVERAL, codebook=CODEBOOK)
    return ticked("sheet.xlsx")


@pytest.fixture
def saved(tmp_path):
    return lambda rows, name="a.csv", **options: save_csv(tmp_path / name, rows, **options)


def test_a_csv_remembers_its_study_for_every_later_step(rows, saved):
    assert list(rows[0])[3:9] == ["sentence", *CODES, "none", "whole_request"]
    labelled = read_labelled(TEXTS, None, saved(rows[::-1], delimiter=";"))
    assert is_true(labelled, 40)
    assert (labelled.corpus.multi_label, labelled.codes) == (True, CODES)
    assert (labelled.drawn.sentences, labelled.drawn.unfilled, labelled.drawn.doubts) == (80, 0, [])
    sample(TEXTS, 5, "next.xlsx", labels="a.csv")
    assert is_true(read_labelled(TEXTS, None, ["a.csv", saved(ticked("next.xlsx"), "b.csv")]), 45)


@pytest.mark.parametrize(("yes", "no"), [("X", " "), (1, 0), ("Yes", "no"), (True, False), ("✔️", ""), ("✓", "0.0")])
def test_any_sensible_tick_counts_and_a_row_without_one_is_not_done(rows, saved, yes, no):
    columns = [*CODES, "none"]
    rows = [row | {name: yes if row[name] and row["request"] <= 30 else no for name in columns} for row in rows]
    assert is_true(read_labelled(TEXTS, None, saved(rows)), 30)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"urgent": "maybe"}, "row 4: 'maybe' under 'urgent' is no tick"),
        ({"urgent": 2}, "row 4: '2' under 'urgent' is no tick"),
        ({"need": "x", "none": "x"}, "row 4: both 'need' and 'none' are ticked"),
        (dict.fromkeys(CODES, 0) | {"none": None}, "row 4: every code has a no, and 'none' is empty"),
        ({"sentence": "Another."}, "row 4: the sentence or its key has changed"),
        ({"study": '{"multi'}, "row 4: 'study' is damaged"),
    ],
)
def test_a_slip_is_named_by_its_cell(rows, saved, cells, message):
    rows[2] |= cells
    with pytest.raises(InputError, match=re.escape(message)):
        read_labelled(TEXTS, None, saved(rows))


@pytest.mark.parametrize("column", ["urgent", "none", "study", "codes"])
def test_a_lost_column_is_not_read_as_no(rows, saved, column):
    with pytest.raises(InputError, match=f"lost its column '{column}'"):
        read_labelled(TEXTS, None, saved([{k: v for k, v in row.items() if k != column} for row in rows]))


def test_a_column_that_was_sorted_alone_is_refused(rows, saved):
    column = sorted((row["need"] for row in rows), key=lambda cell: cell is None)
    rows = [row | {"need": cell} for row, cell in zip(rows, column, strict=True)]
    rows = [row | {"none": None if any(map(row.get, CODES)) else "x"} for row in rows]
    with pytest.raises(InputError, match="The column 'need' was sorted by itself"):
        read_labelled(TEXTS, None, saved(rows))


def test_ticks_that_were_pasted_a_column_to_the_right_are_refused(rows, saved):
    columns = [*CODES, "none", "whole_request"]
    moved = [row | dict(zip(columns, [None, *map(row.get, columns[:-1])], strict=True)) for row in rows]
    # Where "thanks" stands beside another code, the move makes a contradiction too.
    moved = [row for row in moved if not row["none"]]
    with pytest.raises(InputError, match="the only tick is under 'whole_request'"):
        read_labelled(TEXTS, None, saved(moved))


def test_sheets_of_the_first_release_are_read_and_settled():
    texts = ["We need a roof. Thanks for reading.", "The fund closes on Friday!\n\nWe need $80.", "Thanks, Zoë."]
    sheets = sorted((Path(__file__).parent / "first_sheets").iterdir())
    labelled = read_labelled(texts, None, sheets, comparable=True)
    assert [request.tags for request in labelled.corpus.requests] == [
        ["need", "thanks"],
        ["urgent", "need"],
        ["thanks"],
    ]
    assert (labelled.codebook, labelled.settled, labelled.agreement["unanimous"]) == (CODEBOOK, 1, 0.8)
    assert not agreement(sheets).disagreements


def test_drawing_and_comparing_load_no_heavy_library(disputed, saved):
    saved(TEXTS, "texts.csv")
    script = (
        "import sys; from hf_persuasion.cli import main\n"
        "assert not main('sample texts.csv --labels ana.csv --size 2 --output next.csv'.split())\n"
        "assert not main('agreement ana.csv ben.csv'.split())\n"
        "assert not {'torch', 'transformers', 'scipy', 'pandas', 'openpyxl'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_flag_or_a_sheet_of_another_kind_is_refused(rows, saved):
    sample(TEXTS, 5, "one.csv", codebook=CODEBOOK)
    saved(rows)
    for read, sheets, message in [
        (SEVERAL, "one.csv", "one.csv is for one code at a time, and this run is for several"),
        (None, ["a.csv", "one.csv"], "one.csv is for one code at a time, and a.csv is for several"),
        (ReadOptions(unit="message"), "a.csv", "a.csv is for sentences, and this run is for whole messages"),
    ]:
        with pytest.raises(InputError, match=message):
            read_labelled(TEXTS, read, sheets)


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv"])
def test_codes_may_have_the_names_of_the_sheets_columns(name):
    codes = [*map(str.title, sorted(OWN_COLUMNS)), "by proxy", "continued 2", "code: id", "=x", "1.10", "text", "label"]
    sample(["One."], 1, name, SEVERAL, codebook=Codebook(dict.fromkeys(codes, "")))
    if name.endswith("csv"):
        head, row = Path(name).read_text("utf-8-sig").splitlines()
        Path(name).write_text(f"{head}\n{row.replace(',' * len(codes), ',x' * len(codes))}\n")
    else:
        book = openpyxl.load_workbook(name)
        for column in range(len(codes)):
            book.worksheets[0].cell(2, 4 + column, "x")
        book.save(name)
    assert read_labelled(["One."], None, name).corpus.requests[0].tags == [several(codes)]


def test_none_and_the_built_in_other_are_no_codes_but_a_users_other_is():
    assert list(sample(TEXTS, 1, read=SEVERAL).codebook.definitions) == list(DEFINITIONS)[1:]
    drawn = sample(TEXTS, 1, "s.xlsx", SEVERAL, codebook=Codebook({"need": "A", "None": "B", "other": "C"}))
    assert list(read_sheet("s.xlsx")[0])[4:7] == ["need", "other", "none"]
    assert "'other' has a column like any code" in drawn.notes[0]
    assert read_labelled(TEXTS, None, "s.xlsx").codebook == Codebook({"need": "A", "other": "C"})
    assert not sample(TEXTS, 1, read=SEVERAL, codebook=Codebook({"no-need": "A", "other-need": "B"})).notes


def test_ticks_are_never_overwritten(rows, saved):
    blank = [row | dict.fromkeys([*CODES, "none"]) for row in rows]
    sample(TEXTS, 1, saved(blank), SEVERAL, overwrite=True)
    with pytest.raises(InputError, match="is a filled sheet"):
        sample(TEXTS, 1, saved([*blank[1:], rows[0]]), SEVERAL, overwrite=True)


def with_column(row, name, cell):
    items = list(row.items())
    return dict([*items[:5], (name, cell), *items[5:]])


def test_a_column_that_an_earlier_sheet_lacked_is_not_a_no(saved, caplog):
    sample(TEXTS, 30, "first.xlsx", SEVERAL, codebook=CODEBOOK.of_codes(CODES[:2]))
    first = ticked("first.xlsx", codes=CODES[:2])
    sample(TEXTS, 20, "second.xlsx", codebook=CODEBOOK, labels=saved(first))
    saved(ticked("second.xlsx"), "b.csv")
    for comparable in (True, False):
        labelled = read_labelled(TEXTS, None, ["a.csv", "b.csv"], comparable=comparable)
        assert is_true(labelled, 20) and labelled.set_aside == 30
    assert "30 requests in a.csv, which were labelled without “thanks”" in caplog.text

    again = [with_column(row, "Thanks", "x" * ("thanks" in row["sentence"])) for row in first]
    again = [row | {"none": None} if row["Thanks"] else row for row in again]
    assert is_true(read_labelled(TEXTS, None, [saved(again), "b.csv"]), 50)
    assert is_true(read_labelled(TEXTS, None, "a.csv", CODEBOOK), 30)
    with pytest.raises(InputError, match="the ticked column 'Thanks' is no code"):
        read_labelled(TEXTS, None, "a.csv")
    unused = saved([with_column(row, "thanks", None) for row in first])
    assert is_true(read_labelled(TEXTS, None, [unused, "b.csv"]), 20)


def test_a_code_that_no_sheet_had_is_not_trained_as_absent(rows, saved):
    labelled = read_labelled(TEXTS, None, saved(rows), CODEBOOK.of_codes([*CODES, "new"]))
    assert (labelled.codes, labelled.codebook) == (CODES, CODEBOOK)


def test_coders_are_compared_only_in_the_codes_that_both_had(rows, saved):
    sample(TEXTS, 40, "fewer.xlsx", SEVERAL, codebook=CODEBOOK.of_codes(CODES[:2]))
    fewer = ticked("fewer.xlsx", codes=CODES[:2])[:40]
    result = agreement([saved(rows), saved(fewer, "b.csv")])
    assert (result.summary["unanimous"], list(result.summary["strategies"])) == (1, CODES[:2])
    assert not result.disagreements and "Not every sheet has a column for 'thanks'" in result.notes[-1]


@pytest.fixture
def disputed(rows, saved):
    """Ben misses "urgent" wherever it stands beside "need"."""
    saved(rows, "ana.csv")
    saved([row | {"urgent": None} if row["need"] else row for row in rows], "ben.csv")
    agreement(["ana.csv", "ben.csv"], "settle.xlsx")
    return read_sheet("settle.xlsx")


def test_settling_asks_only_about_the_disputed_codes(disputed, saved):
    assert {(row["agreed"], row["disputed"]) for row in disputed} == {("need", "urgent"), ("need | thanks", "urgent")}
    sheets = ["ana.csv", "ben.csv", "settle.csv"]

    def settle(*answers):
        saved([row | answer for row, answer in zip(disputed, answers, strict=False)], "settle.csv")
        labelled = read_labelled(TEXTS, None, sheets)
        tags = {text: tag for r in labelled.corpus.requests for text, tag in zip(r.sentences, r.tags, strict=True)}
        return labelled, [tags[row["sentence"]] for row in disputed]

    labelled, tags = settle({"urgent": "x"}, {"none of the disputed": "x"}, {"urgent": 0}, {})
    agreed = [row["agreed"].split(" | ") for row in disputed]
    assert tags[:4] == [several([*agreed[0], "urgent"]), several(agreed[1]), several(agreed[2]), None]
    assert (labelled.settled, labelled.drawn.tied) == (3, len(disputed) - 3)
    result = agreement(sheets)
    assert (len(result.disagreements), result.summary) == (len(disputed) - 3, labelled.agreement)
    assert is_true(settle(*[{"urgent": "x"}] * len(disputed))[0], 40)
    for answer, message in [
        ({"urgent": "x", "none of the disputed": "x"}, "both 'urgent' and 'none of the disputed' are ticked"),
        ({"urgent": "x", "need": 0}, "all coders gave 'need'"),
    ]:
        with pytest.raises(InputError, match=message):
            settle(answer)


def test_the_command_gives_the_sets_and_each_code(cli, disputed):
    printed = cli("agreement", "ana.csv", "ben.csv")
    assert re.search(rf"same set of codes to {1 - len(disputed) / 80:.0%} \(\d+% to \d+%\) of 80 sentences", printed)
    assert re.search(r"\nsets of codes +80 +0\.\d\d \(", printed) and re.search(r"\nneed +\d+ +1\.00 \(", printed)
    assert re.search(r"(Below 0.667|Meets 0.667).*: urgent\.", printed)


def test_a_sheet_that_was_labelled_in_a_tool_gives_its_choices(rows, tmp_path):
    blank = dict.fromkeys([*CODES, "none"], "")
    lines = [
        row | blank | {"accept": codes_in(row["sentence"]) or ["none"], "answer": "accept", "_input_hash": number}
        for number, row in enumerate(rows)
    ]
    (tmp_path / "export.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert is_true(read_labelled(TEXTS, None, "export.jsonl"), 40)


def test_an_export_of_several_codes_is_measured_and_settled(saved):
    given = [("ana", "need; urgent"), ("ben", "need")]
    saved([{"text": "Now, please.", "coder": coder, "strategy": codes} for coder, codes in given], "export.csv")
    [row] = agreement("export.csv", "settle.xlsx", SEVERAL).disagreements
    assert (row["by ana"], row["agreed"], row["disputed"]) == ("need | urgent", "need", "urgent")
    saved([row | {"urgent": "x"} for row in read_sheet("settle.xlsx")])
    for data, sheets in [("export.csv", ["a.csv"]), (["Now, please."], ["export.csv", "a.csv"])]:
        assert read_labelled(data, None, sheets).corpus.requests[0].tags == [("need", "urgent")]


@pytest.mark.parametrize(
    "options, noun",
    [
        ({"speaker_column": "none"}, "sentence"),
        ({"speaker_column": "none", "unit": "message"}, "turn"),
        ({"sentence_column": "text", "unit": "message"}, "turn"),
    ],
)
def test_a_sheet_remembers_dialogues_without_speakers(saved, options, noun):
    table = [{"doc": row["id"], "text": row["text"]} for row in TALKS]
    drawn = sample(table, 5, "s.xlsx", ReadOptions(id_column="doc", multi_label=True, **options), codebook=CODEBOOK)
    labelled = read_labelled(table, None, saved(ticked("s.xlsx", noun)))
    assert is_true(labelled, 5)
    assert (drawn.study.noun, drawn.study.whole, labelled.corpus.noun) == (noun, "dialogue", noun)


def test_a_speaker_alone_makes_a_sheet_of_turns():
    table = [{"id": row["id"], "speaker": row["who"], "text": row["text"]} for row in TALKS]
    sample(table, 2, "s.xlsx", ReadOptions(speaker="donor", unit="message"), codebook=CODEBOOK)
    assert {"dialogue", "turn", "talk_so_far"} < read_sheet("s.xlsx")[0].keys()


@pytest.mark.parametrize("speaker_column", ["who", "none"])
def test_files_of_labels_and_predictions_go_by_the_tables_ids(saved, speaker_column):
    table = [
        {"doc": n, "who": who, "text": text} for n in range(3) for who, text in (("a", f"Is {n} fine?"), ("b", "OK"))
    ]
    given = ["need", "thanks", "need", "urgent", "need", "need"]
    file = saved([{"doc": row["doc"], "text": row["text"], "strategy": x} for row, x in zip(table, given, strict=True)])
    read = ReadOptions(id_column="doc", speaker_column=speaker_column, unit="message")
    corpus = read_labelled(table, read, file).corpus
    assert [tag for request in corpus.requests for tag in request.tags] == given
    assert [CODES[code] for code in read_predictors(corpus, file, CODES)[0].tags.values.argmax(1)] == given


def test_a_row_holds_a_whole_message(cli, saved):
    saved(TEXTS, "texts.csv")
    saved([{"code": code, "definition": text} for code, text in CODEBOOK.definitions.items()], "codes.csv")
    flags = "--unit message --multi-label --codebook codes.csv --size 12 --output m.xlsx"
    printed = cli("sample", "texts.csv", *flags.split())
    assert "Drew 12 of 100 messages" in printed and "12 messages, 3 codes to tick" in printed
    rows = ticked("m.xlsx", "message")
    assert list(rows[0])[:8] == ["number", "id", "message", *CODES, "none", "comment"]
    labelled = read_labelled(TEXTS, None, saved(rows))
    assert is_true(labelled, 12) and labelled.corpus.unit == "message"
    assert [request.sentences for request in labelled.corpus.requests] == [[row["text"]] for row in TEXTS]


@pytest.mark.parametrize(
    "text",
    ["\n".join(f"Paragraph {n} goes on" + " and on" * 30 + "." for n in range(300)), "😢" * 40_000, "長い" * 9000],
    ids=["prose", "emoji", "japanese"],
)
def test_a_message_too_long_for_a_cell_is_shown_to_its_end(saved, text):
    sample([text], 1, "m.xlsx", ReadOptions(unit="message"), codebook=CODEBOOK)
    [row] = read_sheet("m.xlsx")
    parts = [cell for name, cell in row.items() if name.startswith(("message", "continued"))]
    assert re.sub(r"\s|→", "", "".join(parts)) == re.sub(r"\s", "", text)
    assert openpyxl.load_workbook("m.xlsx").worksheets[0].row_dimensions[2].height < 409
    assert read_labelled([text], None, saved([row | {"strategy": "need"}])).corpus.requests[0].tags == ["need"]
    agreement(["a.csv", saved([row | {"strategy": "urgent"}], "b.csv")], "settle.xlsx")
    settled = saved([row | {"strategy": "thanks"} for row in read_sheet("settle.xlsx")], "c.csv")
    assert read_labelled([text], None, ["a.csv", "b.csv", settled]).corpus.requests[0].tags == ["thanks"]


def test_a_label_for_a_whole_dialogue_does_not_join_its_turns(saved):
    whole = saved([{"text": " ".join(row["text"] for row in TALKS[:4]), "strategy": "need"}])
    with pytest.raises(InputError, match="row 2 labels more or less text than one message or turn"):
        read_labelled(TALKS, ReadOptions(unit="message", speaker_column="who"), whole)


@given(st.text("ab 長\n-", max_size=200), st.integers(2, 20))
def test_wrapping_loses_nothing(text, width):
    assert "".join(wrapped(text, width)) == text


def talk_sheet(speaker="zoë", **options):
    read = ReadOptions(multi_label=True, speaker_column="who", speaker=speaker, **options)
    sample(TALKS, 15, "talk.xlsx", read, codebook=CODEBOOK)
    return ticked("talk.xlsx", "turn" if options else "sentence")


@pytest.mark.parametrize(("options", "each"), [({}, 4), ({"unit": "message"}, 2)])
def test_one_side_is_coded_and_the_other_is_there_to_read(saved, options, each):
    rows = talk_sheet(**options)
    first = [row for row in rows if row["dialogue"] == 1]
    said = [row for row in TALKS if str(row["id"]) == first[0]["id"]]
    assert " ".join(row.get("turn") or row["sentence"] for row in first) == " ".join(row["text"] for row in said)
    assert all((row["none"] == "n/a") == (row["speaker"] == "donor") for row in rows)
    assert first[-1]["talk_so_far"].endswith(f"{said[2]['text']} ¶ Zoë: {said[3]['text']}")
    for kept in (rows, [row for row in rows if row["speaker"] == "Zoë"]):
        labelled = read_labelled(TALKS, None, saved(kept, encoding="cp1252"))
        assert is_true(labelled, 15)
        assert {tuple(request.speakers) for request in labelled.corpus.requests} == {("Zoë",) * each}
        assert (labelled.drawn.sentences, labelled.drawn.unfilled, labelled.drawn.doubts) == (15 * each, 0, [])
    later = sample(TALKS, 99, labels="a.csv")
    assert (later.draw.size, later.to_code) == (25, 25 * each)
    with pytest.raises(InputError, match="is for the speaker 'Zoë', and this run is for the speaker 'donor'"):
        read_labelled(TALKS, ReadOptions(speaker="donor"), "a.csv")


def test_gaps_in_the_studied_side_still_count(saved):
    rows = [row | dict.fromkeys([*CODES, "none"]) if row["position"] == 1 else row for row in talk_sheet()]
    assert "about 14 rows were skipped" in read_labelled(TALKS, None, saved(rows)).drawn.doubts[0]


def test_labels_that_slipped_onto_the_other_side_are_refused(saved):
    rows = talk_sheet()
    rows[2]["need"] = "x"
    with pytest.raises(InputError, match="row 4: the sentence has a label, and 'Zoë' did not say it"):
        read_labelled(TALKS, None, saved(rows))


def test_a_sheet_of_both_sides_serves_for_either(saved):
    rows = talk_sheet(None)
    both = read_labelled(TALKS, None, saved(rows))
    assert is_true(both, 15) and both.drawn.sentences == 120
    saved([row | dict.fromkeys([*CODES, "none"]) if row["speaker"] == "Zoë" else row for row in rows], "b.csv")
    for sheet in ("a.csv", "b.csv"):
        side = read_labelled(TALKS, ReadOptions(speaker="donor"), sheet)
        assert is_true(side, 15) and (side.drawn.sentences, side.drawn.doubts) == (60, [])


def test_speakers_follow_the_sentences_that_the_coders_saw(saved):
    saved(talk_sheet(None))
    found, read = joining.read_labels("a.csv", None, ReadOptions())
    corpus = joining.Reader(TALKS, ReadOptions(speaker_column="who", unit="message", multi_label=True)).corpus()
    # As if today's splitter left each turn whole.
    corpus.unit = "sentence"
    labelled = joining.join(corpus, found)
    assert read.speaker_column == "who" and is_true(labelled, 15)
    done = next(request for request in labelled.corpus.requests if request.labelled)
    assert done.speakers == ["Zoë"] * 2 + ["donor"] * 4 + ["Zoë"] * 2


def test_sheets_of_one_side_say_what_they_cost_a_sheet_of_both(saved):
    sheets = [saved(talk_sheet(None), "both.csv"), saved(talk_sheet()[:8], "one.csv")]
    [note] = read_labelled(TALKS, None, sheets).notes
    assert "labels in both.csv are not used. To study both sides, leave out one.csv" in note
    assert not read_labelled(TALKS, ReadOptions(speaker="zoë"), sheets).notes
    with pytest.raises(InputError, match=r"leave out that side's own sheets \(one.csv\)"):
        estimate(TALKS, labels=sheets, by="who")


def test_slips_of_every_kind_are_named_in_one_run(rows, saved):
    rows[2] |= {"urgent": "maybe"}
    rows[4] |= {"need": "x", "none": "x"}
    with pytest.raises(InputError, match=r"row 4: 'maybe'.*empty\. Also row 6: both .*; clear one of them$"):
        read_labelled(TEXTS, None, saved(rows))


def test_a_sheet_saved_as_another_workbook_names_the_fix(rows, saved):
    with pytest.raises(InputError, match=r"save it as xlsx$"):
        read_labelled(TEXTS, None, saved(rows, "a.ods"))


def test_a_message_that_is_too_long_is_not_to_be_split():
    with pytest.raises(ValueError, match=r"row 2: the text has 100,001 characters.*shorten it or leave it out"):
        read_labelled(["Hello.", "a" * 100_001], ReadOptions(unit="message"))
