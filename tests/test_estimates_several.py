"""Estimates and orderings with several codes a sentence, whole messages and dialogues."""

import random
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from experiments.simulation import ranked
from sheets import read_sheet, save_csv
from support import LABELS, run_python

from hf_persuasion import InputError, PersuasionPipeline, ReadOptions, estimate, orderings, sample
from hf_persuasion.analysis.estimates.labels import Labels
from hf_persuasion.analysis.estimates.tables import Tagged, share_tables
from hf_persuasion.analysis.report import render_report, summary
from hf_persuasion.data.request import Request, several
from hf_persuasion.judging.training_rows import TrainingRows, fingerprints

SEVERAL = ReadOptions(multi_label=True)
MESSAGES = ReadOptions(multi_label=True, unit="message")
WORDS = {"ask": "could you lend", "offer": "I will return", "story": "work was slow", "thanks": "thank you kindly"}


@pytest.fixture(scope="module")
def model_of(make_model, tokenizer, tmp_path_factory):
    def save(seen=(), **config):
        folder = tmp_path_factory.mktemp("model")
        PersuasionPipeline(model=make_model(**config), tokenizer=tokenizer).save_pretrained(folder)
        TrainingRows({"labels": fingerprints(seen)}).save(folder)
        return folder

    return save


def some_codes(rng):
    """Offers come with asks, and the rest fall by chance."""
    codes = [code for code in ("ask", "story", "thanks") if rng.random() < 0.35]
    return codes + ["offer"] * (rng.random() < (0.5 if "ask" in codes else 0.03))


def text_of(codes, rng):
    return f"Note {rng.randrange(10**6)} {' and '.join(WORDS[code] for code in codes if rng.random() < 0.9)}."


def requests_of(count, labelled, lengths=(2, 4)):
    """Give the rows, and every sentence's codes."""
    rng, rows, truth = random.Random(0), [], []
    shown = set(rng.sample(range(count), labelled))
    for index in range(count):
        codes = [some_codes(rng) for _ in range(rng.randint(*lengths))]
        outcome = int(rng.random() < 0.2 + 0.6 * any("offer" in own for own in codes))
        labels = [own or ["none"] for own in codes] if index in shown else None
        rows.append({"sentences": [text_of(own, rng) for own in codes], "strategies": labels, "outcome": outcome})
        truth += codes
    return rows, pd.DataFrame([{code: code in own for code in LABELS} | {"none": not own} for own in truth])


def messages_of(count, labelled):
    rows, truth = requests_of(count, labelled, (1, 1))
    cells = [row["strategies"] and "; ".join(row["strategies"][0]) for row in rows]
    texts = [f"Hello. {row['sentences'][0]} Bye." for row in rows]
    return pd.DataFrame({"text": texts, "strategy": cells, "outcome": [row["outcome"] for row in rows]}), truth


def dialogues_of(count, labelled, extra_codes=0):
    """Each dialogue has a mood that both sides share. Only the seller's offers go with the outcome."""
    rng, rows = random.Random(0), []
    shown = set(rng.sample(range(count), labelled))
    for talk in range(count):
        polite, own = rng.choice([0.05, 0.8]), []
        for speaker in ["seller", "buyer"] * 4:
            chances = {"thanks": polite + 0.15 * (speaker == "seller"), "offer": 0.15, "ask": 0.3, "story": 0.3}
            codes = [code for code, chance in chances.items() if rng.random() < chance]
            text = text_of(codes, rng)
            codes += [f"code{number}" for number in range(extra_codes) if rng.random() < 0.1]
            own.append({"id": talk, "who": speaker, "sentence": text, "truth": "; ".join(codes) or "none"})
        sold = int(rng.random() < 0.05 + 0.9 * any("offer" in row["truth"] for row in own[::2]))
        rows += [row | {"outcome": sold, "strategy": row["truth"] if talk in shown else None} for row in own]
    return pd.DataFrame(rows)


def holds(shares, truth):
    values = truth.mean()[shares["strategy"]].to_numpy()
    return shares["corrected"].all() and ((shares["ci_low"] <= values) & (values <= shares["ci_high"])).all()


def words_of(result):
    """Without the definitions, which are the codebook's."""
    return re.sub(r"<style>.*</style>|<dl>.*</dl>|<[^>]*>", " ", render_report(result), flags=re.DOTALL)


