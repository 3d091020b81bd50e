"""Words, in any script, and a plain tagger that reads them."""

import re

import numpy as np
from scipy import sparse
from scipy.special import softmax

from ...labelling.matrix import LabelMatrix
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
        from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
        from sklearn.preprocessing import normalize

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

    def probabilities(self, labels: LabelMatrix, learn: np.ndarray, predict: np.ndarray) -> np.ndarray:
        """Learn from the rows `learn` of `labels`, and tag the rows `predict`."""
        from sklearn.linear_model import LogisticRegression

        learn = learn[:: len(learn) // _MOST_SENTENCES + 1]
        features = self.counts[learn] @ self.word_features
        used = np.unique(features.indices)
        design = sparse.hstack((self.places[learn], features[:, used]), "csr")
        words_used, counts = self.word_features[:, used], self.counts[predict]

        def chances(targets: np.ndarray, kinds: int) -> np.ndarray:
            result = np.zeros((len(predict), kinds))
            if len(classes := np.unique(targets)) < 2:
                result[:, classes] = 1
                return result
            model = LogisticRegression(C=10, tol=1e-3, max_iter=300).fit(design, targets)
            places, words = np.split(model.coef_.T, [self.places.shape[1]])
            logits = counts @ (words_used @ words) + self.places[predict] @ places + model.intercept_
            result[:, classes] = softmax(np.pad(logits, ((0, 0), (int(len(classes) == 2), 0))), axis=1)
            return result

        if labels.multi_label:
            return np.column_stack([chances(1 * (own > 0.5), 2)[:, 1] for own in labels.values[learn].T])
        return chances(labels.values[learn].argmax(1), len(labels.codes))
