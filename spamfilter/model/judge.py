"""Counts and a message become a score, a label and reasons."""

import math
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from spamfilter.learners import multinomial, scoring
from spamfilter.learners.multinomial import HAM, SPAM, Evidence
from spamfilter.model.counts import LOG_STEPS, Counts, log_scale
from spamfilter.model.lesson import Lesson
from spamfilter.model.personal import Layer
from spamfilter.model.reasons import feature_reasons, token_reasons
from spamfilter.reading import Message
from spamfilter.reading.features import features
from spamfilter.reading.tokens import Ids, Tokenizer, gains
from spamfilter.results import SPAM_POINTS, Label, Reason, Verdict, VerdictLabel
from spamfilter.settings import Settings

# Keeps a feature that has never varied in one class from deciding alone.
_VARIANCE_FLOOR = (0.25 * LOG_STEPS) ** 2


class Opinion(NamedTuple):
    """A model's log-odds, or None if it cannot say, and how to find its reasons if asked."""

    score: float | None
    reasons: Callable[[], list[Reason]] = list


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


class Judge:
    def __init__(self, settings: Settings) -> None:
        self._alpha, self._prior = settings.alpha, settings.spam_prior
        self._shift = _logit(settings.spam_prior or 0.5)
        self._spam_from = _logit(settings.spam_threshold)
        self._ham_up_to = _logit(settings.ham_threshold)

    def default(
        self, message: Message, tokenizer: Tokenizer, counts: Counts, layer: Layer | None
    ) -> Opinion:
        ids = tokenizer.tokens(message)
        evidence = _evidence(ids, counts, layer)
        terms = scoring.terms(evidence, gains(ids), self._alpha)
        return Opinion(
            self._log_odds(float(terms.sum()), evidence),
            lambda: token_reasons(tokenizer.spellings(message), ids, evidence, terms),
        )

    def multinomial(
        self, message: Message, tokenizer: Tokenizer, counts: Counts, layer: Layer | None
    ) -> Opinion:
        ids = tokenizer.tokens(message)
        evidence = _evidence(ids, counts, layer)
        if not all(evidence.lessons):
            return Opinion(None)
        joint = multinomial.log_joint(evidence, self._alpha, self._prior)

        def reasons() -> list[Reason]:
            ham, spam = multinomial.log_likelihoods(evidence, self._alpha).T
            return token_reasons(tokenizer.spellings(message), ids, evidence, spam - ham)

        return Opinion(float(joint[SPAM] - joint[HAM]), reasons)

    def gaussian(self, message: Message, counts: Counts) -> Opinion:
        values = features(message)
        with counts.lock:
            lessons = tuple(counts.tokens.lessons)
            ham, spam = counts.gaussian.log_likelihoods(log_scale(values), _VARIANCE_FLOOR).T
        if not all(lessons):
            return Opinion(None)
        prior = multinomial.log_prior(lessons, self._prior)
        score = prior[SPAM] - prior[HAM] + (spam - ham).sum()
        return Opinion(float(score), lambda: feature_reasons(values, spam - ham))

    def weighed(self, lesson: Lesson, counts: Counts, layer: Layer | None = None) -> Lesson:
        """The lesson with the weight that it earns against these counts, and their verdict."""
        ids = lesson.ids
        evidence = _evidence(ids, counts, layer)
        raw = float(scoring.terms(evidence, gains(ids), self._alpha).sum())
        weight = scoring.weight(raw, lesson.spam, evidence)
        return replace(lesson, weight=weight, before=self._label(self._log_odds(raw, evidence)))

    def verdict(
        self, message: Message, opinion: Opinion, taught: Label | None, *, explain: bool
    ) -> Verdict:
        score = opinion.score or 0.0
        label = taught or self._label(opinion.score)
        # Two points for each unit of log-odds, but never on the wrong side of the label.
        points = round(SPAM_POINTS + 2 * (score - self._spam_from), 1)
        if (points >= SPAM_POINTS) != (label == "spam"):
            points = SPAM_POINTS if label == "spam" else 0.0 if taught else SPAM_POINTS - 0.1
        verdict = Verdict(
            label, scoring.logistic(score), score, points, message.id.hex(), bool(taught)
        )
        if not explain:
            return verdict
        reasons = [Reason("taught", "lesson", 0.0)] * bool(taught)
        if opinion.score is not None:
            reasons += opinion.reasons()
        subject = next((f"{v}\n\n" for name, v in message.headers if name == "subject"), "")
        return replace(verdict, reasons=reasons, text=subject + message.text)

    def _log_odds(self, raw: float, evidence: Evidence) -> float | None:
        return scoring.log_odds(raw, evidence) + self._shift if all(evidence.lessons) else None

    def _label(self, score: float | None) -> VerdictLabel:
        if score is None:
            return "unsure"
        return (
            "spam" if score >= self._spam_from else "ham" if score <= self._ham_up_to else "unsure"
        )


def _evidence(ids: Ids, counts: Counts, layer: Layer | None) -> Evidence:
    shared = counts.evidence(ids)
    if layer is None or not layer.ranks:
        return shared
    own = layer.evidence(ids)
    return Evidence(
        shared.rows + own.rows,
        tuple(map(sum, zip(shared.totals, own.totals, strict=True))),
        tuple(map(sum, zip(shared.lessons, own.lessons, strict=True))),
        max(shared.vocabulary, own.vocabulary),
    )
