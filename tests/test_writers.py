"""What goes in comes out, with results that a spreadsheet can use."""

import csv
import json
import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.table import Table
from openpyxl.xml.constants import REL_NS, SHARED_STRINGS, SHEET_MAIN_NS
from sheets import read_sheet
from small_tables import as_workbook, refusal, saved, texts
from support import LABELS, TEXTS, close_to, read_jsonl, write_jsonl

from hf_persuasion import PersuasionPipeline, ReadOptions, analyze, sample
from hf_persuasion.data.reader import Reader
from hf_persuasion.data.writers import parquet, sheet_rows, write_rows
from hf_persuasion.labelling.marks import read_marks

HOSTILE = "=HYPERLINK(1) <b>&amp; \x1b[2J\x07 _x0041_"
ADDED = ["persuasion_score", "persuasion_sentences", "persuasion_note", "persuasion_order"]
ADDED += [f"persuasion_count_{label}" for label in LABELS]
FULL = [text for text in TEXTS if text]


@pytest.fixture(scope="module")
def pipe(make_model, tokenizer):
    return PersuasionPipeline(model=make_model(), tokenizer=tokenizer, task="persuasion", device="cpu")


def order(pipe, text):
    return " > ".join(sentence["label"] for sentence in pipe(text)["sentences"])


