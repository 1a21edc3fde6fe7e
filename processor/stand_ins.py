"""Text with each value replaced by a stand-in that names its kind: `Pay [name] [amount] by [date].`

The fact finders name what they can. They are tuned to raise no false alarm, and here a miss is the worse
mistake, so a second sweep takes what else has a digit, a capital within a sentence or the look of a login.
Unlike the stand-ins of `masking.py`, these hold no hash: two names look the same.
"""

import re
from collections.abc import Collection, Iterator
from typing import Any

from seamline.processor.documents import MAX_DEPTH, document, parse, spell
from seamline.processor.facts.units import is_money
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

ANY_VALUE = "[value]"

_LONGEST = 200_000
_LONGEST_SENTENCE = 2000
# A JSON field of up to this many words is a value, whatever the words, unless they are a sentence.
_SHORT = 4
_SHORTEST_SENTENCE = 3
# `No one` and `the two of you` are prose.
_LEAST_SPELLED = 3

_HASHED = lazy_regex(
    r"(?P<secret>\[secret [0-9a-f]{8}\](?: \d{4}\b)?)|\S?\*\*\*[0-9a-f]{8}(?:@|%40)[\w.-]*\w"
)
_ESCAPED_SPACE = lazy_regex(r"\\{1,8}[nrt]")
# In a document that was cut short, and so does not parse.
_QUOTED_FIELD = lazy_regex(r"""(["']\s?:\s?\\{0,7}["'])([^"'\\\n]{1,80})(?=\\{0,7}["']|…?$)""")
_WORD = lazy_regex(r"@?\w+(?:[-.@/:+]\w+)*")
_LOGIN = lazy_regex(r"@|\w\w[._/]\w\w")
_OPENS_SENTENCE = lazy_regex(r"(?:^|[.!?\n])[\s\"'*#-]*$")
_TITLED = lazy_regex(r"\b(?:Mr|Mrs|Ms|Mx|Dr|Prof|M|Mme|Sr|Sra)\. \w+")
_STAND_IN = lazy_regex(r"\[[a-z]{1,12}\]")

_IDENTIFIER = lazy_regex(r"[^\W\d]+(?:[- ][^\W\dA-Z]+){0,2}|[a-z_][A-Za-z_]*\d{1,2}[A-Za-z_]*")
_FIELD_IN_SENTENCE = lazy_regex(
    r"(?<=\().+(?=\)\.?$)|(?<=^The state field ).+(?= was )"
    r"|(?<=^The value of ).+(?= (?:was|changed|lost) )"
)
_TOOL_IN_SENTENCE = r"(?:(?<=\b[Tt]ool )|(?<=\bcalled )|(?<=\btried )|(?<=\bresult of ))[\w.-]{1,200}"
_COUNT = r"(?<!\S)\d{1,3}(?:,\d{3})*(?=,? [a-z]|\.$)"


def stand_in(kind: str) -> str:
    return ANY_VALUE if kind == ValueKind.FIELD or not _STAND_IN.fullmatch(f"[{kind}]") else f"[{kind}]"


@by_text
def masked_text(text: str) -> str:
    """A message, or any other content. A document keeps its shape and the names of its fields."""
    parsed = document(text) if len(text) <= _LONGEST else text[:_LONGEST] + "…"
    return _prose(parsed) if isinstance(parsed, str) else spell(_node(parsed, 0))


def masked_value(text: str) -> str:
    """Text that may be one bare value, such as `gold`, which nothing marks as one."""
    masked = masked_text(text)
    if not text or not _is_short(text) or not isinstance(document(text), str):
        return masked
    return " ".join(_STAND_IN.findall(masked)) or ANY_VALUE


def field_name(path: str) -> str:
    """A JSON path, less the keys that are data, as in a table by order number or by person."""
    return ".".join(
        key
        if not key or _STAND_IN.fullmatch(key) or (len(key) <= 64 and _IDENTIFIER.fullmatch(key))
        else "[key]"
        for key in _without_hashes(path).split(".")
    )


