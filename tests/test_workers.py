"""A large table is spread over processes: the same bytes, and nothing left behind whatever goes wrong."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from itertools import count, islice

import pandas as pd
import pytest
from support import made_up_rows, write_jsonl

from hf_persuasion import PersuasionPipeline, analyze, suggest, workers
from hf_persuasion.analysis import scoring

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the tests fork, and read /proc")

# A script without a main guard, which says when its two workers are at work.
ENDLESS = """
import itertools, os, signal, time
from hf_persuasion import workers

# A shell starts its background jobs with this signal ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
print("ran", flush=True)
seen = set()
for process in workers.spread(lambda _: time.sleep(0.01) or os.getpid(), itertools.count(), 2):
    if len(seen) < 2 and len(seen := seen | {process}) == 2:
        print(*seen, flush=True)
"""


def process_of(_):
    time.sleep(0.002)
    return os.getpid()


def is_running(process):
    try:
        with open(f"/proc/{process}/stat") as status:  # noqa: PTH123
            return status.read().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.fixture
def two_cores(monkeypatch):
    """Gives the workers that were forked."""
    forked, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: forked.append(process := fork()) or process)
    monkeypatch.setattr(workers, "_may_fork", lambda: True)
    monkeypatch.setattr(scoring, "usable_cores", lambda: 2)
    monkeypatch.setattr(scoring, "DEFAULT_BATCH_SIZE", 8)
    yield forked
    assert not any(map(is_running, forked))


@pytest.fixture
def pipe(make_model, tokenizer):
    return PersuasionPipeline(model=make_model(), tokenizer=tokenizer, task="persuasion", device="cpu", batch_size=8)


def test_a_task_is_one_batch_though_texts_end_in_spaces(pipe):
    texts = ["Please help." + " " * 9000] * 60
    tasks = scoring._tasks(scoring.ScoringJob((), text) for text in texts)
    assert list(map(len, tasks)) == [len(batch.counts) for batch in pipe._batches(texts, 1024)]


def requests():
    texts = [" ".join(row["sentences"]) for row in made_up_rows(60)]
    return [{"id": index, "text": text} for index, text in enumerate([""] * 8 + texts)]


@pytest.mark.parametrize("ending", ["csv", "json", "jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize(("function", "options"), [(analyze, {}), (analyze, {"rows": "sentences"}), (suggest, {})])
def test_workers_write_what_one_process_does(pipe, tmp_path, request, ending, function, options):
    one, two = (tmp_path / f"{name}.{ending}" for name in ("one", "two"))
    counts = function(requests(), pipe, output=one, **options)
    forked = request.getfixturevalue("two_cores")
    assert function(requests(), pipe, output=two, **options) == counts
    assert len(forked) == 2
    read = {"parquet": pd.read_parquet, "xlsx": pd.read_excel}.get(ending)
    assert read(one).to_json() == read(two).to_json() if read else one.read_bytes() == two.read_bytes()


def test_scattered_rows_and_cells_that_do_not_pickle(pipe, request):
    rows = [{"id": row["id"] % 30, "sentence": row["text"], "own": lambda: 0} for row in requests()[8:]]
    alone = analyze(pd.DataFrame(rows), pipe, as_frame=True)
    request.getfixturevalue("two_cores")
    pd.testing.assert_frame_equal(analyze(pd.DataFrame(rows), pipe, as_frame=True), alone)


def test_a_small_table_starts_no_worker(pipe, two_cores):
    assert len(analyze(requests()[:16], pipe, as_frame=True)) == 16
    assert not two_cores


def test_a_late_bad_row_leaves_no_output(pipe, tmp_path, two_cores):
    source = write_jsonl(tmp_path / "in.jsonl", [*requests() * 9, {"text": ["no", "text"]}])
    with pytest.raises(ValueError, match="row 613: expected text"):
        analyze(source, pipe, output=tmp_path / "out.csv")
    assert (len(two_cores), list(tmp_path.iterdir())) == (2, [source])


def test_a_tasks_error_is_that_of_a_plain_map_and_tasks_are_taken_as_needed(two_cores):
    tasks, found = count(-20), []
    with pytest.raises(ZeroDivisionError):
        found.extend(workers.spread(lambda task: 1 / task, tasks, 2))
    assert found == [1 / task for task in range(-20, 0)]
    assert next(tasks) < 10


def test_where_a_fork_is_unsafe_a_fresh_python_takes_over(monkeypatch):
    monkeypatch.setattr(workers, "_may_fork", lambda: False)
    monkeypatch.setattr(workers, "_SECONDS_BEFORE_FRESH", 0)
    with closing(workers.spread(process_of, range(60_000), 2)) as done:
        assert next(done) == os.getpid()
        worker = next(process for process in done if process != os.getpid())
        assert os.getpid() not in islice(done, 20)
    assert not is_running(worker)


@pytest.mark.parametrize(
    ("whom", "how", "said"),
    [
        ("group", signal.SIGINT, "KeyboardInterrupt"),
        ("worker", signal.SIGKILL, "a worker process was killed"),
        ("parent", signal.SIGKILL, ""),
    ],
)
def test_no_process_outlives_a_signal(tmp_path, whom, how, said):
    (script := tmp_path / "script.py").write_text(ENDLESS)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], start_new_session=True, **pipes) as parent:
        assert parent.stdout.readline() == "ran\n"
        own = list(map(int, parent.stdout.readline().split()))
        os.kill({"group": -parent.pid, "worker": own[0], "parent": parent.pid}[whom], how)
        # The pipes close only once every process has ended.
        rest, error = parent.communicate(timeout=60)
    assert (rest, error.count("Traceback")) == ("", bool(said))
    assert said in error
