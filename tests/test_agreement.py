"""Alpha and kappa against other libraries, their intervals, and the command."""

import json
from itertools import compress
from operator import itemgetter
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sheets import fill, read_sheet, save_csv
from sklearn.metrics import cohen_kappa_score
from support import made_up_rows

from hf_persuasion import agreement, sample
from hf_persuasion.data.request import several
from hf_persuasion.labelling.joining import read_labelled
from hf_persuasion.labelling.reliability import summarise
from hf_persuasion.stats.agreement import krippendorff_alpha


def simulate(requests, coders, rng, shares=(0.5, 0.3, 0.17, 0.03)):
    """Coders see the true code or guess, and some requests are harder. Every true alpha is E[care²] = 0.68."""
    clusters = np.repeat(np.arange(requests), rng.integers(1, 8, requests))
    true, *guesses = rng.choice(len(shares), (coders + 1, len(clusters)), p=shares)
    care = rng.beta(2.4, 0.6, requests)[clusters]
    return np.where(rng.random((coders, len(clusters))) < care, true, guesses), clusters


def summary_of(codes, clusters):
    labels = [{f"c{i}": None if np.isnan(x) else str(int(x)) for i, x in enumerate(unit)} for unit in codes.T]
    return summarise(zip(clusters, labels, strict=True))


@pytest.mark.parametrize(("coders", "missing"), [(2, 0), (2, 0.2), (5, 0.5)])
def test_alpha_is_the_reference_librarys(coders, missing):
    rng = np.random.default_rng(0)
    codes, clusters = simulate(60, coders, rng)
    codes = np.where(rng.random(codes.shape) < missing, np.nan, codes)
    summary = summary_of(codes, clusters)
    for name, figures in [(None, summary), *summary["strategies"].items()]:
        data = codes if name is None else np.where(np.isnan(codes), np.nan, codes == int(name))
        assert figures["alpha"]["value"] == pytest.approx(
            krippendorff.alpha(data, level_of_measurement="nominal"), abs=1e-6
        )
    assert (summary["kappa"] is None) == (coders > 2)


def test_kappa_and_the_counts_are_right_for_coders_with_different_habits():
    (one, two), clusters = simulate(60, 2, np.random.default_rng(1))
    two[::3] = 1
    summary = summary_of(np.array([one, two]), clusters)
    assert summary["kappa"]["value"] == pytest.approx(cohen_kappa_score(one, two), abs=1e-6)
    assert summary["unanimous"] == np.mean(one == two)
    for name, figures in summary["strategies"].items():
        first, second = one == int(name), two == int(name)
        assert figures["kappa"]["value"] == pytest.approx(cohen_kappa_score(first, second), abs=1e-6)
        assert (figures["sentences"], figures["requests"]) == (sum(first | second), len(set(clusters[first | second])))
    assert summary["confusions"][0] == {"strategies": ["0", "1"], "sentences": sum(one + two == 1)}


def test_intervals_hold_the_true_alpha_even_for_a_rare_code():
    rng, held, widths = np.random.default_rng(0), [], []
    for _ in range(150):
        codes, clusters = simulate(40, 2, rng)
        figures = krippendorff_alpha(np.eye(4)[codes].sum(axis=0), clusters)
        held.append([figure["low"] is None or figure["low"] <= 0.68 <= figure["high"] for figure in figures])
        widths.append(figures[0]["high"] - figures[0]["low"])
    assert np.mean(held, axis=0).min() >= 0.88
    assert 0.92 <= np.mean(held) <= 0.98
    assert np.mean(widths) < 0.28


def test_intervals_resample_requests_and_not_sentences():
    codes, clusters = simulate(40, 2, np.random.default_rng(0))
    once, repeated = (summary_of(np.tile(codes, n), np.tile(clusters, n)) for n in (1, 9))
    for name in ("alpha", "kappa"):
        assert repeated[name] == pytest.approx(once[name], abs=0.02)


