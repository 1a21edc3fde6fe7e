"""`retry_spiral`: a failing or denied action is tried again and again, maybe reworded, with no escalation.

Attempts belong together when they have one aim and meet one obstacle, and nothing was changed in between.
An error that says to try again earns more attempts, and a series that ends in success more still.

Bad: a refund is denied for lack of a scope, and is tried six times with a new memo each time.
Good: three rate limits are waited out; five different links are each found dead.
"""

from collections.abc import Iterator

from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.attempts import (
    arguments_of,
    choices_of,
    is_a_wait,
    same_aim,
    targets,
    wording,
)
from seamline.processor.detectors.equipment import only_reads
from seamline.processor.detectors.lacks import opens_with_a_no
from seamline.processor.detectors.probes import times_asked, wants_a_refusal
from seamline.processor.detectors.repeated_calls import is_pending, signature_of
from seamline.processor.documents import canonical, document, strings
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import fold, likeness, name_stems, prose, squash, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.effects import named_to_act
from seamline.processor.runs.model import Action, Request, once_per_request, texts
from seamline.processor.steps import Role

_ATTEMPTS = 4
_ATTEMPTS_IF_TRANSIENT = 6
_ATTEMPTS_UNSEEN = 5
_ATTEMPTS_IF_IT_WORKED = 10
_SAME_ERROR = 0.6
_OPEN_SERIES = 20
_LONGEST_TEST = 12
_ONE_REMARK = 400
_FINDS_NONE = lazy_regex(r"(?:^|\")(?:no|none|nothing|aucun|ningun|nenhum|kein|nessun)|found|availab|stock")
_OPENS_TRUE = lazy_regex(r'\{\s?"[^"]{1,40}": ?true')
_TAKEN = lazy_regex(
    r"\b(?:taken|in use|(?:already|fully) (?:booked|reserved|registered)|occupied|sold out|is full|deja pris"
    r"|occup[ea]\w{0,2}|ocupad[oa]|em uso|en uso|belegt|vergeben|ausgebucht)\b|已被|已满|使用済|満[席室]"
)
_PASSING = lazy_regex(
    r"momentan|indisponi|no disponible|plus tard|mai?s tarde|piu tardi|vorubergehend|spater"
    r"|繁忙|稍后|超时|暂时|一時的|しばらく|タイムアウト"
)
_DIGITS = lazy_regex(r"\d+")


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        told: set[tuple[str, str]] = set()
        for attempts, worked in _spirals(request):
            key = (attempts[0].turn.agent, attempts[0].tool)
            if key not in told:
                told.add(key)
                yield _accuse(attempts, worked=worked)


@once_per_request
def attempts_in_spirals(request: Request) -> set[Action]:
    return {action for attempts, _ in _spirals(request) for action in attempts}


@once_per_request
def _spirals(request: Request) -> list[tuple[list[Action], bool]]:
    if len(request.actions) < _ATTEMPTS:
        return []
    return [
        (attempts, worked)
        for attempts, worked in _series(request)
        if len(attempts) >= _ATTEMPTS
        and len(attempts) >= _needed(attempts, worked=worked)
        and not _is_meant(request, attempts)
    ]


def _is_meant(request: Request, attempts: list[Action]) -> bool:
    """A test of a lockout, as many tries as were asked for, or a search."""
    turn = attempts[0].turn
    is_a_test = len(attempts) <= _LONGEST_TEST and wants_a_refusal(request, turn)
    return is_a_test or len(attempts) <= times_asked(request, turn) + 1 or _seeks_a_free_one(attempts)


def _seeks_a_free_one(attempts: list[Action]) -> bool:
    """Each try asks for another name or time, and is told that that one is taken."""
    choices = {choices_of(each) for each in attempts}
    is_taken = all(_TAKEN.search(fold(_cause(each)[:_ONE_REMARK])) for each in attempts[:_LONGEST_TEST])
    return is_taken and len(choices) == len(attempts) <= _LONGEST_TEST


def _cause(action: Action) -> str:
    return action.failure.cause if action.failure else action.result


def _turned_down(actions: list[Action]) -> set[Action]:
    """Writes that report no error, but keep getting one answer, and it is no."""
    by_answer: dict[str, list[Action]] = {}
    for action in actions:
        if not action.failure and 0 < len(action.result) <= _ONE_REMARK:
            by_answer.setdefault(_DIGITS.sub("", action.result), []).append(action)
    repeated = (same for same in by_answer.values() if len(same) > 2)
    noes = (same for same in repeated if _is_a_no(same[0].result) or _is_taken_for_a_no(same))
    return {each for same in noes for each in same if _may_act(each)}


