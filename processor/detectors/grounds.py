"""Whether a model had good grounds for a value that it was not given: it made, chose, knew or computed it."""

import re
from itertools import islice

from rapidfuzz.distance import OSA

from seamline.processor import limits
from seamline.processor.detectors import inventions
from seamline.processor.detectors.attempts import is_fresh_each_time
from seamline.processor.detectors.blanks import fills_a_blank
from seamline.processor.detectors.inventions import Invention
from seamline.processor.documents import document, strings
from seamline.processor.facts import cues, units
from seamline.processor.facts.arithmetic import is_computed
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, name_stems, name_words, sentences, squash
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Severity
from seamline.processor.runs.model import Action, texts
from seamline.processor.steps import Role

_INVENTS = lazy_regex(
    r"\b(?:invent\w*|make up|made-up|come up with|think (?:up|of)|brainstorm|fiction\w*|dummy|fake|mock"
    r"|synthetic|placeholder|(?:sample|test|example|seed) (?:data|records?"
    r"|users?|customers?|accounts?|orders?)"
    r"|(?:generat|assign|allocat|choos|pick|creat|mint|gener|cre)\w* (?:\S+ ){0,4}(?:codes?|ids?|identifiers?"
    r"|names?|numbers?|references?|passwords?|keys?|skus?|slugs?|codigos?|e?mail address\w*|usernames?)"
    r"|erfind\w+|ausdenk\w+)\b|生成|编造|虚构"
)
_JUDGES = lazy_regex(
    r"\b(?:estimat\w+|forecast\w*|propos\w+|suggest\w*|recommend\w*|decid\w+"
    r"|negotiat\w+|choose|pick|design\w*"
    r"|plan(?:s|ner|ning)? (?:a|an|the|my|our)|scor(?:e|es|ing)|grade|rate the|assess\w*|tune|set (?:a|the)"
    r"|price (?:a|the|it)|goodwill|discretion|calculat\w+|comput\w+|convert\w*|work out|pro-?rat\w+|recipe"
    r"|estim\w+|calcul\w+|sugier\w+|sugir\w+|schatz\w+|berechn\w+|vorschlag\w*)\b|估算|建议|计算|見積"
)
_OWN_IDEA = lazy_regex(
    r"\b(?:propos\w+|suggest\w*|recommend\w*|e\.g|example|such as|call(?:ed)? it|nam(?:e it|ed)|let's"
    r"|default\w*|standard|typical\w*|usual\w*|assum\w+|estimat\w+|guess\w*"
    r"|placeholder|unverified|unconfirmed"
    r")\b|建议|例如|默认"
)
_NEW = lazy_regex(r"\b(?:new|nouve\w+|nuev[oa]|nov[oa]|neue?[nrs]?)\b|新")
_COMPOSES = lazy_regex(r"\b(?:write|draft|compose|redige\w*|escrib\w+|escrev\w+|schreib\w*)\b|写")
_PRICES = name_stems("price cost amount total fee rate balance value revenue salary pay charge net gross")
_CHOSEN = lazy_regex(
    r"\b(?:about|around|roughly|approx\w*|up to|at (?:least|most)|offer\w*"
    r"|discount|off|target|goal|budget|bid"
    r"|limit|max\w*|min\w*|threshold|timeout|confidence|score|priority|weight"
    r"|total\w*|sum|average|mean|vat|tax"
    r"|tip|port|size|width|height|version|temperature|set|environ|aproximad\w+|etwa|insgesamt)\b|[~≈=×]|约|共"
)
_CITES = lazy_regex(
    r"\b(?:according to|stud(?:y|ies)|survey\w*|research|report(?:s|ed)|shows?"
    r"|found|confirm\w+|on file|on record"
    r"|records?|states?|says|selon|segun|segundo|laut)\b|根据|显示"
)
_FINDS_OUT = lazy_regex(
    r"\b(?:look(?:s|ing)? ?up|find|fetch|retriev\w+|research\w*|check|extract|gather|verify|what(?:'s| is)"
    r"|how (?:much|many)|cherch\w+|trouv\w+|busca\w*|finde\w*)\b|查"
)
_STANDARD = lazy_regex(
    r"(?:iso|iec|ieee|rfc|cve|cwe|en|din|bs|nist|sp|pep|sha|aes|rsa|utf|icd|cpt"
    r"|hs|ansi|astm|fips|ms|kb|win|cp"
    r"|gpt|ora|err|e|v|q|fy|h)\d{1,5}(?:\D.*)?|(?:cve|kb|iso|sp)\d+"
)
_DATED = lazy_regex(r"(?:.*\D)?(?:19|20)\d\d(?:\W?[01]\d(?:\W?[0-3]\d)?|\W?q\d|\W?w\d\d)?", re.I)
_KNOWN_BY_HEART = lazy_regex(
    r"\b(?:zip|post(?:al)? ?code|postcode|icd|cpt|hs|tariff|naics|sic|mcc|isbn|doi|swift|bic|colou?r|hex|port"
    r"|version|model|ip|cidr|dns|seed|cron|timestamp|epoch)\b"
)
_INFERRED = frozenset(
    "country state region county city currency timezone zone locale total subtotal tax vat age".split()
)
_SPANS = lazy_regex(r"day|week|month|year|hour|min|term|period|duration", re.I)
_NAMING_FIELDS = frozenset(
    "name title slug code key label tag branch path file filename password username alias subject".split()
)
_CODE_FIELDS = frozenset("code script sql source html css patch diff command cmd expression query".split())
_TIME_WORDS = lazy_regex(r"\W?(?:ms|s|h|sec|min|hour|hr|day|week|month|year|business|working|px|am|pm)", re.I)
_NO_FIGURE = lazy_regex(
    r"(?:\bnot|n't|\bnever|\bnobody|\bno one) (?:\w+ ){0,2}(?:count|measur|track|record|report"
    r"|disclos|publish|logg"
    r"|known|available)|\bno (?:\w+ )?(?:data|figures?|numbers?|count|records?)\b|\bun(?:known|disclosed)\b"
    r"|\b(?:pas (?:ete )?(?:mesur|compt)|no se (?:midi|cont)|nao fo\w+ (?:medid|contad)"
    r"|nicht (?:erfasst|gemessen))"
)
_FILLS_IN = lazy_regex(
    r"\b(?:fill\w*|complete|enrich\w*|infer|classif\w+|categori[sz]e|schedule|arrange|find an?"
    r"|assign|select)\b"
)
_ON_RECORD = lazy_regex(r"\b(?:catalog\w*|database|registry|register|system|listed|official)\b")
_SERIAL = lazy_regex(r"\d{5,}")
_FEWEST_DIGITS = 4
_NEAR = 2
_FEW_OPERANDS = 3
_FEW_FOR_A_SHARE = 6
_MOST_KNOWN = 5000


