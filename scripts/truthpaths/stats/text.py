"""The baseline that sees no activations: a bag of the words of question and answer."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from truthpaths.stats.folds import FOLDS

C = 10.0  # rows of tf-idf have length 1, so C = 1 would leave the baseline weaker than it need be


def text_logits(
    questions: Sequence[str], responses: Sequence[str], wrong: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Held-out logits of hallucination."""
    texts = [
        f"{question} {response}" for question, response in zip(questions, responses, strict=True)
    ]
    counts = HashingVectorizer(token_pattern=r"\w+", alternate_sign=False, norm=None).transform(
        texts
    )
    counts = counts[:, np.union1d(counts.indices, [0])]
    logits = np.zeros(len(texts))
    for fold in range(FOLDS):
        if (held := folds == fold).any():
            words = TfidfTransformer(sublinear_tf=True).fit(counts[~held]).transform(counts)
            fit = LogisticRegression(C=C, max_iter=1000).fit(words[~held], wrong[~held])
            logits[held] = fit.decision_function(words[held])
    return logits
