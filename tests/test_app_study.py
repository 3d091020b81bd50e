"""The app's tables and training, without a browser."""

import ast
import io
import json
import os
import re
import shutil
import time
import zipfile
from functools import partial
from pathlib import Path

import httpx2
import pandas as pd
import pytest
from app_support import PROXIED, serving, workshop_of, write_messages
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from sheets import save_csv
from study_support import JARGON, count_with_a_bar, store_as_before
from support import ROOT, made_up_rows

import hf_persuasion
from hf_persuasion.app import caches, tasks, trained, verdicts
from hf_persuasion.app import workshop as limits
from hf_persuasion.app.choices import Choices
from hf_persuasion.app.draft import EXAMPLES
from hf_persuasion.app.problems import FIELDS, explain, plain
from hf_persuasion.app.uploads import Upload, Uploads
from hf_persuasion.data.reader import Reader
from hf_persuasion.errors import InputError

pytest_plugins = ["app_fixtures"]


STUDY = ROOT / "examples" / "study"


@pytest.fixture
def stored():
    with store_as_before("Earlier") as token:
        yield token


def send(http, path):
    return http.post(f"/app/uploads?name={path.name}", content=path.read_bytes()).json()


def run(http, task, table, form=(), labels=(), setting="Any appeal", **files):
    """Give the job's last state, with its result as plain "text" and its files' contents."""
    asked = {"task": task, "setting": setting, "table": table and send(http, table), "codebook": None}
    asked |= {"labels": [send(http, path) for path in labels], "form": {k: [v] for k, v in dict(form).items()}}
    started = http.post("/app/runs", json=asked | files)
    if not started.is_success:
        return {"problem": started.json()}
    while "stage" in (state := http.get(address := f"/app/runs/{started.json()}").json()):
        time.sleep(0.05)
    contents = {name: http.get(f"{address}/{index}").content for index, name in enumerate(state.get("files", ()))}
    return state | {"files": contents, "text": " ".join(re.sub("<[^>]*>", "", state.get("html", "")).split())}


@pytest.fixture(autouse=True)
def _tidy(request):
    yield
    if "app" in request.fixturenames:
        workshop_of(request.getfixturevalue("app").server).sweep(0)


def test_a_space_does_not_train(monkeypatch):
    monkeypatch.setattr("gradio.utils.get_space", lambda: None)
    monkeypatch.setenv("SPACE_ID", "org/persuasion")
    with serving(["persuasion-hier"]) as app:
        assert "Label and train" not in httpx2.get(app.url).text


def test_a_visitor_from_elsewhere_has_limits_and_cannot_train(app, http, monkeypatch):
    assert "Label and train" in http.get("/").text
    assert "Label and train" not in http.get("/", headers=PROXIED).text
    run = {"task": "train", "setting": "Loan request", "table": "", "labels": [], "codebook": None, "form": {}}
    assert "your own machine" in http.post("/app/runs", json=run, headers=PROXIED).json()["message"]

    monkeypatch.setattr(limits, "PUBLIC", limits.Limits(1, 10, False))
    refused = http.post("/app/uploads?name=big.csv", content=b"a" * 1_000_001, headers=PROXIED)
    assert refused.json()["message"].startswith("big.csv is larger than 1 MB")
    assert "save it as" in http.post("/app/uploads?name=notes.docx", content=b"a").json()["message"].lower()
    assert app.files() == []


def test_the_sweep_deletes_only_what_is_unused(app):
    shop = workshop_of(app.server)
    (old, _), (fresh, path) = shop.uploads.add("old.csv"), shop.uploads.add("fresh.csv")
    for token in (old, fresh):
        shop.uploads.held[token].path.touch()
        shop.uploads.held[token].used -= limits.KEPT_SECONDS
    shop.uploads.get(fresh)
    killed, running = Uploads(), Uploads()
    os.utime(killed.root.name, (0, 0))
    shop.sweep()
    assert app.files() == [path]
    assert [Path(other.root.name).exists() for other in (killed, running)] == [False, True]
    shop.uploads.remove(fresh)


