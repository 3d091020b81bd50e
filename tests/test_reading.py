import io
import json
import sys
import zipfile
from datetime import UTC, datetime

import datasets
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_tables import as_csv, as_workbook, read, refusal, saved, texts
from support import write_jsonl

from hf_persuasion.data.reader import Reader, ReadOptions
from hf_persuasion.data.request import Request
from hf_persuasion.data.values import CellError, parse_context, parse_dates, parse_numbers

HEADER = ["id", "text", "strategies", "outcome"]
ROWS = [["007", "Zoë’s café needs €5; soon, please.\n\nThanks", "impact|Politeness", "yes"], ["008", "NA", "", "No"]]
EXPECTED = [
    Request(["Zoë’s café needs €5; soon, please.", "Thanks"], ["impact", "politeness"], 1.0),
    Request(["NA"], None, 0.0),
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(("ending", "delimiter"), [("csv", ","), ("CSV", ";"), ("tsv", "\t"), ("txt", "\t")])
def test_files_as_people_save_them(tmp_path, encoding, ending, delimiter):
    path = tmp_path / f"a.{ending}"
    rows = [["Requests, spring"], [], [f" {name.upper()}" for name in HEADER], ROWS[0], ["", ""], ROWS[1], []]
    path.write_bytes(as_csv(rows, delimiter).encode(encoding))
    assert read(path) == EXPECTED
    assert [(number, row["ID"]) for number, row in Reader(path).table.rows()] == [(4, "007"), (6, "008")]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("offset", [300_000, 2**21 - 1, 2**22 + 5])
def test_the_only_sign_may_come_late(tmp_path, encoding, offset):
    path = tmp_path / "a.csv"
    path.write_bytes(
        (("text\n" + ("I need some money for the rent. " * 300 + "\n") * 500)[: offset - 1] + "\nI need €80.\n").encode(
            encoding
        )
    )
    assert list(Reader(path).entries())[-1].text == "I need €80."


def test_other_formats_and_containers(tmp_path, monkeypatch):
    frame, dataset = pd.DataFrame(RECORDS), datasets.Dataset.from_list(RECORDS)
    frame.to_parquet(tmp_path / "a.parquet")
    dataset.save_to_disk(tmp_path / "saved")
    (tmp_path / "a.json").write_text(json.dumps(RECORDS, indent=1))
    (tmp_path / "wrapped.json").write_text(json.dumps({"data": RECORDS}))
    write_jsonl(tmp_path / "a.jsonl", RECORDS)
    write_jsonl(tmp_path / "lines.json", RECORDS)
    as_workbook(tmp_path / "a.xlsx", notes=[["About"]], data=[["Title"], HEADER, ROWS[0], [], ROWS[1]])
    for data in (*tmp_path.iterdir(), frame, dataset, RECORDS):
        assert read(data) == EXPECTED, data
    for piped in (as_csv([HEADER, *ROWS]), json.dumps(RECORDS), (tmp_path / "a.jsonl").read_text()):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
        assert read("-") == EXPECTED


def test_plain_text_has_a_request_a_line(tmp_path):
    (tmp_path / "a.txt").write_text('[REQ] "help, text\n\ntext\n')
    assert [request.text for request in read(tmp_path / "a.txt")] == ['[REQ] "help, text', "text"]


def test_class_labels_are_read_by_name():
    features = datasets.Features(
        {"text": datasets.Value("string"), "strategies": datasets.List(datasets.ClassLabel(names=["a", "b"]))}
    )
    dataset = datasets.Dataset.from_dict({"text": ["One. Two."], "strategies": [[1, -1]]}, features)
    assert read(dataset)[0].strategies == ["b", None]


@pytest.mark.parametrize("column", ["sentences", "Sentence"])
@pytest.mark.parametrize("cells", [["2", "1"], [2, None], ["", ""]])
def test_a_column_that_counts_sentences_is_not_their_text(column, cells):
    assert read([row | {column: cell} for row, cell in zip(RECORDS, cells, strict=True)]) == EXPECTED


def test_one_sentence_a_row(tmp_path):
    rows = [
        ["id", "sentence", "strategy", "outcome"],
        ["1", "A. B.", "Plea", "1"],
        ["2", "C", "", "0"],
        ["", "D", "plea", ""],
        ["1", "E", "Plea", "1"],
    ]
    (tmp_path / "a.csv").write_text(as_csv(rows))
    assert read(tmp_path / "a.csv") == [
        Request(["A. B.", "E"], ["Plea", "Plea"], 1.0),
        Request(["C", "D"], [None, "Plea"], 0.0),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "text\n", "has no requests"),
        ("a.csv", "id,body\n1,x\n", r"no column is named 'text' \(found 'id', 'body'\).*--text-column"),
        ("a.csv", "id,text\n1,a, b\n", "row 2: more cells"),
        ("a.csv", 'id,text\n1,ok\n2,"open\n3,lost\n', "row 3: broken quoting"),
        ("a.csv", "text,split\na,test\nb,trian\n", "row 3: .*'trian' is no split"),
        ("a.csv", "text,text\na,b\n", "two columns"),
        ("a.csv", "text,strategies\nOne. Two.,impact\n", "row 2: 1 labels for 2 sentences"),
        ("a.csv", "text,outcome\na,funded\nb,expired\n", "row 2: .*--positive"),
        ("a.csv", "text,outcome\na,yes\nb,no\nc,maybe\n", "row 4: .*'maybe'"),
        ("a.csv", "id,sentence,outcome\n1,a,1\n1,b,0\n", "row 3: .*one value for each id"),
        ("a.csv", "text\n" + "x" * 200_000, "row 2: .*limit is 100,000"),
        ("a.csv", "\0\1\2\x81", "not text"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "row 2: not JSON"),
        ("a.jsonl", '{"text": ["a"]}\n', "row 1: expected text"),
        ("a.csv", "```csv\ntext\nHi.\n```\n", "code fence"),
        ("a.csv", "id,text,\n1,a, b,\n", "row 2: more cells"),
        ("a.zip", "junk", "not a readable archive"),
        ("a.xlsx", "junk", "not a readable workbook"),
        ("a.parquet", "junk", "not a readable Parquet"),
        ("a.doc", "junk", "cannot read this kind"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_names_the_file_the_row_and_the_fix(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, encoding="latin-1")
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(tmp_path / name)


def test_a_row_of_totals_does_not_change_how_columns_are_read(tmp_path):
    (tmp_path / "a.csv").write_text(
        "text,outcome,size,day\n,,$,\na,1,５,2024-01-02\nb\0,0,6,2024-01-03\nc,1,7,2024-01-04\n,2,18,Total\n"
    )
    corpus = Reader(tmp_path / "a.csv", ReadOptions(context=["size"], time="day")).corpus()
    assert corpus.outcome == "binary"
    assert [request.context["size"] for request in corpus.requests] == [None, 5, 6, 7, None]


def test_two_sheets_of_requests_need_a_choice(tmp_path):
    path = as_workbook(tmp_path / "a.xlsx", spring=[HEADER, ROWS[0]], autumn=[HEADER, ROWS[1]])
    with pytest.raises(ValueError, match="--sheet"):
        read(path)
    assert read(path, sheet="autumn") == EXPECTED[1:]


@given(st.lists(st.integers(-(10**9), 10**9).map(lambda cents: cents / 100)))
def test_both_number_spellings_give_the_same_values(numbers):
    english = [f"{number:,.2f}" for number in numbers]
    assert (
        parse_numbers(english)
        == parse_numbers([n.translate(str.maketrans(",.", ".,")) for n in english], True)
        == numbers
    )


def test_a_category_is_one_however_its_accent_is_stored():
    assert parse_context(["Qu\u00e9bec", "Que\u0301bec ", " "]) == ["Qu\u00e9bec", "Qu\u00e9bec", None]


def test_dates_are_settled_by_their_column():
    february = datetime(2024, 2, 1, tzinfo=UTC)
    for column in (["01/02/2024", "13/02/2024"], ["2/1/24", "2/13/24"], ["2024-02-01", "13.02.2024"], ["1 Feb 2024"]):
        assert parse_context(column)[0] == february


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: parse_dates(["01/02/2024"]),
        lambda: parse_numbers(["1.234"], semicolons=True),
        lambda: parse_numbers(["1,5", "1.5"]),
        lambda: parse_context(["1"] * 9 + ["ten"]),
    ],
)
def test_ambiguous_cells_are_not_guessed(attempt):
    with pytest.raises(CellError):
        attempt()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "utf-8") for text in ("I need €80.", "A café.", "½ now", "Thanks 🙏", "+AOk- is text", "a\0")),
        *((text, "cp1252") for text in ("I need €80 for tyres.", "£80 please", "I’ll pay", "José", "I need\xa080")),
        ("Мне нужны деньги на аренду. Спасибо большое!", "cp1251"),
        ("J’ai besoin d’aide pour régler le loyer, s’il vous plaît.", "mac-roman"),
        ("Prosimy o wsparcie dla świetlicy. Dzieci są głodne, a źródła się kończą.", "iso8859-2"),
        ("家賃のためにお金が必要です。", "cp932"),
        ("I need 80.", "utf-16-le"),
    ],
)
def test_text_comes_back_from_its_bytes(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(as_csv([["id", "text"], [1, text]]).encode(encoding))
    assert read(tmp_path / "a.csv")[0].written == text


def test_the_user_can_name_the_encoding(tmp_path):
    (tmp_path / "a.csv").write_bytes("text\nΝαι\n".encode("cp737"))
    assert texts(tmp_path / "a.csv", encoding="cp737") == ["Ναι"]
    for wrong in ("utf-8", "nonsense"):
        assert refusal(tmp_path / "a.csv", f"not text in {wrong}", encoding=wrong).option == "encoding"


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]) | st.sampled_from(',;\t|"\n')), min_size=1
    ),
    st.sampled_from(",;\t|"),
)
def test_any_cells_survive_any_separator(tmp_path_factory, cells, separator):
    path = saved(tmp_path_factory.mktemp("t"), as_csv([["id", "text"], *enumerate(cells)], separator))
    table = Reader(path).table
    assert ([row["text"] for _, row in table.rows()], table.separator) == (cells, separator)


