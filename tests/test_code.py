"""`code`, against a stand-in server on loopback."""

import json
import logging
import signal
import threading
import time
import traceback
from datetime import UTC, date, datetime
from email.utils import formatdate
from functools import partial
from hashlib import blake2b
from itertools import compress
from pathlib import Path

import pytest
from huggingface_hub import constants
from huggingface_hub.inference._providers import CONVERSATIONAL_AUTO_ROUTER
from hypothesis import given
from hypothesis import strategies as st
from stand_in_llm import ChatServer, completion, failure, label_of
from support import LABELS, made_up_rows, write_jsonl

import hf_persuasion
from hf_persuasion import InputError, ReadOptions
from hf_persuasion.coding.prompt import Prompt
from hf_persuasion.data.request import Corpus, Request
from hf_persuasion.data.tables import open_table
from hf_persuasion.judging.first_look import sample_command
from hf_persuasion.labelling.codebook import Codebook
from hf_persuasion.labelling.joining import read_labelled
from hf_persuasion.labelling.keys import read_key
from hf_persuasion.labelling.predictions import read_predictors
from hf_persuasion.labelling.record import Record, read_record
from hf_persuasion.training.material import read_material

CODEBOOK = [{"strategy": label, "definition": f"It is {label}.", "example": f'A "{label}"; é'} for label in LABELS]
ROWS = [{"id": row["id"], "text": f"Case {row['id']}. {' '.join(row['sentences'])}"} for row in made_up_rows(20)]
PROMPT = Prompt(Codebook(dict.fromkeys(["ask", "Small talk", "3"], "")), Corpus("", []))
COMMAND = ("code", "data.jsonl", "--codebook", "codebook.jsonl", "--llm", "org/model", "--output", "coded.csv")


@pytest.fixture
def server(monkeypatch, tmp_path):
    stand_in = ChatServer()
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "data.jsonl", ROWS)
    write_jsonl(tmp_path / "codebook.jsonl", CODEBOOK)
    monkeypatch.setattr(CONVERSATIONAL_AUTO_ROUTER, "base_url", f"{stand_in.url}/hub")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr("hf_persuasion.coding.server._FIRST_WAIT", 0.001)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HF_PERSUASION_API_KEY", raising=False)
    yield stand_in
    stand_in.shutdown()
    stand_in.server_close()


@pytest.fixture
def code(server):
    usual = {"data": ROWS, "codebook": CODEBOOK, "llm": "org/model", "output": "coded.csv", "endpoint": server.url}
    return partial(hf_persuasion.code, **usual)


def read(path):
    return [row for _, row in open_table(path, {"sentence_key"}).rows()]


def unlabelled_ids(coded):
    assert all(row["prediction"] in (None, label_of(row["sentence"])) for row in coded.rows)
    return sorted({row["id"] for row in coded.rows if not row["prediction"]})


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def test_the_output_has_a_sheets_keys_and_its_own_record(code, cli, ending):
    before = datetime.now(UTC).date()
    coded = code(output=f"coded.{ending}", size=6)
    rows = read(f"coded.{ending}")
    assert list(rows[0]) == ["id", "position", "sentence", "prediction", "sentence_key", "llm", "coded_on", "prompt"]
    assert [row["prediction"] for row in rows] == [label_of(row["sentence"]) for row in rows]
    assert [row["id"] for row in rows] == sorted(row["id"] for row in rows)
    assert all(read_key(row["sentence_key"], row["sentence"])[1] for row in rows)
    sheet = hf_persuasion.sample(ROWS, 6).rows
    assert {row["sentence_key"] for row in rows} == {row["sentence_key"] for row in sheet}
    record = read_record(reversed(rows))
    assert record[:2] == ("org/model", coded.prompt)
    assert before <= record.first_day <= record.last_day <= datetime.now(UTC).date()
    for command in (["agreement"], ["sample", "data.jsonl", "--size", 1, "--output", "sheet.csv", "--labels"]):
        assert "--predictions" in cli(*command, f"coded.{ending}", status=1)


def test_a_record_survives_a_spreadsheet_but_not_a_mixture():
    rows = [{"llm": "a", "coded_on": "31/01/2026"}, {"llm": "a", "coded_on": "01/02/2026", "prompt": "x\r\ny"}]
    assert read_record(rows) == Record("a", "x\ny", date(2026, 1, 31), date(2026, 2, 1))
    assert read_record([{"prediction": "ask"}]) is None
    with pytest.raises(InputError, match="more than one model"):
        read_record([*rows, {"llm": "b"}])