def plain_sentence(sentence: str, names: Collection[str] = ()) -> str:
    """A sentence of ours, which names fields, and so may hold a key that is data.

    Counts stay, and so do tools and the `names` of agents.
    """
    known = [rf"(?<!\w){re.escape(name)}(?!\w)" for name in sorted(names, key=len, reverse=True) if name]
    sentence = sentence[:_LONGEST_SENTENCE]
    field = _FIELD_IN_SENTENCE.search(sentence)
    if field is None:
        return _around(re.compile("|".join([*known, _TOOL_IN_SENTENCE, _COUNT])), sentence)
    before, after = sentence[: field.start()], sentence[field.end() :]
    return plain_sentence(before, names) + field_name(field[0]) + plain_sentence(after, names)


def _around(kept: re.Pattern[str], sentence: str) -> str:
    pieces, at = [], 0
    for found in kept.finditer(sentence):
        pieces += [_wording(sentence[at : found.start()]), found[0]]
        at = found.end()
    return "".join([*pieces, _wording(sentence[at:])])


def _wording(text: str) -> str:
    text = "".join(_found_values(_without_hashes(text)))
    return _WORD.sub(lambda word: field_name(word[0]) if _has_digit(word[0]) else word[0], text)


def _node(node: Any, depth: int) -> Any:
    if depth > MAX_DEPTH:
        return ANY_VALUE
    if isinstance(node, dict):
        masked: dict[str, Any] = {}
        for key, item in node.items():
            name = field_name(str(key))
            masked[f"{name} {len(masked)}" if name in masked else name] = _node(item, depth + 1)
        return masked
    if isinstance(node, list | tuple | set):
        return [_node(item, depth + 1) for item in node]
    if isinstance(node, str):
        opened = parse(node)
        return masked_value(node) if isinstance(opened, str) else spell(_node(opened, depth + 1))
    if node is None:
        return None
    return "[number]" if type(node) in (int, float) else ANY_VALUE


def _prose(text: str) -> str:
    text = _TITLED.sub("[name]", _without_hashes(_ESCAPED_SPACE.sub(" ", text)))
    text = _QUOTED_FIELD.sub(_quoted_field, "".join(_found_values(text)))
    return _WORD.sub(_swept, text)


def _without_hashes(text: str) -> str:
    return _HASHED.sub(lambda found: "[secret]" if found["secret"] else "[email]", text)


def _quoted_field(found: re.Match[str]) -> str:
    if not _is_short(found[2]):
        return found[0]
    return found[1] + (" ".join(_STAND_IN.findall(found[2])) or ANY_VALUE)


def _found_values(text: str) -> Iterator[str]:
    at = 0
    for value in values(text):
        if value.spelled and not value.unit and max(value.amounts, default=0) < _LEAST_SPELLED:
            continue
        # A value knows the text before it, and not its place.
        start = text.find(value.left + value.text, max(0, at - len(value.left)))
        if start >= 0:
            yield text[at : start + len(value.left)] + _kind(value)
            at = start + len(value.left) + len(value.text)
    yield text[at:]


def _kind(value: Value) -> str:
    return "[amount]" if value.unit and is_money(value.unit) else stand_in(value.kind)


def _swept(found: re.Match[str]) -> str:
    word = found[0]
    if _has_digit(word) or _LOGIN.search(word):
        return "[id]"
    if word.islower() or not any(map(str.isupper, word)) or word == "I":
        return word
    before = found.string[max(0, found.start() - 8) : found.start()]
    # Eight spaces back is not the start of the text.
    opens = _OPENS_SENTENCE.search(before if found.start() <= 8 else "x" + before)
    return word if opens and (word.istitle() or len(word) == 1) else "[name]"


def _is_short(text: str) -> bool:
    words = len(text.split(None, _SHORT))
    return words < _SHORTEST_SENTENCE if text.rstrip().endswith((".", "!", "?")) else words <= _SHORT


def _has_digit(word: str) -> bool:
    return not word.isalpha() and any(map(str.isdigit, word))
