"""A new model's tokenizer and word vectors: from a pretrained encoder, or learned from the corpus."""

import zlib
from collections import Counter, defaultdict

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import PreTrainedModel

from ..models.markup import strip_markup
from ..models.ragged import Batch
from ..models.tokenization_persuasion import PersuasionTokenizer
from .pretrained import pretrained_encoder, stock_tokenizer
from .privacy import MIN_SOURCES

_SPECIAL_TOKENS = {"pad_token": "[PAD]", "unk_token": "[UNK]", "sep_token": "[SEP]"}
_MAX_WORDS = 30_000


def pretrained_tokenizer(name: str, option: str = "base_model") -> PersuasionTokenizer:
    base = stock_tokenizer(name, option)
    separator = base.sep_token or base.eos_token
    if separator is None or not hasattr(base, "backend_tokenizer"):
        raise ValueError(f"{name} has no fast tokenizer with a separator token; choose a BERT-style encoder")
    return PersuasionTokenizer.from_backend(
        base.backend_tokenizer,
        sep_token=separator,
        cls_token=base.cls_token,
        unk_token=base.unk_token or separator,
        pad_token=base.pad_token or separator,
    )


def corpus_tokenizer(requests: list[list[str]], sources: np.ndarray, fewest: int = MIN_SOURCES) -> PersuasionTokenizer:
    """Whole words, as in the papers, if enough sources use them."""
    normalizer, splitter = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    used = defaultdict[int, set[str]](set)
    for source, sentences in zip(sources.tolist(), requests, strict=True):
        plain = normalizer.normalize_str(" ".join(map(strip_markup, sentences)).encode(errors="replace").decode())
        used[source].update(word for word, _ in splitter.pre_tokenize_str(plain))
    counts = Counter(word for own in used.values() for word in own)
    # Ties go by the alphabet: in order of first use, they would spell out a message.
    ranked = sorted((word for word in counts if counts[word] >= fewest), key=lambda word: (-counts[word], word))
    words = [*_SPECIAL_TOKENS.values(), *ranked[:_MAX_WORDS]]
    backend = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, unk_token="[UNK]"))
    backend.normalizer, backend.pre_tokenizer = normalizer, splitter
    return PersuasionTokenizer.from_backend(backend, **_SPECIAL_TOKENS)


def input_vectors(model: PreTrainedModel) -> np.ndarray:
    return model.get_input_embeddings().get_parameter("weight").detach().cpu().numpy()


def pretrained_vectors(name: str, size: int) -> np.ndarray:
    """The encoder's input vectors, cut to `size` by PCA and made equally long."""
    vectors = input_vectors(pretrained_encoder(name))
    kept = min(size, *vectors.shape)
    reduced = normalize(PCA(kept, svd_solver="covariance_eigh").fit_transform(vectors))
    return np.pad(reduced / reduced.std(), ((0, 0), (0, size - kept)))


def cbow_vectors(batch: Batch, vocab_size: int, size: int, seed: int) -> np.ndarray:
    from gensim.models import Word2Vec

    sentences = [ids.astype(str).tolist() for ids in np.split(batch.ids, batch.sentences.ends[:-1])]
    # One worker and a fixed hash make the result repeatable.
    model = Word2Vec(
        sentences,
        vector_size=size,
        sg=0,
        min_count=1,
        workers=1,
        seed=seed,
        epochs=int(np.clip(5e6 // len(batch.ids), 5, 30)),
        hashfxn=lambda word: zlib.crc32(word.encode()),
    )
    vectors = np.zeros((vocab_size, size), dtype=np.float32)
    vectors[np.array(model.wv.index_to_key, dtype=int)] = model.wv.vectors / model.wv.vectors.std()
    return vectors


def stop_token_ids(tokenizer: PersuasionTokenizer) -> list[int]:
    """The tokens that end a sentence."""
    ids = tokenizer.backend_tokenizer.token_to_id
    return [number for stop in ".!?。।؟" if (number := ids(stop)) is not None]
