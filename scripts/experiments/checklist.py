"""How often advice finds the point that an appeal lacks, and how often it misses one that is there.

Each made-up appeal is checked whole, and with each marked point taken
out in turn. Thresholds and word lists are tuned on the first, third, fifth... appeal only.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from statsmodels.stats.proportion import proportion_confint

import hf_persuasion
from hf_persuasion.analysis.suggestions import suggest

from .common import Steps, Tables, markdown_table, stored

_ABOUT = {"trust": "credibility", "thanks": "politeness", "repayment": "repayment date"}
_MARKED = re.compile(r"\{(\w+)\|(.*?)}")


def drafts() -> Iterator[dict]:
    source = Path(__file__).with_name("checklist_appeals.txt").read_text(encoding="utf-8")
    for number, (genre, marked) in enumerate(re.findall(r"^# (\w+)\n(.*?)(?=^# |\Z)", source, re.S | re.M)):
        points = {_ABOUT.get(name, name): (name, sentence) for name, sentence in _MARKED.findall(marked)}
        for removed in (None, *points):
            text = marked if removed is None else marked.replace("{{{}|{}}}".format(*points[removed]), "")
            yield {
                "half": ("tuning", "held out")[number % 2],
                "genre": None if genre == "none" else genre,
                "text": _MARKED.sub(r"\2", text).strip(),
                "points": {about: None if about == removed else sentence for about, (_, sentence) in points.items()},
            }


def judged(pipe: hf_persuasion.PersuasionPipeline) -> pd.DataFrame:
    """A row for each point of each draft. A point that is there is judged once, in the whole appeal."""
    rows = []
    for draft in drafts():
        result, points = suggest(draft["text"], pipe), draft["points"]
        checked = {own["about"]: own for own in result["checklist"]}
        row = {"half": draft["half"], "text": draft["text"], "read as": result["genre"]}
        if draft["genre"] is None:
            rows.append(row | {"case": "Not an appeal, and given no checklist", "right": not checked})
        elif None not in points.values():
            rows.append(row | {"case": "The genre is right", "right": result["genre"] == draft["genre"]})
        for about, sentence in points.items():
            own = checked.get(about, {"found": None, "sentence": None})
            row |= {"about": about, "quoted": own["sentence"], "marked": sentence}
            if sentence is None:
                rows.append(row | {"case": "A missing point is reported", "right": own["found"] is False})
            elif None not in points.values():
                rows.append(
                    row | {"case": "A point that is there is not called missing", "right": own["found"] is not False}
                )
                quotes = own["found"] is True and sentence in own["sentence"]
                rows.append(row | {"case": "... and its sentence is quoted", "right": quotes})
    return pd.DataFrame(rows)


def share(right: pd.Series) -> str:
    low, high = proportion_confint(right.sum(), len(right), method="wilson")
    return f"{right.sum()} of {len(right)}, {right.mean():.0%} [{100 * low:.0f}, {100 * high:.0f}]"


def _held_out_shares() -> dict[str, str]:
    table = judged(hf_persuasion.load_pipeline()).query("half == 'held out'")
    return table.groupby("case", sort=False)["right"].apply(share).to_dict()


def steps() -> Steps:
    return {"checklist": _held_out_shares}


def tables() -> Tables:
    return {"checklist": markdown_table(["Case", "Right"], list(map(list, stored("results", "checklist").items())))}
