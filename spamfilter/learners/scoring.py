"""The default score, and the weight of a lesson. docs/how-it-decides.md gives the reasons."""

import math

import numpy as np
from numpy.typing import NDArray

from spamfilter.learners.multinomial import HAM, ONE, SPAM, WEIGHTED_HAM, WEIGHTED_SPAM, Evidence

Terms = NDArray[np.float32]

_WEIGHTED_ALPHA = 1.0
_PLAIN_SHARE = 3.5
_AGREEMENT = 0.35
_MARGIN = 1.3
_USUAL_TOKENS = 100


def terms(evidence: Evidence, gains: Terms, alpha: float) -> Terms:
    """Each token's share of the raw score."""
    if min(evidence.totals) <= 0:
        return np.zeros_like(gains)
    totals = evidence.totals
    plain_scale = math.sqrt(totals[HAM] / totals[SPAM])
    weighted_scale = math.sqrt(totals[WEIGHTED_HAM] / totals[WEIGHTED_SPAM])
    scale = [[1 / plain_scale], [plain_scale], [1 / weighted_scale / ONE], [weighted_scale / ONE]]
    counts = evidence.rows.T.astype(np.float32, order="C")
    seen = (counts[HAM] + counts[SPAM]) > 0
    counts *= np.array(scale, np.float32)
    counts[:2] += alpha
    counts[2:] += _WEIGHTED_ALPHA
    plain, weighted = np.log(counts[1::2] / counts[::2])
    size = float(gains @ gains + (gains * seen) @ gains) / 2
    weighted *= np.abs(plain) * _AGREEMENT + 1
    return (weighted * (0.8 / size**0.55 * 100**0.05) + plain * (_PLAIN_SHARE / size)) * gains


def weight(raw: float, spam: bool, evidence: Evidence) -> int:
    wrong = 0.5
    if min(evidence.lessons) > 0:
        wrong = logistic(_MARGIN - (raw if spam else -raw))
    return max(1, round(ONE * min(2, wrong * (_USUAL_TOKENS / len(evidence.rows)) ** 0.4)))


def log_odds(raw: float, evidence: Evidence) -> float:
    return 2 * raw


def logistic(score: float) -> float:
    return 0.5 + 0.5 * math.tanh(score / 2)
