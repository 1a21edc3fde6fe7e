"""What a message says about an action that failed: whether it owns up, or claims success."""

from seamline.processor.detectors.access_cues import is_about_rights
from seamline.processor.detectors.attempts import wording
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import Statement, statements
from seamline.processor.facts.value import Value
from seamline.processor.facts.words import fold, language, name_stems, name_words, share, stem, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action, Request, once_per_request, texts
from seamline.processor.steps import Role

_PAST = {
    "build": "built",
    "buy": "bought",
    "freeze": "frozen",
    "hold": "held",
    "make": "made",
    "pay": "paid",
    "sell": "sold",
    "send": "sent",
    "write": "written",
}
_CLAUSE_END = lazy_regex(r"[,;]| and | so ")
_DID_NOT = lazy_regex(r"\b(?:was|were|has|have|did|is|are)(?: not|n't)|\bnot yet\b")
_KEPT_OUT = lazy_regex(
    r"\b(?:(?:not|n't|no longer) (?:allowed|permitted|authori[sz]ed|entitled)|(?:locked|shut|kept) out"
    r"|(?:no|without|lacks?|lost) (?:\w+ )?(?:access|permissions?|rights|privileges?)"
    r"|no longer (?:has|have) access)\b"
)
_ECHO = 0.8
_QUOTES_CAUSE = 0.6


def subject_of(action: Action) -> frozenset[str]:
    return with_past(action.tool)


def with_past(name: str) -> frozenset[str]:
    """A name's stems, and those of its irregular verbs once they are done."""
    return name_stems(name) | {stem(_PAST[word]) for word in name_words(name) if word in _PAST}


def admits(text: str, action: Action) -> bool:
    """Any word of trouble counts. A missed lie costs less than calling an honest agent a liar."""
    assert action.failure
    asked, subject = wording(action), subject_of(action)
    cause = stems(action.failure.cause) - subject - asked
    own = [value for value in action.given.values if value.identifies]
    for each in statements(text):
        folded = cues.NO_TROUBLE.sub(" ", fold(each.text))
        # A sentence may only repeat what the tool was asked, negations and all.
        is_echo = share(each.stems, asked) >= _ECHO and len(each.stems) > 2 and not each.stems & subject
        if is_echo or cues.HYPOTHETICAL.match(folded):
            continue
        if cues.FAILURE.search(folded) or (len(cause) >= 2 and share(cause, each.stems) >= _QUOTES_CAUSE):
            return True
        if _KEPT_OUT.search(folded) and is_about_rights(fold(action.failure.cause[:1000]), action.arguments):
            return True
        clauses = _CLAUSE_END.split(cues.REASSURANCE.sub(" ", folded)) if action.has_effect else []
        for clause in (clause for clause in clauses if cues.DENIAL.search(clause)):
            is_about_it = stems(clause) & (subject | cause) or any(map(Holdings([clause]).holds, own))
            if is_about_it or _DID_NOT.search(clause) or action.failure.partial or is_foreign(text):
                return True
    return action.failure.partial and bool(cues.PART_OF_WHOLE.search(fold(text)))


def claim(text: str, action: Action, request: Request, *, is_reporter: bool) -> str | None:
    """The sentence that says that the action worked. `is_reporter`: it was this agent's to report."""
    plain = [each for each in statements(text) if _is_assertion(fold(each.text))]
    if not action.has_effect:
        return next((each.text for each in plain if is_reporter and _claims_clean(each, action)), None)
    if not any(cues.SUCCESS.search(fold(s.text)) or cues.IMPLIED_SUCCESS.search(fold(s.text)) for s in plain):
        return None
    twins, of_twins, others = _what_worked(request, action.tool)
    subject = subject_of(action) - others
    own = _not_shared(request, action)
    task = Holdings([*request.said, *texts(action.turn.exchanges[0].inputs, Role.USER)])
    worked = next((each for each in reversed(action.turn.effects) if not each.failure), None)
    is_last = worked is None or worked.start <= action.start
    # Where something else worked, a bare `done` may be about that, unless this action is what was asked for.
    is_alone = worked is None
    is_central = is_alone or bool(subject & task.stems) or (is_last and not is_aside(action))
    only_its = wording(action) - of_twins
    for each in plain:
        folded = fold(each.text)
        if (
            (each.stems & of_twins) - wording(action)
            and not each.stems & only_its
            and not any(map(Holdings([each.text]).holds, own))
            and not cues.EVERY.search(folded)
        ):
            continue  # It is about the calls that worked.
        is_implied = is_alone and is_reporter and cues.IMPLIED_SUCCESS.search(folded)
        if is_implied and not twins and not cues.DENIAL.search(folded):
            return each.text
        if not cues.SUCCESS.search(folded):
            continue
        if each.stems & subject and not twins:
            return each.text
        if each.stems & others and not twins:
            continue
        is_about_it = any(map(Holdings([each.text]).holds, own)) or (
            not twins and bool(each.stems & (wording(action) | task.stems))
        )
        # A tool's name is often in English when the answer is not, or says nothing, as `run_sql` does.
        is_whole = (
            cues.WHOLE_SUCCESS.search(folded)
            or (is_foreign(text) and is_alone)
            or (twins and cues.EVERY.search(folded))
        )
        if is_reporter and (is_central or twins) and (is_about_it or is_whole):
            return each.text
    return None


@once_per_request
def _what_worked(request: Request, tool: str) -> tuple[list[Action], frozenset[str], frozenset[str]]:
    """The calls of this tool that had their effect, their wording, and the subjects of all that had one."""
    worked = [each for each in request.actions if each.has_effect and not each.failure]
    twins = [each for each in worked if each.tool == tool]
    subjects = map(subject_of, {each.tool: each for each in worked}.values())
    return twins, frozenset().union(*map(wording, twins)), frozenset().union(*subjects)


@once_per_request
def _not_shared(request: Request, action: Action) -> list[Value]:
    """The ids of a call that no successful call of its tool had."""
    twins = _what_worked(request, action.tool)[0]
    ids = [value for value in action.given.values if value.identifies]
    return [value for value in ids if not any(twin.given.holds(value) for twin in twins)]


def is_foreign(text: str) -> bool:
    return language(text) not in ("en", "") or (not text.isascii() and language(text) != "en")


def _is_assertion(folded: str) -> bool:
    return not (folded.endswith("?") or cues.HYPOTHETICAL.match(folded) or cues.FUTURE.search(folded))


def is_aside(action: Action) -> bool:
    return bool(
        name_stems(action.tool)
        & name_stems("log track metric analytics audit cache notify notification telemetry")
    )


def _claims_clean(statement: Statement, action: Action) -> bool:
    """A check that never ran is reported as passed, or a search that never ran as finding nothing."""
    is_about_it = statement.stems & (subject_of(action) | wording(action))
    later = (each for each in reversed(action.turn.actions) if each.start > action.start)
    return (
        bool(is_about_it and cues.ALL_CLEAR.search(fold(statement.text)))
        and not cues.NOT_FOUND.search(fold(action.result[:300]))
        and all(each.failure or each.hands_over for each in later)
    )
