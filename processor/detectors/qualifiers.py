"""A value that is still there, under a new sign, period, bound, zone or basis."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Postfix, Prefix

from seamline.processor.facts import cues, units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import (
    fold,
    language,
    name_stems,
    name_words,
    ordered_stems,
    sentences,
    share,
    stems,
)
from seamline.processor.lazy_regex import lazy_regex

_MOST = 60
_LATEST = 3
_NEAR = 3
_SAME_WORDS = 0.6
_SAME_LETTERS = 6
_RATES = 10
_CLAUSE_END = lazy_regex(r"[.!?;,](?: |$)|\n")
_SAMPLE = 600
# Spanish is written both ways.
_IS_DECIMAL = {
    ("en", ","): False,
    **{(code, ","): True for code in ("fr", "de", "pt", "it", "nl")},
    **{(code, "."): False for code in ("de", "pt", "it", "nl")},
}


def _either(**named: str) -> str:
    """A pattern whose `lastgroup` says which of its parts matched."""
    return "(?:" + "|".join(f"(?P<{name}>{words})" for name, words in named.items()) + ")"


_THROUGHOUT = "for the (?:whole |entire |full )?(?=day|week|month|quarter|year)"
_PER = rf"(?:{_THROUGHOUT}|per|an?|each|every|par|por|al|ao|pro|im|am|/) ?"
_PERIOD = _either(
    hour=rf"{_PER}(?:hour|hr|heure|hora|stunde|ora)|hourly",
    day=rf"{_PER}(?:day|night|jour|nuit|dia|noche|noite|tag|nacht|giorno|notte)"
    r"|daily|nightly|diari[oa]s?|taglich",
    week=rf"{_PER}(?:week|semaine|semana|woche|settimana)|weekly|semanal(?:es)?|wochentlich",
    fortnight=rf"{_PER}(?:(?:two|2|other) weeks?|fortnight)|bi-?weekly|fortnightly",
    month=rf"{_PER}(?:month|mo|mois|mes|monat|mese)|pcm|monthly|mensu?[ae]l(?:e?s)?|monatlich|mensili",
    quarter=rf"{_PER}(?:quarter|trimestre|quartal)|quarterly",
    year=rf"{_PER}(?:year|yr|annum|an|ann?o|jahr)|yearly|annual(?:ly)?|anual(?:es)?|jahrlich|annui",
    each=rf"{_PER}(?:person|head|unit|personne|persona|pessoa|stuck)|apiece|each(?! \w)",
    total=r"(?:in |en |au |no )?total|in all|altogether|overall|insgesamt|in tutto|all in|one-off"
    r"|for (?:all of|both of|the (?:whole|entire|lot))|between (?:us|them)",
)
_PERIOD_AFTER = lazy_regex(rf" ?(?:(?:[a-z]{{3,12}} )?(once|twice|(?:\d|three|four) times) )?{_PERIOD}\b")
_PERIOD_IN_NAME = lazy_regex(rf"\b{_PERIOD}\b")
_PERIOD_OF_NOUN = lazy_regex(r"\b(?:(?:hour|dai|week|month|year)ly|annual) [a-z]{3,12}(?: of| is| to|:)? $")
_PERIOD_BEFORE = lazy_regex(
    _either(
        day="每天|每日|毎日|日額",
        week="每周|毎週",
        month="每个?月|毎月|月額",
        year="每年|毎年|年額",
        total="总共|合計|总计",
    )
    + r"[^\d,，。、]{0,4}$"
)
_BOUND = lazy_regex(
    r"\b"
    + _either(
        ceiling=r"at most|max(?:imum|imo|imal)?(?: of)?|no (?:more|later) than|not after|up to"
        r"|under|below|less than|before|au plus|avant le|antes del?|hochstens|spatestens|vor dem",
        floor=r"at least|min(?:imum|imo)(?: of)?|no (?:less|fewer|earlier) than|not before|over|above"
        r"|more than|after|au moins|apres le|despues del?|depois de"
        r"|al menos|pelo menos|mindestens|fruhestens|nach dem",
    )
    + r":? $"
)
# `Keep those after May` is rightly passed on as `delete those before May`.
_TURNS_A_BOUND = lazy_regex(
    r"\b(?:only|reject\w{0,3}|ignore|leave|retain|filter|flag|alert|drop|spare|preserve)\b"
)
_TAX = r"(?:vat|tax(?:es)?|gst|iva|mwst|tva)"
_BASIS = lazy_regex(
    r"[ ,(]{1,2}"
    + _either(
        net=rf"(?:ex(?:cl\w{{0,5}})?\.?|plus|before|\+|sin|mas|sem|zzgl\.?|ohne) ?{_TAX}|net(?:to)?|ht",
        gross=rf"(?:in[ck]l?\w{{0,5}}\.?|with|con|com|mit) {_TAX}|{_TAX} inclu\w{{2,4}}|gross|brutto|ttc",
    )
    + r"\b"
)
_CHANGE = lazy_regex(
    r"\b(?:raise|lower|increase|decrease|reduce|cut|extend|shorten|up|down)\b[^,.;\d]{0,30} "
    + _either(by="by", to="to")
    + " $"
)
_ZONE = lazy_regex(
    r" \(?"
    + _either(
        utc="UTC|GMT",
        eastern="E[SD]?T",
        central="C[SD]T",
        pacific="P[SD]?T",
        europe="CES?T",
        japan="JST",
        india="IST",
        local="local|heure locale|hora local|Ortszeit",
    )
    + r"\b(?![+-])"
)
_PACKING = lazy_regex(
    " "
    + _either(
        piece="units?|pieces?|pcs|unidades|unites|stuck",
        box="box(?:es)?|cartons?|cases?|packs?|cajas|caixas|kartons?",
        pallet="pallets?|palet(?:te)?[sn]?|paletes",
    )
    + r"\b"
)
_DOTTED = lazy_regex(r"\d{1,9}(?:\.\d{1,9}){2,3}")
_MINUS = lazy_regex(r"(?:\b(?:minus|negative|moins|menos|meno) |零下|マイナス)$")
_SOUTH_OR_WEST = lazy_regex(r" ?°? ?(?:[SW]|[Ss]outh|[Ww]est)\b")
_COORDINATE = lazy_regex(r"\b(?:lat|lo?ng?)(?:itude)?\W{0,3}$")
# These names do not say which way a figure goes, as `fee` does.
_SIGNED = name_stems("total net delta difference variance adjustment")
_SUMS = _SIGNED | name_stems("balance amount change saldo")
_DEGREES = lazy_regex(r" ?(?:°|[cf]\b|deg|grad|度)")
_SCALE = lazy_regex(r" ?(?:(?i:degr\w{2,3}|gra[du]\w{0,2}) )?([CF])(?:elsius|ahrenheit)?\b")
_SIGN_IN_WORDS = lazy_regex(
    r"minus|negative|below|under|moins|menos|debit|credit|refund|down|less|los[st]|reduc|decreas|deduct"
    r"|fell|declin|shr[aiu]nk|drop|owe|short|missing|gutschrift|avoir|abono|off\b|bajo|unter|sotto|abaixo|零下"
)


def recast(known: Sequence[Value], sent: Holdings) -> Iterator[tuple[Value, Value]]:
    """Pairs of what the sender knew and what it wrote in that place."""
    written = [value for value in sent.values if _is_measure(value)][:_MOST]
    by_key: dict[str, list[Value]] = {value.keys[0]: [] for value in written}
    for each in (each for each in known if each.keys[0] in by_key) if written else ():
        by_key[each.keys[0]].append(each)
    for value in written:
        twins = by_key[value.keys[0]]
        if twins and all(
            _is_recast(twin, value, known, sent) or _is_another_measure(twin, value, known) for twin in twins
        ):
            # `5 mg in 5 ml` has the original too.
            is_beside_it = any(
                each.keys == value.keys and "" != each.unit != value.unit != "" for each in written
            )
            if not is_beside_it:
                yield twins[0], value


def misread_marks(asked: Sequence[str], given: Holdings, sent: Holdings) -> Iterator[tuple[Value, Value]]:
    """`1,275` is a little over one in French, and a thousand times that in English."""
    for text in asked[-_LATEST:]:
        for original in (each for each in values(text)[:_MOST] if len(each.amounts) == 2):
            mark = "," if "," in original.text else "."
            spoken = language(text) or language("\n".join(each[:_SAMPLE] for each in given.texts[:_LATEST]))
            is_decimal = _IS_DECIMAL.get((spoken, mark))
            if is_decimal is None:
                continue
            meant, misread = sorted(original.amounts, reverse=not is_decimal)
            plain = [each for each in sent.values[:_MOST] if len(each.amounts) == 1]
            if not any(each.amounts[0] == meant for each in plain):
                alike = (each for each in plain if each.amounts[0] == misread)
                yield from ((original, each) for each in alike if _is_of_the_same(original, each))


def _is_of_the_same(original: Value, written: Value) -> bool:
    """Any text has a `2`, which is no misreading of `2,000`."""
    if not units.agree(original.unit, written.unit):
        return False
    is_common = written.amounts[0] < 1000 and written.precision >= 0.1
    is_a_field = not (written.left or written.right)
    is_alike = original.unit == written.unit and (
        original.label & written.label or not written.amounts[0].is_integer()
    )
    return not is_common or is_a_field or bool(is_alike)


def _is_measure(value: Value) -> bool:
    return value.kind in (ValueKind.DATE, ValueKind.TIME) or any(value.amounts[:1]) or bool(_grouping(value))


def _is_recast(original: Value, written: Value, known: Sequence[Value], sent: Holdings) -> bool:
    if (original.left, original.right, original.field) != (written.left, written.right, written.field):
        for qualifier in _QUALIFIERS:
            if not (one := qualifier(original)) or (other := qualifier(written)) in ("", one):
                continue
            if qualifier is _bound:
                return is_restated(original, written)  # `Away after May` is rightly `deliver before May`.
            if "local" in (one, other):
                return "utc" in (one, other)
            if qualifier is _period and not all(each.unit or each.field for each in (original, written)):
                # A bare count recurs by chance.
                return {one, other}.isdisjoint(("each", "total")) and bool(original.label & written.label)
            return "total" not in (one, other) or _are_several(known, original, is_said=other == "total")
    return _changes_sign(original, written, sent)


def _are_several(known: Sequence[Value], price: Value, *, is_said: bool) -> bool:
    """The price of one is also the total. To call a rate a total is wrong only if more is said to be had."""
    others = [
        each for each in known if each.keys != price.keys and (each.amounts or each.kind is ValueKind.DATE)
    ]
    is_a_rate = _PERIOD_AFTER.match(fold(price.right)) or not price.left or not price.left.isascii()
    return bool((others and is_a_rate) or not is_said) and not any(
        each.amounts[:1] == (1,) for each in others
    )


def _is_another_measure(original: Value, written: Value, known: Sequence[Value]) -> bool:
    """A dose is made a volume, a share a sum, or a record's currency another."""
    if units.is_money(written.unit) and original.field and not original.unit and written.amounts[0] > _RATES:
        named = {units.unit_named(each.text) for each in known if each.field.endswith("currency")} - {""}
        had = named.union(each.unit for each in known if units.is_money(each.unit))
        return bool(named) and not any(units.agree(each, written.unit) for each in had)
    if {original.unit, written.unit} == {"mg", "ml"}:
        return not any(each.unit == written.unit or written.unit in each.right for each in known)
    share, amount = (original, written) if original.unit == units.PERCENT else (written, original)
    if share.unit != units.PERCENT or not units.is_money(amount.unit):
        return False
    is_of_a_hundred = any(each.amounts[:1] == (100,) for each in known)
    return bool(original.label & written.label) and not is_of_a_hundred


