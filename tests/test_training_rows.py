"""A model's record of the rows that it learned from."""

from hf_persuasion import load_pipeline, suggest
from hf_persuasion.judging import training_rows
from hf_persuasion.judging.training_rows import honest_results


def test_a_loaded_model_reads_its_record_once(monkeypatch):
    reads, load, pipe = [], training_rows.load_file, load_pipeline()
    monkeypatch.setattr(training_rows, "load_file", lambda path: reads.append(path) or load(path))
    for text in ("Please help.", "Thank you."):
        suggest(text, pipe)
    assert len(reads) == 1


def test_a_missing_record_is_told_without_a_path_and_not_of_the_packages_own_model(monkeypatch, caplog, tmp_path):
    monkeypatch.setattr(training_rows, "PRIVATE_FILE", "absent")
    list(honest_results(pipe := load_pipeline(), ["Please help."]))
    assert "too sure" not in caplog.text
    pipe.save_pretrained(tmp_path)
    list(honest_results(load_pipeline(tmp_path), ["Please help."]))
    assert ("too sure" in caplog.text, tmp_path.name in caplog.text) == (True, False)