@pytest.mark.parametrize(
    ("content", "mark"),
    [("text;n\na;1,5\n", ","), ("text;n\na;1.5\n", "."), ("text;n\na;1.500\n", ","), ('text,n\na,"1,5"\n', ",")],
)
def test_a_table_knows_its_decimal_mark(tmp_path, content, mark):
    assert Reader(saved(tmp_path, content)).table.decimal_mark == mark


def test_a_space_after_each_separator_is_no_part_of_the_cell(tmp_path):
    assert texts(saved(tmp_path, 'id, text\n1, "Help, please."\n')) == ["Help, please."]
    assert read(saved(tmp_path, "id,text\n1, Help.\n"))[0].written == " Help."


def test_a_txt_file_may_be_a_table(tmp_path):
    assert texts(saved(tmp_path, "id,text\n1,Help me.\n", "a.txt")) == ["Help me."]
    refusal(saved(tmp_path, "id\tbody\n1\tHelp me.\n", "a.txt"), "no column is named 'text'")
    assert texts(saved(tmp_path, "Hi, text\nCall, please\n", "a.txt")) == ["Hi, text", "Call, please"]


def test_an_array_may_be_named_jsonl(tmp_path):
    assert read(saved(tmp_path, json.dumps(RECORDS, indent=1), "a.jsonl")) == EXPECTED


