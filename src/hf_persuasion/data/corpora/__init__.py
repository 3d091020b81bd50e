"""The public corpora, each as rows in the record shape with a `split` column."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...files import PathLike
from ..request import Row
from . import borrow, kiva, kiva_forum, raop
from .sources import data_folder


@dataclass(frozen=True)
class CorpusInfo:
    title: str
    load: Callable[[Path | None], list[Row]]
    credit: str
    licence: str
    context: tuple[str, ...] = ()


_LABELLED_BY = "collected and labelled by the team of Shaikh et al. 2020 and Chen & Yang 2021"
_REPOSITORY = "https://github.com/SALT-NLP/Persuasion_Strategy_WVAE"

CORPORA = {
    "borrow": CorpusInfo(
        "Loan requests from r/Borrow",
        borrow.load,
        f"Requests {_LABELLED_BY} ({_REPOSITORY}); further texts from https://github.com/qbatten/rborrow.",
        "The sources state no licence.",
    ),
    "raop": CorpusInfo(
        "Requests from Random Acts of Pizza",
        raop.load,
        f"Requests {_LABELLED_BY} ({_REPOSITORY}); further requests from Althoff, Danescu-Niculescu-Mizil & "
        "Jurafsky 2014.",
        "The labelled requests have no stated licence. Althoff et al. ask that their paper be cited.",
    ),
    "kiva": CorpusInfo(
        "Kiva loan descriptions",
        kiva.load,
        "Kiva's public loan snapshot (https://www.kiva.org).",
        "Kiva's own terms apply and have not been checked. The Haiti extract at "
        "https://github.com/tipanverella/kiva-ayiti is in an MIT-licensed repository.",
        context=("loan_amount",),
    ),
    "kiva-forum": CorpusInfo(
        "Kiva team-forum messages",
        kiva_forum.load,
        "Collected and labelled by the team of Yang et al. 2019.",
        "The corpus was never released.",
    ),
}


def load_corpus(name: str, source: PathLike | None = None) -> list[Row]:
    if name not in CORPORA:
        raise ValueError(f"no corpus is named {name!r}; choose from {', '.join(CORPORA)}")
    return CORPORA[name].load(data_folder(source))