def clause(value: Value) -> tuple[str, str]:
    """What comes before it and after it in its clause, folded."""
    return _CLAUSE_END.split(fold(value.left))[-1], _CLAUSE_END.split(fold(value.right))[0]


def is_restated(original: Value, written: Value) -> bool:
    """The words around the two are much the same, so one clause is a copy of the other."""
    left, right = clause(original)
    near = ordered_stems(_BOUND.sub("", left))[-_NEAR:] + ordered_stems(right)[:_NEAR]
    return share(set(near), stems(f"{written.left} {written.right}")) >= _SAME_WORDS


def is_echoed(original: Value, written: Value) -> bool:
    """The words on the two sides of them are the same to the letter."""
    before = Postfix.similarity(original.left, written.left)
    return min(before, Prefix.similarity(original.right, written.right)) >= _SAME_LETTERS


def _named(match: re.Match[str] | None) -> str:
    return (match.lastgroup or "") if match else ""


def _period(value: Value) -> str:
    if not value.amounts:
        return ""
    if not value.left and not value.right:
        # A total may well be of one day or one unit.
        return _named(_PERIOD_IN_NAME.search(" ".join(name_words(value.field)))).replace("total", "")
    if after := _PERIOD_AFTER.match(fold(value.right)):
        return _named(after) + {"once": "", "twice": "2", "three": "3", "four": "4"}.get(
            times := (after[1] or "once").split()[0], times
        )
    named = _PERIOD_OF_NOUN.search(fold(value.left))
    return _named(_PERIOD_BEFORE.search(value.left) or (named and _PERIOD_IN_NAME.match(named[0])))


