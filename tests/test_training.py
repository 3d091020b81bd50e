import json
import os
import resource
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from accelerate.tracking import GeneralTracker
from safetensors.torch import load_file
from support import LABELS, close_to, made_up_rows, read_jsonl, write_jsonl

from hf_persuasion import load_pipeline
from hf_persuasion.data.reader import ReadOptions
from hf_persuasion.data.request import Request
from hf_persuasion.judging.summary import summarise
from hf_persuasion.judging.tags import TagTally
from hf_persuasion.judging.training_rows import fold_taggers, honest_results, was_seen
from hf_persuasion.models.outcome_kinds import YES_NO
from hf_persuasion.training import Settings, loop, outcome, recipes, run, train
from hf_persuasion.training.leakage import find_leaks
from hf_persuasion.training.material import read_material
from hf_persuasion.training.outcome import recurrent
from hf_persuasion.training.tagger import courses, texts
from hf_persuasion.training.teacher import probe

SMALL = {"embedding_size": 16, "hidden_size": 12, "attention_size": 8, "request_size": 8, "pair_buckets": 101}


@pytest.fixture
def quick(tiny_encoder):
    encoders = {"teacher": tiny_encoder, "base_model": tiny_encoder, "tag_model": "fast"}
    return Settings(**encoders, teacher_sentences=400, epochs=3, learning_rate=0.02, config=SMALL)


def weights(folder):
    return load_file(folder / "model.safetensors")


def assert_same_weights(first, second):
    torch.testing.assert_close(weights(first), weights(second), rtol=0, atol=0)


def test_the_default_route_learns_a_codebook_and_an_outcome(quick, tmp_path):
    class Tracker(GeneralTracker):
        name, requires_logging_directory, tracker = "list", False, []

        def log(self, values, step=None):
            self.tracker += values

    report = train(made_up_rows(400, labelled=60), tmp_path / "model", replace(quick, log_with=[Tracker()]))
    assert report["sentences"]["macro_f1"]["value"] > 0.9
    assert report["sentences"]["method"] == report["outcome"]["method"] == "cross-validation"
    assert report["outcome"]["requests"] == 400
    assert report["outcome"]["auc"]["low"] > 0.7
    assert report["outcome"]["not_beaten"] == []
    assert {"tagger/sentence", "tagger/distillation", "tagger/hints"} <= set(Tracker.tracker)
    assert load_pipeline(tmp_path / "model")("Thank you kindly.")["sentences"][0]["label"] == "thanks"
    assert len({file.stat().st_mode for file in (tmp_path / "model").iterdir()}) == 1
    card = (tmp_path / "model" / "README.md").read_text()
    assert all(line in card for line in summarise(report))
    assert "dollars" not in card
    assert str(tmp_path.parent) not in card + json.dumps(report)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@pytest.mark.parametrize("route", ["paper", "vae", "gru", "encoder", "taught encoder", "fine-tuned teacher"])
def test_every_route_gives_a_model_that_tags(quick, tiny_encoder, tmp_path, route):
    changes = {
        "paper": {"preset": "paper", "config": SMALL | {"pair_buckets": 0}},
        "vae": {
            "arch": "vae",
            "base_model": None,
            "teacher": None,
            "config": SMALL | {"latent_size": 4, "decoder_size": 8},
        },
        "gru": {"encoder": "gru", "teacher": None},
        "encoder": {"encoder": tiny_encoder, "teacher": "auto"},
        "taught encoder": {"encoder": tiny_encoder, "teacher_sentences": 1500},
        "fine-tuned teacher": {"teacher_sentences": 1500},
    }[route]
    report = train(made_up_rows(520), tmp_path, replace(quick, outcome_model="fast", **changes))
    assert report["sentences"]["macro_f1"]["value"] > 0.9
    assert report["outcome"]["auc"]["value"] > 0.7
    assert bool(report["teacher"]) == (route in ("taught encoder", "fine-tuned teacher"))
    assert load_pipeline(tmp_path).model.config.strategies == list(LABELS)


