from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_persuasion.data.request import Corpus, Request
from hf_persuasion.data.splits import Folds, assign_folds, hold_out, make_splits

SIDES = st.sampled_from([None, "train", "validation", "test"])
entries = st.lists(
    st.tuples(st.integers(0, 60), st.none() | st.integers(1, 40), st.integers(0, 30), SIDES), min_size=1, max_size=60
)


def requests_of(entries, timed=False, given_splits=False):
    return [
        Request(
            [f"Text {text}" + "!" * (index % 2)],
            outcome=index % 2,
            group=group and str(group),
            time=day if timed else None,
            split=side if given_splits else None,
        )
        for index, (text, group, day, side) in enumerate(entries)
    ]


def keys(requests):
    return {request.text.rstrip("!") for request in requests} | {request.group for request in requests if request.group}


def assert_apart(*parts):
    assert sum(len(keys(part)) for part in parts) == len(set().union(*map(keys, parts)))


@given(entries, st.booleans())
def test_copies_and_groups_stay_in_one_given_split_and_the_test_split_stays_whole(entries, timed):
    requests = requests_of(entries, timed, given_splits=True)
    splits = make_splits(Corpus("test", requests, "binary"))
    assert_apart(splits.train, splits.validation, splits.test)
    assert splits.test == [request for request in requests if request.split == "test"]


@pytest.mark.parametrize(("given_side", "other"), [("test", "validation"), ("validation", "test")])
def test_in_time_only_the_side_that_the_table_lacks_is_filled(given_side, other):
    requests = [Request([f"Text {n}"], time=n, split=given_side if n < 20 else "train") for n in range(120)]
    held = hold_out(make_splits(Corpus("test", requests)), seed=0)
    assert getattr(held, given_side) == requests[:20]
    assert (held.train, getattr(held, other)) == (requests[20:105], requests[105:])


@given(entries, st.booleans())
def test_held_out_sides_keep_clusters_and_time_order(entries, timed):
    requests = requests_of(entries, timed)
    splits = make_splits(Corpus("test", requests, "binary"))
    assert splits.train == requests
    parts = list(vars(hold_out(splits, seed=0)).values())
    assert_apart(*parts)
    if timed:
        times = [time for part in parts for time in sorted(request.time for request in part)]
        assert times == sorted(times)
    else:
        assert sum(map(len, parts)) == len(requests)


@given(entries, st.booleans())
def test_no_fold_is_checked_by_a_model_that_saw_its_cluster_or_its_future(entries, timed):
    requests = np.array(requests_of(entries, timed))
    times_checked = np.zeros(len(requests))
    checks = Folds.of(list(requests), 4, seed=0).checks(np.ones(len(requests), bool))
    for learned, checked in checks:
        assert_apart(requests[learned], requests[checked])
        assert not timed or max(r.time for r in requests[learned]) < min(r.time for r in requests[checked])
        times_checked += checked
    assert (times_checked <= 1).all() if timed or not checks else (times_checked == 1).all()


def test_folds_share_out_the_labels_evenly_whatever_their_values():
    requests = [Request([f"Text {n}"], ["a"] if n % 10 == 0 else None, n % 2) for n in range(200)]
    folds = assign_folds(requests, 4, seed=0)
    assert np.bincount(folds).tolist() == [50] * 4
    assert np.bincount(folds[::10]).tolist() == [5] * 4
    changed = [replace(r, outcome=0, strategies=r.strategies and ["b"]) for r in requests]
    assert (assign_folds(changed, 4, seed=0) == folds).all()