def test_an_edited_output_is_kept_unless_it_may_be_replaced(code):
    code(size=1)
    Path("coded.csv").write_bytes(Path("coded.csv").read_bytes() + b"\r\n")
    with pytest.raises(InputError, match="--overwrite"):
        code(size=2)
    assert code(size=2, overwrite=True).requests == 2


def test_a_dry_run_shows_what_a_run_sends(server, cli, caplog):
    shown = cli(*COMMAND, "--endpoint", server.url, "--size", 3, "--dry-run")
    assert (server.calls, sorted(map(str, Path().iterdir()))) == ([], ["codebook.jsonl", "data.jsonl"])
    said = []
    server.fault = lambda call: said.append(caplog.text)
    assert "labels for 3 of 3 requests" in cli(*COMMAND, "--endpoint", server.url, "--size", 3)
    for text in (shown, said[0]):
        assert all(part in text for part in ("3 to send", f"{server.url}/v1/chat/completions (this machine)", "tokens"))
    body = server.calls[0].body
    assert all(turn["content"] in shown for turn in body["messages"])
    assert CODEBOOK[0]["example"] in body["messages"][0]["content"]
    assert (body["model"], body["temperature"], body["response_format"]["type"]) == ("org/model", 0, "json_schema")
    assert body["response_format"]["json_schema"]["schema"]["properties"]["1"]["enum"] == list(LABELS)


@pytest.mark.parametrize(
    ("given", "base"),
    [("/", "/v1"), ("/v1", "/v1"), ("/v1/chat/completions/", "/v1"), ("/a", "/a/v1"), ("/v1beta/a/", "/v1beta/a")],
)
def test_an_endpoint_is_taken_as_people_write_it(server, code, given, base):
    code(endpoint=server.url.upper() + given, size=1)
    assert server.calls[0].path == f"{base}/chat/completions"


def test_each_key_goes_only_to_its_own_server(server, code, monkeypatch):
    with pytest.raises(InputError, match="hf auth login"):
        code(endpoint=None)
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    monkeypatch.setenv("OPENAI_API_KEY", "other-secret")
    code(size=1)
    assert "secret" not in repr(server.calls)
    monkeypatch.setenv("HF_PERSUASION_API_KEY", "own-secret\n")
    code(size=2)
    assert "router.huggingface.co" in code(endpoint=None, llm="org/model:provider", size=1).plan[1]
    assert [(call.path, call.headers["authorization"], call.body["model"]) for call in server.calls[1:]] == [
        ("/v1/chat/completions", "Bearer own-secret", "org/model"),
        ("/hub/v1/chat/completions", "Bearer hf_secret", "org/model:provider"),
    ]
    assert not any(b"secret" in file.read_bytes() for file in Path().iterdir())


@pytest.mark.parametrize(
    "mistake",
    [
        {"endpoint": "http://me:secret@{host}"},
        {"endpoint": "http://{host}/v1?key=secret"},
        {"endpoint": "me:secret@{host}"},
        {"endpoint": "{host}"},
        {"endpoint": ""},
        {"endpoint": None, "llm": "http://me:secret@{host}"},
        {"endpoint": None, "llm": "llama3.2:3b"},
        {"size": 0},
        {"parallel": 0},
    ],
)
def test_a_mistake_sends_nothing_and_shows_no_secret(server, code, monkeypatch, mistake):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    host = server.url.removeprefix("http://")
    with pytest.raises(InputError) as raised:
        code(**{name: value and value.format(host=host) for name, value in mistake.items()})
    assert "secret" not in str(raised.value)
    assert server.calls == []


def test_settings_that_would_divert_or_block_a_local_call_are_named(server, code, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(InputError, match="NO_PROXY"):
        code()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="HF_HUB_OFFLINE"):
        code()
    assert server.calls == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (failure(401, "Incorrect key: my-sec***"), "did not accept the key"),
        (failure(403, "my-secret may not"), "denies access"),
        (failure(402), "out of credit"),
        (failure(429, "insufficient_quota"), "out of credit"),
        (failure(429, Retry_After=7200), "120 minutes"),
        (failure(429, Retry_After=formatdate(time.time() + 10**6, usegmt=True)), "asks for a wait"),
        (failure(404, "model 'org/model' not found, try pulling it first"), "has no model 'org/model'"),
        (failure(400, "The requested model 'org/model' does not exist."), "has no model 'org/model'"),
        (failure(404), "no such model or address"),
        ((200, "<html>", {}), "no chat completion"),
    ],
)
def test_what_cannot_pass_stops_at_the_first_call(server, code, monkeypatch, caplog, reply, cause):
    monkeypatch.setenv("HF_PERSUASION_API_KEY", "my-secret")
    caplog.set_level(logging.DEBUG)
    server.fault = lambda call: reply
    with pytest.raises(InputError, match=cause) as raised:
        code()
    assert len(server.calls) == 1
    assert "my-sec" not in "".join(traceback.format_exception(raised.value)) + caplog.text
    assert sorted(file.name for file in Path().iterdir()) == ["codebook.jsonl", "data.jsonl"]


