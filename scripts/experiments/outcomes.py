"""Default `train` on tables of outcomes, against tuned TF-IDF, on rows that neither has seen."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, train_test_split
from statsmodels.stats.proportion import proportions_ztest

from hf_persuasion import ReadOptions, Settings, load_pipeline, train
from hf_persuasion.analysis.metrics import advantage, outcome_metrics
from hf_persuasion.data.corpora import load_corpus
from hf_persuasion.data.request import duplicate_key
from hf_persuasion.judging.baselines import Centring
from hf_persuasion.judging.outcomes import Dependence
from hf_persuasion.judging.summary import format_figure
from hf_persuasion.training.outcome.ridge import ridge_path

from .baselines import STRENGTHS, tfidf_features, tuned
from .common import Figures, Steps, Tables, markdown_table, shared_table, stored

System = Callable[[pd.DataFrame, pd.DataFrame], np.ndarray]


def ours(settings: Settings | None = None, **read: Any) -> System:
    """A request that gets no score counts at the base rate."""

    def scores(known: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
        with tempfile.TemporaryDirectory() as folder:
            train(known.to_dict("records"), Path(folder) / "model", settings, ReadOptions(**read))
            pipe = load_pipeline(Path(folder) / "model")
        config = pipe.model.config
        results = pipe([{"text": row["text"], "context": row} for row in new.to_dict("records")])
        usual = config.kind.from_targets(config.outcome_mean)
        return np.array([usual if result["score"] is None else result["score"] for result in results])

    return scores


def tfidf(known: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """Its penalty is chosen on a quarter of the known rows, and it then learns from them all."""
    parts = train_test_split(known, test_size=0.25, random_state=0)
    model = tuned("TF-IDF", *((part["text"].tolist(), part["outcome"].tolist()) for part in parts))
    return model.fit(known["text"], known["outcome"]).predict_proba(new["text"])[:, 1]


def tfidf_within(known: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    features, penalties = tfidf_features(), 1 / np.array(STRENGTHS)
    matrix, groups = features.fit_transform(known["text"]).astype(np.float32), known["group"].to_numpy()
    targets, held = np.log(known["outcome"].to_numpy() + 1e-3), groups % 4 == 0
    guesses = matrix[held] @ ridge_path(matrix[~held], targets[~held], Centring(groups[~held]), penalties)
    best = np.argmax([_decided_pairs(known[held], {"": column})[""]["value"] for column in guesses.T])
    return features.transform(new["text"]) @ ridge_path(matrix, targets, Centring(groups), penalties)[:, best]


def _out_of_sample(table: pd.DataFrame, systems: dict[str, System], splits: Iterable[Any]) -> pd.DataFrame:
    """The held-out rows, with a column of scores for each system."""
    parts = []
    for fold, (known, held) in enumerate(splits):
        scores = {name: system(table.iloc[known], table.iloc[held]) for name, system in systems.items()}
        parts.append(table.iloc[held].assign(fold=fold, **scores))
    return pd.concat(parts)


def _compared(table: pd.DataFrame, systems: dict[str, System], splits: Iterable[Any]) -> Figures:
    """The last system is the peer."""
    held = _out_of_sample(table, systems, splits)
    truth, (*names, peer) = held["outcome"], systems
    design = Dependence(pd.factorize(held["text"].map(duplicate_key))[0], folds=held["fold"].to_numpy())
    return {
        "rows": len(held),
        "figures": {name: outcome_metrics(truth, held[name], design=design)["auc"] for name in systems},
        "leads": {name: advantage(truth, held[name], held[peer], design=design) for name in names},
    }


def _by_text(table: pd.DataFrame, folds: int) -> list[Any]:
    return list(GroupKFold(folds, shuffle=True, random_state=0).split(table, groups=table["text"].map(duplicate_key)))


def kickstarter() -> Figures:
    table = shared_table("tables/kickstarter")[["text", "outcome"]]
    systems = {"default": ours(), "`--outcome-model fast`": ours(Settings(outcome_model="fast")), "TF-IDF": tfidf}
    return _compared(table, systems, _by_text(table, 4)[:1])


def tydip(language: str) -> Figures:
    table = shared_table("tables/tydip").query("lang == @language")
    table = table.assign(outcome=(table["score"] > table["score"].median()).astype(int))[["text", "outcome"]]
    return _compared(table, {"default": ours(), "TF-IDF": tfidf}, _by_text(table, 4))


def raop() -> Figures:
    """The Kaggle requests that are in none of the labelled splits."""
    table = pd.DataFrame(load_corpus("raop")).query("split == 'unlabeled' and timestamp.notna()")
    context = [name for name in table if name.endswith("_at_request") or name == "timestamp"]
    table = table.loc[table["text"].str.strip() != "", ["text", "outcome", *context]]
    fast = Settings(outcome_model="fast")
    systems = {"fast, text": ours(fast), "fast, text and context": ours(fast, context=context), "TF-IDF": tfidf}
    return _compared(table, systems, _by_text(table, 4))


def kiva_within_a_week() -> Figures:
    """Whether a loan was funded within seven days, on the latest 15%."""
    loans = shared_table("kiva/haiti_loans").query("status != 'fundraising'")
    posted, funded = (pd.to_datetime(loans[f"{name}_time"], utc=True, format="mixed") for name in ("posted", "funded"))
    text = loans["original_description"].where(loans["original_language"] == "English", loans["translated_description"])
    outcome = (funded - posted <= pd.Timedelta(days=7)).astype(int)
    table = pd.DataFrame({"text": text, "outcome": outcome, "amount": loans["loan_amount"], "posted": posted})
    table = table[text.fillna("").str.strip() != ""].sort_values("posted")
    systems = {"default": ours(context=["amount"], time="posted"), "the amount alone": lambda _, new: -new["amount"]}
    return _compared(table, systems, [np.split(np.arange(len(table)), [int(0.85 * len(table))])])


def upworthy() -> Figures:
    table = shared_table("tables/upworthy")
    systems = {"default": ours(within="group", group="test"), "TF-IDF within groups": tfidf_within}
    # Every quarter takes a turn, since the peer's figure differs by 0.07 among them.
    quarters = [table["test"] % 4 == quarter for quarter in range(4)]
    # A headline may be tried in several tests.
    splits = [(np.flatnonzero(~table["text"].isin(table["text"][held])), np.flatnonzero(held)) for held in quarters]
    scored = _out_of_sample(table, systems, splits)
    figures = _decided_pairs(scored, {name: scored[name].to_numpy() for name in systems})
    return {"rows": len(scored), "leads": {"default": figures.pop("lead")}, "figures": figures}


def _decided_pairs(table: pd.DataFrame, scores: dict[str, np.ndarray]) -> Figures:
    """The share called right of the pairs whose click rates differ at p < 0.05, with tests resampled."""
    clicks, views, rates = (table[name].to_numpy() for name in ("clicks", "impressions", "outcome"))
    pairs = [
        [winner, loser]
        for rows in table.groupby("group").indices.values()
        for winner in rows
        for loser in rows
        if rates[winner] > rates[loser] and proportions_ztest(clicks[[winner, loser]], views[[winner, loser]])[1] < 0.05
    ]
    rows, truth = np.ravel(pairs), [1, 0] * len(pairs)
    design = Dependence(pd.factorize(table["test"].to_numpy()[rows])[0], np.arange(len(rows)) // 2)
    figures = {name: outcome_metrics(truth, values[rows], design=design)["pairs"] for name, values in scores.items()}
    if len(scores) == 2:
        figures["lead"] = advantage(truth, *(values[rows] for values in scores.values()), design=design)
    return figures


STUDIES = {
    "Kickstarter, AUC": kickstarter,
    "Upworthy, decided pairs": upworthy,
    "Kiva, funded in a week, AUC": kiva_within_a_week,
    "RAOP, AUC": raop,
    "TyDiP Spanish, AUC": lambda: tydip("es"),
    "TyDiP French, AUC": lambda: tydip("fr"),
    "TyDiP Hindi, AUC": lambda: tydip("hi"),
}


def steps() -> Steps:
    return {f"outcomes-{index}": study for index, study in enumerate(STUDIES.values())}


def tables() -> Tables:
    rows = [
        [study, f"{result['rows']:,}", name, format_figure(figure), format_figure(lead) if lead else ""]
        for study, result in zip(STUDIES, (stored("results", step) for step in steps()), strict=True)
        for name, figure in result["figures"].items()
        for lead in [result["leads"].get(name)]
    ]
    header = ["Table and measure", "Rows held out", "System", "Figure", "Lead over the peer"]
    return {"outcomes": markdown_table(header, rows)}