@given(st.lists(st.sampled_from(["..", "/", "\\", "a", " ", "\0", "\ud800", "é" * 200])).map("".join))
def test_any_name_stays_in_its_own_folder(name):
    uploads = Uploads()
    token, path = uploads.add(f"{name}.csv")
    path.touch()
    assert path.resolve().parent == Path(uploads.root.name, token).resolve()
    uploads.root.cleanup()


def test_a_problem_names_a_field_and_no_flag_or_folder():
    _, path = Uploads().add("my file.csv")
    assert explain(InputError(f"{path}: the outcomes are odd", "name the one that means success,", "positive")) == {
        "message": "my file.csv: the outcomes are odd. Name the one that means success. See “What each outcome means”.",
        "field": "meanings",
    }
    assert explain(InputError("it is bad", "try another", "seed"))["message"] == "It is bad. Try another."
    assert explain(ValueError("it diverged; lower --learning-rate"))["message"] == "It diverged."
    assert plain("If so, drop it from --context.") == "If so, drop it from “Also take into account”."


def test_every_field_that_a_problem_can_name_is_on_the_page(http, tmp_path, stored):
    token = http.post("/app/uploads?name=a.xlsx", content=write_messages(tmp_path / "a.xlsx").read_bytes()).json()
    parts = http.post("/app/table", json={"table": token, "form": {}, "setting": stored}).json()["parts"]
    http.delete(f"/app/uploads/{token}")
    assert set(re.findall(r'id="field-(\w+)"', http.get("/").text + "".join(parts.values()))) == set(FIELDS)


def choices_for(tmp_path, outcomes, heading="outcome", **form):
    path = tmp_path / "table.csv"
    path.write_text(
        f"text,{heading}\n" + "".join(f"I need ${n} for the rent.,{o}\n" for n, o in enumerate(outcomes * 6))
    )
    return path, Choices(Upload(path), {name: [value] for name, value in form.items()}, None)


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        (["yes", "No"], [1, 0]),
        (["Funded", "Expired", "Open"], [1, 0, None]),
        (["0", "1", "2", "3"], [0, 1, 2, 3]),
        ([str(n * n) for n in range(30)], [n * n for n in range(30)]),
    ],
)
def test_outcomes_are_guessed(tmp_path, outcomes, expected):
    path, choices = choices_for(tmp_path, outcomes)
    requests = Reader(path, choices.with_outcomes()).corpus().requests
    assert [request.outcome for request in requests] == expected * 6


def test_no_column_is_taken_for_text_unless_it_looks_like_it(tmp_path):
    (path := tmp_path / "sums.csv").write_text("Ref,Status\n1,Funded\n2,Expired\n")
    assert "no column looks like requests" in str(Choices(Upload(path), {}, None).problem)


def test_a_value_that_is_left_out_is_never_taken_for_the_other_side(tmp_path):
    with pytest.raises(InputError, match="marked as failure"):
        choices_for(tmp_path, ["Funded", "Open"])[1].with_outcomes()


def test_the_users_choices_win_over_the_guesses(tmp_path):
    form = {"meaning of outcome: yes": "failure", "meaning of outcome: no": "success"}
    read = choices_for(tmp_path, ["yes", "no"], **form)[1].with_outcomes()
    assert (read.positive, read.negative) == (["no"], ["yes"])
    path, choices = choices_for(tmp_path, ["yes", "no"], outcome_column="")
    assert Reader(path, choices.with_outcomes()).corpus().outcome is None


def table_of(tmp_path, text="I need ${} for the rent. Thank you!", encoding="utf-8", **columns):
    rows = [{"text": text.format(n)} | {c: v[n % len(v)] for c, v in columns.items()} for n in range(60)]
    return save_csv(tmp_path / "table.csv", rows, encoding)