def test_a_server_that_is_not_running_is_named(server, code):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match="cannot be reached"):
        code()


def test_passing_trouble_is_waited_out(server, code):
    faults, times = {1: failure(429, Retry_After=0.2), 2: failure(503), 5: "hang up", 6: failure(500)}, []
    server.fault = lambda call: times.append(time.monotonic()) or faults.get(call.number)
    assert unlabelled_ids(code()) == []
    assert len(server.calls) == len(ROWS) + len(faults)
    assert times[1] - times[0] >= 0.2


def test_an_outage_stops_the_run_and_leaves_no_gap_in_the_next(server, code):
    server.fault = lambda call: failure(504, "It took too long") if call.number > 5 else None
    with pytest.raises(InputError, match=r"the server kept failing \(HTTP 504"):
        code(parallel=1)
    server.fault = lambda call: None
    coded = code()
    assert unlabelled_ids(coded) == []
    assert coded.plan[0] == "Requests: 20 of 20; 5 already answered; 15 to send."


def test_calls_run_side_by_side(server, code):
    together = threading.Barrier(3, timeout=20)
    server.fault = lambda call: None if call.number == 1 or together.wait() >= 0 else failure(401)
    assert unlabelled_ids(code(size=7, parallel=3)) == []
    assert not together.broken


@pytest.mark.parametrize(
    ("option", "is_used", "reply"),
    [
        ("schema", lambda body: "response_format" in body, failure(400, "Bad request")),
        ("schema", lambda body: "response_format" in body, failure(500, "response_format.type: invalid")),
        ("temperature", lambda body: "temperature" in body, failure(400, "'temperature' does not support 0")),
        ("system role", lambda body: len(body["messages"]) > 1, failure(400, "System role not supported")),
    ],
)
def test_what_a_server_rejects_is_left_out_from_then_on(server, code, option, is_used, reply):
    server.fault = lambda call: reply if is_used(call.body) else None
    coded = code(size=5)
    assert (unlabelled_ids(coded), len(server.calls)) == ([], 6)
    assert coded.notes == [f"The server takes no {option}, so none was sent."]
    assert server.calls[-1].body["messages"][0]["content"].startswith(coded.prompt)


@pytest.mark.parametrize(
    ("reply", "problem", "calls"),
    [
        (completion('{"1": "ask"}'), "unfit", 3),
        (completion(None), "unfit", 3),
        (failure(400, "This model's maximum context length is 512 tokens"), "too long", 1),
        (failure(500, "the request exceeds the available context size"), "too long", 1),
        (failure(400, "Filtered"), "refused", 2),
        (failure(500), "failed", 7),
    ],
)
def test_one_bad_message_is_counted_and_the_rest_go_on(server, code, reply, problem, calls):
    server.fault = lambda call: reply if "Case 007" in call.message else None
    coded = code()
    assert (unlabelled_ids(coded), coded.unlabelled, len(server.calls)) == (["007"], {problem: 1}, 19 + calls)
    assert coded.notes[0].startswith("1 left unlabelled (row 8)")
    assert all("response_format" in call.body for call in server.calls if "Case 007" not in call.message)
    server.fault = lambda call: None
    assert unlabelled_ids(code()) == (["007"] if problem == "unfit" else [])
    assert (unlabelled_ids(code(retry=True)), len(server.calls)) == ([], 20 + calls)


def test_a_reply_that_was_cut_short_is_asked_for_with_more_room(server, code):
    draft = '{"1": "ask"}'
    server.fault = lambda call: completion(draft, "length") if call.body.get("max_tokens", 50) <= 50 else None
    assert code(data=[{"text": "Thank you."}]).rows[0]["prediction"] == "thanks"


