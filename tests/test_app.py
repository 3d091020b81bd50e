"""The app's server, without a browser."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from app_support import JARGON, RENT, serving
from gradio_client import Client
from gradio_client.exceptions import AppError
from hypothesis import given
from hypothesis import strategies as st
from support import close_to

from hf_persuasion import checkpoint
from hf_persuasion.app.draft import EXAMPLES
from hf_persuasion.app.endpoint import GIVES
from hf_persuasion.app.rendering import pieces
from hf_persuasion.app.settings import read_context
from hf_persuasion.models.splitter import split_sentences

pytest_plugins = ["app_fixtures"]


def test_twenty_clients_each_get_their_own_answer(app, bundled):
    assert app.url.startswith("http://127.0.0.1:")
    texts = [f"I need ${index}0 for rent. " + "Thank you! " * (index % 4) for index in range(20)]
    client = Client(app.url, verbose=False, analytics_enabled=False)
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda text: client.predict(text, "Any appeal", api_name="/analyze"), texts))
    assert set(answers[0]) == set(GIVES) >= {"score", "note", "sentences", "suggestions"}
    for answer, expected in zip(answers, bundled(texts, top_k=3), strict=True):
        assert [answer["score"], answer["sentences"]] == close_to([expected["score"], expected["sentences"]])
    assert client.predict(*EXAMPLES["A food bank"], api_name="/analyze")["score"] is None
    with pytest.raises(AppError, match="Pizza request"):
        client.predict(RENT, "Loans", api_name="/analyze")


def test_the_api_names_and_describes_its_parameters(http):
    described = http.get("/gradio_api/info").json()["named_endpoints"]["/analyze"]
    text, setting = described["parameters"]
    assert (text["parameter_name"], setting["parameter_name"]) == ("text", "setting")
    assert setting["type"]["enum"] == ["Any appeal", "Loan request", "Pizza request"]
    page = http.get("/").text
    assert all(words in page for words in ('setting="Any appeal"', "Pizza request", "as plain text"))
    assert http.get("/gradio_api/openapi.json").is_success


def test_a_body_is_judged_by_its_size_whether_or_not_that_is_declared(http):
    def edit(text, send):
        edit = {"kind": "add", "about": "politeness", "sentence": "Thanks!", "before": None, "after": None}
        body = json.dumps({"text": text, "edit": edit}).encode()
        return http.post("/app/edit", content=send(body), headers={"Content-Type": "application/json"})

    for send in (bytes, lambda body: iter([body[:2], body[2:]])):
        assert edit(RENT, send).json() == f"{RENT} Thanks!"
        assert edit("a" * 2_000_000, send).status_code == 413


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_read_as_an_appeal_and_scored_only_in_a_setting_like_it(http, name):
    text, setting = EXAMPLES[name]
    reply = http.post("/app/draft", json={"text": text, "setting": setting, "context": {}}).json()
    assert ("a donation appeal (a guess)" in reply["html"]) == (setting == "Any appeal")
    assert ("What makes up the score" in reply["html"]) == (setting != "Any appeal")
    assert not JARGON.search(reply["html"] + reply["announcement"])
    reply = http.post("/app/versions", json={"texts": [text, f"{text} Thanks!"], "setting": setting, "context": {}})
    assert ('class="score"' in reply.json()["html"]) == (setting != "Any appeal")


def test_a_note_names_the_setting_that_fits(http):
    reply = http.post("/app/draft", json={"text": EXAMPLES["A pizza"][0], "setting": "Loan request", "context": {}})
    assert "the setting “Pizza request”" in reply.json()["html"]


def test_a_login_guards_our_routes_too():
    with serving(["persuasion-hier"], auth=("ada", "secret")) as app, httpx2.Client(base_url=app.url) as http:
        assert "Your draft" not in http.get("/").text
        assert not http.post("/app/settings", json=[]).is_success
        http.post("/login", data={"username": "ada", "password": "secret"})
        assert [found["setting"] for found in http.post("/app/settings", json=[]).json()] == ["persuasion-hier"]


@pytest.mark.parametrize(
    "setting", ["persuasion-vae", str(Path(checkpoint()).parent), "0" * 32], ids=["name", "path", "token"]
)
def test_only_a_setting_names_a_model(http, setting):
    reply = http.post("/app/draft", json={"text": RENT, "setting": setting, "context": {}})
    assert reply.json()["field"] == "model"


@given(st.lists(st.sampled_from(["Hi. ", "\n", "\n\n- rent", "<b>", "  ", "I need $5!", "😢"])).map("".join))
def test_the_tagged_text_is_the_whole_text(text):
    found = [
        {"text": text[start:end], "start": start, "end": end, "label": "x"} for start, end in split_sentences(text)
    ]
    assert "".join(piece for piece, _ in pieces(text, found)) == text


def test_context_is_read_as_people_type_it():
    config = SimpleNamespace(context=[{"name": "goal", "kind": "number"}, {"name": "day", "kind": "date"}])
    assert read_context({"goal": "$1,200.50"}, config) == {"goal": 1200.5, "day": None}
    with pytest.raises(ValueError, match=r"“goal”.*lots"):
        read_context({"goal": "lots"}, config)