@pytest.mark.parametrize(
    ("changes", "time"),
    [({}, None), ({"joint": True}, None), ({"arch": "vae"}, None), ({}, "day"), ({"joint": True}, "day")],
    ids=["default", "joint", "vae", "in time", "joint in time"],
)
def test_scrambling_the_test_split_changes_the_verdict_and_no_weight(quick, tmp_path, changes, time):
    sides = ["train"] * 4 + ["validation", "test", "test"]
    rows = [row | {"split": sides[index % 7], "day": index} for index, row in enumerate(made_up_rows(210))]
    scrambled = [
        row | {"outcome": 1 - row["outcome"], "strategies": row["strategies"][::-1]} if row["split"] == "test" else row
        for row in rows
    ]
    settings = replace(quick, epochs=1, **changes)
    true = train(rows, tmp_path / "true", settings, ReadOptions(time=time))
    false = train(scrambled, tmp_path / "false", settings, ReadOptions(time=time))
    assert_same_weights(tmp_path / "true", tmp_path / "false")
    assert true["outcome"]["auc"]["value"] == pytest.approx(1 - false["outcome"]["auc"]["value"], abs=1e-4)
    assert true["sentences"]["macro_f1"] != false["sentences"]["macro_f1"]


def test_the_tagger_sees_no_outcome_and_a_folds_tagger_none_of_its_labels(quick, tmp_path):
    rows, settings = made_up_rows(120, labelled=40), replace(quick, epochs=1, outcome_model="fast")
    train(rows, tmp_path / "first", settings)
    train([row | {"outcome": 1 - row["outcome"]} for row in rows], tmp_path / "flipped", settings)
    first, flipped = (load_pipeline(tmp_path / name) for name in ("first", "flipped"))
    assert first.model.tagger.weight.equal(flipped.model.tagger.weight)
    requests = [Request(row["sentences"]) for row in rows]
    assert not was_seen(first, requests, "tagger").any()

    folds, before = fold_taggers(first, requests)
    changed = [
        row | {"strategies": row["strategies"] and row["strategies"][::-1]} if fold == 0 else row
        for row, fold in zip(rows, folds, strict=True)
    ]
    train(changed, tmp_path / "changed", settings)
    after = fold_taggers(load_pipeline(tmp_path / "changed"), requests)[1]
    same = [one.model.tagger.weight.equal(other.model.tagger.weight) for one, other in zip(before, after, strict=True)]
    assert same == [True, False, False, False]


def test_a_starting_tagger_that_saw_these_outcomes_has_no_say_in_the_score(quick, tmp_path, monkeypatch):
    rows, parts, offered = made_up_rows(150, labelled=40), outcome.Parts, []
    train(rows, tmp_path / "joint", replace(quick, joint=True, epochs=1))
    monkeypatch.setattr(outcome, "Parts", lambda *given: offered.append(parts(*given)) or offered[-1])
    settings = Settings(start_from=str(tmp_path / "joint"), outcome_model="fast")
    for table in (rows, [row | {"sentences": ["Hello all.", *row["sentences"]]} for row in rows]):
        train([row | {"strategies": None} for row in table], tmp_path / "next", settings)
    assert ["tags" in each.matrices for each in offered] == [False, True]


def test_extra_text_brings_none_of_the_tables_own(tmp_path):
    rows = made_up_rows(30)
    extra = [{"text": " ".join(rows[3]["sentences"]).upper()}, {"text": "Something new."}]
    material = read_material(rows, ReadOptions(), extra_text=str(write_jsonl(tmp_path / "extra.jsonl", extra)))
    assert [request.text for request in material.extra] == ["Something new."]


