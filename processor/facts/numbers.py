"""Numbers as people write them: any grouping and decimal mark, with scale words, units and currencies."""

import re
from collections.abc import Iterator

from seamline.processor.facts.units import PERCENT, is_money, unit_named
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import UNSPACED, words
from seamline.processor.lazy_regex import lazy_regex

Found = tuple[int, int, Value]

_NUMERAL = lazy_regex(
    r"(?<![\d_])(?:\d{1,2}(?:,\d\d){1,4},\d{3}(?:\.\d{1,9})?(?!\d)"
    r"|[1-9]\d{0,2}(?P<group>[,. \u00a0\u202f'’])\d{3}(?:(?P=group)\d{3}){0,4}"
    r"(?:(?!(?P=group))[.,]\d{1,9})?(?!\d)"
    r"|\d{1,40}(?:[.,]\d{1,20})?)"
)
_LEADING_UNIT = lazy_regex(r"(?:(?:US|CA|AU|[ACR])?\$|[€£¥￥₹₩]|\b[A-Z]{3})[ \u00a0]?$")
_TRAILING_WORD = lazy_regex(
    rf"[ \u00a0\u202f-]?([%％$€£₹℃℉]|° ?[CF]|km/h|[{UNSPACED}]{{1,3}}"
    rf"|[^\W\d_]{{1,12}}[23]?(?![^\W{UNSPACED}]))"
)
# `2 M` is two million only of money, or of things that are counted.
_MOLAR = lazy_regex(r" M(?! ?(?:[$€£]|(?:USD|EUR|GBP|CHF)\b)| (?:de |d')?[a-z]{2,20}s\b)")
_DOLLARS = {"US": "USD", "American": "USD", "Canadian": "CAD", "Australian": "AUD", "Singapore": "SGD"}
_DAY_OF_MONTH = lazy_regex("[にのはまか(（]")
_SCALES = {
    **dict.fromkeys(("k", "K", "thousand", "mil", "mille", "tausend", "grand", "千"), 1e3),
    **dict.fromkeys(("万", "萬", "만"), 1e4),
    **dict.fromkeys(("lakh", "lakhs"), 1e5),
    **dict.fromkeys(
        ("M", "mn", "million", "millions", "millones", "milhão", "milhões", "Mio", "Millionen"), 1e6
    ),
    **dict.fromkeys(("crore", "crores"), 1e7),
    **dict.fromkeys(("亿", "億"), 1e8),
    **dict.fromkeys(("bn", "billion", "milliard", "milliards", "Mrd", "bilhões"), 1e9),
}
# After a currency, these are no units.
_MONEY_SCALES = {**dict.fromkeys(("m", "mm", "mln", "mio"), 1e6), **dict.fromkeys(("b", "bn", "bln"), 1e9)}
_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen twenty",
    "zéro - deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize - - - "
    "vingt",
    "cero uno - tres cuatro cinco seis siete ocho nueve diez - doce trece catorce quince - - - - veinte",
    "- - dois três quatro cinco seis sete oito nove dez onze doze treze catorze quinze - - - - vinte",
    "- eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf - - fünfzehn - - - - zwanzig",
    "- uno - tre quattro cinque sei sette otto nove dieci undici dodici - - quindici - - - - venti",
    "- first second third fourth fifth sixth seventh eighth ninth tenth",
)
_WORDS: dict[str, float] = {
    **{word: n for row in _COUNTING for n, word in enumerate(row.split()) if word != "-"},
    **dict(zip("thirty forty fifty sixty seventy eighty ninety".split(), range(30, 100, 10), strict=True)),
    "half": 0.5,
    "quarter": 0.25,
    "twice": 2,
    "double": 2,
    "both": 2,
    "pair": 2,
    "couple": 2,
    "duas": 2,
    "fortnight": 14,
    "trente": 30,
    "treinta": 30,
    "trinta": 30,
    "cinquante": 50,
    "cincuenta": 50,
}
_WORD_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6}
_NUMBER_WORDS = frozenset([*_WORDS, *_WORD_SCALES])
_LETTERS = lazy_regex(r"[^\W\d_]+")
_HAN_DIGITS = {**dict(zip("零一二三四五六七八九", range(10), strict=True)), "两": 2, "兩": 2, "〇": 0}
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_HAN = lazy_regex(f"[{''.join(_HAN_DIGITS)}十][{''.join(_HAN_DIGITS)}{''.join(_HAN_SCALES)}]{{0,20}}")


def number(text: str, amounts: tuple[float, ...], precision: float, unit: str = "") -> Value:
    keys = tuple(f"{amount:.15g}" for amount in amounts)
    if text.isdecimal() and len(text) > 15:
        keys = (text,)
    return Value(ValueKind.NUMBER, text, keys, amounts, precision, unit)


