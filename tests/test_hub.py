import json
import re
import shutil
from pathlib import Path

import datasets
import pytest
from safetensors.numpy import load_file
from stand_in_hub import Hub
from support import ROOT, TEXTS, close_to, python_without_package, run_python

from hf_persuasion import checkpoint, load_pipeline
from hf_persuasion.data.reader import Reader
from hf_persuasion.hub.masking import mask_personal_details
from hf_persuasion.hub.staging import stage_model
from hf_persuasion.hub.uploading import MANIFEST, refusal
from hf_persuasion.judging.training_rows import PRIVATE_FILE

MODELS = ("persuasion-hier", "persuasion-vae")

THE_OWNERS = ("LICENSE", "handler.py", "data/extra.parquet")
# What earlier uploads left. All but the first of each is stale.
EARLIER = {
    "models/org/persuasion-vae": ("modeling_persuasion.py", "retired.py", "model-00001-of-00002.safetensors"),
    "datasets/org/kiva-forum": ("export.json", "data/test.parquet"),
    "spaces/org/persuasion": ("hf_persuasion/__init__.py", "hf_persuasion/cli.py"),
}

PUBLISH = """
import contextlib, io, json, sys
from transformers import AutoModel
from hf_persuasion import checkpoint, load_pipeline
from hf_persuasion.cli import main

results = {}
for name, command in json.loads(sys.argv[1]).items():
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        results[name] = [main(command), errors.getvalue()]
load_pipeline("persuasion-vae").push_to_hub("org/pushed-pipeline")
AutoModel.from_pretrained(checkpoint("persuasion-hier")).push_to_hub("org/pushed-model")
print(json.dumps(results))
"""


def write_forum(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "labeled.csv").write_text("1,,Ends soon.,6\n")
    (folder / "unlabeled.csv").write_text(f"2,{text}\n")
    (folder / "lenders.pkl").write_bytes(b"(dV1\nI3\nsV2\nI0\ns.")
    return folder


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """The stand-in after publishing to it with the real client, which reads its settings at import."""
    folder, hub = tmp_path_factory.mktemp("hub"), Hub()
    hub.environment = {
        "HF_ENDPOINT": hub.url,
        "HF_TOKEN": "dummy",
        "HF_HOME": str(folder / "home"),
        "HF_HUB_OFFLINE": "0",
        "HF_HUB_DISABLE_XET": "1",
    }
    messy = shutil.copytree(checkpoint(), folder / "messy")
    for name in ("optimizer.pt", "notes.csv", "model.pkl", "model-old.safetensors", PRIVATE_FILE):
        (messy / name).write_text("private")
    for repo, names in EARLIER.items():
        hub.private[repo], hub.files[repo] = True, dict.fromkeys((*names, *THE_OWNERS), b"earlier")
    hub.files["models/org/persuasion-vae"][MANIFEST] = json.dumps({"files": ["retired.py", "gone.py"]}).encode()
    commands = {name: ["model", name] for name in MODELS} | {
        "again": ["model", MODELS[0]],
        "messy": ["model", str(messy), "--public"],
        "messy made private": ["model", str(messy)],
        "dataset": ["dataset", "kiva-forum", "--source", str(write_forum(folder / "forum", "Mail me@example.org"))],
        "metrics": ["metrics"],
        "space": ["space"],
        "dry": ["space", "--name", "dry", "--dry-run"],
        "forbidden": ["metrics", "--namespace", "forbidden"],
        "unpaid": ["metrics", "--namespace", "unpaid"],
        "broken": ["metrics", "--namespace", "broken"],
    }
    commands = {name: ["publish", "--namespace", "org", *rest] for name, rest in commands.items()}
    hub.results = run_python(PUBLISH, json.dumps(commands), **hub.environment)
    yield hub
    hub.shutdown()
    hub.server_close()


def test_what_is_published_is_private_and_holds_nothing_else(hub):
    assert {name for name, (status, _) in hub.results.items() if status} == {
        "messy made private",
        "forbidden",
        "unpaid",
        "broken",
    }
    assert {repo for repo, private in hub.private.items() if not private and "pushed" not in repo} == {
        "models/org/messy"
    }
    assert "spaces/org/dry" not in hub.files
    assert set(hub.files["models/org/messy"]) == set(hub.files["models/org/persuasion-hier"])
    for files in hub.files.values():
        assert not {Path(name).suffix for name in files} & {".pt", ".pkl", ".bin", ".pyc", ".private"}
        assert not any(str(ROOT).encode() in content or b"/tmp/" in content for content in files.values())


def test_publishing_again_removes_our_stale_files_in_the_same_commit_and_nothing_else(hub):
    for repo, (_, *stale) in EARLIER.items():
        files = hub.files[repo]
        assert not set(stale) & set(files)
        assert {name for name, content in files.items() if content == b"earlier"} == set(THE_OWNERS)
        assert hub.commits[repo] == 1


def test_words_of_the_training_rows_need_the_users_say_and_checksums_never_go(cli, tmp_path):
    earlier = ROOT / "tests" / "format_1" / "hier"
    command = ("publish", "model", earlier, "--namespace", "org", "--dry-run")
    assert "--share-values" in cli(*command, status=1)
    assert "model.safetensors" in cli(*command, "--share-values")
    pipe = load_pipeline(shutil.copytree(earlier, tmp_path / "model"))
    stage_model(str(tmp_path / "model"), "org/model", tmp_path / "staged", share_values=True)
    sizes = [
        sum(value.size for name, value in load_file(folder / "model.safetensors").items() if name.startswith("seen"))
        for folder in (earlier, tmp_path / "staged")
    ]
    assert sizes[0] > sizes[1] == 0
    assert load_pipeline(tmp_path / "staged")(TEXTS) == close_to(pipe(TEXTS))