@pytest.mark.parametrize("tagger", ["several", "one", "words", "predictions"])
def test_any_tagger_gives_shares_that_need_not_sum_to_one(model_of, tmp_path, tagger):
    rows, truth = requests_of(500, 150)
    configs = {"several": {"thresholds": [0.5] * 4}, "one": {}, "words": {"strategies": ["x", "y"]}}
    if tagger == "predictions":
        for row in rows:
            row["llm"] = [[code for code in WORDS if WORDS[code] in text] or ["none"] for text in row["sentences"]]
        result = estimate(rows, read=ReadOptions(multi_label=True, prediction_column="llm"), output=tmp_path)
    else:
        result = estimate(rows, model_of(**configs[tagger]), None if tagger == "several" else SEVERAL, output=tmp_path)
    assert set(result.shares["strategy"]) == {*LABELS, "none"}
    assert holds(result.shares, truth)
    assert result.shares["share"].sum() > 1.3
    assert result.reference is None
    assert ("only a hint" in " ".join(result.notes)) == (tagger == "one")
    if tagger in ("words", "predictions"):
        assert 0.85 < result.accuracy < 1
        assert result.effects.query("confirmed")["strategy"].tolist() == ["offer"]
    pairs = pd.read_csv(tmp_path / "together.csv").query("confirmed")
    assert [{row.strategy, row.other_strategy} for row in pairs.itertuples()] == [{"ask", "offer"}]
    assert pairs["ci_low"][0] < (truth["ask"] & truth["offer"]).mean() < pairs["ci_high"][0]
    assert pairs["excess_low"][0] < truth["ask"].cov(truth["offer"]) < pairs["excess_high"][0]
    assert "occur together" in (tmp_path / "tables.tex").read_text()
    sentences = pd.read_csv(tmp_path / "sentences.csv").query("labelled == 1")
    assert (sentences["label_ask"] == truth["ask"][sentences.index]).all()
    assert ((sentences["label"] == "none") == truth["none"][sentences.index]).all()


