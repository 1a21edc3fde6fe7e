"""Dates and times of day. A date's key is `MM-DD`, since people often leave the year out."""

import re
from collections.abc import Iterator

from seamline.processor.facts.numbers import Found, han_number
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, language, words
from seamline.processor.lazy_regex import lazy_regex

_MONTH_NAMES = (
    "january jan janvier janv enero janeiro januar gennaio januari января stycznia ocak",
    "february feb fevrier fevr febrero fevereiro februar febbraio februari февраля lutego subat",
    "march mar mars marzo marco marz maart марта marca mart",
    "april apr avril avr abril aprile апреля kwietnia nisan",
    "may mai mayo maio maggio mei maj мая maja mayıs",
    "june jun juin junio junho juni giugno июня czerwca haziran",
    "july jul juillet juil julio julho juli luglio июля lipca temmuz",
    "august aug aout agosto augustus augusti августа sierpnia agustos",
    "september sep sept septembre septiembre setembro settembre сентября wrzesnia eylul",
    "october oct octobre octubre outubro oktober okt ottobre октября pazdziernika ekim",
    "november nov novembre noviembre novembro ноября listopada kasım",
    "december dec decembre diciembre dezembro dezember dicembre декабря grudnia aralık",
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_DAY_FIRST_LANGUAGES = {"fr", "es", "pt", "de", "it", "nl"}
_YEAR = r"(?:,?\s(?:de\s|del\s)?(?P<year>(?:19|20)\d\d)(?!\d))?"
_ORDINAL = r"(?:st|nd|rd|th|er|º|°|\.)?"
# With a digit first, and only then a look behind it, the engine skips from digit to digit.
_STARTS_HERE = r"(?<![A-Za-z\d/.-]\d)"
_ISO = lazy_regex(
    rf"([12]{_STARTS_HERE}\d(?<=19|20)\d\d)"
    r"([-/.])(\d\d?)\2(\d\d?)(?:T(?=\d)|(?![\dA-Za-z]|-\d{3}))"
)
_NUMERIC = lazy_regex(rf"(\d{_STARTS_HERE}\d?)([-/.])(\d\d?)\2((?:19|20)\d\d|(?<=/)\d\d)(?![\d/]|[.-]\d)")
_SHORT = lazy_regex(rf"(\d{_STARTS_HERE}\d?)(/)(\d\d)()(?![\d/])")
_DAY_FIRST = lazy_regex(
    rf"(?<![\w:.,])(?:(?P<from>\d\d?){_ORDINAL}\s?(?:[-–]|to|and|au|al|a"
    rf"|bis)\s?)?(?P<day>\d\d?){_ORDINAL}[\s-]"
    rf"(?:of\s|de\s)?(?P<month>[^\W\d_]{{3,12}})\b{_YEAR}"
)
_MONTH_FIRST = lazy_regex(
    rf"\b(?P<month>[A-Za-z]{{3,9}})\.?\s(?:the\s)?(?P<day>\d\d?)(?:st|nd|rd|th)?(?![\w:]|[.,]\d)"
    rf"(?:\s?(?:[-–]|to|and)\s?(?P<from>\d\d?)(?:st|nd|rd|th)?(?![\w:]))?{_YEAR}"
)
_HAN_DATE = lazy_regex(
    r"(?:(\d{4})[年년]\s?)?(\d\d?|[一二三四五六七八九十]{1,2})[月월]\s?(\d\d?"
    r"|[一二三四五六七八九十]{1,3})[日号일]"
)
_TIME = lazy_regex(
    r"(?P<hour>\d(?<![A-Za-z\d:.,$€£]\d)\d?)(?:"
    r"(?:[:.](?P<minute>[0-5]\d))?\s?(?P<half>[ap])\.?m\b"
    r"|:(?P<clock>[0-5]\d)(?::[0-5]\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:00(?<=:\d\d:\d\d[+-]\d\d:00))?(?!\d)"
    r"|h(?P<french>[0-5]\d)\b|(?<=[àa] \d)h\b|(?<=[àa] \d\d)h\b|(?<=às \d)h\b|(?<=às \d\d)h\b"
    r"|\s(?:Uhr|o'clock)|[点時](?P<han>半|\d\d)?(?!間))",
    re.I,
)
_AFTERNOON, _EVENING = ("午後", "下午"), ("傍晚", "晚上", "今晚", "夜", "夕方")
_IS_EVENING = lazy_regex(
    r" (?:tonight|(?:in the|this) (?:afternoon|evening)|du soir|d[ae] (?:la )?(?:tarde|noche|noite)"
    r"|di sera|abends|nachmittags)"
)


def dates(text: str) -> Iterator[Found]:
    found = list(_certain_dates(text))
    certain = {value.keys[0] for _, _, value in found}
    numeric = [*_NUMERIC.finditer(text), *_SHORT.finditer(text)] if any(m in text for m in "/.-") else []
    day_first = any(int(match[1]) > 12 for match in numeric if match[4])
    month_first = any(int(match[3]) > 12 for match in numeric if match[4])
    for match in numeric:
        first, second = int(match[1]), int(match[3])
        orders = [(second, first), (first, second)]
        # Only English is written month first.
        if match[2] == "." or day_first != month_first or language(text) in _DAY_FIRST_LANGUAGES:
            orders = orders[1:] if month_first and not day_first else orders[:1]
        # A date that is also spelled out nearby settles which order is meant.
        orders = [order for order in orders if _key(*order) in certain] or orders
        year = int(match[4] or 0)
        found += _date(match, orders, year + 2000 if 0 < year < 100 else year)
    return iter(found)


def times(text: str) -> Iterator[Found]:
    for match in _TIME.finditer(text):
        hour, half = int(match["hour"]), (match["half"] or "").lower()
        written = match["minute"] or match["clock"] or match["french"] or match["han"] or "0"
        minute = 30 if written == "半" else int(written)
        if hour > (12 if half else 24):
            continue
        hours = [hour % 12 + (12 if half == "p" else 0)] if half else [hour % 24]
        # The small hours are also part of the night.
        is_late = text.endswith(_EVENING, 0, match.start()) or _IS_EVENING.match(text, match.end())
        if not half and hour < 12 and ((is_late and hour > 4) or text.endswith(_AFTERNOON, 0, match.start())):
            hours = [hour + 12]
        elif not half and 0 < hour < 12 and not match["hour"].startswith("0"):
            hours.append(hour + 12)
        keys = tuple(f"{each:02}:{minute:02}" for each in hours)
        yield match.start(), match.end(), Value(ValueKind.TIME, match[0], keys)


def _certain_dates(text: str) -> Iterator[Found]:
    for match in _ISO.finditer(text):
        yield from _date(match, [(int(match[3]), int(match[4]))], int(match[1]))
    taken = set()
    lacks_month = text.isascii() and _MONTHS.keys().isdisjoint(words(text))
    for pattern in () if lacks_month else (_DAY_FIRST, _MONTH_FIRST):
        for match in pattern.finditer(text):
            month = _MONTHS.get(fold(match["month"]))
            is_verb = (
                match["month"] in ("may", "mar", "march") and not match["year"] and pattern is _MONTH_FIRST
            )
            if month and not is_verb and match.start("month") not in taken:
                taken.add(match.start("month"))
                for day in filter(None, (match["day"], match["from"])):
                    yield from _date(match, [(month, int(day))], int(match["year"] or 0))
    if not text.isascii():
        for match in _HAN_DATE.finditer(text):
            month, day = (
                int(part) if part.isdecimal() else int(han_number(part)) for part in match.groups()[1:]
            )
            yield from _date(match, [(month, day)], int(match[1] or 0))


def _key(month: int, day: int) -> str:
    return f"{month:02}-{day:02}"


def _date(match: re.Match[str], orders: list[tuple[int, int]], year: int) -> list[Found]:
    keys = tuple(dict.fromkeys(_key(month, day) for month, day in orders if 0 < month < 13 and 0 < day < 32))
    value = Value(ValueKind.DATE, match[0].removesuffix("T"), keys, year=year)
    return [(match.start(), match.end(), value)] if keys else []
