"""The baseline that sees no activations: a bag of the words of question and answer."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from truthpaths.stats.folds import FOLDS

C = 10.0  # rows of tf-idf have length 1, so C = 1 would leave the baseline weaker than it need be


def text_logits(
    questions: Sequence[str],
    responses: Sequence[str],
    wrong: np.ndarray,
    folds: np.ndarray,
    inner: bool = False,
) -> np.ndarray:
    """Held-out logits of hallucination or, with `inner`, the inner ones [model, sample]."""
    texts = [
        f"{question} {response}" for question, response in zip(questions, responses, strict=True)
    ]
    counts = HashingVectorizer(token_pattern=r"\w+", alternate_sign=False, norm=None).transform(
        texts
    )
    counts = counts[:, np.union1d(counts.indices, [0])]
    fitted: dict[frozenset[int], np.ndarray] = {}

    def without(*held: int) -> np.ndarray:
        if (key := frozenset(held)) not in fitted:
            training = ~np.isin(folds, held)
            words = TfidfTransformer(sublinear_tf=True).fit(counts[training]).transform(counts)
            fit = LogisticRegression(C=C, max_iter=1000).fit(words[training], wrong[training])
            fitted[key] = fit.decision_function(words)
        return fitted[key]

    def own(by_fold: list[np.ndarray]) -> np.ndarray:
        return np.stack(by_fold)[folds, np.arange(len(folds))]

    if inner:
        return np.stack([own([without(k, j) for j in range(FOLDS)]) for k in range(FOLDS)])
    return own([without(k) for k in range(FOLDS)])
