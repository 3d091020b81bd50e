"""The statistics behind `estimate`, on made-up labels whose truth is known."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from hf_persuasion.stats.balance import imbalance
from hf_persuasion.stats.correction import Sample, Shares, effects

ROWS = 3000
EACH, ONE = np.arange(ROWS), np.zeros(ROWS, int)


def population(seed=0, rates=(0.55, 0.3, 0.145, 0.005), accuracy=0.85, copies=1):
    """Labels, and a tagger that mistakes some of every strategy for the first."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(rates), ROWS // copies, p=rates)
    guess = np.where(rng.random(len(truth)) < accuracy, truth, 0)
    return np.eye(len(rates))[truth.repeat(copies)], np.eye(len(rates))[guess.repeat(copies)]


def draws(count, size, clusters=EACH):
    rng = np.random.default_rng(1)
    return (np.isin(clusters, rng.choice(clusters.max() + 1, size, replace=False)) * 1.0 for _ in range(count))


def coverage(found, truth):
    return np.mean([(f.low - 1e-9 <= truth) & (truth <= f.high + 1e-9) for f in found], axis=0)


def width(found):
    return np.median([f.high - f.low for f in found], axis=0)


def outcomes_for(labels, seed=0):
    rng = np.random.default_rng(seed)
    given = np.column_stack((rng.normal(size=ROWS) + labels[:, 1], rng.normal(size=ROWS)))
    return 0.5 * labels[:, 1] + given.sum(1) + rng.normal(size=ROWS), given


def slopes(labels, outcomes, given):
    return [sm.OLS(outcomes, sm.add_constant(np.column_stack((x, given)), prepend=False)) for x in labels.T]


def test_with_every_row_labelled_shares_are_counts_and_match_statsmodels():
    labels, tags = population()
    groups = EACH % 2
    shares = Shares(Sample(labels, tags, np.ones(ROWS), EACH))
    exact, (general, gaps) = shares.in_table(groups, EACH), shares.in_general(groups)
    counts = np.array([labels[groups == group].sum(0) for group in (0, 1)])
    assert exact.value == pytest.approx(counts / 1500)
    assert exact.low == pytest.approx(exact.high)
    low, high = proportion_confint(counts, 1500, method="wilson")
    assert (general.low, general.high) == (pytest.approx(low, abs=5e-4), pytest.approx(high, abs=5e-4))
    newcombe = confint_proportions_2indep(counts[0, 1], 1500, counts[1, 1], 1500, method="newcomb")
    assert (gaps.low[0, 1], gaps.high[0, 1]) == pytest.approx(newcombe, abs=5e-4)