def test_an_archive_is_read_file_by_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("spring.csv", as_csv([HEADER, ROWS[0]]))
        archive.writestr("__MACOSX/._spring.csv", "\0")
        archive.writestr("autumn.csv", as_csv([HEADER, ROWS[1]]))
    assert read(tmp_path / "a.zip") == EXPECTED
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("winter.csv", as_csv([HEADER, ["9", "Hi.", "", "yes"], ["10", "Hello.", "", "maybe"]]))
    refusal(tmp_path / "a.zip", "winter.csv, row 3: .*'maybe'")


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("depth", [100, 100_000])
def test_nesting_has_a_limit(tmp_path, name, depth):
    def nested(levels):
        return saved(tmp_path, '{"text": "Hi.", "a": ' + "[" * levels + "]" * levels + "}", name)

    assert texts(nested(99)) == ["Hi."]
    refusal(nested(depth), "limit of 100 levels")


def test_width_has_a_limit(tmp_path):
    names = ["text", *(f"c{number}" for number in range(16_384))]
    assert texts(saved(tmp_path, [names[:-1], ["Hi."]])) == ["Hi."]
    for wide in (saved(tmp_path, [names, ["Hi."]]), [dict.fromkeys(names, "Hi.")]):
        refusal(wide, "limit of 16,384")


@pytest.mark.parametrize("cell", ["['a', 'b c']", "['a' 'b c']", "['a'\n \"b c\"]", '["a", "b c"]', "a|b c"])
def test_lists_as_programs_print_them(cell):
    assert read([{"text": "One. Two.", "strategies": cell}])[0].strategies == ["a", "b c"]


def test_a_placeholder_is_missing_text():
    rows = [{"text": text, "outcome": 0} for text in ("[removed]", " [Deleted] ", "#NAME?", "[removed] my old post.")]
    assert [(r.text, r.outcome) for r in read(rows)] == [("", None)] * 3 + [("[removed] my old post.", 0)]


def test_a_request_knows_where_it_came_from(tmp_path):
    [request] = read(saved(tmp_path, "Title\nRequest ID,text\n007,One.  Two.\n"))
    assert (request.id, request.row, request.written) == ("007", 3, "One.  Two.")