def test_the_teacher_learns_from_labels_past_every_limit(quick, tmp_path, monkeypatch):
    monkeypatch.setattr(probe, "ROWS_A_REGRESSION", 60)
    rows = made_up_rows(60) + [{"sentences": ["Kindly phone on Sunday."], "strategies": ["late"]}] * 12
    teach, given = courses.teach, []
    monkeypatch.setattr(courses, "teach", lambda *arguments: given.append(teach(*arguments)) or given[-1])
    report = train([row | {"outcome": None} for row in rows], tmp_path, replace(quick, teacher_sentences=20, epochs=1))
    [lessons] = given
    assert len(lessons.hints) == report["labelled_sentences"]
    names = load_pipeline(tmp_path).model.config.strategies
    taught = [names[index] for index in lessons.probabilities[0].argmax(1)]
    assert taught == [label for row in rows for label in row["strategies"]]


def test_the_verdict_names_rare_codes_and_says_what_more_labels_would_do(quick, tmp_path):
    codes = [{"strategy": name, "definition": f"About {name}"} for name in (*LABELS, "faith", "unused")]
    rows = [*made_up_rows(60), {"sentences": ["Bless you all."], "strategies": ["faith"], "outcome": 1}]
    report = train(rows, tmp_path / "model", quick, codebook=write_jsonl(tmp_path / "codes.jsonl", codes))
    lines = "\n".join(summarise(report))
    assert "faith (1), unused (0)" in lines
    assert "Learning curve: all the labels, against half, add" in lines
    assert load_pipeline(tmp_path / "model").model.config.definitions["ask"] == "About ask"
    assert "unused" in load_pipeline(tmp_path / "model").model.config.strategies, "its definition teaches it"
    assert "About ask" in (tmp_path / "model" / "README.md").read_text()


@pytest.mark.parametrize(
    ("counts", "plateau"), [((6, 6), False), ((20, 20), False), ((400, 4), False), ((200, 200), True)]
)
def test_more_labels_are_said_to_help_little_only_where_the_data_can_show_it(counts, plateau):
    labels = [[name] for name, count in zip("ab", counts, strict=True) for _ in range(count)]
    tally = TagTally(labels, labels)
    tags = tally.metrics() | {"gain_from_doubling": tally.lead_over(tally)}
    assert ("would help little" in " ".join(summarise({"sentences": tags, "outcome": None}))) == plateau


def test_without_labels_tags_stay_the_bundled_ones_and_noise_is_called_noise(bundled, cli, tmp_path):
    rows = [row | {"outcome": ("won", "lost")[index % 2]} for index, row in enumerate(made_up_rows(300, labelled=0))]
    printed = cli("train", write_jsonl(tmp_path / "a.jsonl", rows), "--output", tmp_path / "model", "--positive", "won")
    assert "no reliable signal" in printed
    pipe = load_pipeline(tmp_path / "model")
    assert pipe("Thanks", top_k=None)["sentences"] == close_to(bundled("Thanks", top_k=None)["sentences"])
    assert pipe(rows[0])["score"] is None
    assert "base rate" in pipe(rows[0])["note"]
    assert "AUC" in cli("evaluate", tmp_path / "a.jsonl", "--model", tmp_path / "model")
    (tmp_path / "model" / "README.md").write_text("My notes")
    assert "--overwrite" in cli("train", tmp_path / "a.jsonl", "--output", tmp_path / "model", status=1)


