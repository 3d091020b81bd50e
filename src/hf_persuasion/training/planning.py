"""Roughly what a run's stages cost, in seconds of one core, for the progress bar."""

from ..data.request import Request
from .settings import WORD_LAYERS, Settings
from .stages import FINISHING, LABELLING, OUTCOME, READING, READING_COST, TAGGER, TEACHER, fold_stage
from .tagger.texts import Texts
from .teacher import fine_tunes
from .teacher.pool import count_sentences

# For each sentence.
_FINE_TUNE, _LABEL = 0.04, 0.003
_STUDENT = {"convolution": 0.0007, "gru": 0.004}


def tagger_costs(texts: Texts, table: list[Request], frozen: bool, settings: Settings) -> dict[str, float]:
    labels, sentences = count_sentences(texts.labelled), count_sentences(texts.requests)
    taught = settings.teacher is not None and not texts.self_taught
    tunes = taught and not frozen and fine_tunes(labels, settings)
    read = count_sentences(table if frozen else texts.requests[: texts.real if tunes else texts.taught])
    quick = settings.encoder in WORD_LAYERS and settings.arch == "hier"
    student = 0 if frozen else sentences * (_STUDENT[settings.encoder] if quick else _FINE_TUNE)
    folds = {fold_stage(fold): student * (quick or fold == texts.checked[0]) for fold in texts.checked}
    teacher = {READING: READING_COST * read * taught, TEACHER: _FINE_TUNE * labels * tunes}
    return folds | teacher | {LABELLING: _LABEL * sentences * tunes, TAGGER: student + 2}


def other_costs(table: list[Request], outcomes: int) -> dict[str, float]:
    return {OUTCOME: (2 + 0.002 * outcomes) * bool(outcomes), FINISHING: 2 + 0.0003 * len(table)}
