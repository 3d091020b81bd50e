"""Trends, many groups, the whole regression, the scale of amounts and the files that go into a paper."""

import shutil
import subprocess
from datetime import UTC, date, datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from experiments import trends as simulation
from support import LABELS, made_up_rows

from hf_persuasion import PersuasionPipeline, ReadOptions, estimate, orderings
from hf_persuasion.analysis.adjustment import Adjustment
from hf_persuasion.analysis.estimates.periods import Periods
from hf_persuasion.analysis.report import render_report, summary
from hf_persuasion.data.reader import Reader
from hf_persuasion.errors import InputError

HOSTILE = '=[<b>x</b>] \\input{/nowhere} 5%&a#1 _^~$ --"`\x1b\uffff'


@pytest.fixture(scope="module")
def pipe(make_model, tokenizer):
    return PersuasionPipeline(model=make_model(), tokenizer=tokenizer, task="persuasion", device="cpu")


def table(count=600):
    """Requests that tell a story come later, and are commoner in shop 3."""
    rng, rows = np.random.default_rng(0), made_up_rows(count)
    for index, row in enumerate(rows):
        row["sentences"][0] = f"No {index}: {row['sentences'][0]}"
        story = row["strategies"].count("story")
        row["year"] = 2000 + int(rng.integers(8)) + 2 * story
        row["shop"] = f"s{3 if story > 1 and index % 2 else rng.integers(8)}"
        row |= {"author": index // 3, "price": float(rng.lognormal(3)), "urgent": int(rng.random() < 0.1)}
        row["points"] = round(17 + 3 * ("offer" in row["strategies"]) + 2 * row["urgent"] + rng.normal(0, 2))
    return rows


def hide(rows, shown=lambda index, row: index % 3 == 0):
    return [row if shown(index, row) else row | {"strategies": None} for index, row in enumerate(rows)]


def by_sentence(rows):
    return pd.DataFrame(rows).explode("strategies", ignore_index=True)


def test_with_every_label_slopes_and_gaps_from_the_rest_are_those_of_ols(pipe):
    rows = table()
    result, sentences = estimate(rows, pipe, ReadOptions(time="year"), by="shop"), by_sentence(rows)
    story, clusters = 1.0 * (sentences["strategies"] == "story"), pd.factorize(sentences["sentences"].str[0])[0]
    gaps = result.differences.query("strategy == 'story'").set_index("group")
    assert gaps["other_group"].tolist() == ["the rest"] * 8
    slope = result.trends.slopes.set_index("strategy").loc["story"]
    for row, value, x in (
        (slope, "slope", sentences["year"]),
        (gaps.loc["s3"], "difference", sentences["shop"] == "s3"),
    ):
        fit = sm.OLS(story, sm.add_constant(1.0 * x)).fit(cov_type="cluster", cov_kwds={"groups": clusters})
        assert row[value] == pytest.approx(fit.params.iloc[1])
        assert 1 <= (row["ci_high"] - row["ci_low"]) / np.ptp(fit.conf_int().iloc[1]) < 1.25
        assert row["confirmed"]
    shares = result.trends.shares.query("strategy == 'story'")
    assert shares["share"].tolist() == pytest.approx(story.groupby(sentences["year"]).mean().tolist())
    told = " ".join(summary(result))
    assert "“story” rises over time" in told
    assert "more “story” where shop is s3 than in the rest" in told


def test_a_drifting_tagger_shows_a_trend_that_the_correction_takes_away():
    world = simulation.Table(simulation.World(300, drift=0.5), 0)
    slopes = simulation.Trends.of("year", Periods.of(2010.0 + world.years), world.tagged(300)).slopes
    steady = slopes.set_index("strategy").loc["c"]
    assert steady["ci_low"] < 0 < steady["ci_high"] < steady["uncorrected"]


def test_intervals_hold_and_the_advised_labels_give_the_width():
    found = simulation.run(simulation.World(size=1500, drift=0.3), runs=12)
    assert min(found["held"], found["terms"], found["errors"]) > 0.8
    assert found["shuffled"] + found["groups"] < 0.3
    assert found["width"] == pytest.approx(0.05, abs=0.004)


def test_labels_from_one_stretch_of_time_correct_nothing(pipe):
    rows = [row | {"year": 2000 + index // 40} for index, row in enumerate(table())]
    result = estimate(hide(rows, lambda index, _: index < 300 and index % 3 == 0), pipe, ReadOptions(time="year"))
    assert "differ from the rest in year" in result.doubt
    assert result.shares["more_to_label"].isna().all()


@pytest.mark.parametrize(
    ("days", "unit", "first", "count"),
    [
        (10, "day", "2020-01-01", 10),
        (70, "week", "2019-12-30", 11),
        (366, "month", "2020-01", 12),
        (1096, "quarter", "2020 Q1", 12),
        (3653, "year", "2020", 10),
        (36524, "year", "2020 to 2024", 20),
    ],
)
def test_periods_suit_the_span(days, unit, first, count):
    moments = [datetime(2020, 1, 1, tzinfo=UTC) + timedelta(day) for day in range(days)]
    periods = Periods.of(moments)
    assert (periods.unit, periods.names[0], len(periods.names)) == (unit, first, count)
    assert (np.diff(periods.numbers) >= 0).all()
    if days < 4000:
        assert Periods.of([moment.timestamp() for moment in moments]).names == periods.names


def test_dates_given_as_groups_lead_to_time(pipe):
    rows = [row | {"day": str(date(2020, 1, 1) + timedelta(index))} for index, row in enumerate(table(100))]
    with pytest.raises(InputError, match="--time"):
        estimate(rows, pipe, by="day")
    assert "--time" in " ".join(estimate(rows, pipe, by="year").notes)
    assert "--time" not in " ".join(estimate(rows, pipe, by="shop").notes)
    assert "Too few" in " ".join(summary(estimate([row | {"year": 1} for row in rows], pipe, ReadOptions(time="year"))))


def test_a_narrower_interval_takes_more_labels_and_a_width_is_a_share(pipe):
    rows = hide(table())
    wide, usual, narrow = (estimate(rows, pipe, width=width) for width in (0.5, 0.01, 0.0001))
    assert 0 == wide.shares["more_to_label"].max() < usual.shares["more_to_label"].max() < 400
    assert narrow.shares["more_to_label"].max() == 400
    assert f"label about {usual.shares['more_to_label'].max()} more" in " ".join(summary(usual))
    with pytest.raises(InputError, match="for 5 points"):
        estimate(rows, pipe, width=5)


@pytest.mark.parametrize("time", [None, "year"])
def test_with_every_label_the_whole_regression_is_statsmodels(pipe, time):
    rows = table()
    read = ReadOptions(outcome_column="points", context=["shop", "price", "urgent"], group="author", time=time)
    result, requests = estimate(rows, pipe, read), Reader(rows, read).corpus().requests
    clusters, points = result.tagged.labels.clusters, np.array([row["points"] for row in rows])
    adjustment = Adjustment.of(requests, points, clusters)
    used = np.array([[name in row["strategies"] for name in result.effects["strategy"]] for row in rows])
    strata = pd.get_dummies(adjustment.design.strata).to_numpy()
    x = np.column_stack((used, adjustment.design.covariates, strata)).astype(float)
    contrasts = list(np.eye(x.shape[1])[: len(LABELS)])
    for term in adjustment.terms:
        own = np.zeros(x.shape[1])
        own[len(LABELS) :][term.columns or slice(-strata.shape[1], None)] = 1
        contrasts.append(own * np.subtract(*x[list(term.rows)]))
    # statsmodels counts redundant columns in its small-sample factor, so it gets a basis of them.
    basis = np.linalg.svd(x, full_matrices=False)[2][: np.linalg.matrix_rank(x)].T
    fit = sm.OLS(points, x @ basis).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    expected, found = fit.t_test(np.array(contrasts) @ basis), result.regression
    assert found["estimate"].tolist() == pytest.approx(expected.effect, abs=1e-6)
    assert found["std_error"].tolist() == pytest.approx(expected.sd, rel=1e-4)
    urgent = found.set_index("term").loc["urgent"]
    assert (urgent["value"], urgent["against"]) == ("1", "0")
    assert urgent["ci_low"] < 2 < urgent["ci_high"] < 3
    assert (found["term"] == "shop").sum() == 7


def test_the_corrected_regression_has_the_effects_and_leaves_out_what_cannot_be_told_apart(pipe):
    rows = [row | {"copy": row["urgent"]} for row in hide(table())]
    result = estimate(rows, pipe, ReadOptions(outcome_column="points", context=["urgent", "copy", "price"]))
    strategies = result.regression.query("kind == 'strategy'")[["estimate", "ci_low", "ci_high"]]
    assert strategies.to_numpy().tolist() == result.effects[["effect", "ci_low", "ci_high"]].to_numpy().tolist()
    known = result.regression.set_index("term")["estimate"].notna()
    assert known[["urgent", "copy", "price"]].tolist() == [False, False, True]


@pytest.mark.parametrize("command", [estimate, orderings])
def test_an_amount_keeps_its_units_unless_it_has_a_long_tail_or_the_user_says(pipe, command):
    def offer(result):
        found = result.effects if command is estimate else result.patterns.rename(columns={"pattern": "strategy"})
        return found.set_index("strategy")["effect"]["offer"]

    rows, read = table(), ReadOptions(outcome_column="points")
    plain, logged = (command(rows, pipe, read, scale=scale) for scale in (None, "log"))
    assert (offer(plain), offer(logged)) == pytest.approx((3, 0.16), rel=0.15)
    assert f"average {offer(plain):.1f} higher in “points”" in " ".join(summary(plain))
    assert "log(1 + outcome), as was asked" in logged.page().methods
    assert command(rows, pipe, ReadOptions(outcome_column="price")).scale.name == "log"
    with pytest.raises(InputError, match="below zero"):
        command([row | {"points": row["points"] - 17} for row in rows], pipe, read, scale="log")
    with pytest.raises(InputError, match="no amounts"):
        command(rows, pipe, scale="log")


def test_the_key_claims_a_confirmation_only_under_one(pipe):
    rows = table()
    assert "✓ confirmed" in render_report(estimate(rows, pipe))
    assert "✓" not in render_report(estimate([row | {"outcome": i // 7 % 2} for i, row in enumerate(rows)], pipe))


@pytest.fixture(scope="module")
def folder(pipe, tmp_path_factory):
    rows = [row | {"id": f"={index}", "shop": row["shop"].replace("s3", HOSTILE)} for index, row in enumerate(table())]
    rows = [row | {"strategies": [name.replace("story", HOSTILE) for name in row["strategies"]]} for row in rows]
    path = tmp_path_factory.mktemp("report")
    estimate(hide(rows), pipe, ReadOptions(time="year", keep_label=HOSTILE), by="shop", output=path)
    return path


def test_figures_are_svg_files_in_which_text_stays_text(folder):
    for name in ("shares", "groups", "trends", "effects"):
        root = ElementTree.parse(folder / f"{name}.svg").getroot()
        drawn = {node.tag.split("}")[1] for node in root.iter()}
        assert {"text", "circle"} <= drawn <= {"svg", "title", "desc", "rect", "g", "line", "text", "circle"}
        assert "<b>x</b>" in "".join(root.itertext())
        assert not any("nan" in value for node in root.iter() for value in node.attrib.values())


def test_a_figure_file_says_when_it_is_not_corrected(pipe, folder, tmp_path):
    estimate(hide(table(60), lambda *_: False), pipe, output=tmp_path)
    assert "Not corrected" in (tmp_path / "shares.svg").read_text()
    assert "Not corrected" not in (folder / "shares.svg").read_text()


def test_the_workbook_holds_the_csv_files(folder):
    sheets = pd.read_excel(folder / "tables.xlsx", sheet_name=None)
    assert {"about", "shares", "differences", "trends", "slopes", "effects", "regression"} <= set(sheets)
    assert sheets["shares"]["share"].tolist() == pytest.approx(pd.read_csv(folder / "shares.csv")["share"].tolist())
    assert sheets["effects"]["strategy"].str.startswith("=[<b>").sum() == 1


def test_latex_is_escaped_and_compiles(folder, tmp_path):
    source = (folder / "tables.tex").read_text()
    assert r"\textbackslash{}input\{/nowhere\} 5\%\&a\#1 \_" in source
    if shutil.which("pdflatex"):
        command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", folder / "tables.tex"]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode == 0


def test_ppi_py_gets_the_same_share_from_the_sentences(folder):
    from ppi_py import ppi_mean_pointestimate

    sentences = pd.read_csv(folder / "sentences.csv")
    assert sentences[["id", "position"]][:2].to_numpy().tolist() == [["'=0", 1], ["'=0", 2]]
    known, rest = sentences.query("labelled == 1"), sentences.query("labelled == 0")
    assert sentences["chance_drawn"].unique() == pytest.approx([1 / 3])
    assert (known["label_offer"] == (known["label"] == "offer")).all()
    assert rest[["label", "label_offer"]].isna().all(axis=None)
    shares = pd.read_csv(folder / "shares.csv").query("group == 'all'").set_index("strategy")["share"]
    for code in ("offer", "ask", "thanks"):
        arrays = (column.to_numpy() for column in (known[f"label_{code}"], known[f"p_{code}"], rest[f"p_{code}"]))
        assert ppi_mean_pointestimate(*arrays)[0] == pytest.approx(shares[code], abs=0.005)


def test_the_sentences_predictions_are_not_read_back_as_labels(pipe, folder):
    with pytest.raises(InputError):
        estimate(table(), pipe, labels=[folder / "sentences.csv"])
    joined = pd.read_csv(folder / "sentences.csv").assign(sentence=lambda own: "Please give " + own.index.astype(str))
    assert not any(request.labelled for request in Reader(joined).corpus().requests)
