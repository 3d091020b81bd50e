"""The app's tables and training, without a browser."""

import os
import re
from pathlib import Path

import httpx2
import pytest
from app_support import PROXIED, serving, workshop_of, write_messages
from hypothesis import given
from hypothesis import strategies as st

from hf_persuasion.app import workshop as limits
from hf_persuasion.app.choices import Choices
from hf_persuasion.app.problems import FIELDS, explain, plain
from hf_persuasion.app.uploads import Upload, Uploads
from hf_persuasion.data.reader import Reader
from hf_persuasion.errors import InputError

pytest_plugins = ["app_fixtures"]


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


def test_every_field_that_a_problem_can_name_is_on_the_page(http, tmp_path):
    token = http.post("/app/uploads?name=a.xlsx", content=write_messages(tmp_path / "a.xlsx").read_bytes()).json()
    parts = http.post("/app/table", json={"table": token, "form": {}}).json()["parts"]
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
