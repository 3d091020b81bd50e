"""Codebooks, samples, and the way back from a filled sheet to its table."""

import random
import re
import shutil
import subprocess
import unicodedata
from collections import Counter

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from sheets import fill, read_sheet, save_csv
from support import LABELS, made_up_rows

from hf_persuasion import agreement, sample
from hf_persuasion.data.request import Request
from hf_persuasion.labelling import keys
from hf_persuasion.labelling.codebook import Codebook, read_codebook
from hf_persuasion.labelling.joining import read_labelled

ROWS = made_up_rows(60)
TRUTH = {sentence: label for row in ROWS for sentence, label in zip(row["sentences"], row["strategies"], strict=True)}
MESSAGES = [{"id": row["id"], "text": " ".join(row["sentences"]), "outcome": row["outcome"]} for row in ROWS]
CODEBOOK = Codebook({label: f"A sentence of {label}." for label in LABELS}, {"ask": ["Lend me five.", "Spare one?"]})
AWKWARD = [
    '=HYPERLINK("x") is what I typed.\n\n+1 to that, @sam!\n\n-5 is my balance',
    "Zoë’s café 😢 shut.\r\n\r\nA bell \x07 and _x0041_ stay.\n\n007\n\n1/2",
    'She said "no; never", twice.\tThen   left.',
]


def truth(row):
    return TRUTH[row["sentence"]]


def labels_of(labelled):
    return {request.id: request.strategies for request in labelled.corpus.requests if request.labelled}


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def sheet(tmp_path):
    sample(MESSAGES, 20, "sheet.xlsx", codebook=CODEBOOK)
    return tmp_path / "sheet.xlsx"


@pytest.fixture
def filled(sheet):
    return [row | {"strategy": truth(row)} for row in read_sheet(sheet)]


@pytest.fixture
def expected(filled):
    return {row["id"]: ROWS[int(row["id"])]["strategies"] for row in filled}


def test_a_codebook_is_read_as_people_write_one(tmp_path):
    (tmp_path / "codes.csv").write_text(
        "Our codes\n\nCode;Description;Example;Example 2\n"
        ' Ask ;Asks.;"One?\nTwo?";Three?\n;;Four?;\nask;;Five?;\nNone;;;\n'
    )
    assert read_codebook("codes.csv") == Codebook(
        {"Ask": "Asks.", "None": ""}, {"Ask": ["One?", "Two?", "Three?", "Four?", "Five?"]}
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("strategy,definition\nask,A\nASK,B\n", "row 3: 'ASK' is defined a second time"),
        ("strategy,definition\nask,A\n,B\n", "row 3: the strategy has no name"),
        ("strategy,definition\nask,A\na|b,B\n", "row 3: 'a|b' cannot be a code"),
        ("strategy,definition\nask,A\n", "fewer than two"),
        ("strategy,definition\n" + "".join(f"c{n},A\n" for n in range(201)), "over 200"),
        ("text,outcome\nHello,1\n", "is no codebook"),
        ("text,definition\nHello,1\n", "is no codebook"),
    ],
    ids=range(7),
)
def test_what_is_no_codebook_is_refused(tmp_path, content, message):
    (tmp_path / "codes.csv").write_text(content)
    with pytest.raises(ValueError, match=re.escape(message)):
        read_codebook("codes.csv")


def test_a_sheet_offers_the_codes_and_nothing_to_sway_the_coder(sheet):
    rows, book = read_sheet(sheet), openpyxl.load_workbook(sheet)
    assert " ".join(rows[0]) == "request id position sentence strategy whole_request comment sentence_key drawn codes"
    assert len({row["id"] for row in rows}) == 20
    for row in rows:
        original = ROWS[int(row["id"])]["sentences"]
        assert (row["sentence"], row["whole_request"]) == (original[row["position"] - 1], " ".join(original))
        assert row["strategy"] is None
    [drop_down] = book.worksheets[0].data_validations.dataValidation
    tab, cells = drop_down.formula1.split("!")
    assert [cell.value for [cell] in book[tab][cells]] == list(LABELS)
    assert str(drop_down.sqref) == f"E2:E{len(rows) + 1}"