def test_a_tagger_alone_then_fine_tuned_to_an_amount_with_context(quick, cli, tmp_path):
    rows = made_up_rows(300, labelled=60)
    train([row | {"outcome": None} for row in rows], tmp_path / "tagger", quick)
    assert load_pipeline(tmp_path / "tagger")("Thanks")["score"] is None

    for index, row in enumerate(rows):
        size = 10 + index % 90
        row |= {
            "outcome": size * (3 if index % 2 else 1),
            "size": size,
            "team": "ab"[index % 2],
            "day": f"2024-01-{1 + index % 28:02}",
        }
    settings = Settings(start_from=str(tmp_path / "tagger"), epochs=1)
    report = train(rows, tmp_path / "model", settings, ReadOptions(context=["size", "team", "day"]))
    assert report["sentences"] is None, "the first model learned all of these labels, so none can judge the second"
    assert set(report["outcome"]["baselines"]) == {"base rate", "length only", "context only"}
    path = write_jsonl(
        tmp_path / "new.jsonl", [{"text": "Thank you kindly.", "size": "50", "team": "B", "day": "3 Jan 2024"}]
    )
    cli("analyze", path, "--model", tmp_path / "model", "--output", tmp_path / "out.jsonl")
    assert read_jsonl(tmp_path / "out.jsonl")[0]["persuasion_score"] == pytest.approx(150, rel=0.3)
    assert "no column is named 'size'" in cli(
        "analyze", write_jsonl(path, [{"text": "x"}]), "--model", tmp_path / "model", status=1
    )


@pytest.mark.parametrize("arch", ["hier", "vae"])
def test_resuming_after_every_epoch_reaches_the_weights_of_an_unbroken_run(quick, tmp_path, monkeypatch, arch):
    rows, settings = made_up_rows(120, labelled=40), replace(quick, arch=arch, epochs=2, teacher_sentences=150)
    monkeypatch.setattr(recurrent, "_SCHEDULE", replace(recurrent._SCHEDULE, epochs=2))
    monkeypatch.setattr(texts, "FOLDS", 2)
    monkeypatch.setattr(recipes, "_MIN_BATCHES", 3)
    train(rows, tmp_path / "unbroken", settings)

    save, saves = torch.save, []

    def die_while_saving(state, file):
        saves.append(state)
        if len(saves) % 2 == 0:
            file.write(b"half")
            raise KeyboardInterrupt
        save(state, file)

    monkeypatch.setattr(loop.torch, "save", die_while_saving)
    for _ in range(5):
        with pytest.raises(KeyboardInterrupt):
            train(rows, tmp_path / "broken", settings, resume=True)
    assert not (tmp_path / "broken").exists()
    with pytest.raises(ValueError, match="other data, flags"):
        train(rows[1:], tmp_path / "broken", settings, resume=True)
    assert train(rows, tmp_path / "broken", settings, resume=True) == train(
        rows, tmp_path / "broken", settings, resume=True
    )
    assert_same_weights(tmp_path / "unbroken", tmp_path / "broken")


def test_each_run_has_the_precision_that_it_asks_for_and_leaves_the_callers_alone(quick, tmp_path, monkeypatch):
    def stop(material, settings, workspace):
        raise RuntimeError(f"precision {workspace.accelerator.mixed_precision}")

    monkeypatch.setattr(run, "fit_model", stop)
    monkeypatch.setattr(AcceleratorState, "_shared_state", {})
    callers = Accelerator(cpu=True, mixed_precision="bf16")
    for asked, got in ((None, "no"), ("bf16", "bf16"), (None, "no"), ("no", "no")):
        with pytest.raises(RuntimeError, match=f"precision {got}"):
            train(made_up_rows(30), tmp_path / "model", replace(quick, mixed_precision=asked), device="cpu")
        assert callers.mixed_precision == "bf16"
    with pytest.raises(ValueError, match="cannot train in fp16; choose bf16"):
        train(made_up_rows(30), tmp_path / "model", replace(quick, mixed_precision="fp16"), device="cpu")


TWO_RANKS = """
import json, os, sys, torch
from hf_persuasion.cli import main
from hf_persuasion.training import run

rank, fit = int(os.environ["RANK"]), run.fit_model
torch.distributed.init_process_group("gloo", f"file://{os.getcwd()}/rendezvous", rank=rank, world_size=2)
run.fit_model = lambda *given: torch.save((done := fit(*given))[0].model.state_dict(), f"{rank}.pt") or done
sys.exit(max(main(command) for command in json.loads(sys.argv[1])))
"""


