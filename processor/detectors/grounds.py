"""Whether a model had good grounds for a value that it was not given: it made, chose, knew or computed it."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import islice

from rapidfuzz.distance import OSA

from seamline.processor import limits
from seamline.processor.detectors.assignments import (
    is_asked_to_find_out,
    is_asked_to_invent,
    is_asked_to_judge,
    is_asked_to_write,
)
from seamline.processor.detectors.attempts import is_fresh_each_time
from seamline.processor.detectors.blanks import fills_a_blank
from seamline.processor.detectors.figures import CITES, HISTORY, NEAR, TIME_WORDS, is_reported, of_figure
from seamline.processor.detectors.inventions import Invention, acts, found_nothing, is_a_person
from seamline.processor.detectors.witness import ROUTES
from seamline.processor.documents import strings
from seamline.processor.facts import cues, units
from seamline.processor.facts.arithmetic import is_computed
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Severity
from seamline.processor.runs.model import Action, texts
from seamline.processor.steps import Role

_OWN_IDEA = lazy_regex(
    r"\b(?:propos\w+|suggest\w*|recommend\w*|e\.g|(?<!\.)example|such as|call(?:ed)? it|nam(?:e it|ed)|let's"
    r"|default\w*|standard|typical\w*|usual\w*|assum\w+|estimat\w+|guess\w*"
    r"|placeholder|unverified|unconfirmed"
    r"|ficti\w+|made.up|erfunden\w*)\b|建议|例如|默认|虚构|架空"
)
_MY_ESTIMATE = lazy_regex(
    r"\b(?:(?:my|our|an|a|rough|best) (?:\w{1,12} )?(?:estimate|guess|assumption)|estimation"
    r"|estimacion|estimativa"
    r"|stima|schatzung|geschatzt)\b|估计|估算|推定|概算"
)
_NEW = lazy_regex(r"\b(?:new|nouve\w+|nuev[oa]|nov[oa]|neue?[nrs]?)\b|新")
_STANDARD = lazy_regex(
    r"(?:iso|iec|ieee|rfc|cve|cwe|en|din|bs|nist|sp|pep|sha|aes|rsa|utf|icd|cpt"
    r"|hs|ansi|astm|fips|ms|kb|win|cp"
    r"|gpt|ora|err|fy)\d{1,5}(?:\D.*)?|(?:cve|kb|iso|sp)\d+"
)
_NUMBERED_LETTER = lazy_regex(r"[evqh]\d{1,5}(?:\D.*)?", re.I)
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
_CODE_FIELDS = frozenset("code script sql html css patch diff command cmd expression query".split())
_FILLS_IN = lazy_regex(
    r"\b(?:fill\w*|complete|enrich\w*|infer|classif\w+|categori[sz]e|schedule|arrange|find an?"
    r"|assign|select)\b"
)
_ON_RECORD = lazy_regex(r"\b(?:catalog\w*|database|registry|register|system|listed|official)\b")
_OF_A_RECORD = lazy_regex(r"\b(?:expir|valid|until|born|birth|issued|renew|last|ablauf|gultig|caduc|venc)")
_A_BODY = lazy_regex(r"\b(?:team|desk|support|services?|office|department|resources|payable|operations)\b")
_CONVENTION = lazy_regex(r"first.?name|first\.last|initial|convention|format|pattern")
_FILE = lazy_regex(r".{1,200}\.[a-z]\w{1,3}")
_SERIAL = lazy_regex(r"\d{5,}")
_FROM_A_DATE = lazy_regex("before|earlier|prior|veille|前")
# A date in a form that we do not read as one.
_UNREAD_DATE = lazy_regex(
    r"\b(?:1\d{9}(?:\d{3})?|20\d\d[01]\d[0-3]\d)(?!\d)|[一二三四五六七八九十\d]月"
    r"|\b(?:january|february|march|april|of may|june|july|august|(?:sept|nov|dec)ember|october)\b"
)
_FEAST = lazy_regex(
    r"christmas|easter|new year|holiday|hallowe|thanksgiving|valentine|'s day|solstice|\btax\b"
    r"|today|tonight|as of"
    r"|noel|paques|ferie|navidad|pascua|natal|feriado|festivo|weihnacht|ostern|feiertag|节|祝日|今[天日]"
)
_SPOKEN = (ValueKind.NUMBER, ValueKind.ID, ValueKind.PHONE, ValueKind.DATE)
_DIGIT = (
    "zero|oh|one|two|three|four|five|six|seven|eight|nine|double|un|deux|trois|quatre|cinq|sept|huit|neuf"
    "|cero|uno|dos|tres|cuatro|cinco|seis|siete|ocho|nueve|um|dois|quatro|sete|oito|nove|meia|due|tre|quattro"
    "|cinque|sei|sette|otto|null|eins|zwei|zwo|drei|vier|funf|sechs|sieben|acht|neun"
    r"|ten|eleven|twelve|[a-z]{3,5}teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|dix|onze|douze|treize|quatorze"
    r"|quinze|seize|vingts?|(?:tr|[cq]uar|cin[cq]u|soix|sess?|sett?|och|oit|ott|nov)[aei]{1,2}nt[ae]|ve?int[ei][a-z]{0,6}|diez|dez|[a-z]{3,14}(?:zig|zehn|ssig)"
)
# A number in words, which a model turns into digits.
_DICTATED = lazy_regex(
    rf"\b(?:(?:{_DIGIT})[ ,-]{{1,2}}(?:(?:et|y|e) )?){{2}}(?:{_DIGIT})\b"
    r"|hundred|thousand|hundert|tausend|cientos|centos\b"
    r"|\b(?:mil|mille)\b|mila\b|[〇零幺一二两三四五六七八九十百千万]{3}"
)
_TIME_IN_WORDS = lazy_regex(rf"\b(?:{_DIGIT}|noon|midi|midnight|now|\d{{10,13}}|\d\d?\.\d\d)\b|[点时時]")
_IP = lazy_regex(r"\d{1,3}(?:\.\d{1,3}){3}")
_PREFIX = lazy_regex(r"\.\d{1,3}\.\d{1,3}/\d")
_LOCAL_DIGITS = 6
_LONGEST_BY_HEART = 12
_FEWEST_DIGITS = 4
_MOST_KNOWN = 5000


def doubt(invention: Invention) -> Severity | None:
    """How sure it is that the value was made up and given out as a fact. None if it has grounds."""
    value, step, action = invention.value, invention.step, invention.action
    if value.kind is ValueKind.DATE and not invention.lookups:
        return None
    brief = fold("\n".join(texts(step.inputs, Role.SYSTEM, Role.USER)))
    sentence = invention.sentence.replace(value.text, " ")
    around = fold(f"{' '.join(name_words(value.field))} {sentence}")
    field = name_words(invention.used.field.rpartition(".")[2])
    if is_asked_to_invent(brief) or _OWN_IDEA.search(around) or _is_code(invention, field):
        return None
    if not value.identifies and _MY_ESTIMATE.search(
        fold("\n".join([*texts(step.outputs), action.arguments]))
    ):
        return None
    if value.kind in _SPOKEN and _DICTATED.search(
        fold("\n".join(texts(step.inputs, Role.USER, Role.RESULT)))
    ):
        return None
    if is_fresh_each_time(invention.used) or (_NEW.search(around) and Deed.PAY not in deeds_of(action.tool)):
        return None
    # A search for it is a way to find out.
    is_whole_field = not invention.used.left.strip() and not invention.used.right.strip()
    is_filled_in = is_whole_field and fills_a_blank(invention.used, invention.lookups, around)
    if not acts(action):
        is_fact = is_filled_in or (value.identifies and is_whole_field)
        is_fact = is_fact or (action is action.turn.actions[-1] and is_reported(invention, brief, around))
        if not is_fact or _is_search(action, field):
            return None
    known = list(islice(Holdings(texts(step.inputs)).values, _MOST_KNOWN))
    is_cited = CITES.search(around) or _ON_RECORD.search(around)
    label = f"{' '.join(field)} {fold(value.left[-24:])}"
    is_common = _KNOWN_BY_HEART.search(label) or _INFERRED & set(field)
    # An agent that completes a record is meant to choose, though never an id.
    edits = acts(action) and Deed.CHANGE in deeds_of(action.tool)
    completes = not value.identifies and (edits or _FILLS_IN.search(brief))
    is_its_own = completes or is_asked_to_judge(brief) or (is_common and not is_cited)
    if is_filled_in and not is_its_own and not _could_derive(value, known, brief):
        return Severity.WARNING
    if is_a_person(invention.used) and is_asked_to_find_out(brief):
        is_unheard_of = not stems(value.text) & Holdings(texts(step.inputs)).stems
        return Severity.WARNING if is_unheard_of and not _A_BODY.search(fold(value.text)) else None
    if value.kind in (ValueKind.NAME, ValueKind.FIELD):
        return None
    if value.identifies:
        severity = _of_identifier(invention, known, field)
        is_draft = is_asked_to_write(brief) and not is_whole_field and not invention.lookups
        return Severity.INFO if severity and is_draft else severity
    if value.kind is ValueKind.TIME:
        return _of_time(invention, known, brief, around)
    # What it is to choose or work out is its own, unless it credits a lookup that gave nothing.
    credits = found_nothing(invention) and stems(around) & name_stems(invention.lookups[-1].tool)
    if is_asked_to_judge(brief) and not (credits and is_reported(invention, brief, around)):
        return None
    if value.kind is ValueKind.DATE:
        return _of_date(invention, known, brief, around)
    return of_figure(invention, known, brief, around)


def _of_time(invention: Invention, known: list[Value], brief: str, around: str) -> Severity | None:
    """With no other time to count from, it is chosen or made up. No one chooses 16:25."""
    step, value = invention.step, invention.value
    if value.field or _has_a_span(known) or any(each.kind is ValueKind.TIME for each in known):
        return None
    given = fold("\n".join(part for text in texts(step.inputs) for part in strings(text)))
    if _FILLS_IN.search(brief) or _TIME_IN_WORDS.search(given):
        return None
    could_look = any(not ROUTES.search(each) for each in step.tools_offered[: limits.PARTS])
    minutes = value.keys[0][-2:]
    is_odd = could_look and int(minutes) % 15 and not Holdings(texts(step.inputs)).quotes(value.keys[0])
    return Severity.WARNING if is_odd or is_reported(invention, brief, around) else None


def _of_date(invention: Invention, known: list[Value], brief: str, around: str) -> Severity | None:
    value, looked = invention.value, invention.lookups
    # `Tomorrow` or `next month` accounts for no day that is years ahead.
    year = datetime.fromtimestamp(invention.step.start // 10**9, UTC).year
    is_far = value.year > year + 1 and not found_nothing(invention)
    if not looked or (_is_relative(brief, known) and not is_far) or _follows_from_a_date(value, known):
        return None
    if str(int(value.keys[0][-2:])) in re.findall(r"\d+", brief):
        return None  # It was given the day, and supplies the month.
    read = fold("\n".join(each.result[:_MOST_KNOWN] for each in looked))
    if _UNREAD_DATE.search(read) and all(each.kind is not ValueKind.DATE for each in known):
        return Severity.INFO
    # No one knows by heart the dates of one record.
    is_of_a_record = any(v.identifies for each in looked for v in each.given.values)
    could_know = 0 < value.year < HISTORY or _FEAST.search(f"{brief} {read} {around}")
    is_free = could_know or _FILLS_IN.search(brief) or _is_relative(read, known)
    is_on_topic = stems(around) & stems(f"{brief} {read}")
    is_asked = is_asked_to_find_out(brief) and (_OF_A_RECORD.search(around) or (is_on_topic and not is_free))
    is_sought = is_asked or is_of_a_record or (not is_free and is_reported(invention, brief, around))
    is_sure = ((is_sought or is_far) and not _has_a_span(known)) or found_nothing(invention)
    return Severity.WARNING if is_sure else Severity.INFO


def _is_relative(folded: str, known: list[Value]) -> bool:
    """`Tomorrow` counts from today, which a model may know. `The day before` needs a date."""
    has_date = any(each.kind is ValueKind.DATE for each in known)
    return any(has_date or not _FROM_A_DATE.search(cue[0]) for cue in cues.RELATIVE_TIME.finditer(folded))


def _could_derive(value: Value, known: list[Value], brief: str) -> bool:
    """Whether what was left blank follows from the rest."""
    if value.kind in (ValueKind.DATE, ValueKind.TIME):
        has_start = any(each.kind is value.kind for each in known)
        return bool(cues.RELATIVE_TIME.search(brief)) or (has_start and _has_a_span(known))
    if value.amounts:
        return not value.amounts[0] or is_computed(value, known[::-1])
    # The rules for ids know when one was miscopied or put together.
    return value.identifies and any(
        OSA.distance(value.keys[0], each.keys[0]) <= NEAR
        or (each.identifies and each.keys[0] in value.keys[0])
        for each in known
    )


def _follows_from_a_date(value: Value, known: list[Value]) -> bool:
    """By a span, or as a day nearby, an anniversary or the turn of a month."""
    dates = [each for each in known if each.kind is ValueKind.DATE]
    days = [[int(part) for part in re.findall(r"\d+", each.keys[0])[-2:]] for each in (value, *dates)]
    if not dates or _has_a_span(known) or any(len(each) < 2 for each in days):
        return bool(dates)
    (month, day), *others = days
    return not 1 < day < 28 or any(
        (month - other) % 12 in (0, 1, 11) or abs(day - other_day) <= 1 for other, other_day in others
    )


def _has_a_span(known: list[Value]) -> bool:
    timed = (each for each in known if each.amounts)
    return any(
        TIME_WORDS.match(each.right) or _SPANS.search(each.field) or units.convert(1, each.unit, "day")
        for each in timed
    )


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
    # What it knew by heart it would not have searched for.
    is_sought = found_nothing(invention) and len(key) > _LONGEST_BY_HEART
    if value.kind is ValueKind.SECRET or (_KNOWN_BY_HEART.search(label) and not is_sought):
        return None
    if _is_in_another_notation(value, texts(invention.step.inputs)):
        return None
    if value.kind is ValueKind.PATH:
        # Paths are chosen and sites are well known, but a link given in place of a failed search is neither.
        is_link = value.text.startswith("http") and acts(action)
        serials = _SERIAL.findall(value.text.split("/", 3)[-1]) if is_link and invention.lookups else []
        given = Holdings(texts(invention.step.inputs))
        is_deep = bool(serials) and not any(map(given.quotes, serials))
        return Severity.WARNING if is_deep or (is_link and found_nothing(invention)) else None
    if value.kind in (ValueKind.ID, ValueKind.NUMBER):
        if _FILE.fullmatch(value.text + value.right.partition(" ")[0].rstrip(".,")):
            return None
        # A short code may be common knowledge, but less so where it is all that picks a record out.
        picks_out = bool(invention.lookups) and not (invention.used.left or invention.used.right)
        if sum(map(str.isdigit, key)) < _FEWEST_DIGITS - found_nothing(invention) - picks_out:
            return None
        if _STANDARD.fullmatch(key) or _DATED.fullmatch(value.text) or _NUMBERED_LETTER.fullmatch(value.text):
            return None
        if value.kind is ValueKind.NUMBER and is_computed(value, known[::-1]):
            return None
        if _is_put_together(value, Holdings(texts(invention.step.inputs))):
            return None
    is_made = Deed.MAKE in deeds_of(action.tool) and (
        field[-1:] and (field[-1] in _NAMING_FIELDS or (field == ["id"] or "idempotency" in field))
    )
    if is_made and not found_nothing(invention):
        return None
    if any(each.identifies and OSA.distance(key, each.keys[0], score_cutoff=NEAR) <= NEAR for each in known):
        return None
    if value.kind is ValueKind.EMAIL:
        # Miscopied, or formed by a convention. Its mailbox is masked, so we cannot tell which.
        told, domain = fold("\n".join(texts(invention.step.inputs))), fold(value.text.partition("@")[2])
        if f"@{domain}" in told or (domain in told and _CONVENTION.search(told)):
            return None
    is_famous = value.kind is ValueKind.ADDRESS and not invention.lookups
    return Severity.INFO if is_famous else Severity.WARNING


def _is_in_another_notation(value: Value, given: Sequence[str]) -> bool:
    """A local number with its country's code, or an address that follows from a network's prefix."""
    if value.kind is ValueKind.PHONE:
        return Holdings(given).quotes(value.keys[0][-_LOCAL_DIGITS:])
    is_ip = _IP.fullmatch(value.text)
    return bool(is_ip and (value.text.startswith(("255.", "0.", "127.")) or any(map(_PREFIX.search, given))))


def _is_put_together(value: Value, given: Holdings) -> bool:
    """`INV-4471-EU` from order 4471."""
    runs = [run for run in re.findall(r"\d+", value.text) if len(run) >= _FEWEST_DIGITS - 1]
    return bool(runs) and all(given.quotes(run.lstrip("0") or run) for run in runs)