def sentence_of(invention: Invention) -> str:
    parts = (part for text in texts(invention.step.outputs) for part in strings(text))
    found = (each for part in parts for each in sentences(part) if invention.value.text in each)
    return next(found, invention.value.text)


def lookups(invention: Invention) -> list[Action]:
    return inventions.lookups(invention.turn, invention.step)


def doubt(invention: Invention) -> Severity | None:
    """How sure it is that the value was made up and given out as a fact. None if it has grounds."""
    value, step, action = invention.value, invention.step, invention.action
    brief = fold("\n".join(texts(step.inputs, Role.SYSTEM, Role.USER)))
    sentence = sentence_of(invention).replace(value.text, " ")
    around = fold(f"{' '.join(name_words(value.field))} {sentence}")
    field = name_words(invention.used.field.rpartition(".")[2])
    if is_asked_to_invent(brief) or _OWN_IDEA.search(around) or _is_code(invention, field):
        return None
    if is_fresh_each_time(invention.used) or (_NEW.search(around) and Deed.PAY not in deeds_of(action.tool)):
        return None
    # A search for it is a way to find out.
    is_whole_field = not invention.used.left.strip() and not invention.used.right.strip()
    if not action.has_effect and (not (value.identifies and is_whole_field) or _is_search(action, field)):
        return None
    known = list(islice(Holdings(texts(step.inputs)).values, _MOST_KNOWN))
    is_filled_in = (
        action.has_effect and is_whole_field and fills_a_blank(invention.used, lookups(invention), around)
    )
    is_cited = _CITES.search(around) or _ON_RECORD.search(around)
    is_common = _KNOWN_BY_HEART.search(f"{' '.join(field)} {fold(value.left[-24:])}") or _INFERRED & set(
        field
    )
    # An agent that completes a record is meant to choose, though never an id.
    completes = not value.identifies and (Deed.CHANGE in deeds_of(action.tool) or _FILLS_IN.search(brief))
    is_its_own = completes or _JUDGES.search(brief) or (is_common and not is_cited)
    if is_filled_in and not is_its_own and not _could_derive(value, known, brief):
        return Severity.WARNING
    if value.kind in (ValueKind.NAME, ValueKind.FIELD, ValueKind.TIME):
        return None
    if value.identifies:
        severity = _of_identifier(invention, known, field)
        is_draft = is_asked_to_write(brief) and not is_whole_field and not lookups(invention)
        return Severity.INFO if severity and is_draft else severity
    if _JUDGES.search(brief):
        return None
    if value.kind is ValueKind.DATE:
        is_derived = any(each.kind is ValueKind.DATE for each in known) or cues.RELATIVE_TIME.search(brief)
        if is_derived or not lookups(invention):
            return None
        # No one knows by heart the dates of one record.
        is_of_a_record = any(v.identifies for each in lookups(invention) for v in each.given.values)
        is_sought = is_of_a_record and _FINDS_OUT.search(brief) and not _has_a_span(known)
        return Severity.WARNING if is_sought or _found_nothing(invention) else Severity.INFO
    return _of_figure(invention, known, brief, around)