def test_two_ranks_train_equal_weights_in_mixed_precision_and_analyze_in_order(tiny_encoder, table, tmp_path):
    encoders = ["--teacher", tiny_encoder, "--base-model", tiny_encoder, "--teacher-sentences", "300"]
    commands = [
        ["train", str(table), "--output", "model", "--epochs", "2", "--mixed-precision", "bf16", *encoders],
        ["analyze", str(table), "--model", "model", "--output", "out.jsonl"],
    ]
    shared = {
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "2",
        "ACCELERATE_USE_CPU": "true",
        "GLOO_SOCKET_IFNAME": "lo",
        "MASTER_ADDR": "127.0.0.1",
    }
    ranks = [
        subprocess.Popen(
            [sys.executable, "-c", TWO_RANKS, json.dumps(commands)],
            cwd=tmp_path,
            env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank},
        )
        for rank in "01"
    ]
    try:
        assert [rank.wait(timeout=300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    torch.testing.assert_close(torch.load(tmp_path / "0.pt"), torch.load(tmp_path / "1.pt"), rtol=0, atol=0)
    assert json.loads((tmp_path / "model" / "training.json").read_text())["sentences"]["macro_f1"]["value"] > 0.8
    rows, written = read_jsonl(table), read_jsonl(tmp_path / "out.jsonl")
    assert [row["id"] for row in written] == [row["id"] for row in rows]
    assert [row["persuasion_score"] for row in written] == close_to(
        [r["score"] for r in honest_results(load_pipeline(tmp_path / "model"), rows)]
    )


@pytest.mark.parametrize("room", [5_000, 2_000_000])
def test_running_out_of_room_gives_one_line_and_no_model(cli, tmp_path, room):
    path = write_jsonl(tmp_path / "a.jsonl", made_up_rows(40, labelled=0))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        message = cli("train", path, "--output", tmp_path / "model", status=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "free space" in message
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("count", [6, 14])
def test_a_handful_of_rows_still_gives_a_model(quick, tmp_path, count):
    rows = [row | {"outcome": index % 2} for index, row in enumerate(made_up_rows(count, labelled=3))]
    report = train(rows, tmp_path, replace(quick, epochs=1))
    assert "no reliable signal" in " ".join(summarise(report))
    assert load_pipeline(tmp_path)(rows[0])["score"] is None


def test_leaks_are_named_and_honest_data_is_not_accused():
    rows = made_up_rows(400)
    honest = [
        Request(row["sentences"], outcome=row["outcome"], context={"size": float(i)}) for i, row in enumerate(rows)
    ]
    assert find_leaks(honest, YES_NO) == []
    leaky = [
        Request(
            r.sentences + ["Now funded", "EDIT: it arrived"] * (r.outcome and i % 4 == 0),
            outcome=r.outcome,
            context={"paid": r.outcome * 5.0 * (i % 9 > 0)},
        )
        for i, r in enumerate(honest)
    ]
    found = " ".join(find_leaks(leaky, YES_NO))
    assert all(name in found for name in ("column 'paid'", "phrase 'now funded'"))
    assert "arrived" not in found


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"outcome": 1}, [], "one outcome"),
        ({"outcome": None, "strategies": None}, [], "no sentence labels and no outcomes"),
        ({"team": "a"}, ["--group", "team"], "too few parts"),
        ({"day": "2024-01-31"}, ["--time", "day"], "too few different times"),
        ({}, ["--context", "absent"], "no column is named 'absent'"),
        ({}, ["--context", "outcome"], "gives the outcome away"),
        ({}, ["--arch", "vae", "--encoder", "x"], "drop --encoder"),
    ],
)
def test_what_cannot_be_learned_is_refused_before_any_work(cli, tmp_path, change, flags, message):
    path = write_jsonl(tmp_path / "a.jsonl", [row | change for row in made_up_rows(30)])
    assert message in cli("train", path, "--output", tmp_path / "model", *flags, status=1)
    assert list(tmp_path.iterdir()) == [path]