def read_csv(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def parts(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, name, change):
    old = parts(path)
    with ZipFile(path, "w") as archive:
        for part, xml in old.items():
            archive.writestr(part, change(xml) if part == name else xml)


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def test_every_row_and_column_is_written_in_order_with_plain_results(pipe, tmp_path, ending):
    rows = [{"id": f"00{index}", "text": text} for index, text in enumerate(TEXTS)]
    rows[-1]["late"] = "value"
    counts = analyze(write_jsonl(tmp_path / "in.jsonl", rows), pipe, output=tmp_path / f"out.{ending}")
    table, results = Reader(tmp_path / f"out.{ending}").table, pipe(TEXTS)
    assert set(table.columns) == {"id", "text", "late", *ADDED}
    assert (counts["requests"], counts["unscored"]) == (4, sum(result["score"] is None for result in results))
    for (_, row), original, result in zip(table.rows(), rows, results, strict=True):
        assert {key: row[key] or "" for key in original} == original
        score, sentences, note, sequence, *numbers = (row[name] for name in ADDED)
        sentences = json.loads(sentences) if isinstance(sentences, str) else sentences
        found = {"score": float(score) if score else None, "note": note or None, "sentences": sentences}
        assert found == close_to(result)
        labels = [sentence["label"] for sentence in sentences]
        assert (sequence or "", list(map(int, numbers))) == (" > ".join(labels), list(map(labels.count, LABELS)))


def test_sentence_rows_come_back_in_their_own_order(pipe, tmp_path):
    rows = [{"id": 1, "sentence": "I need $5."}, {"id": 2, "sentence": "Hello."}, {"id": 1, "sentence": "Thanks!"}]
    analyze(write_jsonl(tmp_path / "in.jsonl", rows), pipe, output=tmp_path / "out.jsonl")
    written = read_jsonl(tmp_path / "out.jsonl")
    assert [row["persuasion_sentences"][0]["text"] for row in written] == [row["sentence"] for row in rows]
    first, _, second = (row["persuasion_strategy"] for row in written)
    assert written[0]["persuasion_order"] == written[2]["persuasion_order"] == f"{first} > {second}"


def test_a_row_a_sentence(pipe, tmp_path):
    analyze([{"ID": "007", "text": TEXTS[0]}], pipe, output=tmp_path / "out.jsonl", rows="sentences")
    assert read_jsonl(tmp_path / "out.jsonl") == close_to(
        [
            {"ID": "007", "position": position, "text": s["text"], "strategy": s["label"], "confidence": s["score"]}
            | {f"p_{label}": p for label, p in s["probabilities"].items()}
            for position, s in enumerate(pipe(TEXTS[0], top_k=None)["sentences"], 1)
        ]
    )
    assert [row["id"] for row in analyze(TEXTS[:3], pipe, rows="sentences")] == [1, 1, 1, 2]


@pytest.mark.parametrize(("amount", "mark"), [("12,5", ","), ("12.5", ".")])
def test_a_semicolon_file_comes_back_with_semicolons_and_its_decimal_mark(pipe, tmp_path, amount, mark):
    (source := tmp_path / "in.csv").write_text(f"text;amount\n{TEXTS[0]};{amount}\n")
    analyze(source, pipe, output=tmp_path / "out.csv")
    assert read_csv(tmp_path / "out.csv", ";")[1][:2] == [TEXTS[0], amount]
    analyze(source, pipe, output=tmp_path / "out.csv", rows="sentences")
    assert re.fullmatch(rf"0[{mark}]\d+", read_csv(tmp_path / "out.csv", ";")[1][4])


def test_headings_come_back_as_written_and_the_ending_can_change_the_separator(pipe, tmp_path):
    (source := tmp_path / "in.tsv").write_text(f"text\tMore?\tMore?\n{TEXTS[0]}\tno\tyes\n")
    analyze(source, pipe, output=tmp_path / "out.csv")
    assert [row[:3] for row in read_csv(tmp_path / "out.csv")] == [["text", "More?", "More?"], [TEXTS[0], "no", "yes"]]


def test_a_surveys_further_header_rows_stay(pipe, tmp_path):
    top = [["ResponseId", "text"], ["Response ID", "What do you need?"], ['{"ImportId":"id"}', '{"ImportId":"QID1"}']]
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([*top, ["R_1", TEXTS[0]]])
    analyze(tmp_path / "in.csv", pipe, output=tmp_path / "out.csv")
    assert [row[:2] for row in read_csv(tmp_path / "out.csv")] == [*top, ["R_1", TEXTS[0]]]
    assert [entry.text for entry in Reader(tmp_path / "out.csv").entries()] == TEXTS[:1]


def test_rows_of_several_coders_get_their_shared_sentence(pipe, tmp_path):
    rows = [{"id": 1, "sentence": text, "coder": coder} for text in ("I need $5.", "Thanks!") for coder in "AB"]
    analyze(rows, pipe, ReadOptions(coder_column="coder"), output=tmp_path / "out.jsonl")
    written = read_jsonl(tmp_path / "out.jsonl")
    assert [row["persuasion_sentences"][0]["text"] for row in written] == [row["sentence"] for row in rows]


def test_more_rows_than_a_sheet_holds_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("hf_persuasion.data.writers.workbook.MAX_ROWS", 3)
    write_rows(tmp_path / "a.xlsx", ["n"], [{"n": 1}] * 2)
    with pytest.raises(ValueError, match="more rows"):
        write_rows(tmp_path / "a.xlsx", ["n"], [{"n": 1}] * 3)


def test_a_csv_column_becomes_numbers_in_a_workbook_only_where_nothing_is_lost(pipe, tmp_path):
    (source := tmp_path / "in.csv").write_text("id,text,won,rate,zip\n1,Hello,1,0.5,12345\n2,Thanks,0,NA,01234\n")
    analyze(source, pipe, output=tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [row[:5] for row in sheet.values][1:] == [("1", "Hello", 1, 0.5, "12345"), ("2", "Thanks", 0, "NA", "01234")]
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:M3")
    assert sheet.column_dimensions["I"].width > len("persuasion_order")


def test_parquet_keeps_its_schema_and_values(pipe, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_CHUNK", 2)
    columns = {
        "text": pyarrow.array(["Hello there."] * 5, pyarrow.large_string()),
        "split": ["test", "train", "train", "train", "test"],
        "small": pyarrow.array(range(5), pyarrow.int8()),
        "single": pyarrow.array([0.1] * 5, pyarrow.float32()),
        "size": pyarrow.DictionaryArray.from_arrays(
            pyarrow.array([2, 0, 2, 0, 0], "int8"), ["S", "M", "L"], ordered=True
        ),
        "empty": pyarrow.array([None] * 5, pyarrow.string()),
        "when": pyarrow.array([10**18 + 1] * 5, pyarrow.timestamp("ns", "UTC")),
        "clock": pyarrow.array(range(5), pyarrow.time64("ns")),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns, metadata={"origin": "survey"}), tmp_path / "in.parquet")
    original = pyarrow.parquet.read_table(tmp_path / "in.parquet")
    for split, kept in ((None, range(5)), ("test", [0, 4])):
        analyze(tmp_path / "in.parquet", pipe, ReadOptions(split=split), output=tmp_path / "out.parquet")
        written = pyarrow.parquet.read_table(tmp_path / "out.parquet")
        assert written.select(list(columns)).combine_chunks().equals(original.take(list(kept)))
        assert written.schema.metadata[b"origin"] == b"survey"
        assert [written.schema.field(name).type for name in (ADDED[0], ADDED[2])] == ["double", "string"]


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Totals"
    book.active["A1"] = "=SUM(Requests!B3:B6)"
    sheet = book.create_sheet("Requests")
    for row in (["Spring appeal"], ["text", "amount"], [FULL[0], 5], [], [FULL[1], "=B3*2"], [FULL[2], 7]):
        sheet.append(row)
    sheet["B2"].font = sheet["D3"].font = sheet["Z3"].font = Font(bold=True)
    sheet.column_dimensions["A"].width = 33
    sheet.column_dimensions.group("C", "Z", hidden=True)
    (chart := BarChart()).add_data(Reference(sheet, 2, 3, 2, 6))
    book.active.add_chart(chart)
    return book, tmp_path / "in.xlsx", tmp_path / "out.xlsx"


SAVED_BY = {
    "most programs": lambda xml: xml,
    "prefixed tags": lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
    "indented, with no references": lambda xml: re.sub(rb' r="[A-B]\d+"', b"", xml).replace(b"<row", b"\n  <row"),
}


@pytest.mark.parametrize("style", SAVED_BY)
def test_a_workbook_is_kept_whole_and_gains_columns(pipe, workbook, monkeypatch, style):
    monkeypatch.setattr(sheet_rows, "_BLOCK", 7)
    book, source, output = workbook
    book.save(source)
    part = "xl/worksheets/sheet2.xml"
    rewrite(source, part, lambda xml: SAVED_BY[style](re.sub(rb"</f><v\s*(/>|></v>)", b"</f><v>10</v>", xml)))
    analyze(source, pipe, output=output)
    assert parts(output) | {part: None} == parts(source) | {part: None}
    sheet = openpyxl.load_workbook(output)["Requests"]
    assert [cell.value for cell in sheet[2]][:10] == ["text", "amount", *ADDED]
    orders = [order(pipe, text) for text in FULL]
    assert [cell.value for cell in sheet["F"]] == [None, "persuasion_order", orders[0], None, *orders[1:]]
    assert (sheet["A1"].value, sheet["B5"].value, sheet.freeze_panes) == ("Spring appeal", "=B3*2", "A3")
    assert openpyxl.load_workbook(output, data_only=True)["Requests"]["B5"].value == 10
    assert sheet["C2"].font.b and sheet["Z3"].font.b
    widths = sheet.column_dimensions
    assert (widths["A"].width, widths["C"].hidden, widths["K"].hidden) == (33, False, True)

    analyze(output, pipe, output=output.with_name("again.xlsx"))
    assert list(openpyxl.load_workbook(output.with_name("again.xlsx"))["Requests"].values) == list(sheet.values)


@pytest.mark.parametrize("as_table", [False, True])
def test_a_filter_or_an_excel_table_takes_in_the_new_columns(pipe, workbook, as_table):
    book, source, output = workbook
    book["Requests"]["B5"] = 6
    if as_table:
        book["Requests"].add_table(Table(displayName="Appeal", ref="A2:B6"))
    else:
        book["Requests"].auto_filter.ref = "A2:B6"
    book.save(source)
    analyze(source, pipe, output=output)
    sheet = openpyxl.load_workbook(output)["Requests"]
    if as_table:
        table = sheet.tables["Appeal"]
        assert (table.ref, table.autoFilter.ref, table.column_names) == ("A2:J6", "A2:J6", ["text", "amount", *ADDED])
    else:
        assert sheet.auto_filter.ref == "A2:J6"
        assert b"$A$2:$J$6" in parts(output)["xl/workbook.xml"]


@pytest.mark.parametrize(("place", "heading"), [("C4", "column_3"), ("D3", "column_4"), ("D2", "Total")])
def test_an_excel_table_grows_past_a_summary_beside_it(pipe, workbook, place, heading):
    book, source, output = workbook
    book["Requests"][place] = "Total"
    book["Requests"].add_table(Table(displayName="Appeal", ref="A2:B6"))
    book.save(source)
    analyze(source, pipe, output=output)
    sheet = openpyxl.load_workbook(output)["Requests"]
    table = sheet.tables["Appeal"]
    assert table.column_names == [cell.value for cell in sheet[table.ref][0]]
    assert (table.column_names[-len(ADDED) - 1 :], sheet[place].value) == ([heading, *ADDED], "Total")


def test_a_formula_in_the_header_row_is_never_made_a_heading(pipe, workbook, caplog):
    book, source, output = workbook
    book["Requests"]["D2"] = "=SUM(B3:B6)"
    book["Requests"].add_table(Table(displayName="Appeal", ref="A2:B6"))
    book.save(source)
    analyze(source, pipe, output=output)
    sheet = openpyxl.load_workbook(output)["Requests"]
    assert (sheet["D2"].value, sheet["E2"].value, sheet.tables["Appeal"].ref) == ("=SUM(B3:B6)", ADDED[0], "A2:B6")
    assert "keep the Excel table from" in caplog.text


@pytest.mark.parametrize("merged", [None, "B2:D2", "B6:D6"])
def test_our_columns_come_after_merged_cells_and_formulas_that_show_nothing(pipe, workbook, merged):
    book, source, output = workbook
    book["Requests"].merge_cells("A1:H1")
    if merged:
        book["Requests"].merge_cells(merged)
    else:
        book["Requests"]["D5"] = '=""'
    book.save(source)
    rewrite(source, "xl/worksheets/sheet2.xml", lambda xml: xml.replace(b'<c r="D5">', b'<c r="D5" t="str">'))
    analyze(source, pipe, output=output)
    analyze(output, pipe, output=output.with_name("again.xlsx"))
    for path in (output, output.with_name("again.xlsx")):
        sheet = openpyxl.load_workbook(path)["Requests"]
        assert [cell.value for cell in sheet[2] if cell.value] == ["text", "amount", *ADDED]
        assert (sheet["E2"].value, sheet["D5"].value) == (ADDED[0], None if merged else '=""')


def test_a_workbook_says_it_has_macros_only_under_that_ending(pipe, tmp_path):
    write_rows(tmp_path / "a.xlsm", ["text"], [{"text": TEXTS[0]}])
    with ZipFile(tmp_path / "a.xlsm", "a") as archive:
        archive.writestr("xl/vbaProject.bin", "macro")
    for name in ("b.xlsm", "b.xlsx"):
        analyze(tmp_path / "a.xlsm", pipe, output=tmp_path / name)
        found = parts(tmp_path / name)
        assert (b"macroEnabled" in found["[Content_Types].xml"]) == ("xl/vbaProject.bin" in found) == (name == "b.xlsm")


def test_a_long_request_keeps_its_plain_results_in_a_workbook(pipe, tmp_path, caplog):
    analyze(["I need rent. " * 400], pipe, output=tmp_path / "out.xlsx")
    row = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1]
    assert row[2].startswith("Too long") and sum(row[5:]) == 400
    assert "row 2: persuasion_sentences left out" in caplog.text
    with pytest.raises(ValueError, match=r"row 2: .*32,767"):
        write_rows(tmp_path / "a.xlsx", ["text"], [{"text": "x" * 40_000}])


def test_a_workbook_holds_each_kind_of_value_or_its_exact_text(tmp_path):
    same = [True, -3, 1e-9, datetime(2024, 2, 29, 13, 5), time(9, 30), timedelta(hours=30), None]
    other = {
        date(2024, 2, 29): datetime(2024, 2, 29),
        Decimal("12.50"): 12.5,
        Decimal("0.12345678901234567890123"): "0.12345678901234567890123",
        10**15 + 1: "1000000000000001",
        float("nan"): None,
        float("inf"): "inf",
        date(1850, 1, 1): "1850-01-01",
        datetime(2024, 1, 1, tzinfo=UTC): "2024-01-01T00:00:00+00:00",
    }
    write_rows(tmp_path / "a.xlsx", ["value"], [{"value": value} for value in (*same, *other)])
    assert [row[0] for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active.values][1:] == [*same, *other.values()]


@given(st.lists(st.text(min_size=1) | st.just(HOSTILE), min_size=1, max_size=5))
def test_any_text_stays_text_in_a_workbook(tmp_path_factory, texts):
    write_rows(path := tmp_path_factory.getbasetemp() / "a.xlsx", ["=1"], [{"=1": text} for text in texts])
    cells = openpyxl.load_workbook(path).active["A"]
    assert [(unescape(cell.value), cell.data_type) for cell in cells] == [(text, "s") for text in ("=1", *texts)]


def test_formulas_stay_text_in_a_csv(tmp_path):
    write_rows(tmp_path / "a.csv", ["text", "@n"], [{"text": HOSTILE, "@n": "-5"}, {"@n": float("nan")}])
    assert read_csv(tmp_path / "a.csv") == [["text", "'@n"], [f"'{HOSTILE}", "-5"], ["", ""]]


CELLS = st.lists(
    st.text("'=+-@\t\r\n 1.,;\"_x0A") | st.text(st.characters(codec="utf-8")) | st.just(HOSTILE), min_size=1
)


@given(CELLS, st.sampled_from(["a.csv", "a.tsv", "a.xlsx"]))
def test_what_we_write_reads_back_the_same(tmp_path_factory, cells, name):
    rows = [{"text": cell, "@n": f"row {index}"} for index, cell in enumerate(cells)]
    write_rows(path := tmp_path_factory.getbasetemp() / name, ["text", "@n"], rows)
    assert [row for _, row in Reader(path).table.rows()] == rows


def test_only_our_own_apostrophes_are_taken_off_even_after_a_spreadsheet_has_saved_them(pipe, tmp_path):
    typed = ["@ann please help.", "'@bo' is my name.", "'Tis the season."]
    source = saved(tmp_path, [["text"], *zip(typed)])
    assert texts(source) == typed
    for name in ("out.xlsx", "out.csv"):
        analyze(source, pipe, output=tmp_path / name)
        assert texts(tmp_path / name) == typed
    assert texts(saved(tmp_path, read_csv(tmp_path / "out.csv"))) == typed


@pytest.mark.parametrize("codes", [["-1", "0", "1"], ["+", "-"]])
def test_codes_that_look_like_formulas_come_back_from_a_csv_sheet(tmp_path, codes):
    codebook = saved(tmp_path, [["strategy", "definition"], *([code, f"Tone {code}."] for code in codes)])
    sample([{"text": text} for text in FULL], 3, tmp_path / "sheet.csv", codebook=codebook)
    header, *rows = read_csv(tmp_path / "sheet.csv")
    for index, row in enumerate(rows):
        row[header.index("strategy")] = codes[index % len(codes)]
    for filled in (saved(tmp_path, [header, *rows], "ann.csv"), as_workbook(tmp_path / "bo.xlsx", a=[header, *rows])):
        found = read_marks(filled)
        assert (found.codes, [mark.label for mark in found.marks[: len(codes)]]) == (codes, codes)


def test_an_escape_in_a_shared_string_is_undone_once(tmp_path):
    path = as_workbook(tmp_path / "a.xlsx", data=[["text"], [0]])
    rewrite(path, "xl/worksheets/sheet2.xml", lambda xml: xml.replace(b't="n"', b't="s"'))
    entry = f'<Override PartName="/xl/strings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    rewrite(path, "[Content_Types].xml", lambda xml: xml.replace(b"</Types>", entry.encode()))
    with ZipFile(path, "a") as archive:
        archive.writestr("xl/strings.xml", f'<sst xmlns="{SHEET_MAIN_NS}"><si><t>_x005F_x0041_ _x0042_.</t></si></sst>')
    assert texts(path) == ["_x0041_ B."]
    sample(path, 1, tmp_path / "sheet.xlsx")
    assert unescape(read_sheet(tmp_path / "sheet.xlsx")[0]["sentence"]) == "_x0041_ B."


def test_a_cells_limit_counts_as_excel_does(tmp_path):
    text = "Please help, all.\r\n" * 1500
    write_rows(tmp_path / "a.xlsx", ["text", text], [{"text": text}])
    assert [row for _, row in Reader(tmp_path / "a.xlsx").table.rows()] == [{"text": text, text.strip(): None}]
    with pytest.raises(ValueError, match="32,767"):
        write_rows(tmp_path / "a.xlsx", ["text"], [{"text": "🙏" * 16_384}])


def test_a_strict_workbook_is_refused_as_such(tmp_path):
    path = as_workbook(tmp_path / "a.xlsx", data=[["text"], ["Help."]])
    strict = b"http://purl.oclc.org/ooxml/officeDocument/relationships"
    rewrite(path, "xl/workbook.xml", lambda xml: xml.replace(REL_NS.encode(), strict))
    refusal(path, "save it as an ordinary workbook")


def test_json_output_is_valid_whatever_the_input_held(tmp_path):
    rows = [{"text": "half \ud83d", "id": 2**70}, {"text": float("nan")}]
    write_rows(tmp_path / "a.jsonl", [], rows)
    assert read_jsonl(tmp_path / "a.jsonl") == [rows[0], {"text": None}]


def test_scoring_again_with_fewer_strategies_leaves_no_count_of_the_earlier_model(cli, tmp_path):
    (tmp_path / "a.csv").write_text("text\nWill you give today?\n")
    cli("analyze", tmp_path / "a.csv", "--output", tmp_path / "b.csv")
    cli("analyze", tmp_path / "b.csv", "--model", "persuasion-hier", "--output", tmp_path / "c.csv")
    counts = pd.read_csv(tmp_path / "c.csv").filter(like="persuasion_count_")
    assert counts.sum(axis=1).tolist() == [1]
    assert counts["persuasion_count_ask"].isna().all()