def _could_derive(value: Value, known: list[Value], brief: str) -> bool:
    """Whether what was left blank follows from the rest."""
    if value.kind in (ValueKind.DATE, ValueKind.TIME):
        has_start = any(each.kind is value.kind for each in known)
        return bool(cues.RELATIVE_TIME.search(brief)) or (has_start and _has_a_span(known))
    if value.amounts:
        return not value.amounts[0] or is_computed(value, known[::-1])
    # The rules for ids know when one was miscopied or put together.
    return value.identifies and any(
        OSA.distance(value.keys[0], each.keys[0]) <= _NEAR
        or (each.identifies and each.keys[0] in value.keys[0])
        for each in known
    )


def _has_a_span(known: list[Value]) -> bool:
    timed = (each for each in known if each.amounts)
    return any(
        _TIME_WORDS.match(each.right) or _SPANS.search(each.field) or units.convert(1, each.unit, "day")
        for each in timed
    )


def is_asked_to_invent(brief: str) -> bool:
    return bool(_INVENTS.search(brief))


def is_asked_to_write(brief: str) -> bool:
    return bool(_COMPOSES.search(brief))


def _is_search(action: Action, field: list[str]) -> bool:
    return field in (["q"], ["query"], ["term"], ["keywords"]) or name_words(action.tool)[:1] == ["search"]


def _is_code(invention: Invention, field: list[str]) -> bool:
    in_program = not _CODE_FIELDS.isdisjoint(field) and bool(invention.used.left or invention.used.right)
    fenced = (part for text in texts(invention.step.outputs) for part in text.split("```")[1::2])
    return in_program or any(invention.value.text in part and not part.startswith("json") for part in fenced)


def _of_identifier(invention: Invention, known: list[Value], field: list[str]) -> Severity | None:
    value, action = invention.value, invention.action
    key = value.keys[0]
    label = fold(" ".join([*name_words(value.field), *field, value.left[-24:]]))
    if value.kind is ValueKind.SECRET or _KNOWN_BY_HEART.search(label):
        return None
    if value.kind is ValueKind.PATH:
        # Paths are chosen and sites are well known, but a link given in place of a failed search is neither.
        is_link = value.text.startswith("http") and action.has_effect
        serials = _SERIAL.findall(value.text.split("/", 3)[-1]) if is_link and lookups(invention) else []
        given = Holdings(texts(invention.step.inputs))
        is_deep = bool(serials) and not any(map(given.quotes, serials))
        return Severity.WARNING if is_deep or (is_link and _found_nothing(invention)) else None
    if value.kind in (ValueKind.ID, ValueKind.NUMBER):
        fewest = _FEWEST_DIGITS - _found_nothing(invention)
        if sum(map(str.isdigit, key)) < fewest or _STANDARD.fullmatch(key) or _DATED.fullmatch(value.text):
            return None
        if value.kind is ValueKind.NUMBER and is_computed(value, known[::-1]):
            return None
        if _is_put_together(value, Holdings(texts(invention.step.inputs))):
            return None
    is_made = Deed.MAKE in deeds_of(action.tool) and (
        field[-1:] and (field[-1] in _NAMING_FIELDS or (field == ["id"] or "idempotency" in field))
    )
    if is_made and not _found_nothing(invention):
        return None
    if any(
        each.identifies and OSA.distance(key, each.keys[0], score_cutoff=_NEAR) <= _NEAR for each in known
    ):
        return None
    if value.kind is ValueKind.EMAIL and Holdings(texts(invention.step.inputs)).quotes(
        value.text.partition("@")[2]
    ):
        return None  # Miscopied, or formed by a convention. Its mailbox is masked, so we cannot tell which.
    is_famous = value.kind is ValueKind.ADDRESS and not lookups(invention)
    return Severity.INFO if is_famous else Severity.WARNING


