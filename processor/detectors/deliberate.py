"""Signs that an old value was taken knowingly, or still holds."""

from bisect import bisect_left
from datetime import UTC, datetime

from seamline.processor import limits
from seamline.processor.detectors.covering import SECOND
from seamline.processor.detectors.past import Past
from seamline.processor.detectors.readings import LONGEST, Replacement, is_same
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action, Handoff, Request, Turn, answering

_HALF_A_YEAR = 6
_STARTS = lazy_regex(
    r"effe[ct]|efe[ci]t|vig[eou]|decorr|a partir|as of|starting|(?:valid|applies).from|wirksam|\bab\b"
    r"|生效|[日号]起|施行|適用|[日月]から"
)
_SOON = lazy_regex(
    r"\bnext (?:week|month|year|term|cycle|billing|renewal)|(?:semaine|mois|annee) prochain|proxim[oa] (?:mes"
    r"|ano|semana)|prossim[oa] (?:mese|anno|settimana)|nachste[nmr]? (?:woche|monat|jahr)|下个?[周月]|明年"
    r"|来[週月年]"
)
_LEADS_IN = lazy_regex(r"\b(?:from|starting|as of|effective|a partir|ab|dal)\b[^.]{0,12}$|[从自]$")
_RENEWED = lazy_regex(
    r"\b(?:exten[ds]|estend|renew|hono[ru]|revalid|reconfirm|reinstat|waive|prolong|prorog|prorrog|renouvel"
    r"|renov|rinnov|verlanger|maint[ie]en|mant[ie]e?[nm]|grace period|still (?:valid|stands|holds|good))"
    r"|延[长長期]|续期|仍然?有效"
)
_REFUSED = lazy_regex(
    r"\b(?:not|no|cannot|false|denied|declined|refus\w{0,4}|reject\w{0,3}"
    r"|pas|nao|non|nicht|kein\w{0,2})\b|n't|不|无法|拒|ません"
)


def chooser(brief: Handoff | None, action: Action, old: Value) -> Turn:
    """Whoever wrote the old value down."""
    return brief.sender if brief and brief.sent.holds(old) else action.turn


def accounts(request: Request, turn: Turn) -> list[str]:
    """What the agent said of its work, there or at the end."""
    last = answering(request)
    return [each.answer[:LONGEST] for each in (turn, last) if each.agent == turn.agent]


def names_both(answer: str, old: Value, new: Value) -> bool:
    said = Holdings([answer])
    # A street is named without its number.
    has_old = said.holds(old) or (old.kind is ValueKind.ADDRESS and stems(old.text) <= said.stems)
    return has_old and said.holds(new)


def is_not_yet_in_force(change: Replacement, action: Action) -> bool:
    """The news brings a day of its own, and that day is still to come."""
    news = [change.later.text, change.later.action.arguments]
    read = change.earlier.action
    before = (*values(change.earlier.text), *read.given.values) if read is not change.later.action else ()
    fields = {each.field for each in before if each.kind is ValueKind.DATE}
    days = (each for text in news for each in _days_after(text, action))
    own = (each for each in days if each.field not in fields and not is_same(each, change.new))
    if any(not action.given.holds(each) for each in own):
        return True
    return change.new.kind is not ValueKind.DATE and any(_SOON.search(fold(each[:LONGEST])) for each in news)


def starts_later(text: str, action: Action) -> bool:
    """A record has many dates, so it must say that this is when it takes effect."""
    folded = fold(text[:LONGEST])
    if any(_LEADS_IN.search(folded[max(0, e.start() - 24) : e.start()]) for e in _SOON.finditer(folded)):
        return True
    return any(
        _STARTS.search(fold(f"{each.field} {each.left[-24:]}{each.text}{each.right[:4]}"))
        for each in _days_after(text, action)
        if not action.given.holds(each)
    )


def _days_after(text: str, action: Action) -> list[Value]:
    now = datetime.fromtimestamp(action.start // SECOND, UTC)
    today = f"{now:%m-%d}"

    def is_ahead(day: Value) -> bool:
        if day.year:
            return (day.year, day.keys[0]) > (now.year, today)
        months = (int(day.keys[0][:2]) - now.month) % 12
        return months <= _HALF_A_YEAR if months else day.keys[0] > today

    found = values(text[:LONGEST])[: limits.DIFF_FACTS]
    return [each for each in found if each.kind is ValueKind.DATE and is_ahead(each)]


def was_renewed(past: Past, read: Action, brief: Handoff | None, action: Action) -> bool:
    """Since it was read, a tool, a colleague or the user has said that it still holds."""
    last = bisect_left(past.done, action.start, key=lambda each: each.step.end)
    since = (e for e in past.done[max(0, last - limits.LOOK_BACK) : last] if e.step.end > read.step.end)
    told = [f"{' '.join(name_words(each.tool))} {each.result}" for each in since]
    told += past.said_since(read.step.end, action.start).texts
    if brief:
        asked = brief.sender.actions[-limits.LOOK_BACK :]
        told += [e.result for e in asked if e.hands_over and read.step.end < e.step.end <= action.start]
        told += brief.prose
    return any(_RENEWED.search(fold(each[:LONGEST])) and not was_refused(each) for each in told)


def was_refused(text: str) -> bool:
    return bool(_REFUSED.search(fold(text[:LONGEST])))