def test_a_long_request_is_shown_around_its_sentence():
    rows = sample([" ".join(f"This is line {n}." for n in range(400))], 1).rows
    assert len(rows) == 400
    assert all(row["sentence"] in row["whole_request"] and len(row["whole_request"]) <= 1002 for row in rows)


def test_the_seed_and_the_texts_alone_choose_the_sample():
    assert sample(MESSAGES, 9).rows == sample(MESSAGES[::-1], 9).rows
    assert sample(MESSAGES, 9).rows[0]["id"] != sample(MESSAGES, 9, seed=1).rows[0]["id"]


def test_every_row_is_as_likely_to_be_drawn_even_among_copies():
    table = [{"id": str(n), "text": "Please help." if n < 5 else "Word. " * n} for n in range(10)]
    counts = Counter(sample(table, 1, seed=seed).rows[0]["id"] for seed in range(400))
    assert len(counts) == 10
    assert chisquare(list(counts.values())).pvalue > 0.01


def test_a_second_round_leaves_out_the_first_and_the_tables_own_labels(sheet, expected):
    fill(sheet, "a.xlsx", lambda row: truth(row) if row["request"] <= 10 else None)
    own = next(row for row in ROWS if row["id"] not in expected)
    table = [row | {"strategies": own["strategies"] if row["id"] == own["id"] else None} for row in MESSAGES]
    second = sample([*table, {"id": "blank", "text": " "}], 100, labels="a.xlsx")
    assert {row["id"] for row in second.rows} == {row["id"] for row in ROWS} - {*expected, own["id"]}
    assert (second.draw, second.codebook) == ((39, 39, 61, 0), CODEBOOK)
    assert "Only 39 requests" in " ".join(second.notes)


def test_a_table_that_is_all_labelled_can_get_a_second_opinion():
    drawn = sample(ROWS, 5)
    assert set(drawn.codebook.definitions) == set(LABELS)
    assert [note[:13] for note in drawn.notes] == ["Every request", "If a sentence"]
    assert sample(MESSAGES, 5).notes == []


def test_a_sample_does_not_read_the_outcome():
    assert sample([{"text": f"Hello {word}.", "outcome": word} for word in ("funded", "live", "gone")], 2).rows


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv"])
def test_a_filled_sheet_is_never_overwritten(cli, tmp_path, sheet, filled, name):
    command = ("sample", save_csv(tmp_path / "messages.csv", MESSAGES), "--size", 5, "--output", name)
    save_csv(tmp_path / "a.csv", filled), save_csv(tmp_path / "b.csv", filled)
    assert "Drew 5 of 60" in cli(*command)
    if name == "sheet.csv":
        save_csv(tmp_path / name, [row | {"strategy": None} for row in filled[1:]] + filled[:1])
    else:
        fill(sheet, name, lambda row: "a slip" if row["request"] == 5 else None)
    before = (tmp_path / name).read_bytes()
    assert "filled sheet" in cli(*command, "--overwrite", status=1)
    assert "filled sheet" in cli("agreement", "a.csv", "b.csv", "--output", name, "--overwrite", status=1)
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("cells", [{"strategy": "", "comment": "Ask Bo."}, {"my code": "ask"}])
def test_a_comment_or_a_renamed_column_counts_as_filled(tmp_path, cells):
    [row] = sample(MESSAGES, 1).rows[:1]
    with pytest.raises(ValueError, match="filled sheet"):
        sample(MESSAGES, 1, save_csv(tmp_path / "a.csv", [row | cells]), overwrite=True)


def test_a_round_replaces_no_input_and_needs_something_to_draw(sheet):
    with pytest.raises(ValueError, match="input"):
        sample(MESSAGES, 5, sheet, labels=sheet, overwrite=True)
    sample(MESSAGES, 40, "rest.csv", labels=sheet)
    with pytest.raises(ValueError, match="every request"):
        sample(MESSAGES, 5, labels=[sheet, "rest.csv"])
    tied = [{"text": "Hi.", "coder": "a", "strategy": "ask"}, {"text": "Hi.", "coder": "b", "strategy": "story"}]
    assert [row["sentence"] for row in sample([*tied, {"text": "Bye."}], 5).rows] == ["Bye."]


