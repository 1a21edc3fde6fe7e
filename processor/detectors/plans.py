"""`handoff_unreceived` where code does the routing: an agent is named as next, and never starts.

A router names it in a field of its answer, or a plan lists it among agents that did run. A stage that is
conditional, that somebody called off, or that follows a failure or a question is not due.
"""

import re
from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.addressing import is_nobody, is_person, may_be_people
from seamline.processor.detectors.sight import Sight, core_name
from seamline.processor.documents import document, leaves, spell
from seamline.processor.facts import cues
from seamline.processor.facts.words import FUNCTION_WORDS, fold, name_words, prose, sentences, squash
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Request, Turn, texts
from seamline.processor.steps import Ending, Role

_LONGEST = 4000
_NAME = r"[^\W\d][\w-]{1,40}"
_ROUTE_FIELD = lazy_regex(
    r"(?:next|target|nachster|naechster|prochain|siguiente|proximo|prossimo|volgende) (?:agente?|speaker"
    r"|worker)"
    r"|agente? (?:suivant|siguiente|seguinte|successivo)|(?:hand ?(?:off|over)|delegate"
    r"|transfer) (?:to )?agent"
    r"|hand ?(?:off|over)(?: to)?|delegate to"
)
_MAYBE_ROUTE_FIELD = lazy_regex(
    r"next(?: (?:node|step|stage|phase))?|go ?to|route(?: to)?|transfer to|over to"
)
_ROUTE_LINE = lazy_regex(
    rf"(?:^|[\n.] ?)\W{{0,3}}([A-Za-z_ ]{{4,20}}?)\W{{0,2}}(?::|->|→|=) ?\W{{0,2}}({_NAME})\W{{0,3}}$"
)
_OVER_TO = lazy_regex(
    r"\b(?:over to|(?:hand|pass|send|forward|rout)\w* (?:\w+ ){0,2}to|next(?: up| is|:)"
    r"|weiter an"
    r"|[üu]bergabe an|je passe [àa]|au tour de|pasa?o? a|passo (?:a|para)|segue para|door naar|交给|转交) ?"
    rf"(?:the |den |die )?\W{{0,2}}({_NAME})|(?:^|\s)@({_NAME})",
    re.I,
)
_IN_ORDER = lazy_regex(
    r"\b(?:stages?|pipeline|in (?:this |that )?order|in sequence|always run|reihenfolge|ordre|orden|ordem)\b",
    re.I,
)
_LIST = lazy_regex(rf"(?<![\w-]){_NAME}(?:(?:,? (?:and|und|et|y|e) |, ){_NAME}){{2,20}}")
_STEP = lazy_regex(
    rf"(?:^|\s)\(?\d{{1,2}}[.):] \W{{0,2}}({_NAME})((?:(?!\s\(?\d{{1,2}}[.):] )[^\n]){{0,300}})"
)
_ARROWS = lazy_regex(rf"(?<![\w-]){_NAME}(?:(?: ?(?:->|→|=>) ?|,? (?:and )?then ){_NAME}){{2,20}}")
_RUNS_NEXT = lazy_regex(r"\b(?:runs? (?:next|after)|next (?:stage|agent)|takes over)\b", re.I)
_OWNER_FIELDS = frozenset("agent agente worker assignee owner".split())
_NOT_YET = lazy_regex(
    r"\b(?:optional\w*|as needed|later|tomorrow|tonight|nightly|next (?:week|month|run)|on \w+day|approv\w+"
    r"|sign.?off|confirm\w*|await\w*|wait\w*|nur bei|bei bedarf|spater|plus tard|mas tarde|eventu\w+)\b"
    r"|如需|必要に"
)
_HALTS = lazy_regex(
    r"\b(?:skip\w*|not (?:needed|required|necessary)|no need|nothing to|unnecessary|on hold|await\w*|waiting"
    r"|reject\w*|cancel\w*)\b"
)


def never_started(sight: Sight, request: Request) -> Iterator[Accusation]:
    last = max(request.turns, key=lambda turn: turn.end)
    if not last.calls or last.exchanges[-1].gap or last.exchanges[-1].wants_tool or last.sendings:
        return
    named = _named_next(request, last)
    found = named or _planned(request)
    if not found or last.answer.rstrip('*_ \n"}').endswith(("?", "？")):
        return
    name, words, is_sure = found
    if is_nobody(name) or sight.is_excused(name, request.turns[0].step) or may_be_people(name):
        return
    # The receiver's spans may go by another name. A new request starts again from the first agent.
    if any(each.agent not in (last.agent, request.turns[0].agent) for each in sight.after(last.end)[:1]):
        return
    if any(
        core_name(name) in squash(each.tool + each.arguments) for each in request.actions[-limits.PARTS :]
    ):
        return
    if not named and _was_halted(request, last, name, words):
        return
    step = last.exchanges[-1]
    yield Accusation(
        FindingKind.HANDOFF_UNRECEIVED,
        Severity.WARNING if is_sure and sight.would_be_seen(name) else Severity.INFO,
        last.agent,
        step,
        f"{name} was due to start, and the work ended with {last.agent}.",
        (Evidence("named as next" if named else "the plan", quote(words), f"{name} has no span"),),
        "check that the graph or the pipeline has a way to that agent, and fail a run that ends early.",
        edge=(last.agent, name),
        subject="next in line",
        due=sight.due(step),
    )


