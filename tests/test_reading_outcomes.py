import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_tables import read, refusal, saved

from hf_persuasion.data.reader import Reader, ReadOptions

STATUSES = ["live", *["Funded", "expired", "funded"] * 4, "live", ""]


def table(cells, column="outcome"):
    return [{"text": "Help me.", column: cell} for cell in cells]


@pytest.mark.parametrize(
    ("cells", "options", "model_kind", "expected", "kind"),
    [
        (["TRUE", "no", " ", 1, "0.0", "N/A"], {}, None, [1, 0, None, 1, 0, None], "binary"),
        (["Funded", "expired"], {"positive": "funded"}, None, [1, 0], "binary"),
        (["Funded", "expired"], {"negative": "expired"}, None, [1, 0], "binary"),
        (["1", 2.0], {"positive": 2}, None, [0, 1], "binary"),
        (["yes", "no"], {"positive": "no"}, None, [0, 1], "binary"),
        (["x", "", None], {"positive": "x", "negative": ""}, None, [1, 0, 0], "binary"),
        (["some", "none", "NA"], {"positive": "some", "negative": "none"}, None, [1, 0, None], "binary"),
        (["yes"], {"positive": "funded"}, "binary", [1], "binary"),
        (["funded", "live"], {"positive": "funded", "negative": "expired"}, "binary", [1, None], "binary"),
        (["$1,200", "0", "35.5"], {}, None, [1200, 0, 35.5], "amount"),
        (["1.200,50 €", "3", "1.000"], {}, None, [1200.5, 3, 1000], "amount"),
        ([0, 1], {}, "amount", [0, 1], "amount"),
        ([5, 50], {"amounts": True}, None, [5, 50], "amount"),
        (["", "NA"], {}, None, [None, None], None),
    ],
)
def test_outcomes(cells, options, model_kind, expected, kind):
    corpus = Reader(table(cells), ReadOptions(**options)).corpus(model_kind)
    assert ([request.outcome for request in corpus.requests], corpus.outcome) == (expected, kind)


def test_named_values_set_the_rest_aside():
    corpus = Reader(table(STATUSES), ReadOptions(positive=["funded"], negative=["Expired"])).corpus()
    assert [request.outcome for request in corpus.requests] == [None, *[1, 0, 1] * 4, None, None]
    assert (corpus.set_aside, corpus.positive, corpus.negative) == ({"live": 2}, "funded", "Expired")
    assert [r.outcome for r in read(table(STATUSES), positive=["funded", "live"])][:3] == [1, 1, 0]


@pytest.mark.parametrize(
    ("cells", "options", "message", "option"),
    [
        (STATUSES, {}, r"'Funded' \(8\), 'expired' \(4\), 'live' \(2\)", "positive"),
        (STATUSES, {"positive": "funded"}, "row 1: .*'live' may or may not mean failure", "negative"),
        (STATUSES, {"positive": "funded", "negative": "expird"}, "no outcome is 'expird'", "negative"),
        (STATUSES, {"positive": "won"}, "no outcome is 'won'", "positive"),
        (STATUSES, {"positive": "live", "negative": "Live"}, "both success and failure", "negative"),
        (["maybe", "yes", "no", "no"], {}, "row 1: .*'maybe' is not a yes/no", "positive"),
        (["yes", "no"] * 4 + ["maybe", "maybe", "yse"], {}, "row 11: .*'yse' is not a yes/no", "positive"),
        ([*range(30)], {"positive": "1", "negative": "0"}, "does not look like an outcome", "outcome_column"),
        (["1", "2"], {}, "name the one that means success", "positive"),
        (["12", "pending", "3", "40"], {}, "row 2: .*'pending' is not a number", None),
        ([f"note {number}" for number in range(30)], {}, "does not look like an outcome", "outcome_column"),
    ],
)
def test_unclear_outcomes_are_questions(cells, options, message, option):
    assert refusal(table(cells), message, **options).option == option


@given(st.sampled_from([(0, 1), (1, 2), (0, 50)]), st.sampled_from([99, -9, 3, 0.5]), st.integers(0, 300))
def test_a_stray_number_is_blamed_wherever_it_stands(pair, stray, place):
    cells = [*pair] * 150
    cells.insert(place, stray)
    refusal(table(cells), f"row {place + 1}: .*'{stray}' stands out")
    assert read(table(cells), amounts=True)[place].outcome == stray
    assert read(table(cells), positive=pair[1], negative=pair[0])[place].outcome is None


def test_a_few_strays_are_strays_too():
    refusal(table([0, 50] * 150 + [7, 7, 51]), "row 303: .*'51' stands out")


def test_a_frequent_code_for_no_answer_is_a_stray_too():
    refusal(table([0, 1, 0, 1, 99] * 10), "row 5: .*'99' stands out")


@pytest.mark.parametrize(
    "cells",
    [
        [0] * 60 + [1] * 30 + [2] * 8 + [5],
        [0] * 200 + [10, 10, 25, 40],
        [1, 2, 3] * 5,
        [0, 0.5, 1] * 5,
        [0, 1, 7],
        [0, 1, 5, 10, 20] * 4,
        [0, 1] * 8 + [5, 10, 20, 50],
    ],
)
def test_counts_are_amounts(cells):
    assert Reader(table(cells)).corpus().outcome == "amount"


@pytest.mark.parametrize(("column", "cells"), [("UserId", [17, 4, 90, 4]), ("respondent", range(30, 0, -1))])
def test_an_id_is_no_outcome(column, cells):
    rows = table(cells, column)
    assert refusal(rows, "does not look like an outcome", outcome_column=column).option == "outcome_column"
    assert read(rows, outcome_column=column, amounts=True)[0].outcome == cells[0]
    assert read(table([17, 4, 90], "paid"), outcome_column="paid")[0].outcome == 17


def test_requests_can_be_read_without_their_outcomes():
    assert len(Reader(table(STATUSES)).requests()) == len(STATUSES)


def test_the_flags_reach_the_reader(cli, tmp_path):
    path = saved(tmp_path, [["text", "outcome"], *(["Help me.", status] for status in STATUSES)])
    assert cli("evaluate", path, "--positive", "funded", status=1).endswith("with --negative")
    assert "no outcome is 'x'" in cli(
        "orderings", path, "--positive=live", "--negative=x", "--output", tmp_path / "r", status=1
    )
