"""The app's server, without a browser."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from app_support import RENT, serving, workshop_of, write_messages
from gradio_client import Client
from gradio_client.exceptions import AppError
from hypothesis import given
from hypothesis import strategies as st
from support import close_to

from hf_persuasion import checkpoint
from hf_persuasion.app import workshop as limits
from hf_persuasion.app.choices import Choices
from hf_persuasion.app.endpoint import GIVES
from hf_persuasion.app.problems import FIELDS, explain, plain
from hf_persuasion.app.rendering import pieces
from hf_persuasion.app.settings import read_context
from hf_persuasion.app.uploads import Upload, Uploads
from hf_persuasion.data.reader import Reader
from hf_persuasion.errors import InputError
from hf_persuasion.models.splitter import split_sentences

PROXIED = {"X-Forwarded-For": "192.0.2.1"}


@pytest.fixture(scope="module")
def app():
    with serving() as served:
        yield served


@pytest.fixture
def http(app):
    with httpx2.Client(base_url=app.url, timeout=120, trust_env=False) as client:
        yield client


def test_twenty_clients_each_get_their_own_answer(app, bundled):
    assert app.url.startswith("http://127.0.0.1:")
    texts = [f"I need ${index}0 for rent. " + "Thank you! " * (index % 4) for index in range(20)]
    client = Client(app.url, verbose=False, analytics_enabled=False)
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda text: client.predict(text, "Any appeal", api_name="/analyze"), texts))
    assert set(answers[0]) == set(GIVES) >= {"score", "note", "sentences", "suggestions"}
    for answer, expected in zip(answers, bundled(texts), strict=True):
        assert [answer["score"], answer["sentences"]] == close_to([expected["score"], expected["sentences"]])
    with pytest.raises(AppError, match="Asking a favour"):
        client.predict(RENT, "Loans", api_name="/analyze")


def test_the_api_names_and_describes_its_parameters(http):
    described = http.get("/gradio_api/info").json()["named_endpoints"]["/analyze"]
    text, setting = described["parameters"]
    assert (text["parameter_name"], setting["parameter_name"]) == ("text", "setting")
    assert setting["type"]["enum"] == ["Any appeal", "Loan request", "Asking a favour"]
    page = http.get("/?view=api").text
    assert all(words in page for words in ('setting="Any appeal"', "Asking a favour", "as plain text"))
    assert http.get("/gradio_api/openapi.json").is_success


def test_a_login_guards_our_routes_too():
    with serving(["persuasion-hier"], auth=("ada", "secret")) as app, httpx2.Client(base_url=app.url) as http:
        assert "Your draft" not in http.get("/").text
        assert not http.post("/app/settings", json=[]).is_success
        http.post("/login", data={"username": "ada", "password": "secret"})
        assert [found["setting"] for found in http.post("/app/settings", json=[]).json()] == ["persuasion-hier"]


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


@pytest.mark.parametrize(
    "setting", ["persuasion-vae", str(Path(checkpoint()).parent), "0" * 32], ids=["name", "path", "token"]
)
def test_only_a_setting_names_a_model(http, setting):
    reply = http.post("/app/draft", json={"text": RENT, "setting": setting, "context": {}})
    assert reply.json()["field"] == "model"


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


@given(st.lists(st.sampled_from(["Hi. ", "\n", "\n\n- rent", "<b>", "  ", "I need $5!", "😢"])).map("".join))
def test_the_tagged_text_is_the_whole_text(text):
    found = [
        {"text": text[start:end], "start": start, "end": end, "label": "x"} for start, end in split_sentences(text)
    ]
    assert "".join(piece for piece, _ in pieces(text, found)) == text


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


def test_context_is_read_as_people_type_it():
    config = SimpleNamespace(context=[{"name": "goal", "kind": "number"}, {"name": "day", "kind": "date"}])
    assert read_context({"goal": "$1,200.50"}, config) == {"goal": 1200.5, "day": None}
    with pytest.raises(ValueError, match=r"“goal”.*lots"):
        read_context({"goal": "lots"}, config)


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