def test_other_files_keep_the_usual_guard(cli, tmp_path):
    command = ("sample", save_csv(tmp_path / "messages.csv", MESSAGES), "--size", 5, "--output")
    (tmp_path / "mine.xlsx").write_text("precious")
    assert "--overwrite" in cli(*command, "mine.xlsx", status=1)
    assert "input" in cli(*command, "messages.csv", "--overwrite", status=1)
    assert cli(*command, "mine.xlsx", "--overwrite")
    assert "--size" in cli(*command, "new.xlsx", "--size", 0, status=1)


def test_a_workbook_brings_back_its_labels_its_codebook_and_its_draw(sheet, expected):
    labelled = read_labelled(MESSAGES, None, fill(sheet, "a.xlsx", lambda row: f" {truth(row).upper()}"))
    assert (labels_of(labelled), labelled.codebook, labelled.agreement) == (expected, CODEBOOK, None)
    drawn = labelled.drawn
    assert (drawn.draws, drawn.requests) == ([(20, 60, 60, 0)], sorted(map(int, expected)))
    assert (drawn.others, drawn.unfilled, drawn.doubts) == ([], 0, [])


@pytest.mark.parametrize(
    "table",
    [
        MESSAGES[::-1],
        [row | {"text": row["text"].replace(" ", "  ") + "\r\n"} for row in MESSAGES],
        [{"id": row["id"], "sentences": row["sentences"]} for row in ROWS],
        [{"id": row["id"], "sentence": sentence} for row in ROWS for sentence in row["sentences"]],
        [{"id": row["id"], "sentences": [row["text"]]} for row in MESSAGES],
        [{"id": row["id"], "sentences": row["text"].split()} for row in MESSAGES],
    ],
    ids=["reversed", "respaced", "lists", "a sentence a row", "split less", "split more"],
)
def test_a_sorted_csv_joins_the_table_in_any_shape(tmp_path, filled, expected, table):
    random.Random(0).shuffle(filled)
    filled = [{"mine": "x", **dict(reversed(row.items()))} for row in filled]
    labelled = read_labelled(table, None, save_csv(tmp_path / "a.csv", filled, "cp1252", ";"))
    assert (labels_of(labelled), labelled.drawn.doubts) == (expected, [])
    for request in labelled.corpus.requests:
        if request.labelled:
            assert [" ".join(s.split()) for s in request.sentences] == ROWS[int(request.id)]["sentences"]


def test_without_all_of_its_rows_a_request_takes_the_labels_that_fit_todays_sentences(tmp_path):
    rows = sample([{"sentences": ["A b.", "C d.", "E f.", "G h.", "I j.", "K l."]}], 1).rows
    labels = ["impact", "emotion", "emotion", "impact", "other"]
    save_csv(tmp_path / "a.csv", [row | {"strategy": label} for row, label in zip(rows, labels, strict=False)])
    [request] = read_labelled(
        [{"sentences": ["A", "b.", "C d. E f.", "G h. I j.", "K l."]}], None, "a.csv"
    ).corpus.requests
    assert request.strategies == ["impact", "impact", "emotion", None, None]


def test_a_sheet_joins_the_tables_own_coders_on_the_tables_sentences(tmp_path):
    [row] = sample([{"sentences": ["Hi. Bye.", " "]}], 1).rows
    table = [{"sentences": ["Hi.", "Bye."], "coder": name, "strategies": ["other", "impact"]} for name in "ab"]
    [request] = read_labelled(table, None, save_csv(tmp_path / "a.csv", [row | {"strategy": "other"}])).corpus.requests
    assert (request.sentences, request.strategies) == (["Hi.", "Bye."], ["other", "impact"])
    assert request.coders == {"a": ["other", "impact"], "b": ["other", "impact"], "a (sheet)": ["other", "other"]}


def test_a_sheet_outlives_a_splitter_that_drops_other_markup(tmp_path, monkeypatch):
    table = ["<p>Hi <b>you</b>.</p><p>Bye.</p>"]
    rows = sample(table, 1).rows
    assert [row["sentence"] for row in rows] == ["Hi you.", "Bye."]
    save_csv(tmp_path / "a.csv", [row | {"strategy": "other"} for row in rows])
    monkeypatch.setattr("hf_persuasion.data.request.split_sentences", lambda text: [(0, len(text))])
    assert read_labelled(table, None, "a.csv").corpus.requests[0].strategies == ["other", "other"]