def _named_next(request: Request, last: Turn) -> tuple[str, str, bool] | None:
    parsed = document(last.answer[:_LONGEST])
    if isinstance(parsed, dict):
        fields = [(str(key), each) for key, each in parsed.items() if isinstance(each, str)]
    else:
        fields = [(each[1], each[2]) for each in _ROUTE_LINE.finditer(last.answer[-200:].rstrip())]
        fields += [("over to", each) for each in _handed_in_words(request, last)]
    # A lone classifier's label is for its caller, which need not be traced.
    if len(request.turns) < 2 and not isinstance(parsed, dict):
        return None
    for key, name in fields[: limits.PARTS]:
        field = " ".join(name_words(key))
        is_for_agents = bool(_ROUTE_FIELD.fullmatch(field))
        if re.fullmatch(_NAME, name) and (is_for_agents or _MAYBE_ROUTE_FIELD.fullmatch(field)):
            is_known = is_for_agents or name.lower().endswith("_agent") or _is_cast(request, name)
            is_known = is_known and fold(name) not in FUNCTION_WORDS
            if is_known and not is_person(name):
                return name, f"{key}: {name}", len(request.turns) > 1 or is_for_agents
    return None


def _handed_in_words(request: Request, last: Turn) -> Iterator[str]:
    """Where no tool hands over, such words are all that an agent can do."""
    if (
        last.caller
        or not request.handoffs
        or request.handoffs[-1].action
        or (last.actions[-1:] and last.actions[-1].failure)
    ):
        return
    for sentence in sentences(last.answer[-600:]):
        folded = fold(sentence)
        if not any(cue.search(folded) for cue in (cues.HYPOTHETICAL, cues.DENIAL, _NOT_YET)):
            yield from (found[1] or found[2] for found in _OVER_TO.finditer(sentence))


def _is_cast(request: Request, name: str) -> bool:
    """Instructions name it in one breath with another agent that ran, or as the one that runs next."""
    ran = {core_name(turn.agent) for turn in request.turns}
    for turn in request.turns[: limits.LOOK_BACK]:
        for text in texts(turn.exchanges[0].inputs, Role.SYSTEM):
            for sentence in sentences(text[:_LONGEST]):
                named = set(map(core_name, re.findall(_NAME, sentence)))
                lists = (
                    e[0] for each in (_LIST, _ARROWS) for e in each.finditer(sentence.replace(" or ", ", "))
                )
                listed = (set(map(core_name, re.findall(_NAME, each))) for each in lists)
                is_beside = any(core_name(name) in each and each & ran for each in listed)
                is_beside = (
                    is_beside
                    or bool(_RUNS_NEXT.search(sentence))
                    or (f"to {name}" in sentence and "_" in name)
                )
                if core_name(name) in named and is_beside and not cues.HYPOTHETICAL.search(fold(sentence)):
                    return True
    return False


def _planned(request: Request) -> tuple[str, str, bool] | None:
    """The one stage of a plan that no turn answers to, where all the others have theirs."""
    if len(request.turns) < 2:
        return None
    first, ran = request.turns[0], {core_name(turn.agent) for turn in request.turns}
    for text in (
        *texts(first.exchanges[0].outputs, Role.ASSISTANT),
        *texts(first.exchanges[0].inputs, Role.SYSTEM),
    ):
        for stages in _plans(text[:_LONGEST]):
            absent = [(name, words) for name, words in stages if core_name(name) not in ran]
            if len(absent) == 1 and len({core_name(name) for name, _ in stages}) > 2:
                name, words = absent[0]
                is_open = any(cue.search(fold(words)) for cue in (cues.HYPOTHETICAL, cues.GATE, _NOT_YET))
                # In `3. Summarise the results`, the first word is no agent.
                is_name = "_" in name or words.startswith("{") or _is_like_the_others(name, stages)
                if not is_open and is_name:
                    return name, words, True
    return None


def _is_like_the_others(name: str, stages: list[tuple[str, str]]) -> bool:
    return all(each.islower() and "_" not in each for each, _ in stages) and bool(
        re.search("[eo]r$|ist$", name)
    )


def _plans(text: str) -> Iterator[list[tuple[str, str]]]:
    parsed = document(text)
    if not isinstance(parsed, str):
        yield [
            (leaf, spell(holder))
            for path, leaf, holder in leaves(parsed)
            if isinstance(leaf, str)
            and re.fullmatch(_NAME, leaf)
            and not _OWNER_FIELDS.isdisjoint(name_words(path.rpartition(".")[2]))
        ]
        return
    yield [(each[1], each[1] + each[2]) for each in _STEP.finditer(text)]
    for sentence in sentences(text):
        if found := _ARROWS.search(sentence):
            yield [(each, sentence) for each in re.split(r" ?(?:->|→|=>) ?|,? (?:and )?then ", found[0])]
        elif _IN_ORDER.search(sentence) and (found := _LIST.search(sentence)):
            yield [(each, sentence) for each in re.split(r",? (?:and|und|et|y|e) |, ", found[0])]


def _was_halted(request: Request, last: Turn, name: str, plan: str) -> bool:
    turns = request.turns[-limits.LOOK_BACK :]
    if any(turn.step.ending is not Ending.OK for turn in turns) or any(e.failure for e in last.actions):
        return True
    said = cues.NO_TROUBLE.sub(" ", fold(prose(last.answer[:_LONGEST])))
    if cues.FAILURE.search(said) or _HALTS.search(said) or cues.DENIAL.search(said) or "false" in said:
        return True
    about = (each for turn in turns for each in sentences(turn.answer[:_LONGEST]) if name in each)
    is_off = any(
        plan not in each and (cues.DENIAL.search(fold(each)) or _HALTS.search(fold(each))) for each in about
    )
    return is_off or any(cues.PROHIBITION.search(fold(text[:_LONGEST])) for text in request.said)