def test_with_every_row_labelled_effects_are_those_of_statsmodels():
    labels, tags = population(copies=3)
    outcomes, given = outcomes_for(labels)
    outcomes = outcomes + np.random.default_rng(5).normal(size=ROWS // 3).repeat(3)
    found = effects(Sample(labels, tags, np.ones(ROWS), EACH // 3), outcomes, given)
    fits = [model.fit(cov_type="cluster", cov_kwds={"groups": EACH // 3}) for model in slopes(labels, outcomes, given)]
    assert found.value == pytest.approx([fit.params[0] for fit in fits])
    intervals = np.array([fit.conf_int()[0] for fit in fits[:3]])
    assert np.column_stack((found.low, found.high))[:3] == pytest.approx(intervals, abs=0.01)


@pytest.mark.parametrize("copies", [1, 6])
def test_share_intervals_hold_the_truth_for_a_biased_tagger_and_a_strategy_that_is_seldom_seen(copies):
    labels, tags = population(copies=copies)
    clusters = EACH // copies
    found = [Shares(Sample(labels, tags, w, clusters)).in_table(ONE, clusters) for w in draws(200, 120, clusters)]
    assert coverage(found, labels.mean(0)).min() >= 0.92
    assert np.mean([f.value for f in found], axis=0)[0] == pytest.approx(labels.mean(0), abs=0.005)
    assert abs(tags.mean(0) - labels.mean(0)).max() > 0.05


def test_a_tagger_that_seems_perfect_on_the_sample_is_not_trusted():
    labels, tags = population(accuracy=0.97)
    found = [Shares(Sample(labels, tags, w, EACH)).in_table(ONE, EACH) for w in draws(200, 60)]
    assert coverage(found, labels.mean(0)).min() >= 0.92


def test_a_good_tagger_narrows_intervals_and_a_useless_one_does_not_widen_them():
    labels, tags = population(rates=(0.5, 0.3, 0.2), accuracy=0.9)
    outcomes, given = outcomes_for(labels)
    noise = np.random.default_rng(2).dirichlet(np.ones(3), ROWS)
    samples = [weights > 0 for weights in draws(30, 200)]
    share_alone = np.median([np.ptp(proportion_confint(labels[s].sum(0), 200), axis=0) for s in samples], axis=0)
    fits = [[model.fit(cov_type="HC2") for model in slopes(labels[s], outcomes[s], given[s])] for s in samples]
    effect_alone = np.median([[np.ptp(fit.conf_int()[0]) for fit in row] for row in fits], axis=0)
    for predictions, most in ((tags, 0.62), (noise, 1.05)):
        both = [Sample(labels, predictions, s * 1.0, EACH) for s in samples]
        assert np.median(width([Shares(s).in_table(ONE, EACH) for s in both]) / share_alone) < most
        assert np.median(width([effects(s, outcomes, given) for s in both]) / effect_alone) < most + 0.05


def test_intervals_shrink_to_nothing_as_the_sample_becomes_the_table():
    labels, tags = population()
    half, most = (Shares(Sample(labels, tags, next(draws(1, n)), EACH)).in_table(ONE, EACH) for n in (1500, 2900))
    assert width([most])[0, 0] < width([half])[0, 0] / 4


def test_small_groups_keep_coverage_when_the_tagger_fails_on_them():
    labels, tags = population(rates=(0.5, 0.3, 0.2), accuracy=0.95)
    groups = np.searchsorted([15, 150], EACH, side="right")
    tags[groups < 2] = [1, 0, 0]
    truth = np.array([labels[groups == group].mean(0) for group in range(3)])
    shares = [Shares(Sample(labels, tags, weights, EACH)) for weights in draws(150, 150)]
    assert coverage([s.in_table(groups, EACH) for s in shares], truth).min() >= 0.9
    assert coverage([s.in_general(groups)[1] for s in shares], truth[[0, 0, 1]] - truth[[1, 2, 2]]).min() >= 0.9


@pytest.mark.parametrize("outcome", ["common", "rare"])
def test_effect_intervals_hold_the_slope_that_all_labels_give(outcome):
    labels, tags = population(accuracy=0.7)
    outcomes, given = outcomes_for(labels)
    if outcome == "rare":
        outcomes = (np.random.default_rng(3).random(ROWS) < 0.005 + 0.04 * labels[:, 1]) * 1.0
    # The tagger's misses go with the outcome, so its own slopes are wrong.
    tags[(outcomes > np.median(outcomes)) & (EACH % 2 == 0)] = [1, 0, 0, 0]
    truth = [model.fit().params[0] for model in slopes(labels, outcomes, given)]
    found = [effects(Sample(labels, tags, weights, EACH), outcomes, given) for weights in draws(200, 150)]
    assert coverage(found, truth).min() >= 0.92


def test_many_covariates_do_not_inflate_an_effect():
    labels, tags = population(rates=(0.5, 0.5), accuracy=0.3)
    outcomes, given = outcomes_for(labels)
    given = np.column_stack((given, np.eye(40)[EACH % 40][:, 1:]))
    truth = slopes(labels, outcomes, given)[1].fit().params[0]
    found = [effects(Sample(labels, tags, weights, EACH), outcomes, given).value[1] for weights in draws(80, 200)]
    assert np.median(found) == pytest.approx(truth, rel=0.1)


def test_a_labelled_rows_guess_does_not_depend_on_its_clusters_labels():
    labels, tags = population()
    weights, changed = (EACH < 60) * 1.0, labels.copy()
    changed[:3] = np.roll(labels[:3], 1, axis=1)
    first, second = (Shares(Sample(values, tags, weights, EACH // 3)).guesses for values in (labels, changed))
    assert first[:3] == pytest.approx(second[:3])
    assert first[3:] != pytest.approx(second[3:])


def test_groups_that_share_clusters_are_compared_within_them():
    labels, tags = population(rates=(0.5, 0.5), copies=2)
    shares, gaps = Shares(Sample(labels, tags, np.ones(ROWS), EACH // 2)).in_general(EACH % 2)
    assert width([gaps]).max() < width([shares]).min() / 5


def test_a_strategy_whose_few_outcomes_happen_to_agree_is_no_surer_than_ols_says():
    labels, tags = population(rates=(0.98, 0.02))
    outcomes, given = np.random.default_rng(1).normal(size=ROWS) * labels[:, 0], np.zeros((ROWS, 1))
    found = effects(Sample(labels, tags, np.ones(ROWS), EACH), outcomes, given)
    assert width([found])[1] >= np.ptp(sm.OLS(outcomes, sm.add_constant(labels[:, 1])).fit().conf_int()[1])


@given(st.integers(0, 10**6), st.integers(2, 40), st.integers(1, 4))
def test_shares_lie_in_their_intervals_whatever_the_sample(seed, labelled, count):
    rng = np.random.default_rng(seed)
    labels, rows = np.eye(3)[rng.choice(3, 40, p=rng.dirichlet([0.3] * 3))], np.arange(40)
    shares = Shares(Sample(labels, rng.dirichlet([0.3] * 3, 40), (rng.permutation(40) < labelled) * 1.0, rows))
    found, gaps = shares.in_table(rows % count, rows), shares.in_general(rows % count)[1]
    assert ((found.low >= 0) & (found.low <= found.value) & (found.value <= found.high) & (found.high <= 1)).all()
    assert ((gaps.low <= gaps.value) & (gaps.value <= gaps.high)).all()
    # Only a share cut off at zero or one can upset the sum.
    inside = ((found.value > 0) & (found.value < 1)).all(1)
    assert found.value[inside].sum(1) == pytest.approx(1)


@pytest.mark.parametrize("copies", [1, 10])
def test_random_samples_pass_the_balance_test_and_picked_ones_fail(copies):
    rng, clusters = np.random.default_rng(0), EACH // copies
    features = np.column_stack((rng.lognormal(size=ROWS), rng.random(ROWS) < 0.03))[clusters]
    p_values = np.array([imbalance(weights, clusters, features) for weights in draws(200, 50, clusters)])
    assert (p_values < 0.01).mean(0).max() <= 0.02
    longer = (features[:, 0] > np.median(features[:, 0])) & (clusters % 3 == 0)
    assert imbalance(longer * 1.0, clusters, features)[0] < 1e-5