def test_every_option_that_an_error_names_has_a_field_or_cannot_come_up():
    trees = (ast.parse(path.read_text("utf-8")) for path in (ROOT / "src").rglob("*.py") if "cli" not in path.parts)
    calls = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call))
    errors = (call for call in calls if re.search("(Input|Cell|Label)Error$|error$", ast.unparse(call.func)))
    named = {given.value for call in errors for given in call.args[2:3] if isinstance(given, ast.Constant)}
    without_field = {option for option in named if not explain(InputError("a", "b", option))["field"]}
    # The app gives these itself, or never does.
    assert without_field <= {
        *("output", "overwrite", "format", "split", "rows", "device", "width", "genre", "text", "unseen", "endpoint"),
        *("llm", "teacher", "base_model", "language", "tag_model", "outcome_model", "mixed_precision"),
    }
    assert {"trust_labels", "keep_label", "multi_label", "unit", "scale", "amounts"} <= named - without_field


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Funded amount": range(0, 6000, 100), "Status": ["Open", "Closed"]}, "Status"),
        ({"Funded amount": [0, 50, 100], "Status": ["Funded", "Expired"]}, "Status"),
        ({"State": ["Ohio", "Iowa"], "Donated?": ["yes", "no"]}, "Donated?"),
        ({"State": ["Ohio", "Iowa"], "Member": ["yes", "no"]}, None),
        ({"State": ["successful", "failed", "live"]}, "State"),
        ({"Marital status": ["single", "married"], "Funded": ["Yes", ""]}, "Funded"),
        ({"outcome": range(0, 6000, 100), "Status": ["Funded", "Expired"]}, "outcome"),
    ],
)
def test_the_outcome_is_the_column_that_says_how_it_went(tmp_path, columns, expected):
    assert Choices(Upload(table_of(tmp_path, **columns)), {}, None).outcome == expected


def test_an_empty_outcome_can_mean_failure_but_is_not_taken_to(tmp_path):
    with pytest.raises(InputError, match="marked as failure"):
        choices_for(tmp_path, ["Yes", ""])[1].with_outcomes()
    path, choices = choices_for(tmp_path, ["Yes", ""], **{"meaning of outcome: ": "failure"})
    assert [request.outcome for request in Reader(path, choices.with_outcomes()).corpus().requests] == [1, 0] * 6


def test_a_status_of_rows_without_text_is_not_asked_about(tmp_path):
    path = table_of(tmp_path, Status=["Funded", "Expired"])
    path.write_text(path.read_text() + ",Rejected\n")
    choices = Choices(Upload(path), {}, None)
    assert choices.values == {"Funded": 30, "Expired": 30}
    assert Reader(path, choices.with_outcomes()).corpus().outcome == "binary"


def test_a_meaning_outlasts_garbled_accents_but_never_moves_to_another_value(tmp_path):
    path = table_of(tmp_path, **{"Résultat": ["Financé", "Expiré"], "Итог": ["да", "нет"]})
    form = {"outcome_column": ["RÃ©sultat"], "meaning of RÃ©sultat: FinancÃ©": ["success"]}
    assert Choices(Upload(path), form, None).meanings == {"Financé": "success", "Expiré": ""}
    form = {"outcome_column": ["Итог"], "meaning of Статус: да": ["success"]}
    assert Choices(Upload(path), form, None).meanings == {"да": "", "нет": ""}


def test_a_number_may_have_thousands(tmp_path):
    sizes = {"1,000": 1000, " 1 000": 1000, "1.000": 1000, "25": 25}
    assert {given: choices_for(tmp_path, ["yes"], size=given)[1].number("size") for given in sizes} == sizes
    for typed in ("1,5", "0", "ten", "9" * 5000):
        with pytest.raises(InputError, match="no whole number"):
            choices_for(tmp_path, ["yes"], size=typed)[1].number("size")


@pytest.mark.parametrize("name", ["empty.xlsx", "empty.csv"])
def test_an_empty_file_is_called_that(tmp_path, name):
    Workbook().save(tmp_path / "empty.xlsx")
    (tmp_path / "empty.csv").touch()
    with pytest.raises(InputError, match=f"{name} is empty"):
        Choices(Upload(tmp_path / name), {}, None)


def test_a_column_named_strategy_is_labels_only_if_the_user_says_so(http, tmp_path):
    table = table_of(tmp_path, Strategy=["Email", "Letter"])
    files = run(http, "estimate", table, setting="Pizza request")["files"]
    archive, page = zipfile.ZipFile(io.BytesIO(files.pop("table-strategies-by-Pizza request.zip"))), files.popitem()[1]
    assert {"report.html", "shares.csv", "shares.svg", "tables.xlsx"} <= {Path(n).name for n in archive.namelist()}
    assert b"politeness" in page
    assert re.findall(rb"Email|persuasion-hier|beside this page|tables\.xlsx", page) == []
    problem = run(http, "estimate", table, {"label_column": "Strategy"})["problem"]
    assert problem["field"] == "unit"


