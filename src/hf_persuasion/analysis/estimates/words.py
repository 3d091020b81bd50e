"""Words, in any script, and a plain tagger that reads them."""

import re

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from ...models.layout import Layout
from ...models.markup import strip_markup

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# Python's \w leaves out combining marks, which many scripts write vowels with.
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0980-\u0eff])"
WORD = re.compile(rf"[{_UNSPACED}]|{_LETTER}+(?:['’]{_LETTER}+)?")

_TOKEN = re.compile(rf"{WORD.pattern}|\S")
_DIGITS = re.compile(r"\d+")
_MOST_SENTENCES = 5_000


class WordTagger:
    """Logistic regression on words, their spelling and the sentence's place. It is quick enough to fit once a fold."""

    def __init__(self, sentences: list[str], requests: Layout) -> None:
        words = CountVectorizer(
            analyzer=lambda text: _TOKEN.findall(_DIGITS.sub("0", strip_markup(text).casefold())) or [""]
        )
        self.counts = sparse.csr_array(normalize(words.fit_transform(sentences).sign()))
        # Spelling is worked out once a word, not once a use.
        spelling = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), use_idf=False)
        vocabulary = [word[:30] or "_" for word in words.get_feature_names_out()]
        self.word_features = sparse.hstack((sparse.eye(len(vocabulary)), spelling.fit_transform(vocabulary)), "csr")
        last = requests.lengths[requests.owner] - 1
        sizes = np.log1p(np.diff(self.counts.indptr))
        self.places = 0.4 * np.column_stack((requests.position == 0, requests.position == last, sizes - sizes.mean()))

    def probabilities(self, labels: np.ndarray, learn: np.ndarray, predict: np.ndarray) -> np.ndarray:
        """Learn from the rows `learn` of `labels`, which has a column a strategy, and tag the rows `predict`."""
        learn = learn[:: len(learn) // _MOST_SENTENCES + 1]
        targets, result = labels[learn].argmax(1), np.zeros((len(predict), labels.shape[1]))
        if len(classes := np.unique(targets)) < 2:
            result[:, classes] = 1
            return result
        features = self.counts[learn] @ self.word_features
        used = np.unique(features.indices)
        model = LogisticRegression(C=10, tol=1e-3, max_iter=300)
        model.fit(sparse.hstack((self.places[learn], features[:, used]), "csr"), targets)
        places, words = np.split(model.coef_.T, [self.places.shape[1]])
        logits = self.counts[predict] @ (self.word_features[:, used] @ words) + self.places[predict] @ places
        logits += model.intercept_
        result[:, classes] = softmax(np.pad(logits, ((0, 0), (int(len(classes) == 2), 0))), axis=1)
        return result