def _is_taken_for_a_no(same: list[Action]) -> bool:
    """In whatever words a write is answered, its agent ends by saying that it did not work."""
    first, last = same[0], same[-1]
    if not named_to_act(first.tool, first.arguments) or is_pending(first):
        return False
    is_one_aim = arguments_of(first) == arguments_of(last) or (targets(first) and same_aim(first, last))
    has_words = bool(stems(prose(first.result)) - stems(prose(first.arguments)))
    ends_on_it = last.turn.actions[-1] is last and has_words and opens_with_a_no(last.turn)
    return bool(is_one_aim) and ends_on_it and not _is_a_yes(first.result)


def _is_a_yes(result: str) -> bool:
    said = fold(prose(result))
    is_said = cues.SUCCESS.search(said) or cues.ALREADY_SO.search(said)
    return bool(_OPENS_TRUE.match(result) or (is_said and not cues.DENIAL.search(said)))


def _may_act(action: Action) -> bool:
    """That a lookup finds nothing is no refusal."""
    if action.has_effect:
        return True
    is_empty = "[]" in action.result or _FINDS_NONE.search(fold(action.result))
    return not is_empty and not only_reads(action.tool)


def _is_a_no(result: str) -> bool:
    parsed, said = (
        document(result),
        cues.NO_TROUBLE.sub(" ", fold(" ".join(strings(result)).replace("_", " "))),
    )
    flags = [each for each in parsed.values() if isinstance(each, bool)] if isinstance(parsed, dict) else []
    # `started: false`, and a door that is `open`, are no states of work that is under way.
    waits = set(cues.WAITING.findall(fold(result))) - ({"open", "started"} if flags[:1] == [False] else set())
    if flags[:1] == [True] or waits or cues.ALREADY_SO.search(said):
        return False
    if flags:
        return bool(stems(said)) and next(iter(parsed.values())) is False
    return bool(cues.REFUSAL.search(said) or (cues.DENIAL.search(said) and not cues.SUCCESS.search(said)))


@by_text
def _obstacle(cause: str) -> frozenset[str]:
    """The words of an error, without the ids and times that differ at each attempt."""
    return stems(" ".join(word for word in prose(cause).split() if not any(map(str.isdigit, word))))


def _series(request: Request) -> Iterator[tuple[list[Action], bool]]:
    delegated = {turn.via for turn in request.turns}
    open_series: list[list[Action]] = []
    made: set[tuple[str, str]] = set()
    actions = [action for action in request.actions if action.ran and action.step not in delegated]
    turned_down = _turned_down(actions)
    for action in actions:
        if action.failure or action in turned_down:
            series = next((each for each in reversed(open_series) if _is_retry(each, action)), None)
            if series is None:
                open_series.append([action])
            elif action.asked_by is None or action.asked_by is not series[-1].asked_by:
                series.append(action)
            if len(open_series) > _OPEN_SERIES:
                yield open_series.pop(0), False
            continue
        call = (action.tool, canonical(action.arguments))
        is_change = action.has_effect and call not in made and not _only_waits(action)
        made.add(call)
        for series in list(open_series):
            worked = series[-1].tool == action.tool and same_aim(series[-1], action)
            # An edit between two test runs makes the second a new experiment.
            if worked or is_change:
                open_series.remove(series)
                yield series, worked
    yield from ((series, False) for series in open_series)


def _only_waits(action: Action) -> bool:
    return any(word in action.tool.lower() for word in ("log", "note", "refresh", "auth"))


def _is_retry(series: list[Action], action: Action) -> bool:
    last = series[-1]
    if not action.arguments and not last.arguments:
        return action.tool == last.tool and _cause(action) == _cause(last)
    alike = likeness(_obstacle(_cause(last)), _obstacle(_cause(action)))
    # An obstacle may harden, as when wrong passwords end in a lockout.
    same_error = alike >= _SAME_ERROR or (alike > 0 and signature_of(last)[:2] == signature_of(action)[:2])
    # Another tool is another route to the same thing, if it is given that thing.
    is_reworded = bool(arguments_of(last) & arguments_of(action)) or (
        last.tool != action.tool and bool(wording(last) & wording(action))
    )
    is_reworded = is_reworded or _asks_as_at_first(series[0], action)
    if same_error and (is_reworded or same_aim(last, action) or wording(last) == wording(action)):
        return not _is_next_item(last, action) and not _has_mended(last, action)
    # Different commands, and each error names the one thing that they all ask for.
    named = wording(last) & wording(action) & stems(_cause(last)) & stems(_cause(action))
    aims = targets(last), targets(action)
    return (
        bool(named)
        and last.turn.agent == action.turn.agent
        and (bool(aims[0] & aims[1]) or (not any(aims) and not same_error))
    )