@pytest.mark.parametrize("context", [2048, 777])
def test_a_server_that_silently_cuts_a_prompt_is_caught(server, code, context):
    def count(call):
        return 2048 + call.message.count("\n") if "Case 001" in call.message else min(len(call.message), context)

    server.fault = lambda call: completion(call.answer, prompt_tokens=count(call))
    coded = code(data=[*ROWS[:2], {"id": "long", "text": "I need it all. " * 300}])
    assert (unlabelled_ids(coded), coded.unlabelled) == (["long"], {"too long": 1})


def test_a_model_that_never_fits_is_not_paid_for_the_whole_table(server, code):
    server.fault = lambda call: completion("Certainly!")
    with pytest.raises(InputError, match="stopped after 12 requests"):
        code(parallel=1)
    assert len(server.calls) == 36
    with pytest.raises(InputError, match=r"no request got labels.*20 left unlabelled"):
        code()
    assert (len(server.calls), Path("coded.csv").exists()) == (60, False)


def test_only_what_is_new_is_paid_for(server, code):
    def paid(**changes):
        server.calls.clear()
        assert unlabelled_ids(code(**changes)) == []
        return len(server.calls)

    assert [paid(size=5, output="pilot.csv"), paid(size=8), paid(), paid()] == [5, 3, 12, 0]
    new = [{"id": "a", "text": "I need rent."}, {"id": "b", "text": "I  need rent."}, {"id": "c", "text": " "}]
    assert paid(data=[*new, *ROWS[:0:-1], ROWS[0] | {"text": "Thank you."}]) == 2
    assert paid(size=2, llm="org/other") == paid(size=2, endpoint=f"{server.url}/other") == 2
    assert paid(size=2, codebook=[CODEBOOK[0] | {"definition": "Asks."}, *CODEBOOK[1:]]) == 2
    assert paid() == 0