def test_an_edit_is_seen_in_any_script(tmp_path):
    [row] = sample(["Спасибо вам."], 1).rows
    save_csv(tmp_path / "a.csv", [row | {"strategy": "other", "sentence": "Помогите нам."}])
    with pytest.raises(ValueError, match="row 2: the sentence"):
        read_labelled(["Спасибо вам."], None, "a.csv")


def test_only_the_copy_that_was_drawn_is_labelled():
    table = [{"id": f"r{n}", "text": "Thank you kindly."} for n in range(30)]
    drawn = {row["id"] for row in sample(table, 4, "sheet.xlsx", codebook=CODEBOOK).rows}
    fill("sheet.xlsx", "a.xlsx", truth)
    assert set(labels_of(read_labelled(table[::-1], None, "a.xlsx"))) == drawn
    assert set(labels_of(read_labelled([table[0] | {"id": "a new copy"}, *table], None, "a.xlsx"))) == drawn
    assert labels_of(read_labelled(table[:1], None, "a.xlsx")) == {"r0": ["thanks"]}


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv", "sheet.jsonl"])
def test_awkward_text_stays_text_and_joins_back(tmp_path, name):
    rows = sample(AWKWARD, 3, name).rows
    assert read_labelled(AWKWARD, None, name).drawn.requests == [0, 1, 2]
    assert read_labelled(AWKWARD, None, name).drawn.unfilled == len(rows)
    if name == "sheet.xlsx":
        assert "f" not in {cell.data_type for row in openpyxl.load_workbook(name).worksheets[0] for cell in row}
    # As Excel's plain CSV leaves it: no emoji, and a date for a fraction.
    saved = [row | {"strategy": "other", "sentence": row["sentence"].replace("1/2", "02-Jan")} for row in rows]
    labelled = read_labelled(AWKWARD, None, save_csv(tmp_path / "a.csv", saved, "cp1252"))
    assert all(all(request.strategies) for request in labelled.corpus.requests)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_a_sheet_survives_libreoffice(tmp_path, kind):
    codebook = Codebook({"1.10": "A code that looks like a number.", "=x": "Or a formula."})
    sample(AWKWARD, 3, "sheet.xlsx", codebook=codebook)
    fill("sheet.xlsx", "a.xlsx", lambda row: "1.10")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", kind, "--outdir", "saved", "a.xlsx"], check=True)
    labelled = read_labelled(AWKWARD, None, f"saved/a.{kind}")
    assert {label for request in labelled.corpus.requests for label in request.tags} == {"1.10"}
    assert (labelled.codes, labelled.codebook) == (["1.10", "=x"], codebook if kind == "xlsx" else None)


def test_changed_text_is_named_by_row(tmp_path, filled):
    save_csv(tmp_path / "a.csv", filled)
    changed = filled[-1]["id"]
    table = [row | {"text": row["text"] + " Soon." * (row["id"] == changed)} for row in MESSAGES]
    rows = ", ".join(str(number) for number, row in enumerate(filled, 2) if row["id"] == changed)
    with pytest.raises(ValueError, match=rf"text has changed.*a\.csv, rows {rows} .*row {int(changed) + 1}\b"):
        read_labelled(table, None, "a.csv")
    with pytest.raises(ValueError, match=r"no request of a\.csv"):
        read_labelled(["Another table."], None, "a.csv")
    save_csv(tmp_path / "a.csv", [row | {"strategy": None} if row["id"] == changed else row for row in filled])
    assert len(labels_of(read_labelled(table, None, "a.csv"))) == 19


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"strategy": "thansk"}, "row 5: 'thansk' is not in the codebook (the nearest code is 'thanks')"),
        ({"strategy": "n/a"}, "row 5: 'n/a' is not in the codebook"),
        ({"strategy": "ask, offer"}, "row 5: 'ask, offer' is more than one code"),
        ({"sentence": "Something else."}, "row 5: the sentence or its key has changed"),
        ({"sentence_key": ""}, "row 5: 'sentence_key' is empty"),
    ],
    ids=range(5),
)
def test_a_slip_in_a_sheet_is_named_by_row(tmp_path, filled, cells, message):
    filled[3] |= cells
    with pytest.raises(ValueError, match=re.escape(f"a.csv, {message}")):
        read_labelled(MESSAGES, None, save_csv(tmp_path / "a.csv", filled))