def test_trends_groups_and_plans_cover_every_code(model_of):
    rows, truth = requests_of(400, 120)
    rows = [row | {"year": 2015 + i % 8, "shop": "abcdefgh"[i // 50]} for i, row in enumerate(rows)]
    result = estimate(rows, model_of(), ReadOptions(multi_label=True, time="year"), by="shop")
    assert set(result.trends.slopes["strategy"]) == set(result.differences["strategy"]) == set(truth)
    assert not result.trends.slopes["confirmed"].any()
    assert result.shares["more_to_label"].notna().all()


def test_intervals_hold_rare_codes_that_come_in_runs():
    rng = np.random.default_rng(0)
    truth = 1.0 * (rng.random((3000, 6)) < rng.beta(0.25, 4, (300, 6)).repeat(10, axis=0))
    full = Labels([Request([f"{i}"] * 10) for i in range(300)], list("abcdef"), [], multi_label=True)
    held = []
    for _ in range(60):
        shown = np.isin(np.arange(3000) // 10, rng.choice(300, 30, replace=False))
        labels = Labels(full.requests, full.strategies, [], multi_label=True)
        labels.matrix = replace(full.matrix, values=truth * shown[:, None], judged=shown)
        shares = share_tables(Tagged(labels, 0 * truth, 0 * truth, True), None, [])[0][:6]
        held.append((shares["ci_low"] <= truth.mean(0)) & (truth.mean(0) <= shares["ci_high"]))
    assert np.mean(held) > 0.95


@pytest.mark.parametrize("unit", ["sentence", "message"])
def test_a_report_on_messages_speaks_of_nothing_else(model_of, unit):
    table, truth = messages_of(500, 200)
    model = model_of(unit=unit, thresholds=[0.5] * 4)
    result = estimate(table, model, MESSAGES if unit == "sentence" else None)
    assert holds(result.shares, truth)
    assert summary(result)[0] == "Used: 500 of 500 messages. Labelled: 200 messages."
    assert not re.search("(?i)request|sentence", words_of(result).replace("tags sentences, not whole messages", ""))


@pytest.mark.parametrize(("labelled", "config"), [(0, {"thresholds": [0.5] * 4}), (6, {"unit": "message"})])
def test_tags_of_another_kind_give_no_figure_by_themselves(model_of, labelled, config):
    with pytest.raises(InputError, match="no figure until labels correct them"):
        estimate(messages_of(100, labelled)[0], model_of(**config), MESSAGES)


def test_speakers_are_compared_within_their_dialogues(model_of):
    table = dialogues_of(150, 150)
    result = estimate(table, model_of(), ReadOptions(multi_label=True, speaker_column="who"), by="who")
    assert result.differences.query("confirmed")["strategy"].tolist()[0] == "thanks"
    thanks = result.differences.set_index("strategy").loc["thanks"]
    sides = table.assign(thanks=table["truth"].str.contains("thanks")).pivot_table("thanks", "id", "who")
    paired = sides["buyer"] - sides["seller"]
    assert thanks["difference"] == pytest.approx(paired.mean())
    assert thanks["ci_high"] - thanks["ci_low"] == pytest.approx(2 * 1.98 * paired.sem(), rel=0.15)
    assert paired.sem() < 0.6 * np.hypot(*sides.sem())
    assert result.shares["requests"].eq(150).all()
    assert result.sentence_table()["speaker"].tolist() == table["who"].tolist()


def test_sheets_remember_which_column_has_the_speakers(model_of, tmp_path):
    table = dialogues_of(60, 0).drop(columns="strategy")
    truth, codebook = dict(zip(table["sentence"], table["truth"], strict=True)), tmp_path / "codes.csv"
    codebook.write_text("strategy,definition\n" + "".join(f"{code},Means {code}.\n" for code in LABELS))
    sample(table, 30, tmp_path / "a.xlsx", ReadOptions(multi_label=True, speaker_column="who"), codebook=codebook)
    rows = [row | dict.fromkeys(truth[row["sentence"]].split("; "), "x") for row in read_sheet(tmp_path / "a.xlsx")]
    result = estimate(table, model_of(), labels=save_csv(tmp_path / "filled.csv", rows), by="who")
    assert result.shares["group"].unique().tolist() == ["all", "buyer", "seller"]
    assert holds(result.shares.query("group == 'buyer'"), table.query("who == 'buyer'")["truth"].str.get_dummies("; "))


@pytest.mark.parametrize("extra_codes", [0, 14])
def test_one_side_has_its_own_shares_and_effects(model_of, extra_codes):
    table = dialogues_of(200, 50, extra_codes)
    read = ReadOptions(multi_label=True, speaker_column="who", speaker="Seller")
    result = estimate(table, model_of(strategies=["x", "y"]), read)
    truth = table.query("who == 'seller'")["truth"].str.get_dummies("; ")
    assert holds(result.shares.query("strategy in @LABELS"), truth)
    assert result.effects.query("confirmed")["strategy"].tolist() == ["offer"]
    page = words_of(result)
    assert "Dialogues in which “seller” uses “offer” succeed" in page
    assert "request" not in page.lower()
    assert ("The other strategies are not" in page) == bool(extra_codes)
    with pytest.raises(InputError, match="only 'seller' is studied"):
        estimate(table, model_of(), read, by="who")


@pytest.mark.parametrize(("learned", "studied"), [("seller", None), (None, "seller"), ("seller", "buyer")])
def test_a_model_knows_the_dialogues_that_it_learned_whichever_side_is_studied(model_of, learned, studied):
    table = dialogues_of(120, 40)
    seen = table[table["strategy"].notna() & (table["who"] == (learned or table["who"]))].groupby("id")["sentence"]
    model = model_of([Request(list(own)) for _, own in seen], speaker=learned, thresholds=[0.5] * 4)
    result = estimate(table, model, ReadOptions(speaker_column="who", speaker=studied))
    assert result.nouns.side == (studied or learned)
    assert "learned from these labels" in result.unfit_model


def test_estimates_start_without_the_slow_libraries():
    code = "import json, sys; from hf_persuasion import estimate; print(json.dumps(list(sys.modules)))"
    assert not {"torch", "sklearn", "scipy.stats"} & set(run_python(code))


def sequences_with(chance, seed, count=2500):
    rng = random.Random(seed)
    sequences = [[several(some_codes(rng)) for _ in range(rng.randint(2, 5))] for _ in range(count)]
    return sequences, np.array([rng.random() < chance(own) for own in sequences])


def story_then_ask(sets):
    return 0.3 + 0.3 * any("story" in sets[i] and "ask" in sets[i + 1] for i in range(len(sets) - 1))


def story_with_ask(sets):
    return 0.2 + 0.6 * any({"story", "ask"} <= set(own) for own in sets)


def test_an_ordering_is_found_among_sentences_of_several_codes(model_of):
    sequences, outcomes = sequences_with(story_then_ask, 0)
    rows = [
        {"sentences": [f"Note {i}."] * len(own), "strategies": list(map(list, own)), "outcome": int(outcome)}
        for i, (own, outcome) in enumerate(zip(sequences, outcomes, strict=True))
    ]
    result = orderings(rows, model_of(), SEVERAL)
    best = result.patterns.query("kind != 'strategy'").iloc[0]
    assert (best["pattern"], best["confirmed"]) == ("story ask", True)
    assert best["ci_low"] < 0.3 < best["ci_high"]
    assert "one sentence has A and the next has B" in words_of(result)
    assert result.page().grid.shares["thanks"].between(0.2, 0.4).all()


@pytest.mark.parametrize("chance", [story_with_ask, lambda _: 0.5])
def test_neither_sharing_a_sentence_nor_chance_makes_an_ordering(chance):
    for seed in range(2):
        assert not ranked(*sequences_with(chance, seed)).query("kind != 'strategy'")["confirmed"].any()


@pytest.mark.parametrize(("speaker", "pattern"), [(None, "buyer:_story seller:_ask"), ("seller", "story ask")])
def test_orderings_in_dialogues_are_of_both_sides_or_of_one(model_of, speaker, pattern):
    table, rng = dialogues_of(700, 700), np.random.default_rng(0)
    studied = table[table["who"] == (speaker or table["who"])]
    before = studied.groupby("id")["truth"].shift().str.contains("story", na=False)
    planted = (
        (before & studied["truth"].str.contains("ask") & (studied["who"] == "seller")).groupby(studied["id"]).any()
    )
    table["outcome"] = table["id"].map(1 * (rng.random(700) < 0.1 + 0.8 * planted))
    result = orderings(table, model_of(), ReadOptions(multi_label=True, speaker_column="who", speaker=speaker))
    assert result.patterns.query("confirmed and kind != 'strategy'")["pattern"].tolist()[0] == pattern
    assert "request" not in words_of(result).lower()


def test_a_model_of_several_codes_tags_the_rest_for_orderings_and_a_model_of_one_does_not(model_of):
    rows, _ = requests_of(120, 40)
    result = orderings(rows, model_of(thresholds=[0.01] * 4))
    assert (result.model_labelled, set(result.steps[-1][0])) == (80, set(LABELS))
    assert "80 requests, because they lack labels" in " ".join(orderings(rows, model_of(), SEVERAL).notes)


def test_whole_messages_have_no_orderings(model_of):
    with pytest.raises(InputError, match="has no order"):
        orderings(messages_of(60, 60)[0], model_of(), MESSAGES)


@pytest.mark.parametrize(("count", "labelled"), [(2, 2), (12, 0), (14, 11), (60, 30), (60, 60)])
@pytest.mark.parametrize("people", [1, 5])
def test_any_size_of_dialogues_gives_a_clean_page(model_of, tmp_path, count, labelled, people):
    table, rng = dialogues_of(count, labelled), np.random.default_rng(0)
    table["outcome"] = table["id"] % 2
    table["who"] += (table["id"] % people).astype(str)
    table.loc[rng.random(len(table)) < 0.02, "strategy"] = None
    model, read = model_of(thresholds=[0.5] * 4), ReadOptions(speaker_column="who")
    for result in (estimate(table, model, read, by="who", output=tmp_path), orderings(table, model, read)):
        assert not re.search(r"\bnan\b|\binf\b|n/a", words_of(result))
        assert f"Used: {count} of {count} dialogues" in summary(result)[0]


@pytest.mark.parametrize("extra", [[], ["joke"], ["joke", "boast"]])
def test_the_summary_is_plain_and_says_how_many_shares_it_leaves_out(model_of, extra):
    rows, _ = requests_of(120, 60)
    for row in [row for row in rows if row["strategies"]][:20]:
        row["strategies"][0] = ["ask", *extra]
    said = " ".join(summary(estimate(rows, model_of(strategies=["this", "that"]), SEVERAL)))
    assert re.findall(r"The table of shares has (\d) more", said) == [str(len(extra))] * bool(extra)
    assert "a simple word tagger" in said
    assert re.findall("micro-F1|cross-fitted|folder|logistic", said) == []


def test_too_few_groups_are_not_blamed_on_the_labels(model_of):
    table = dialogues_of(132, 40).assign(agent=lambda rows: rows["id"] % 6)
    read = replace(SEVERAL, speaker_column="who", group="agent")
    said = " ".join(summary(estimate(table, model_of(thresholds=[0.5] * 4), read)))
    assert "form only 6 independent groups" in said and "not as --group" in said and "random sample" not in said
    assert "the 132 dialogues into 6 independent pieces of evidence, the largest of 22" in said


def test_a_report_names_the_tagger_that_stood_in_and_each_predictor_once(model_of, caplog):
    table, _ = messages_of(120, 60)
    result = estimate(table, model_of(strategies=["w", "x", "y", "z"]), MESSAGES)
    assert "Model: a logistic regression on words" in words_of(result)
    with caplog.at_level("INFO", "hf_persuasion"):
        result = estimate(table.assign(gpt="ask"), read=replace(MESSAGES, prediction_column="gpt"))
    assert " ".join([caplog.text, *summary(result)]).count("cover 120 of 120") == 1