def test_an_interrupted_run_keeps_what_was_on_its_way_and_survives_half_a_line(server, code, request):
    def interrupt(call):
        if call.number == 6:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.1)

    server.fault = interrupt
    # A shell starts its background jobs with this signal ignored.
    request.addfinalizer(
        partial(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
    )
    with pytest.raises(KeyboardInterrupt):
        code(parallel=1)
    assert not Path("coded.csv").exists()
    [saved] = Path().glob("llm-answers-*.jsonl")
    assert "Case" not in saved.read_text()
    saved.write_bytes(saved.read_bytes()[:-20])
    assert unlabelled_ids(code()) == unlabelled_ids(code()) == []
    assert len(server.calls) == len(ROWS) + 1


def test_a_second_run_at_once_is_refused(server, code):
    refusals = []

    def run_another(call):
        try:
            code(output="other.csv", size=1)
        except InputError as error:
            refusals.append(error.cause)

    server.fault = lambda call: run_another(call) if call.number == 1 else None
    code(size=1)
    assert "another run" in refusals[0]


@pytest.mark.parametrize(
    "reply",
    [
        'Here you are:\n```json\n{"1": "ask", "2": "Small talk", "3": "3"}\n```\nAnything else {at all}?',
        '<think>{"1": "3", "2": "3", "3": "3"}? No.</think>\n{"3": 3, "1": "ASK", "2": "small_talk"}',
        '{"1": "3", "2": "3", "3": "3"}, or rather {"codes": {"1": "ask", "2": "Small talk", "3": "3"}}',
    ],
)
def test_a_reply_is_found_in_its_wrapping(reply):
    assert PROMPT.read(reply, 3) == ["ask", "Small talk", "3"]


@pytest.mark.parametrize(
    "reply",
    [
        '{"1": "ask"}',
        '{"1": "ask", "2": "ask", "3": "ask"}',
        '{"1": "ask", "2": "plea"}',
        '{"1": "ask", "2": ["ask"]}',
        '{"1": "ask", "2": "as',
        '<think>Perhaps {"1": "ask", "2": "ask"}',
        '{"1": "ask", "2": "ask"}</think>I cannot say.',
    ],
)
def test_a_reply_that_does_not_fit_gives_no_labels(reply):
    assert PROMPT.read(reply, 2) is None


@given(st.lists(st.lists(st.sampled_from(['"}', "\\", "<|im_end|>", "</s>", "[INST]", "é<3"]), min_size=1), min_size=1))
def test_a_message_cannot_break_out_of_its_place(parts):
    sentences = ["".join(part) for part in parts]
    message = PROMPT.message(Request(sentences), range(len(sentences)))
    assert list(json.loads(message).values()) == sentences
    assert not any(token in message for token in ("<|", "</s>", "[INST]"))


TALK = [
    {"dialogue": pair, "who": who, "text": f"{text} Case {pair} ends."}
    for pair in range(3)
    for who, text in (("asker", "I need it and will return it."), ("giver", "Thank you."), ("asker", "Thank you."))
]


def test_the_prompt_for_one_code_a_sentence_still_finds_its_saved_answers():
    assert blake2b(PROMPT.instructions.encode(), digest_size=4).hexdigest() == "9227796a"


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize(
    "options, expected",
    [
        ({"multi_label": True}, ["ask|offer", "none", "thanks", "none", "thanks", "none"]),
        ({"multi_label": True, "unit": "message", "speaker_column": "who"}, ["ask|offer", "thanks", "thanks"]),
        ({"speaker_column": "who", "speaker": "Asker"}, ["ask", "story", "thanks", "story"]),
        ({"unit": "message"}, ["ask", "thanks", "thanks"]),
    ],
)
def test_every_kind_of_study_is_coded_and_read_back_without_flags(code, options, expected, ending):
    coded = code(data=TALK, read=ReadOptions(**options), output=f"coded.{ending}")
    assert [row["prediction"] for row in coded.rows] == expected * 3
    file = f"coded.{ending}"
    tags = read_predictors(read_labelled(TALK, predictions=file).corpus, file, LABELS)[0].tags
    assert tags.judged.all()
    assert ["|".join(sorted(compress(tags.codes, row))) or "none" for row in tags.values] == expected * 3
    other = ReadOptions(unit="sentence" if "unit" in options else "message")
    with pytest.raises(InputError, match=r"coded.* is for .*leave out --unit"):
        read_labelled(TALK, other, predictions=file)


def test_in_python_too_a_coded_file_says_how_to_read_the_table(code):
    table = [{"doc": row["dialogue"], "text": row["text"]} for row in TALK]
    code(data=table, read=ReadOptions(id_column="doc", speaker_column="none", unit="message", multi_label=True))
    labelled = [row | {"strategy": "ask; offer" if "need" in row["text"] else "thanks"} for row in table]
    report = hf_persuasion.evaluate(labelled, predictions="coded.csv")
    material = read_material(table, ReadOptions(), predictions=["coded.csv"])
    assert "--id-column doc --multi-label --unit message --speaker-column none" in sample_command(read=material.read)
    assert (report["requests"], report["unit"]) == (3, "message")
    assert report["predictors"][0]["sentences"]["macro_f1"]["value"] == 1


def test_the_other_side_is_shown_and_not_coded(code, server):
    coded = code(
        data=TALK[:3], read=ReadOptions(speaker_column="who", speaker="giver", unit="message", multi_label=True)
    )
    [call] = server.calls
    shown = [(turn.get("number"), turn["speaker"], turn["text"]) for turn in json.loads(call.message)]
    assert shown == [(number, row["who"], row["text"]) for number, row in zip([None, 1, None], TALK, strict=False)]
    [schema] = call.body["response_format"]["json_schema"]["schema"]["properties"].values()
    assert (schema["type"], schema["items"]["enum"]) == ("array", list(LABELS))
    assert [(row["speaker"], row["position"]) for row in coded.rows] == [("giver", 2)]
    assert "of both sides" in coded.plan[1]


def test_answers_to_one_kind_of_question_are_not_taken_for_another(code, server):
    kinds = [{}, {"multi_label": True}, {"unit": "message"}, {"unit": "message", "multi_label": True}]
    for options in kinds * 2:
        code(data=["I need it."], read=ReadOptions(**options))
    assert len(server.calls) == len(kinds)


@pytest.mark.parametrize(
    "reply, expected",
    [
        ('{"1": ["ASK", "small talk", "ask"], "2": []}', ["ask|Small talk", "none"]),
        ('{"1": "ask", "2": ["None"]}', ["ask", "none"]),
        ('{"1": ["ask", "joy"], "2": []}', None),
        ('{"1": [["ask"]], "2": null}', None),
    ],
)
def test_a_reply_may_list_codes(reply, expected):
    prompt = Prompt(Codebook(dict.fromkeys(PROMPT.codes, "")), Corpus("", [], multi_label=True))
    assert prompt.read(reply, 2) == expected
    assert PROMPT.read(reply, 2) is None