def test_no_interval_claims_certainty_or_rests_on_a_few_requests():
    codes = np.array([[0] * 9 + [1] * 3] * 2)
    for figure in (summary_of(codes, range(12))[name] for name in ("alpha", "kappa")):
        assert figure["low"] < 0.7 < figure["value"] == figure["high"] == 1
    assert summary_of(codes, [0, 1, 2] * 4)["alpha"] == {"value": 1, "low": None, "high": None}
    assert summary_of(codes * 0, range(12))["alpha"] == {"value": None, "low": None, "high": None}


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 30), st.tuples(*[st.sampled_from(["x", "y", "z", None])] * 2)), min_size=14))
def test_a_summary_is_plain_data_whatever_the_order_of_rows(units):
    votes = [(request, dict(zip("ab", labels, strict=True))) for request, labels in units]
    summary = summarise(votes)
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary == summarise(votes[::-1])
    for figures in [summary, *summary["strategies"].values()] if summary else ():
        for figure in (figures["alpha"], figures["kappa"]):
            assert figure["low"] is None or -1 <= figure["low"] <= figure["value"] <= figure["high"] <= 1


@pytest.fixture
def two_sheets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample(made_up_rows(40), 30, "sheet.xlsx")
    fill("sheet.xlsx", "ann.xlsx", lambda row: "ask" if row["position"] == 1 else "story")
    second = {(1, 1): "offer", (2, 1): "offer", (3, 1): "story", (4, 1): None}
    fill("ann.xlsx", "bo.xlsx", lambda row: second.get((row["request"], row["position"]), row["strategy"]))


def test_the_command_reports_and_writes_what_to_settle(cli, two_sheets):
    shown = cli("agreement", "ann.xlsx", "bo.xlsx", "--output", "settle.xlsx")
    summary = agreement(["ann.xlsx", "bo.xlsx"]).summary
    for figure in (summary["alpha"], summary["kappa"], summary["strategies"]["ask"]["alpha"]):
        assert "{value:.2f} ({low:.2f} to {high:.2f})".format(**figure) in shown
    for part in ("2 coders (ann, bo)", "Alpha meets 0.8", "2  ask and offer", "Left out 1 sentence", "3 disagreements"):
        assert part in shown
    rows = [(row["request"], row["by ann"], row["by bo"], row["strategy"]) for row in read_sheet("settle.xlsx")]
    assert rows == [(1, "ask", "offer", None), (2, "ask", "offer", None), (3, "ask", "story", None)]


def test_poor_suspect_and_missing_agreement_are_named(cli, two_sheets):
    save_csv(Path("copy.csv"), [row | {"coder": "cy"} for row in read_sheet("ann.xlsx")])
    fill("ann.xlsx", "careless.xlsx", lambda row: "ask" if row["request"] % 2 else "story")
    shown = cli("agreement", "ann.xlsx", "copy.csv", "sheet.xlsx", "--output", "settle.xlsx")
    assert all(part in shown for part in ("not a copy", "shared by sheet", "nothing to settle"))
    assert "Alpha is below" in cli("agreement", "ann.xlsx", "careless.xlsx")
    assert "sheet labelled 0" in cli("agreement", "ann.xlsx", "sheet.xlsx", status=1)


def test_files_of_one_name_are_two_coders_and_a_crowd_shares_a_column(tmp_path, two_sheets):
    sheets = [save_csv(tmp_path / "bo.csv", read_sheet("ann.xlsx")), "bo.xlsx"]
    assert agreement(sheets).summary == agreement(["ann.xlsx", "bo.xlsx"]).summary
    sheets += [save_csv(tmp_path / "crowd.csv", [r | {"coder": n} for n in "vwxyz" for r in read_sheet("ann.xlsx")])]
    assert agreement(sheets).disagreements[0]["by the coders"] == "ask (6), offer (1)"


def test_a_disagreement_is_settled_once(two_sheets):
    agreement(["ann.xlsx", "bo.xlsx"], "settle.xlsx")
    settled = [fill("settle.xlsx", f"{name}2.xlsx", itemgetter(f"by {name}")) for name in ("ann", "bo")]
    with pytest.raises(ValueError, match=r"bo2\.xlsx, row 2 says 'offer' where ann2\.xlsx, row 2 says 'ask'"):
        agreement(["ann.xlsx", "bo.xlsx", *settled])