def is_suffix(word: str) -> bool:
    """Whether letters stuck to a number leave it a number, as in `850kW`, `3rd` or `10x`."""
    return (
        bool(unit_named(word))
        or word in _SCALES
        or word.lower() in ("st", "nd", "rd", "th", "x", "e", "er", "p")
    )


def numerals(text: str) -> Iterator[Found]:
    for match in _NUMERAL.finditer(text):
        start, end = match.span()
        amounts, precision = _readings(match[0], match["group"])
        unit = ""
        sign = _LEADING_UNIT.search(text, max(0, start - 5), start)
        if sign and is_money(leading := unit_named(sign[0].strip())):
            start, unit = sign.start(), leading
        word, after = _word_at(text, end)
        scale = (unit and _MONEY_SCALES.get(word.lower())) or _SCALES.get(word, 1)
        if word == "M" and not unit and _MOLAR.match(text, end):
            scale = 1
        if scale != 1:
            end = after
            word, after = _word_at(text, end)
        trailing = unit_named(word)
        if word in _DOLLARS and text.startswith(" dollar", after):
            trailing, after = _DOLLARS[word], _word_at(text, after)[1]
        if word == "日" and _DAY_OF_MONTH.match(text, after):
            trailing = ""
        if trailing and (not unit or is_money(trailing)):
            end, unit = after, trailing
        scaled = tuple(amount * scale for amount in amounts)
        yield start, end, number(text[start:end], scaled, precision * scale, unit)


def spelled_numbers(text: str) -> Iterator[Found]:
    if not text.isascii():
        for match in _HAN.finditer(text):
            start, end, value = _spelled(text, match.start(), match.end(), han_number(match[0]))
            if text[end : end + 1] in ("成", "割") and len(match[0]) == 1:
                # Tenths: 七成 is 70%.
                value = number(text[start : end + 1], (value.amounts[0] * 10,), 1.0, PERCENT)
                value.spelled = True
            yield start, end, value
    elif _NUMBER_WORDS.isdisjoint(words(text)):
        return
    start = end = -1
    total = group = 0.0
    for match in _LETTERS.finditer(text):
        word = match[0].lower()
        if word not in _WORDS and word not in _WORD_SCALES:
            continue
        joined = start >= 0 and text[end : match.start()] in (" ", "-", " and ", " a ")
        if not (joined and (word in _WORD_SCALES or (group % 10 == 0 and _WORDS[word] >= 1))):
            if start >= 0:
                yield _spelled(text, start, end, total + group)
            start, total, group = match.start(), 0.0, 0.0
        end = match.end()
        group = (group or 1) * _WORD_SCALES[word] if word in _WORD_SCALES else group + _WORDS[word]
        if _WORD_SCALES.get(word, 0) >= 1000:
            total, group = total + group, 0.0
    if start >= 0:
        yield _spelled(text, start, end, total + group)


def han_number(text: str) -> float:
    total = section = digit = 0
    scale = 10
    for character in text:
        if character in _HAN_DIGITS:
            digit = digit * 10 + _HAN_DIGITS[character]
            scale = scale if digit else 10
        elif (scale := _HAN_SCALES[character]) >= 10**4:
            total, section, digit = total + (section + digit) * scale, 0, 0
        else:
            section, digit = section + (digit or 1) * scale, 0
    # A last digit stands one place below the scale before it: 三万五 is 35,000.
    return float(total + section + digit * (scale // 10))


def _spelled(text: str, start: int, end: int, amount: float) -> Found:
    value = number(
        text[start:end], (float(amount),), 1.0 if amount >= 1 else 0.01, unit_named(_word_at(text, end)[0])
    )
    value.spelled = True
    return start, end, value


def _word_at(text: str, at: int) -> tuple[str, int]:
    match = _TRAILING_WORD.match(text, at)
    if not match:
        return "", at
    word = match[1].replace(" ", "")
    if word >= "\u0e00" and word.isalpha():
        # Without spaces, the unit is the longest beginning that names one.
        known = (word[:size] for size in (3, 2, 1) if unit_named(word[:size]) or word[:size] in _SCALES)
        word = next(known, "")
        return word, match.start(1) + len(word)
    return word, match.end()


def _readings(digits: str, group: str | None) -> tuple[tuple[float, ...], float]:
    if group is None and digits.count(",") > 1:
        group = ","
    whole, mark, fraction = re.sub("[.,]", ".", digits.replace(group or "_", "")).partition(".")
    readings = [float(f"{whole}.{fraction or 0}")]
    precision = 10.0 ** -len(fraction)
    if group and not mark and digits.count(group) == 1:
        head, tail = digits.split(group)
        if group in ",.":
            # 1.250 is a thousand and more in half the world, and a little over one in the rest.
            readings.insert(0 if group == "." else 1, float(f"{head}.{tail}"))
            precision = 0.001 if group == "." else precision
        if group in ", ":
            readings += [float(head), float(tail)] if group == " " else []
    return tuple(readings), precision
