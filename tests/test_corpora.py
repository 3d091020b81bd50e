import hashlib
import os
import pickle
from collections import Counter

import pytest

from hf_persuasion.data.corpora import load_corpus
from hf_persuasion.data.corpora.reddit import BLOB_IDS
from hf_persuasion.data.corpora.sources import download, read_pickle
from hf_persuasion.data.request import duplicate_key


def blob_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


@pytest.mark.parametrize(("name", "sizes", "classes"), [("borrow", (900, 400, 400), 6), ("raop", (300, 200, 300), 7)])
def test_the_authors_splits_and_no_overlap(corpora, name, sizes, classes):
    rows = load_corpus(name, corpora)
    counts = Counter(row["split"] for row in rows)
    assert (counts["train"], counts["validation"], counts["test"]) == sizes
    assert len({label for row in rows for label in row["strategies"] or ()}) == classes
    assert len({row["id"] for row in rows}) == len(rows)
    held_out = {duplicate_key(row["text"]) for row in rows if row["split"] in ("validation", "test")}
    assert not held_out & {duplicate_key(row["text"]) for row in rows if row["split"] == "unlabeled"}
    assert not any(
        word in column for column in rows[-1] for word in ("retrieval", "giver", "flair", "edited", "username")
    )


def test_the_pins_are_the_files(corpora):
    present = [name for name in BLOB_IDS if (corpora / "wvae" / name).exists()]
    assert [blob_id((corpora / "wvae" / name).read_bytes()) for name in present] == [BLOB_IDS[name] for name in present]
    assert present


def test_kiva_is_split_by_time(corpora):
    rows = load_corpus("kiva", corpora)
    assert [row["split"] for row in rows] == sorted(
        (row["split"] for row in rows), key=["train", "validation", "test"].index
    )
    assert [row["posted_time"] for row in rows] == sorted(row["posted_time"] for row in rows)
    assert not any("<br" in row["text"] or "\\r\\n" in row["text"] for row in rows)


def test_kivas_csv_snapshot(tmp_path):
    (tmp_path / "loans.csv").write_text(
        "LOAN_ID,ORIGINAL_LANGUAGE,DESCRIPTION,DESCRIPTION_TRANSLATED,LOAN_AMOUNT,STATUS,POSTED_TIME,NUM_LENDERS_TOTAL\n"
        "1,French,Bonjour,Hello<br />there,100,funded,2020-02-01 10:00:00.000 +0000,4\n"
        "2,English,Hi,,50,expired,2020-01-01 10:00:00.000 +0000,1\n"
        "3,English,Open,,50,fundRaising,2020-03-01 10:00:00.000 +0000,1\n"
    )
    rows = load_corpus("kiva", tmp_path / "loans.csv")
    assert [(row["id"], row["text"], row["outcome"]) for row in rows] == [("2", "Hi", 1), ("1", "Hello\nthere", 4)]


def test_the_kiva_forum_layout(tmp_path):
    (tmp_path / "labeled.csv").write_text("id,team,s1,l1,s2,l2\n7,x,Ends soon.,6,I lent.,,,,,,,,,\n")
    (tmp_path / "unlabeled.csv").write_text("8,Please look.\n")
    (tmp_path / "lenders.pkl").write_bytes(pickle.dumps({7: 3, 8: 0}))
    rows = load_corpus("kiva-forum", tmp_path)
    assert [(row["strategies"], row["outcome"]) for row in rows] == [(["scarcity", None], 3), (None, 0)]


def test_the_authors_unlabelled_file_is_used_when_present(tmp_path):
    folder = tmp_path / "wvae" / "borrow"
    folder.mkdir(parents=True)
    files = {
        "labeled_data": {"a": [["Hi."], [9]]},
        "label_mapping": {9: 5},
        "mid2target": {"a": 1, "b": 0},
        "unlabeled_data": {"a": "Hi.", "b": "Help.", "c": float("nan")},
    }
    for name, content in files.items():
        (folder / f"{name}.pkl").write_bytes(pickle.dumps(content))
    assert [(row["id"], row["outcome"], row["split"]) for row in load_corpus("borrow", tmp_path)] == [
        ("a", 1, "train"),
        ("b", 0, "unlabeled"),
    ]


def test_a_download_is_kept_only_if_it_is_the_pinned_file(tmp_path):
    (source := tmp_path / "file").write_bytes(b"content")
    with pytest.raises(ValueError, match="not the pinned file"):
        download(source.as_uri(), blob_id(b"other"))
    assert download(source.as_uri(), blob_id(b"content")).read_bytes() == b"content"


def test_a_pickle_that_would_run_code_is_refused(tmp_path):
    (path := tmp_path / "a.pkl").write_bytes(pickle.dumps(os.getcwd))
    with pytest.raises(ValueError, match="asks to run"):
        read_pickle(path)