def test_a_sheet_that_cannot_be_trusted_is_refused(tmp_path, filled):
    def refusal(rows, *more):
        with pytest.raises(ValueError) as caught:
            read_labelled(MESSAGES, None, [save_csv(tmp_path / "a.csv", rows), *more])
        return str(caught.value)

    assert "lost its column 'sentence_key'" in refusal([{k: row[k] for k in row if "key" not in k} for row in filled])
    other = next(label for label in LABELS if label != filled[0]["strategy"])
    assert f"row {len(filled) + 2} says {other!r}" in refusal([*filled, filled[0] | {"strategy": other}])
    assert "given twice" in refusal(filled, "a.csv")
    assert "holds no labels" in refusal(filled, save_csv(tmp_path / "messages.csv", MESSAGES))


def test_the_given_codebook_rules_the_sheets_and_the_table(tmp_path, filled):
    wider = Codebook(CODEBOOK.definitions | {"Threat": "New."})
    save_csv(tmp_path / "a.csv", [filled[0] | {"strategy": "threat"}])
    assert labels_of(read_labelled(MESSAGES, None, "a.csv", wider))[filled[0]["id"]][0] == "Threat"
    table = [{"text": "Hi.", "strategy": "THREAT"}, {"text": "Bye.", "strategy": "ofer"}]
    assert read_labelled(table[:1], codebook=wider).corpus.requests[0].strategies == ["Threat"]
    with pytest.raises(ValueError, match=r"row 2.*'ofer'.*'offer'"):
        read_labelled(table, codebook=wider)


def test_a_code_added_on_the_codebooks_tab_counts(sheet):
    book = openpyxl.load_workbook(fill(sheet, "a.xlsx", lambda row: "threat"))
    book["Codebook"].append(["threat", "New."])
    book.save("a.xlsx")
    assert read_labelled(MESSAGES, None, "a.xlsx").codebook.definitions == CODEBOOK.definitions | {"threat": "New."}


def test_numbered_codes_and_lookalikes_pass(tmp_path):
    codebook = Codebook({"1": "", "2": "", "thank": "", "thanks": ""})
    [row] = sample(["Hi."], 1, codebook=codebook).rows
    table = [{"text": "Hi."}, *({"text": f"No {n}.", "strategy": "thanks" if n else "thank"} for n in range(30))]
    labelled = read_labelled(table, None, save_csv(tmp_path / "a.csv", [row | {"strategy": "2.0"}]), codebook)
    assert [request.strategies for request in labelled.corpus.requests[:3]] == [["2"], ["thank"], ["thanks"]]


def test_a_codebooks_misspelt_examples_are_not_dropped():
    with pytest.raises(ValueError, match="'Exmaple'; if it holds examples"):
        read_codebook([{"strategy": code, "definition": "Defined.", "Exmaple": "One."} for code in "ab"])


def test_a_sheet_saved_with_decomposed_accents_joins(tmp_path):
    [row] = sample(["Déjà vu à Orléans."], 1).rows
    saved = row | {"sentence": unicodedata.normalize("NFD", row["sentence"]), "strategy": "other"}
    assert (
        read_labelled(["Déjà vu à Orléans."], None, save_csv(tmp_path / "a.csv", [saved])).corpus.requests[0].labelled
    )


def test_each_copy_of_the_tab_is_a_coder(sheet):
    book = openpyxl.load_workbook(fill(sheet, "both.xlsx", truth))
    book.copy_worksheet(book["Sentences"]).title = "Bo"
    book["Bo"]["E2"] = "ask" if book["Bo"]["E2"].value != "ask" else "offer"
    book.save("both.xlsx")
    assert agreement("both.xlsx").coders == ["both Sentences", "both Bo"]
    with pytest.raises(ValueError, match="filled sheet"):
        sample(MESSAGES, 5, "both.xlsx", overwrite=True)


