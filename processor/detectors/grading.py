"""What a score means. Telemetry gives neither its scale nor, as a rule, which way is better."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.scores import Score
from seamline.processor.settings import Threshold

_WORD = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_VIRTUE = lazy_regex(
    r"accura|adheren|coheren|complete|complian|concise|consisten|correct|factual|faithful|fluen|grounded|helpful"
    r"|precision|quality|recall|relevan|resolution|resolved|safe|success|truthful|useful|valid"
)
_VICE = lazy_regex(
    r"bias|error|hallucinat|harm(?!less|on)|hate|in(?:accura|coheren|complete|consisten|correct|valid)|irrelevan"
    r"|leak|loss|offensive|perplexity|pii|profan|risk|toxic|un(?:faithful|grounded|helpful|safe)|violat|violen"
)
# These judge what the agent was given, and not what it made.
_OF_INPUT = {"input", "user", "prompt", "jailbreak", "injection", "sentiment"}
_NEGATIONS = {"no", "non", "not", "free", "without", "anti", "absence", "resistance"}
_VERDICTS = {
    **dict.fromkeys(("pass", "passed", "good", "ok", "excellent", "acceptable", "approved"), True),
    **dict.fromkeys(("fail", "failed", "failure", "bad", "poor", "wrong", "unacceptable", "rejected"), False),
}
_QUESTIONS = {"is", "has", "contains"}
_PRESENT = {"yes": True, "true": True, "high": True, "no": False, "false": False, "low": False}
_SCALES = ((0, 1), (1, 5), (0, 10), (0, 100))
# As shares of the scale: how far a score must fall, and what it must then be under. Judges are noisy.
_FALL = 0.3
_FAIR = 0.6


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def _is_good(words: list[str]) -> bool | None:
    """Whether these words name something that one wants more of."""
    vice, virtue = (any(map(kind.match, words)) for kind in (_VICE, _VIRTUE))
    return None if vice == virtue else virtue == _NEGATIONS.isdisjoint(words)


@dataclass(eq=False)
class Grade:
    score: Score
    rule: Threshold | None

    @classmethod
    def of(cls, score: Score, rules: tuple[Threshold, ...]) -> "Grade | None":
        """None for a score that says nothing of an agent's work."""
        name = score.name.casefold()
        rule = next((each for each in reversed(rules) if fnmatchcase(name, each.name.casefold())), None)
        return cls(score, rule) if rule or _OF_INPUT.isdisjoint(_words(score.name)) else None

    @cached_property
    def sign(self) -> int:
        """1 if higher is better, -1 if lower is, and 0 if that is not known."""
        rule, lower = self.rule, self.score.lower_is_better
        if rule and rule.lower_is_better is not None:
            lower = rule.lower_is_better
        elif rule and (rule.min is None) != (rule.max is None):
            lower = rule.min is None
        elif lower is None and (good := _is_good(_words(self.score.name))) is not None:
            lower = not good
        return 0 if lower is None else -1 if lower else 1

    @cached_property
    def verdict(self) -> tuple[bool | None, str]:
        """Whether it passes and, if not, by what. The user's word comes first, then the evaluator's."""
        rule, value, label = self.rule, self.score.value, self.score.label
        if rule and label.casefold() in [each.casefold() for each in rule.failing_labels]:
            return False, "a failing label"
        if rule and value is not None and (rule.min is not None or rule.max is not None):
            if rule.min is not None and value < rule.min:
                return False, f"under the minimum of {rule.min:g}"
            if rule.max is not None and value > rule.max:
                return False, f"over the maximum of {rule.max:g}"
            return True, ""
        if rule and rule.failing_labels and label:
            return True, ""
        if (passes := self._by_label()) is not None:
            return passes, "a failing label"
        if value is not None and (threshold := self.score.threshold) is not None and self.sign:
            return (value - threshold) * self.sign >= 0, f"its evaluator's threshold is {threshold:g}"
        # A classifier has labels of its own, and gives its worst one a zero.
        if label and value == 0 and self.score.lower_is_better is False and "error" not in _words(label):
            return False, "a failing label"
        return None, ""

    @property
    def fails(self) -> bool:
        return self.verdict[0] is False

    def fell_from(self, earlier: "Grade") -> bool:
        before, after = earlier.score.value, self.score.value
        if before is None or after is None or earlier.score.judge != self.score.judge:
            return False
        sign = self.sign or 1
        fall = round((before - after) * sign, 6)
        if self.rule and self.rule.max_drop is not None:
            return fall > self.rule.max_drop
        if self.verdict[0] or not (scale := _scale(before, after)):
            return False
        low, high = scale
        standing = (after - low if sign > 0 else high - after) / (high - low)
        return round(fall / (high - low), 6) >= _FALL and round(standing, 6) <= _FAIR

    def _by_label(self) -> bool | None:
        words, name = _words(self.score.label), _words(self.score.name)
        # Pydantic Evals labels every false as `fail`, even the answer to `is_toxic`.
        is_answer = (self.score.value, words) in ((0, ["fail"]), (1, ["pass"]))
        if is_answer and not _QUESTIONS.isdisjoint(name[:1]) and _is_good(name) is False:
            return True if self.score.value == 0 else None
        if len(words) == 1 and words[0] in _PRESENT:
            good = _is_good(name)
            return None if good is None else good == _PRESENT[words[0]]
        if len(words) == 1 and words[0] in _VERDICTS:
            return _VERDICTS[words[0]]
        # An evaluator that broke says `error`, and `partially correct` is no verdict.
        plain = [word for word in words if word not in _NEGATIONS]
        return _is_good(words) if len(plain) == 1 and plain != ["error"] else None


def _scale(one: float, other: float) -> tuple[int, int] | None:
    """The smallest usual one that holds both, unless they look as if they came from two."""
    least, most = sorted((one, other))
    if 0 < least < 1 < most or 0 < least <= 10 < most:
        return None
    return next(((low, high) for low, high in _SCALES if low <= least and most <= high), None)