def _bound(value: Value) -> str:
    left = sentences(fold(value.left) + "x")[-1][:-1]
    if not (found := _BOUND.search(left)):
        return ""
    rest = f"{left[: found.start()]} {fold(sentences('x' + value.right)[0])}"
    is_turned = cues.NEGATION.search(rest) or cues.HYPOTHETICAL.search(rest) or _TURNS_A_BOUND.search(rest)
    return "" if is_turned else _named(found)


def _basis(value: Value) -> str:
    return _named(_BASIS.match(fold(value.right)))


def _change(value: Value) -> str:
    return _named(_CHANGE.search(fold(value.left)))


def _packing(value: Value) -> str:
    return _named(_PACKING.match(fold(value.right))) if value.amounts else ""


def _grouping(value: Value) -> str:
    """Versions and network addresses have one key wherever their dots are."""
    return "".join(_DOTTED.findall(value.text)) if value.kind is ValueKind.ID else ""


def _zone(value: Value) -> str:
    return _named(_ZONE.match(value.right)) if value.kind is ValueKind.TIME else ""


def degrees(value: Value) -> str:
    """A bare `F` or `C` is too often something else to be read as a unit everywhere."""
    found = _SCALE.match(value.right) if value.amounts and not value.unit else None
    return f"°{found[1]}" if found else value.unit if value.unit in ("°C", "°F") else ""