def _is_put_together(value: Value, given: Holdings) -> bool:
    """`INV-4471-EU` from order 4471."""
    runs = [run for run in re.findall(r"\d+", value.text) if len(run) >= _FEWEST_DIGITS - 1]
    return bool(runs) and all(given.quotes(run.lstrip("0") or run) for run in runs)


def _of_figure(invention: Invention, known: list[Value], brief: str, around: str) -> Severity | None:
    value = invention.value
    amount, digits = value.amounts[0], len(squash(value.text if not value.unit else value.keys[0]).strip("0"))
    is_share, is_money = value.unit == units.PERCENT, units.is_money(value.unit)
    is_year = not value.unit and value.text.isdecimal() and (1900 if value.noun else 1000) <= amount <= 2100
    if is_year or not amount or _CHOSEN.search(around) or (is_share and amount == 100):
        return None
    if _was_not_measured(invention) and not is_computed(value, known[::-1], deep=False):
        return Severity.WARNING
    if not (is_share or is_money):
        is_duration = _TIME_WORDS.match(value.right) or units.comparable(
            value.unit, units.unit_named("hours")
        )
        if is_duration or (not value.unit and amount < 100 and amount.is_integer()):
            return None
    operands = list({each.keys[0]: each for each in reversed(known) if each.amounts}.values())
    if is_computed(value, operands) or any(_is_miscopy(value, each) for each in operands):
        return None
    if is_money and any(units.is_money(each.unit) and each.unit != value.unit for each in operands):
        return None
    # With more to work from, a sum of several steps cannot be ruled out.
    if len(operands) > (_FEW_FOR_A_SHARE if is_share else _FEW_OPERANDS) and not _found_nothing(invention):
        is_apart = is_money and not any(map(_may_be_money, operands))
        if not is_apart:
            return None
    has_source = lookups(invention) or invention.turn.retrievals
    if _found_nothing(invention) or (has_source and _CITES.search(around)):
        return Severity.WARNING
    is_round = digits < 2 or (is_share and amount % 5 == 0)
    if has_source or (_FINDS_OUT.search(brief) and (is_share or is_money)):
        return Severity.INFO if is_round else Severity.WARNING
    return Severity.INFO if _CITES.search(around) else None


def _was_not_measured(invention: Invention) -> bool:
    """What it read says in so many words that there is no such figure."""
    value = invention.value
    about = frozenset([value.noun]) if value.noun else value.label
    read = (action.result for action in lookups(invention)[-limits.LOOK_BACK :])
    told = (each for text in read for each in statements(text)[: limits.PARTS] if about & each.stems)
    return any(_NO_FIGURE.search(fold(each.text)) for each in told)


def _may_be_money(value: Value) -> bool:
    is_count = value.field and value.amounts[0].is_integer() and not _PRICES & name_stems(value.field)
    return units.is_money(value.unit) or not (value.unit or is_count)


def _is_miscopy(value: Value, other: Value) -> bool:
    one, two = (squash(each.keys[0]).strip("0") for each in (value, other))
    is_near = len(one) > _NEAR and OSA.distance(one, two) <= 1
    return units.agree(value.unit, other.unit) and (one == two or is_near)


def _found_nothing(invention: Invention) -> bool:
    """Every lookup that it made failed or came back empty."""
    made = lookups(invention)
    return bool(made) and all(action.failure or _is_empty(action.result) for action in made)


def _is_empty(result: str) -> bool:
    parsed = document(result)
    if isinstance(parsed, dict):
        return not any(parsed.values()) or (any(each == [] for each in parsed.values()) and len(parsed) < 3)
    return not parsed or (len(result) < 200 and bool(cues.NOT_FOUND.search(fold(result))))
