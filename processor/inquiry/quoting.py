"""A run's text as an explanation quotes it: masked, on one line, and short."""

from seamline.processor.detectors.accusation import quote
from seamline.processor.inquiry.veil import Veil
from seamline.processor.runs.model import Action

_LENGTH = 200


class Quoter:
    def __init__(self, veil: Veil) -> None:
        self._veil = veil
        self._quoted: dict[tuple[str, int], str] = {}

    def __call__(self, text: str, length: int = _LENGTH) -> str:
        if (text, length) not in self._quoted:
            self._quoted[text, length] = quote(self._veil(text), length)
        return self._quoted[text, length]

    def result(self, action: Action) -> str:
        return self(action.result or action.step.error) if action.ran else ""