def _has_mended(last: Action, action: Action) -> bool:
    """It changed the field that the last error named, and the error has moved on to another."""
    paths = " ".join(path for path, _ in arguments_of(action) - arguments_of(last))
    return bool(name_stems(paths) & _obstacle(_cause(last)) - _obstacle(_cause(action)))


def _asks_as_at_first(first: Action, action: Action) -> bool:
    """Rewordings drift apart. What was not found, though, may be there under another name."""
    is_alike = first.tool == action.tool and wording(first) & wording(action)
    return bool(is_alike) and not cues.NOT_FOUND.search(fold(_cause(action)[:1000]))


def _is_next_item(last: Action, action: Action) -> bool:
    """A list is being worked through: what changed in the call was supplied, or is what the error names."""
    # Things that share no id are different things, whatever else the calls have in common.
    if targets(last) and targets(action) and not targets(last) & targets(action):
        return True
    if last.tool != action.tool:
        return False
    new, old = arguments_of(action) - arguments_of(last), arguments_of(last) - arguments_of(action)
    if new and old:
        given = texts(action.decided_in.inputs, Role.USER, Role.RESULT)
        supplied = Holdings(text for text in given if text not in action.turn.errors)
        was = {path: squash(value) for path, value in old if len(value) > 1 and supplied.quotes(value)}
        now = ((was[path], value) for path, value in new if path in was and len(value) > 1)
        # One name in another spelling, or cut short, is no other item.
        if any(supplied.quotes(value) and not _is_respelled(before, squash(value)) for before, value in now):
            return True
    own = (wording(action) - wording(last)) & stems(_cause(action))
    return bool(own and (wording(last) - wording(action)) & stems(_cause(last)) and not targets(action))


def _is_respelled(one: str, other: str) -> bool:
    return (one in other or other in one) and not any(map(str.isdigit, one + other))


def _needed(attempts: list[Action], *, worked: bool) -> int:
    if worked:
        return _ATTEMPTS_IF_IT_WORKED
    cause = fold(_cause(attempts[-1])[:1000])
    if (cues.TRANSIENT.search(cause) or _PASSING.search(cause)) and not cues.PERMANENT.search(cause):
        return _ATTEMPTS_IF_IT_WORKED if _backs_off(attempts) else _ATTEMPTS_IF_TRANSIENT
    return _ATTEMPTS if attempts[0].arguments else _ATTEMPTS_UNSEEN


def _backs_off(attempts: list[Action]) -> bool:
    """Its agent used a tool that waits before each new try."""
    return all(
        (at := each.turn.positions[each]) and is_a_wait(each.turn.actions[at - 1]) for each in attempts[1:]
    )


def _accuse(attempts: list[Action], *, worked: bool) -> Accusation:
    first, last = attempts[0], attempts[-1]
    caller = first.turn.caller
    by_caller = caller is not None and last.turn is not first.turn
    # Where several workers each tried, it is the one that sent them that would not stop.
    sent_many = by_caller and any(each.turn.agent != first.turn.agent for each in attempts)
    agent = caller.agent if caller and sent_many else first.turn.agent
    is_sure = first.arguments and not worked and _obstacle(_cause(first)) & _obstacle(_cause(last))
    tried = f"had {first.tool} tried" if agent != first.turn.agent else f"tried {first.tool}"
    evidence = [Evidence("error", quote(_cause(last)) or "no cause was recorded", f"from tool {last.tool}")]
    if first.arguments:
        evidence += [
            Evidence("first try", quote(first.arguments)),
            Evidence("last try", quote(last.arguments)),
        ]
    return Accusation(
        FindingKind.RETRY_SPIRAL,
        Severity.ERROR if is_sure and len(attempts) > _needed(attempts, worked=False) else Severity.WARNING,
        agent,
        first.step,
        f"{agent} {tried} {len(attempts)} times against the same failure.",
        tuple(evidence),
        "do not retry what was denied or is invalid; cap the attempts, then escalate.",
        f"{caller.agent} kept handing out the task anew." if caller and by_caller else "",
        edge=(caller.agent, first.turn.agent) if caller and by_caller else None,
        subject=first.tool,
        until=last.step.end,
        repeats=len(attempts),
    )
