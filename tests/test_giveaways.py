"""Context that was recorded after the outcome."""

import numpy as np
import pytest
from support import made_up_rows

import hf_persuasion
from hf_persuasion import InputError, ReadOptions
from hf_persuasion.data.giveaways import check_context
from hf_persuasion.data.request import Request


@pytest.fixture(scope="module")
def rows():
    rows = made_up_rows(200)
    for index, row in enumerate(rows):
        row["sentences"][0] = f"No {index}: {row['sentences'][0]}"
        won = row["outcome"]
        row |= {"raised": (20 + index) * won, "paid": "2024-03-01" if won else None, "status": ["lapsed", "gave"][won]}
    return rows


@pytest.mark.parametrize("command", ["estimate", "orderings", "train"])
@pytest.mark.parametrize(("outcome", "column"), [(None, "raised"), (None, "paid"), ("raised", "status")])
def test_context_that_gives_the_outcome_away_stops_the_run(rows, tmp_path, command, outcome, column):
    read = ReadOptions(outcome_column=outcome, context=[column])
    with pytest.raises(InputError, match=f"'{column}' all but gives the outcome away.*leave it out.*--context"):
        getattr(hf_persuasion, command)(rows, read=read, output=tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_groups_that_give_the_outcome_away_are_compared_and_not_held_equal(rows):
    plain, grouped = hf_persuasion.estimate(rows), hf_persuasion.estimate(rows, by="status")
    assert set(grouped.shares["group"]) == {"all", "gave", "lapsed"}
    assert plain.effects["confirmed"].any()
    assert grouped.effects["effect"].tolist() == pytest.approx(plain.effects["effect"].tolist())


@pytest.mark.parametrize("count", [30, 100, 2000])
@pytest.mark.parametrize("binary", [False, True])
def test_a_fair_strong_predictor_passes(count, binary):
    size, luck = np.random.default_rng(0).normal(size=(2, count))
    level = 0.93 * size + np.sqrt(1 - 0.93**2) * luck
    outcomes = 1.0 * (level > 0) if binary else np.exp(3 + level).round()
    requests = [
        Request(["Hi."], outcome=y, context={"size": x, "empty": None}) for x, y in zip(size, outcomes, strict=True)
    ]
    assert all("'size'" in warning for warning in check_context(requests))