def test_a_sheet_of_another_table_is_refused_in_a_line(http, tmp_path):
    problem = run(http, "estimate", table_of(tmp_path), labels=[STUDY / "sheet-a.xlsx"])["problem"]
    assert (problem["field"], len(problem["message"]) < 160) == ("labels", True)


def test_scores_are_checked_against_the_outcomes_in_the_table(http, tmp_path, stored):
    rows = [
        {
            "id": f"-a{n}",
            "text": f"{' '.join(row['sentences'])} It is day {n}.",
            "Status": ["no", "yes"][row["outcome"]],
        }
        for n, row in enumerate(made_up_rows(150, seed=5))
    ]
    table, form = save_csv(tmp_path / "loans.csv", rows), {"column for size": "none", "column for team": "none"}
    fitting = run(http, "score", table, form, setting=stored)["text"]
    assert "The scores go with your outcomes. Against “Status”" in fitting
    assert "In id, a cell that begins with" in fitting
    form |= {"meaning of Status: yes": "failure"}
    assert "Not checked against your outcomes" in run(http, "score", table, form, setting=stored)["text"]
    form |= {"meaning of Status: no": "success"}
    unfitting = run(http, "score", table, form, setting=stored)["text"]
    assert "Do not rely on them here" in unfitting
    assert "had not learned from" not in unfitting
    assert JARGON.findall(fitting + unfitting) == []


def test_a_model_that_did_not_beat_length_says_so_beside_every_score(http, tmp_path):
    caveat, pizza = "not shown to beat going by length alone", EXAMPLES["A pizza"][0]
    draft = http.post("/app/draft", json={"text": pizza, "setting": "Pizza request", "context": {}}).json()
    assert caveat in draft["html"]
    rows = [{"text": f"{pizza} It is day {n}." + " I will pay it forward." * (n % 2)} for n in range(40)]
    assert caveat in run(http, "score", save_csv(tmp_path / "a.csv", rows), setting="Pizza request")["text"]
    rows = [row | {"outcome": n % 2} for n, row in enumerate(rows)]
    checked = run(http, "score", save_csv(tmp_path / "b.csv", rows), setting="Pizza request")["text"]
    assert ("The scores go with your outcomes" in checked, checked.count(caveat)) == (True, 1)


