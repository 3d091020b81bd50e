"""Exports a corpus as typed Parquet splits that `load_dataset` opens with no script."""

import hashlib
import json

import pyarrow
import pyarrow.parquet

from ..data.corpora import CORPORA, load_corpus
from ..data.request import Row
from ..files import PathLike
from ..outputs import OutputFolder
from .cards import render
from .masking import mask_personal_details

EXPORT_FILE = "export.json"
FORMAT_VERSION = 1

_SPLITS = ("train", "validation", "test", "unlabeled")
EXPORT_FILES = ("README.md", EXPORT_FILE, *(f"data/{split}.parquet" for split in _SPLITS))
_RECORD = {
    "id": pyarrow.string(),
    "text": pyarrow.string(),
    "sentences": pyarrow.list_(pyarrow.string()),
    "strategies": pyarrow.list_(pyarrow.string()),
    "outcome": pyarrow.int64(),
}


def export_dataset(name: str, output: PathLike, source: PathLike | None = None, *, overwrite: bool = False) -> None:
    """Write the folder `output`, replacing an earlier export there."""
    folder = OutputFolder(output, EXPORT_FILES, overwrite=overwrite)
    rows = [_masked(row) for row in load_corpus(name, source)]
    columns = dict.fromkeys([*_RECORD, *(column for column in rows[0] if column != "split")])
    table = pyarrow.table({c: pyarrow.array([row.get(c) for row in rows], _RECORD.get(c)) for c in columns})
    with folder.writing() as staged:
        (staged / "data").mkdir()
        sizes, content = {}, hashlib.sha256()
        for split in _SPLITS:
            if part := table.filter([row.get("split", "train") == split for row in rows]):
                path = staged / "data" / f"{split}.parquet"
                pyarrow.parquet.write_table(part, path)
                content.update(path.read_bytes())
                sizes[split] = len(part)
        configuration = {
            "config_name": "default",
            # datasets caches by this entry, and would otherwise give the old rows after a re-export.
            "description": f"content {content.hexdigest()[:16]}",
            "data_files": [{"split": split, "path": f"data/{split}.parquet"} for split in sizes],
        }
        corpus = CORPORA[name]
        metadata = {
            "pretty_name": corpus.title,
            "language": "en",
            "license": "unknown",
            "task_categories": ["text-classification"],
            "configs": [configuration],
        }
        card = render(
            "dataset.md", metadata, name=name, corpus=corpus, sizes=sizes, context=list(columns)[len(_RECORD) :]
        )
        (staged / "README.md").write_text(card, encoding="utf-8")
        (staged / EXPORT_FILE).write_text(
            json.dumps({"corpus": name, "format_version": FORMAT_VERSION}) + "\n", encoding="utf-8"
        )


def _masked(row: Row) -> Row:
    if row.get("sentences"):
        sentences = [mask_personal_details(sentence) for sentence in row["sentences"]]
        return row | {"text": " ".join(sentences), "sentences": sentences}
    return row | {"text": mask_personal_details(row["text"])}