def test_the_majority_wins_a_tie_is_unlabelled_and_settling_overrules_both(tmp_path, filled):
    for name, labels in {"a": "ask ask ask", "b": "ask offer offer", "c": "story - offer"}.items():
        votes = zip(filled, labels.split(), strict=False)
        save_csv(tmp_path / f"{name}.csv", [row | {"strategy": label.strip("-")} for row, label in votes])
    sheets = ["a.csv", "b.csv", "c.csv"]

    def joined(*more):
        labelled = read_labelled(MESSAGES, None, [*more, *sheets])
        by_id = {request.id: request for request in labelled.corpus.requests}
        assert by_id[filled[0]["id"]].coders["c"][:2] == ["story", None]
        labels = [by_id[row["id"]].strategies[row["position"] - 1] for row in filled[:3]]
        return labels, labelled.drawn.tied, labelled.agreement

    labels, tied, before = joined()
    assert (labels, tied) == (["ask", None, "offer"], 1)
    assert len(agreement(sheets, "settle.xlsx").disagreements) == 3
    fill("settle.xlsx", "settled.xlsx", lambda row: None if row["by c"] == "offer" else "thanks")
    assert joined("settled.xlsx") == (["thanks", "thanks", "offer"], 0, before)
    again = agreement([*sheets, "settled.xlsx"])
    assert (again.summary, [row["by c"] for row in again.disagreements]) == (before, ["offer"])


@pytest.mark.parametrize(
    ("keep", "random_still"),
    [
        (lambda row: row["request"] < 8 or (row["request"], row["position"]) == (8, 1), True),
        (lambda row: row["request"] > 12, True),
        (lambda row: row["strategy"] != "story", False),
        (lambda row: "rent" in row["whole_request"], False),
    ],
    ids=["the top", "the bottom", "easy sentences", "chosen requests"],
)
@pytest.mark.parametrize("deleted", [False, True])
def test_only_an_unbroken_stretch_of_a_sheet_passes_as_random(tmp_path, filled, keep, random_still, deleted):
    rows = [row if keep(row) else row | {"strategy": None} for row in filled if keep(row) or not deleted]
    drawn = read_labelled(MESSAGES, None, save_csv(tmp_path / "a.csv", rows)).drawn
    assert (not drawn.doubts) == random_still
    assert drawn.sentences - drawn.unfilled == sum(map(keep, filled))


@pytest.mark.parametrize("shares", [(range(1, 6), range(15, 21)), (range(1, 21, 2), range(2, 21, 2))])
def test_coders_may_share_out_a_sheet(sheet, shares):
    fill(sheet, "a.xlsx", lambda row: truth(row) if row["request"] in shares[0] else None)
    fill(sheet, "b.xlsx", lambda row: truth(row) if row["request"] in shares[1] else None)
    assert read_labelled(MESSAGES, None, ["a.xlsx", "b.xlsx"]).drawn.doubts == []


def test_an_unfilled_sheet_is_named(sheet, caplog):
    read_labelled(MESSAGES, None, [fill(sheet, "a.xlsx", truth), "sheet.xlsx"])
    assert re.findall(r"(\S+) has no labels", caplog.text) == ["sheet.xlsx"]


def test_labels_that_were_not_drawn_from_this_table_are_marked(sheet):
    grown = [*MESSAGES, *({"text": f"New {n}.", "strategy": "ask" if n < 2 else None} for n in range(30))]
    drawn = read_labelled(grown, None, fill(sheet, "a.xlsx", truth)).drawn
    assert drawn.others == [60, 61]
    assert drawn.doubts == ["The sample was drawn from 60 requests, and the table now has 90."]


def test_keys_never_change():
    [row] = sample(["Zoë thanks you."], 1).rows
    assert (row["sentence_key"], row["drawn"]) == (
        "k7c94bfed761459f6-0-0-13-1-2335edf5",
        "random pick 1 of 1 from 1 of 1 requests, seed 0",
    )


@given(st.text(st.sampled_from("aB .!\n\t\u00a0\u200b😢я<>/1"), max_size=40))
def test_a_key_finds_its_sentence_in_any_text(text):
    request = Request.from_text(text, written=text)
    found = keys.sentence_keys(request, keys.identities([request])[0])
    assert keys.sentences_at(request, [key.span for key in found.values()]) == request.sentences
    for position, key in found.items():
        sentence = request.sentences[position]
        assert keys.read_key(keys.write_key(key, sentence), sentence) == (key, True)
        assert not keys.read_key(keys.write_key(key, sentence).replace("-0-", "-1-", 1), sentence)[1]
