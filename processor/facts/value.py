"""A value: an id, an amount, a date and so on, as found in a text."""

from dataclasses import dataclass
from enum import StrEnum

from seamline.processor.facts.words import name_stems, ordered_stems, sentences
from seamline.processor.memo import by_text


class ValueKind(StrEnum):
    ID = "id"
    NUMBER = "number"
    DATE = "date"
    TIME = "time"
    EMAIL = "email"
    PHONE = "phone"
    ADDRESS = "address"
    NAME = "name"
    PATH = "path"
    SECRET = "secret"
    FIELD = "field"
    """A short word or flag that is the whole value of a JSON field."""


_IDENTIFYING = {
    ValueKind.ID,
    ValueKind.EMAIL,
    ValueKind.PHONE,
    ValueKind.ADDRESS,
    ValueKind.PATH,
    ValueKind.SECRET,
}


@dataclass(slots=True, eq=False)
class Value:
    """Values are cached and shared, so nothing changes one after it has been found."""

    kind: ValueKind
    text: str
    keys: tuple[str, ...]
    """Its normal form. There are several where the spelling is ambiguous, the likeliest first."""
    amounts: tuple[float, ...] = ()
    precision: float = 0.0
    """The size of a number's last digit."""
    unit: str = ""
    year: int = 0
    spelled: bool = False
    """A number in words. These account for others, but are too often idiom to count as facts."""
    negative: bool = False
    """Amounts are kept without their sign, since a dash is as often a hyphen."""
    field: str = ""
    left: str = ""
    right: str = ""

    def in_field(self, path: str, unit: str) -> "Value":
        # Spelled out, since `dataclasses.replace` would take a third of the time of reading JSON.
        return Value(
            self.kind,
            self.text,
            self.keys,
            self.amounts,
            self.precision,
            unit,
            self.year,
            self.spelled,
            self.negative,
            path,
            self.left,
            self.right,
        )

    @property
    def identifies(self) -> bool:
        """Whether it picks out one thing, so that meeting it twice is no coincidence."""
        if self.kind is ValueKind.NUMBER:
            return not self.unit and self.text.isdecimal() and len(self.text) >= 5 and self.text[-3:] != "000"
        return self.kind in _IDENTIFYING

    @property
    def label(self) -> frozenset[str]:
        """The stems that say what it is a value of: its field's name, or the words beside it."""
        nearby, noun = _last_stems(self.left), self.noun
        if noun:
            # After a comma, it is the next item of a list.
            nearby = frozenset([noun]) if self.left.endswith(", ") else nearby | {noun}
        return nearby or name_stems(" ".join(self.field.split(".")[-2:]))

    @property
    def noun(self) -> str:
        """What a number counts: the stem of `guests` in `12 guests`."""
        if self.kind is not ValueKind.NUMBER:
            return ""
        word = self.right.removeprefix(" ").partition(" ")[0]
        return _first_stem(word) if word[:1].isalpha() else ""


@by_text
def _last_stems(left: str) -> frozenset[str]:
    return frozenset(ordered_stems(sentences(left + "x")[-1][:-1])[-2:])


@by_text
def _first_stem(word: str) -> str:
    return next(iter(ordered_stems(word)), "")
