"""Measures how long a draft waits in the app, with 20 visitors, with and without a table being scored.

Run as `python -m experiments.app_load URL`, beside `hf-persuasion demo`. Each visitor sends a draft, waits for the
reply, and pauses for a random time with a mean of one second. The table is scored again and again meanwhile.
"""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import httpx2
import numpy as np
import pandas as pd

_VISITORS, _SECONDS, _ROWS = 20, 40, 50_000
_MESSAGES = pd.read_csv(Path(__file__).parents[2] / "examples" / "study" / "messages.csv")
_SETTING = {"setting": "Loan request"}


def visit(http: httpx2.Client, seed: int, end: float) -> list[float]:
    rng, delays = random.Random(seed), []
    while time.sleep(rng.expovariate(1)) or (start := time.perf_counter()) < end:
        draft = {"text": rng.choice(_MESSAGES["text"]), "context": {}, **_SETTING}
        http.post("/app/draft", json=draft).raise_for_status()
        delays.append(time.perf_counter() - start)
    return delays


def score(http: httpx2.Client, table: bytes) -> None:
    """All that the page does for a table, from its upload on."""
    token = http.post("/app/uploads?name=table.xlsx", content=table).raise_for_status().json()
    http.post("/app/table", json={"table": token, "form": {}}).raise_for_status()
    run = {"task": "score", "table": token, "labels": [], "codebook": None, "form": {}, **_SETTING}
    address = f"/app/runs/{http.post('/app/runs', json=run).raise_for_status().json()}"
    while "stage" in http.get(address).json():
        time.sleep(0.4)
    http.get(f"{address}/0").raise_for_status()
    http.delete(address)
    http.delete(f"/app/uploads/{token}")


def main(url: str) -> None:
    _MESSAGES.sample(_ROWS, replace=True, random_state=0).drop(columns="id").to_excel(table := BytesIO(), index=False)
    with httpx2.Client(base_url=url, timeout=120) as http, ThreadPoolExecutor(_VISITORS) as pool:
        for name, with_table in (("no table", False), (f"a workbook of {_ROWS:,} rows", True)):
            end = time.perf_counter() + _SECONDS
            visits = [pool.submit(visit, http, seed, end) for seed in range(_VISITORS)]
            while with_table and time.perf_counter() < end:
                score(http, table.getvalue())
            delays = 1000 * np.concatenate([done.result() for done in visits])
            median, high, most = np.percentile(delays, [50, 95, 100])
            print(f"{name}: {len(delays)} drafts, median {median:.0f} ms, 95% {high:.0f} ms, slowest {most:.0f} ms")


if __name__ == "__main__":
    main(sys.argv[1])