def test_failures_say_what_to_do(hub, cli):
    assert "exists and is public" in hub.results["messy made private"][1]
    assert "may write to this namespace" in hub.results["forbidden"][1]
    assert "paid plan" in hub.results["unpaid"][1]
    assert [status for status in (400, 401, 402, 413, 429, 503) if "token" in refusal("a/b", status, None)] == [401]
    assert "a rerun is safe" in hub.results["broken"][1]
    assert "set HF_TOKEN" in cli("publish", "metrics", "--namespace", "org", status=1)


def snippet(hub, repo):
    return re.search(r"```python\n(.*?)```", hub.files[repo]["README.md"].decode(), re.DOTALL)[1]


def test_without_the_package_published_models_and_data_load_as_their_cards_say(hub, tmp_path):
    code = f"""
import json, sys
from transformers import AutoModel
{snippet(hub, "models/org/persuasion-hier")}
{snippet(hub, "datasets/org/kiva-forum")}
names = ["org/" + name for name in sys.argv[2:]]
print(json.dumps([
    [type(AutoModel.from_pretrained(name, trust_remote_code=True)).__name__ for name in names],
    [pipeline("persuasion", model=name, trust_remote_code=True)(json.loads(sys.argv[1])) for name in names],
    list(load_dataset("org/kiva-forum")["train"]["text"]),
]))
"""
    names = (*MODELS, "pushed-model", "pushed-pipeline")
    python = python_without_package(tmp_path / "env")
    classes, results, texts = run_python(
        code, json.dumps(TEXTS), *names, python=python, cwd=tmp_path, **hub.environment
    )
    assert classes == ["HierarchicalModel", "VaeModel"] * 2
    assert results == close_to([load_pipeline(name)(TEXTS) for name in MODELS] * 2)
    assert texts == ["Ends soon.", "Mail [email]"]


def test_with_the_package_hub_ids_work_for_models_data_and_metrics(hub, tmp_path):
    code = f"""
from hf_persuasion.cli import main
{snippet(hub, "spaces/org/persuasion_sentences")}
{snippet(hub, "spaces/org/persuasion_outcome")}
assert main(["analyze", "org/kiva-forum", "--model", "org/persuasion-vae", "--output", "out.json"]) == 0
print(open("out.json").read().replace("\\n", ""))
"""
    rows = run_python(code, cwd=tmp_path, **hub.environment)
    assert [len(row["persuasion_sentences"]) for row in rows] == [1, 1]


def test_each_space_names_a_file_of_the_kind_that_its_sdk_serves(hub):
    for name, suffix in (("persuasion", ".py"), ("persuasion_outcome", ".html")):
        files = hub.files[f"spaces/org/{name}"]
        app_file = re.search(r"^app_file: (.*)", files["README.md"].decode(), re.MULTILINE)[1]
        assert app_file.endswith(suffix)
        assert files[app_file]
    assert b"python_version: '3.12'" in hub.files["spaces/org/persuasion"]["README.md"]


def test_the_space_lacks_only_what_is_private_or_for_training(hub):
    own = {path.relative_to(ROOT / "src").as_posix() for path in (ROOT / "src" / "hf_persuasion").rglob("[!._]*.*")}
    left_out = own - set(hub.files["spaces/org/persuasion"])
    assert {Path(name).suffix for name in left_out} <= {".pyc", ".typed", ".private", ".npz"}


def test_the_published_space_starts_without_the_package_installed(hub, tmp_path, bundled):
    for name, content in hub.files["spaces/org/persuasion"].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    code = """
import json, runpy, sys, gradio, gradio_client
# Hide what the Space's requirements do not bring.
sys.modules.update(dict.fromkeys(["gensim", "statsmodels", "evaluate"]))
def call(app):
    print(json.dumps(gradio_client.Client(app.local_url).predict(sys.argv[1], "Any appeal", api_name="/analyze")))
gradio.Blocks.block_thread = call
runpy.run_path("app.py")
"""
    answer = run_python(code, TEXTS[0], cwd=tmp_path, python=python_without_package(tmp_path / "env"))
    assert answer["score"] == close_to(bundled(TEXTS[0])["score"])


def test_a_re_export_loads_its_new_rows(cli, tmp_path):
    for text in ("First text", "Other text"):
        cli("dataset", "kiva-forum", "--source", write_forum(tmp_path / "forum", text), "--output", tmp_path / "data")
        assert list(datasets.load_dataset(str(tmp_path / "data"))["train"]["text"]) == ["Ends soon.", text]
    (tmp_path / "data" / "README.md").write_text("The user's own card")
    assert "--overwrite" in cli("dataset", "kiva-forum", "--output", tmp_path / "data", status=1)


@pytest.mark.parametrize("name", ["borrow", "raop", "kiva"])
def test_real_exports_keep_every_request_and_label(cli, corpora, tmp_path, name):
    cli("dataset", name, "--output", tmp_path)
    exported, original = (Reader(data).corpus().requests for data in (tmp_path, name))
    assert [(r.strategies, r.outcome, r.split) for r in exported] == [
        (r.strategies, r.outcome, r.split) for r in original
    ]
    assert not any(re.search(r"\bu/\w", request.text) for request in exported)


def test_masking():
    private = "/u/some_one, u/a-b, @handle, $cashtag, x.y@example.org, (555) 010-0199, +44 7700 900123, 555.010.0199"
    assert mask_personal_details(private) == ", ".join(["[user]"] * 4 + ["[email]"] + ["[phone]"] * 3)
    public = "I need $1,250.50 by 12/31/2024 or 2024-12-31, $300-1000 for you/me @ 10%"
    assert mask_personal_details(public) == public
