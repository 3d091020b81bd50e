"""The statistics behind `estimate`, on made-up labels whose truth is known."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from hf_persuasion.stats.balance import imbalance
from hf_persuasion.stats.confirmation import confirm
from hf_persuasion.stats.correction import Measured, Shares
from hf_persuasion.stats.effects import effects as joint_effects
from hf_persuasion.stats.regression import Design

ROWS = 3000
EACH, ONE = np.arange(ROWS), np.zeros(ROWS, int)


def population(seed=0, rates=(0.55, 0.3, 0.145, 0.005), accuracy=0.85, copies=1):
    """Labels, and a tagger that mistakes some of every strategy for the first."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(len(rates), ROWS // copies, p=rates)
    guess = np.where(rng.random(len(truth)) < accuracy, truth, 0)
    return np.eye(len(rates))[truth.repeat(copies)], np.eye(len(rates))[guess.repeat(copies)]


def uses(rates, accuracy=0.85, copies=1):
    """Which strategies each request has, any number of them, and a tagger that misses some."""
    rng = np.random.default_rng(0)
    truth = rng.random((ROWS // copies, len(rates))) < rates
    return 1.0 * truth.repeat(copies, 0), 1.0 * (truth & (rng.random(truth.shape) < accuracy)).repeat(copies, 0)


def effects(sample, outcomes, given):
    return joint_effects(sample, Design(outcomes, given, ONE, sample.clusters), ONE + 1)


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


def regression(labels, outcomes, given):
    return sm.OLS(outcomes, sm.add_constant(np.column_stack((labels, given)), prepend=False))


def test_with_every_row_labelled_shares_are_counts_and_match_statsmodels():
    labels, tags = population()
    groups = EACH % 2
    shares = Shares(Measured(labels, tags, np.ones(ROWS), EACH))
    exact, (general, gaps) = shares.in_table(groups, EACH), shares.in_general(groups)
    counts = np.array([labels[groups == group].sum(0) for group in (0, 1)])
    assert exact.value == pytest.approx(counts / 1500)
    assert exact.low == pytest.approx(exact.high)
    low, high = proportion_confint(counts, 1500, method="wilson")
    assert (general.low, general.high) == (pytest.approx(low, abs=5e-4), pytest.approx(high, abs=5e-4))
    newcombe = confint_proportions_2indep(counts[0, 1], 1500, counts[1, 1], 1500, method="newcomb")
    assert (gaps.low[0, 1], gaps.high[0, 1]) == pytest.approx(newcombe, abs=5e-4)


def test_with_every_row_labelled_effects_are_those_of_statsmodels():
    labels, tags = uses((0.55, 0.3, 0.15), copies=3)
    labels[::2, 2] = labels[::2, 1]
    outcomes, given = outcomes_for(labels)
    outcomes = outcomes + np.random.default_rng(5).normal(size=ROWS // 3).repeat(3)
    strata = EACH % 7
    design = Design(outcomes + strata, given, strata, EACH // 3)
    found = joint_effects(Measured(labels, tags, np.ones(ROWS), EACH // 3), design, ONE + 1)
    model = regression(labels, design.outcomes, np.column_stack((given, np.eye(7)[strata, 1:])))
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": EACH // 3})
    assert found.value == pytest.approx(fit.params[:3])
    assert np.column_stack((found.low, found.high)) == pytest.approx(fit.conf_int()[:3], abs=0.01)


def test_strategies_that_exclude_each_other_are_set_against_a_middling_one():
    labels, tags = population(rates=(0.55, 0.2, 0.15, 0.1))
    outcomes = labels[:, 0] + np.random.default_rng(1).normal(size=ROWS)
    found = effects(Measured(labels, tags, np.ones(ROWS), EACH), outcomes, np.zeros((ROWS, 1)))
    means = outcomes @ labels / labels.sum(0)
    assert found.reference > 0
    assert np.delete(found.value, found.reference) == pytest.approx(
        np.delete(means - means[found.reference], found.reference)
    )
    assert confirm(found.p_value)[1].tolist() == [True, False, False, False]


@pytest.mark.parametrize("accuracy", [0.3, 0.7, 0.9])
def test_shares_and_differences_match_ppi_py_where_rows_are_many_and_independent(accuracy):
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate, ppi_ols_ci

    rng, rows = np.random.default_rng(0), np.arange(30_000)
    groups, known = rows % 2, rows < 1000
    truth = 1.0 * (rng.random(len(rows)) < 0.3 + 0.1 * groups)
    guess = np.where(rng.random(len(rows)) < accuracy, truth, rng.random(len(rows)))
    shares = Shares(
        Measured(np.column_stack((truth, 1 - truth)), np.column_stack((guess, 1 - guess)), known * 1.0, rows)
    )
    found, given = shares.in_general(0 * rows)[0], (truth[known], guess[known], guess[~known])
    assert found.value[0, 0] == pytest.approx(ppi_mean_pointestimate(*given)[0], abs=0.002)
    assert (found.low[0, 0], found.high[0, 0]) == pytest.approx(np.ravel(ppi_mean_ci(*given, alpha=0.05)), abs=0.003)
    gap, x = shares.in_general(groups)[1], np.column_stack((1 - groups, 0 * groups + 1.0))
    low, high = ppi_ols_ci(x[known], truth[known], guess[known], x[~known], guess[~known], alpha=0.05)
    assert (gap.low[0, 0], gap.high[0, 0]) == pytest.approx((low[0], high[0]), abs=0.006)


def test_adjusted_p_values_are_holms_and_untested_ones_do_not_count():
    p_values = np.random.default_rng(0).random(12) ** 4
    adjusted, confirmed = confirm(np.array([np.nan, *p_values]), share=1)
    assert adjusted[1:] == pytest.approx(multipletests(p_values, method="holm")[1])
    assert confirmed.tolist() == (adjusted < 0.05).tolist()
    assert confirm(p_values)[0] == pytest.approx((2 * adjusted[1:]).clip(max=1))


def test_intervals_allow_for_a_code_that_coders_always_skip():
    labels, tags = population(rates=(0.6, 0.36, 0.04))
    tags[labels[:, 2] == 1] = [1, 0, 0]
    samples = (Measured(labels * [1, 1, 0], tags, w, EACH, (w > 0) & (labels[:, 2] == 1)) for w in draws(100, 300))
    assert coverage([Shares(sample).in_table(ONE, EACH) for sample in samples], labels.mean(0)).min() >= 0.93


@pytest.mark.parametrize("copies", [1, 6])
def test_share_intervals_hold_the_truth_for_a_biased_tagger_and_a_strategy_that_is_seldom_seen(copies):
    labels, tags = population(copies=copies)
    clusters = EACH // copies
    found = [Shares(Measured(labels, tags, w, clusters)).in_table(ONE, clusters) for w in draws(200, 120, clusters)]
    assert coverage(found, labels.mean(0)).min() >= 0.92
    assert np.mean([f.value for f in found], axis=0)[0] == pytest.approx(labels.mean(0), abs=0.005)
    assert abs(tags.mean(0) - labels.mean(0)).max() > 0.05


def test_a_tagger_that_seems_perfect_on_the_sample_is_not_trusted():
    labels, tags = population(accuracy=0.97)
    found = [Shares(Measured(labels, tags, w, EACH)).in_table(ONE, EACH) for w in draws(200, 60)]
    assert coverage(found, labels.mean(0)).min() >= 0.92


def test_a_good_tagger_narrows_intervals_and_a_useless_one_does_not_widen_them():
    labels, tags = population(rates=(0.5, 0.3, 0.2), accuracy=0.9)
    used, seen = uses((0.5, 0.3, 0.2), accuracy=0.93)
    outcomes, given = outcomes_for(used)
    noise = np.random.default_rng(2).dirichlet(np.ones(3), ROWS)
    samples = [weights > 0 for weights in draws(30, 200)]
    share_alone = np.median([np.ptp(proportion_confint(labels[s].sum(0), 200), axis=0) for s in samples], axis=0)
    fits = [regression(used[s], outcomes[s], given[s]).fit(cov_type="HC2") for s in samples]
    effect_alone = np.median([np.ptp(fit.conf_int()[:3], axis=1) for fit in fits], axis=0)
    for of_sentences, of_requests, most in ((tags, seen, 0.62), (noise, noise, 1.05)):
        shares = [Shares(Measured(labels, of_sentences, s * 1.0, EACH)).in_table(ONE, EACH) for s in samples]
        assert np.median(width(shares) / share_alone) < most
        found = [effects(Measured(used, of_requests, s * 1.0, EACH), outcomes, given) for s in samples]
        assert np.median(width(found) / effect_alone) < most + 0.05


def test_intervals_shrink_to_nothing_as_the_sample_becomes_the_table():
    labels, tags = population()
    half, most = (Shares(Measured(labels, tags, next(draws(1, n)), EACH)).in_table(ONE, EACH) for n in (1500, 2900))
    assert width([most])[0, 0] < width([half])[0, 0] / 4


def test_small_groups_keep_coverage_when_the_tagger_fails_on_them():
    labels, tags = population(rates=(0.5, 0.3, 0.2), accuracy=0.95)
    groups = np.searchsorted([15, 150], EACH, side="right")
    tags[groups < 2] = [1, 0, 0]
    truth = np.array([labels[groups == group].mean(0) for group in range(3)])
    shares = [Shares(Measured(labels, tags, weights, EACH)) for weights in draws(150, 150)]
    assert coverage([s.in_table(groups, EACH) for s in shares], truth).min() >= 0.9
    assert coverage([s.in_general(groups)[1] for s in shares], truth[[0, 0, 1]] - truth[[1, 2, 2]]).min() >= 0.9


@pytest.mark.parametrize("outcome", ["common", "rare"])
def test_effect_intervals_hold_the_slope_that_all_labels_give(outcome):
    labels, tags = uses((0.55, 0.3, 0.145, 0.005), accuracy=0.7)
    outcomes, given = outcomes_for(labels)
    if outcome == "rare":
        outcomes = (np.random.default_rng(3).random(ROWS) < 0.005 + 0.04 * labels[:, 1]) * 1.0
    # The tagger's misses go with the outcome, so its own slopes are wrong.
    tags[(outcomes > np.median(outcomes)) & (EACH % 2 == 0)] = [1, 0, 0, 0]
    truth = regression(labels, outcomes, given).fit().params[:4]
    found = [effects(Measured(labels, tags, weights, EACH), outcomes, given) for weights in draws(200, 150)]
    assert coverage(found, truth).min() >= 0.92


def test_many_covariates_do_not_inflate_an_effect():
    labels, tags = uses((0.5, 0.5), accuracy=0.3)
    outcomes, given = outcomes_for(labels)
    given = np.column_stack((given, np.eye(40)[EACH % 40][:, 1:]))
    truth = regression(labels, outcomes, given).fit().params[1]
    found = [effects(Measured(labels, tags, weights, EACH), outcomes, given).value[1] for weights in draws(80, 200)]
    assert np.median(found) == pytest.approx(truth, rel=0.1)


def test_a_labelled_rows_guess_does_not_depend_on_its_clusters_labels():
    labels, tags = population()
    weights, changed = (EACH < 60) * 1.0, labels.copy()
    changed[:3] = np.roll(labels[:3], 1, axis=1)
    first, second = (Shares(Measured(values, tags, weights, EACH // 3)).guesses for values in (labels, changed))
    assert first[:3] == pytest.approx(second[:3])
    assert first[3:] != pytest.approx(second[3:])


def test_groups_that_share_clusters_are_compared_within_them():
    labels, tags = population(rates=(0.5, 0.5), copies=2)
    shares, gaps = Shares(Measured(labels, tags, np.ones(ROWS), EACH // 2)).in_general(EACH % 2)
    assert width([gaps]).max() < width([shares]).min() / 5


def test_a_strategy_whose_few_outcomes_happen_to_agree_is_no_surer_than_ols_says():
    labels, tags = uses((0.5, 0.02))
    outcomes, given = np.random.default_rng(1).normal(size=ROWS) * (1 - labels[:, 1]), np.zeros((ROWS, 1))
    found = effects(Measured(labels, tags, np.ones(ROWS), EACH), outcomes, given)
    assert width([found])[1] >= np.ptp(sm.OLS(outcomes, sm.add_constant(labels)).fit().conf_int()[2])


@given(st.integers(0, 10**6), st.integers(2, 40), st.integers(1, 4))
def test_shares_lie_in_their_intervals_whatever_the_sample(seed, labelled, count):
    rng = np.random.default_rng(seed)
    labels, rows = np.eye(3)[rng.choice(3, 40, p=rng.dirichlet([0.3] * 3))], np.arange(40)
    shares = Shares(Measured(labels, rng.dirichlet([0.3] * 3, 40), (rng.permutation(40) < labelled) * 1.0, rows))
    found, gaps = shares.in_table(rows % count, rows), shares.in_general(rows % count)[1]
    assert ((found.low >= 0) & (found.low <= found.value) & (found.value <= found.high) & (found.high <= 1)).all()
    assert ((gaps.low <= gaps.value) & (gaps.value <= gaps.high)).all()
    sizes, known = np.bincount(rows % count)[:, None], shares.sample.known
    least = np.eye(count)[rows % count].T @ (labels * known[:, None]) / sizes
    most = least + np.bincount(rows % count, ~known)[:, None] / sizes
    assert ((least - 1e-9 <= found.low) & (found.high <= most + 1e-9)).all()
    # Only a share cut off at what the labels prove can upset the sum.
    inside = ((found.value > least + 1e-9) & (found.value < most - 1e-9)).all(1)
    assert found.value[inside].sum(1) == pytest.approx(1)


@pytest.mark.parametrize("copies", [1, 10])
def test_random_samples_pass_the_balance_test_and_picked_ones_fail(copies):
    rng, clusters = np.random.default_rng(0), EACH // copies
    features = np.column_stack((rng.lognormal(size=ROWS), rng.random(ROWS) < 0.03))[clusters]
    p_values = np.array([imbalance(weights, clusters, features) for weights in draws(200, 50, clusters)])
    assert (p_values < 0.01).mean(0).max() <= 0.02
    longer = (features[:, 0] > np.median(features[:, 0])) & (clusters % 3 == 0)
    assert imbalance(longer * 1.0, clusters, features)[0] < 1e-5


@pytest.mark.parametrize("accuracy", [0.0, 0.95])
def test_a_group_with_few_labels_is_no_vaguer_than_its_labels_alone(accuracy):
    (labels, tags), groups, held = uses([0.02, 0.1, 0.5], accuracy), EACH % 8, []
    members = np.eye(8)[groups].T
    truth = members @ labels / members.sum(1)[:, None]
    for weights in draws(60, 80):
        found = Shares(Measured(labels, tags, weights, EACH), exclusive=False).in_table(groups, EACH)
        sizes = (members @ weights)[:, None]
        low, high = proportion_confint(members @ (labels * weights[:, None]), sizes, method="agresti_coull")
        assert (found.high - found.low <= np.maximum(high, found.value) - np.minimum(low, found.value) + 1e-6).all()
        held.append((found.low <= truth) & (truth <= found.high))
    assert np.mean(held, (0, 1)).min() > 0.93