def test_a_problem_in_the_middle_of_scoring_leaves_the_worker_fit_for_use(app, http, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_BYTES", 0)
    table = table_of(tmp_path)
    table.write_text(table.read_text() + "Thanks.\n" * 600)
    with store_as_before("Earlier") as token:
        assert run(http, "score", table, {"column for size": "text", "column for team": "none"}, setting=token)[
            "problem"
        ]
    for _ in range(2):
        assert "Tagged 660 requests" in run(http, "score", table)["text"]
    jobs = workshop_of(app.server).jobs
    # A bar that speaks outside a job, as one that a problem left open does, must not be taken for a reply.
    assert (jobs.call(count_with_a_bar), len(jobs._idle)) == (6, 1)


def test_tags_and_outcome_are_judged_apart_in_plain_words():
    report = json.loads((ROOT / "src/hf_persuasion/checkpoints/persuasion-hier/training.json").read_text())
    cases = {
        "Better than guessing": {},
        "Not shown to beat length": {"not_beaten": ["length only"]},
        "Not confirmed": {"not_beaten": ["base rate"]},
        "No reliable signal": {"not_beaten": ["base rate"], "gives_scores": False},
    }
    for headline, changes in cases.items():
        own = report | {"outcome": report["outcome"] | changes}
        assert (verdicts.on_tags(own).headline, verdicts.on_outcome(own).headline) == ("Good", headline)
        assert JARGON.findall(f"{verdicts.on_tags(own)} {verdicts.on_outcome(own)}") == []
    for headline, (value, low) in {"Fair": (0.7, 0.6), "Uncertain": (0.9, 0.5), "Weak": (0.4, 0.3)}.items():
        tags = report["sentences"] | {"macro_f1": {"value": value, "low": low, "high": 0.95}}
        assert verdicts.on_tags(report | {"sentences": tags}).headline == headline


def settings_of(http, tokens=(), **options):
    return [found["setting"] for found in http.post("/app/settings", json=list(tokens), **options).json()]


@pytest.mark.parametrize("lost", ["config.json", "model.safetensors", "tokenizer.json", "training.json"])
def test_a_model_that_lost_a_file_breaks_nothing_and_can_be_deleted(http, stored, lost):
    assert stored in settings_of(http)
    (trained.find(stored).folder / lost).unlink()
    assert len(settings_of(http)) == 3 + (lost == "training.json")
    assert f'data-remove="{stored}"' in http.post("/app/models").json()
    http.delete(f"/app/models/{stored}")
    assert http.post("/app/models").json() == ""


@pytest.mark.parametrize("visitor", [PROXIED, {"Origin": "https://lab.example"}], ids=["proxy", "silent proxy"])
def test_a_visitor_from_elsewhere_sees_and_deletes_no_model(http, stored, visitor):
    assert stored not in settings_of(http, [stored], headers=visitor)
    http.delete(f"/app/models/{stored}", headers=visitor)
    assert [http.post("/app/models", headers=headers).json().count("<li") for headers in (visitor, {})] == [0, 1]


def test_behind_a_login_each_user_has_their_own_models_and_cache(stored, tmp_path):
    with serving(["persuasion-hier"], auth=[("ada", "a"), ("bo", "b")]) as app:
        ada, bo = (httpx2.Client(base_url=app.url, trust_env=False) for _ in range(2))
        for http, name in ((ada, "ada"), (bo, "bo")):
            http.post("/login", data={"username": name, "password": name[0]})
        new = trained.keep(shutil.copytree(trained.find(stored).folder, tmp_path / "New"), {}, "bo")
        assert settings_of(ada, [stored, new]) == settings_of(ada) == ["persuasion-hier", stored]
        assert settings_of(bo, [stored]) == ["persuasion-hier", new]
        shop = workshop_of(app.server)
        own, others = shop.caches.of("bo"), shop.caches.of("ada")
        ada.delete(f"/app/models/{new}")
        assert (own.exists(), bool(trained.find(new))) == (True, True)
        bo.delete(f"/app/models/{new}")
        shop.sweep()
        assert (own.exists(), others.exists()) == (False, True)
        os.utime(others, (0, time.time() - caches.SHARED_SECONDS - 1))
        shop.sweep()
        assert not others.exists()


def test_a_codebook_alone_trains_a_tagger_and_retraining_reads_no_sentence_again(app, http, tiny_encoder, monkeypatch):
    codebook = send(http, STUDY / "codes.csv")
    started, form = [], {"outcome_column": [""]}
    asked = {"task": "train", "setting": "Any appeal", "labels": [], "codebook": codebook, "form": form}
    monkeypatch.setattr(workshop_of(app.server).jobs, "start", lambda job: started.append(job) or "")
    tiny = partial(hf_persuasion.Settings, teacher=tiny_encoder, base_model=None, epochs=1)
    monkeypatch.setattr(hf_persuasion, "Settings", tiny)
    for _ in range(2):
        http.post("/app/runs", json=asked | {"table": send(http, STUDY / "messages.csv")})
        token = started[-1].keep(*tasks.carry_out(started[-1].order, {})["model"])
        monkeypatch.setattr("hf_persuasion.training.teacher.features.Features._encode", None)
    listed = http.post("/app/models").json()
    assert (listed.count("Tags: not measured"), "--" in listed, "hf-persuasion sample" in listed) == (2, False, False)
    assert any(trained.find(token).note["surest"].values())
    for model in trained.owned_by(None):
        http.delete(f"/app/models/{model.token}")
    assert not trained.assets("features").exists()


def test_dialogues_with_several_codes_are_drawn_and_reported_on_one_side(http, tmp_path):
    said = [
        ("Ann", "Hello. Will you give {}?", "greets; asks"),
        ("Bo", "Not {}.", "refuses"),
        ("Ann", "Bye {}.", "greets"),
    ]
    rows = [
        {"chat": n, "who": who, "text": text.format(n), "codes": codes, "day": f"2024-{n % 12 + 1:02}-01"}
        for n in range(36)
        for who, text, codes in said
    ]
    table, form = save_csv(tmp_path / "chats.csv", rows), {"row_holds": "turn", "unit": "message"}
    assert run(http, "sample", table, form | {"size": "5"})["problem"]["field"] == "speaker_column"
    assert "5 of 36 dialogues" in run(http, "sample", table, form | {"size": "5", "id_column": "chat"})["text"]
    form |= {"speaker_column": "who", "speaker": "Ann"}
    assert "10 turns to label" in run(http, "sample", table, form | {"size": "5"})["text"]
    form |= {"label_column": "codes", "multi_label": "on", "time": "day"}
    files = run(http, "estimate", table, form)["files"]
    archive = zipfile.ZipFile(io.BytesIO(files["chats-strategies-by-Any appeal.zip"]))
    shares = pd.read_csv(archive.open("chats-strategies-by-Any appeal/shares.csv")).set_index("strategy")
    assert (shares.share["greets"], shares.share["asks"], "refuses" in shares.index) == (1, 0.5, False)
    assert "chats-strategies-by-Any appeal/trends.csv" in archive.namelist()


def test_a_machines_labels_take_the_settings_place(http, tmp_path):
    table, form = table_of(tmp_path, gpt=["plea", "plea", "offer"]), {"prediction_column": "gpt"}
    assert run(http, "estimate", table, form)["problem"]["field"] == "unit"
    page = run(http, "estimate", table, form | {"unit": "message"})["files"]["table-strategies-by-machine.html"]
    assert "67% as “plea”" in page.decode()


@pytest.mark.parametrize("task", ["estimate", "orderings"])
def test_a_report_does_without_the_models_context(http, stored, task):
    assert "The report is ready" in run(http, task, STUDY / "messages.csv", {"by": "region"}, setting=stored)["text"]


def test_a_scored_table_names_settings_and_no_checkpoint(http, tmp_path):
    rows = [{"text": EXAMPLES["A pizza"][0]}, {"text": EXAMPLES["Car repair"][0]}]
    [scored] = run(http, "score", save_csv(tmp_path / "asks.csv", rows))["files"].values()
    assert ("the setting “Pizza request”" in scored.decode(), b"persuasion-hier" in scored) == (True, False)


def test_a_table_of_another_kind_is_told_to_train_and_not_to_trust_stray_scores(http, tmp_path, cli, caplog):
    loan, other = ({"text": EXAMPLES[name][0]} for name in ("Car repair", "A school library"))
    table = save_csv(tmp_path / "appeals.csv", [loan, *[other] * 19])
    said = run(http, "score", table)["text"]
    assert "Do not rely on the 1 score that slipped through. For scores that fit, use “Train a model”" in said
    assert "another kind" not in run(http, "score", save_csv(tmp_path / "loans.csv", [other, *[loan] * 19]))["text"]
    for flags in ([], ["--output", tmp_path / "out.csv"]):
        caplog.clear()
        cli("analyze", table, *flags)
        assert caplog.text.count("slipped through. For scores that fit, use `train`") == 1


def test_a_report_on_orderings_names_the_setting(http):
    page = run(http, "orderings", STUDY / "messages.csv")["files"]["messages-orderings-by-Any appeal.html"]
    assert (b"Any appeal" in page, b"persuasion-appeals" in page) == (True, False)


def test_coders_of_several_codes_are_compared_without_a_table_and_judged_by_the_weakest_code(http, tmp_path):
    def sheet(coder, every):
        codes = ["plea; " * (n % 2) + ("offer" if n % every == 0 else "thanks") for n in range(60)]
        return save_csv(tmp_path / f"{coder}.csv", [{"text": f"Line {n}.", "strategy": c} for n, c in enumerate(codes)])

    sheets = [sheet("ada", 3), sheet("bo", 4)]
    found = run(http, "agreement", None, {"multi_label": "on"}, sheets)
    assert re.search("They agree too little.*their weakest code, (offer|thanks)", found["text"])
    assert list(found["files"]) == ["to-settle.xlsx"]
    assert run(http, "agreement", None, labels=sheets)["problem"]["field"] == "multi_label"