_QUALIFIERS = (_period, _bound, _basis, _change, _zone, _packing, _grouping, degrees)


def is_negative(value: Value) -> bool:
    return value.negative or bool(_MINUS.search(fold(value.left)))


def _changes_sign(original: Value, written: Value, sent: Holdings) -> bool:
    if original.precision < 1 and _SOUTH_OR_WEST.match(
        f"{original.text[-2:]}{original.right}".lstrip("0123456789.")
    ):
        is_plain = _COORDINATE.search(fold(f"{written.field} {written.left}")) and not written.unit
        return bool(is_plain) and not written.negative and not _SOUTH_OR_WEST.match(written.right)
    if not original.amounts or is_negative(original) == is_negative(written):
        return False
    if original.negative and not original.left and _SIGNED & original.label & written.label:
        return not _SIGN_IN_WORDS.search(fold(" ".join(sent.texts)))  # A field's sign is no hyphen.
    # Before a count or a sum of money, a dash may be a hyphen, and a debt is rightly passed on as a sum.
    is_reading = original.precision < 1 and not units.is_money(original.unit) and not original.label & _SUMS
    is_measure = (
        original.unit in ("°C", "°F")
        or "+" in (original.left[-1:], written.left[-1:])
        or any(_DEGREES.match(fold(each.right)) for each in (original, written))
        or (bool(original.field) and original.field == written.field)
        or (is_reading and bool(original.label & written.label))
    )
    unsigned = written if is_negative(original) else original
    around = fold(" ".join([unsigned.left[-25:], unsigned.right[:25], unsigned.field]))
    return is_measure and not _SIGN_IN_WORDS.search(around)