def test_sheets_stacked_in_one_file_go_by_its_coder_column(tmp_path, two_sheets):
    stacked = [row | {"Coder": name} for name in ("ann", "bo") for row in read_sheet(f"{name}.xlsx")]
    assert agreement(save_csv(tmp_path / "all.csv", stacked)) == agreement(["ann.xlsx", "bo.xlsx"])


def test_an_export_with_several_coders_is_measured_and_settled(tmp_path):
    def annotation(coder, label):
        choice = {"type": "choices", "from_name": "strategy", "to_name": "text", "value": {"choices": [label]}}
        return {"completed_by": coder, "result": [choice]}

    pairs = [("ask", "ask"), ("thanks", "thanks"), ("ask", "thanks"), ("thanks", "thanks")]
    tasks = [
        {"id": n, "data": {"text": f"Sentence {n}."}, "annotations": [annotation(1, one), annotation(2, two)]}
        for n, (one, two) in enumerate(pairs)
    ]
    export = tmp_path / "export.json"
    export.write_text(json.dumps(tasks))
    result = agreement(export, tmp_path / "settle.xlsx")
    assert result.summary["kappa"]["value"] == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)))
    labelled = read_labelled(export, None, fill(tmp_path / "settle.xlsx", tmp_path / "done.xlsx", lambda row: "ask"))
    assert [request.strategies for request in labelled.corpus.requests] == [["ask"], ["thanks"], ["ask"], ["thanks"]]
    assert (labelled.agreement, labelled.codebook) == (result.summary, None)


def masi(one, two):
    weight = 1 if one == two else 2 / 3 if one <= two or two <= one else 1 / 3
    return 1 - weight * len(one & two) / len(one | two)


def simulate_sets(requests, coders, rng):
    """As `simulate`, with three codes that are each seen or guessed."""
    clusters = np.repeat(np.arange(requests), rng.integers(1, 8, requests))
    true, *guesses = rng.random((coders + 1, len(clusters), 3)) < (0.4, 0.25, 0.06)
    care = rng.beta(2.4, 0.6, requests)[clusters, None]
    ticks = np.where(rng.random((coders, len(clusters), 3)) < care, true, guesses)
    labels = [{f"c{i}": several(compress("abc", row)) for i, row in enumerate(unit)} for unit in ticks.swapaxes(0, 1)]
    return ticks, list(zip(clusters, labels, strict=True))


@pytest.mark.parametrize("coders", [2, 3])
def test_sets_and_their_codes_get_the_reference_librarys_alpha(coders):
    ticks, votes = simulate_sets(60, coders, np.random.default_rng(0))
    summary = summarise(votes)
    sets = [set(compress("abc", (n & 1, n & 2, n & 4))) or {"none"} for n in range(8)]
    distances = np.array([[masi(one, two) for two in sets] for one in sets])
    expected = krippendorff.alpha(
        ticks @ (1, 2, 4), value_domain=range(8), level_of_measurement=lambda *_, **__: distances
    )
    assert summary["alpha"]["value"] == pytest.approx(expected, abs=1e-6)
    same = (ticks == ticks[0]).all(axis=(0, 2)).mean()
    assert (summary["unanimous"], summary["exact_match"]["value"]) == pytest.approx((same, same), abs=1e-6)
    for index, figures in enumerate(summary["strategies"].values()):
        column = ticks[..., index].astype(int)
        assert figures["alpha"]["value"] == pytest.approx(krippendorff.alpha(column), abs=1e-6)
        assert coders > 2 or figures["kappa"]["value"] == pytest.approx(cohen_kappa_score(*column), abs=1e-6)
    assert json.loads(json.dumps(summary)) == summary


def test_one_code_each_gives_the_same_figures_as_sets_of_one():
    codes, clusters = simulate(40, 2, np.random.default_rng(1))
    plain = summary_of(codes, clusters)
    as_sets = summarise((c, {"c0": (str(a),), "c1": (str(b),)}) for c, a, b in zip(clusters, *codes, strict=True))
    for figure in ("alpha", "kappa"):
        assert as_sets[figure] == pytest.approx(plain[figure], abs=1e-5)
    assert as_sets["strategies"] == plain["strategies"]
    assert sorted(map(str, as_sets["confusions"])) == sorted(map(str, plain["confusions"]))
