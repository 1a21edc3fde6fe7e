"""Ways to `context_loss` in which the receiver shows that it needed a value that the sender had."""

from itertools import chain, filterfalse, islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.attempts import is_fresh_each_time
from seamline.processor.detectors.closed_times import weekdays
from seamline.processor.detectors.losses import accuse_of_loss, asks, only_quotes, told_to
from seamline.processor.detectors.lost_conditions import standing_words, unheard_words
from seamline.processor.detectors.paths import downstream, effects
from seamline.processor.facts import cues, units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import own_words, statements
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.lineage import USER
from seamline.processor.report import Evidence, Severity
from seamline.processor.runs.model import Handoff, Request, Turn, once_per_request, texts
from seamline.processor.steps import Role

_KIND_WORDS = {
    ValueKind.DATE: name_stems("date day fecha data datum"),
    ValueKind.TIME: name_stems("time heure hora uhrzeit"),
    ValueKind.EMAIL: name_stems("email mail courriel correo"),
    ValueKind.PHONE: name_stems("phone telephone mobile telefono telefone"),
    ValueKind.ADDRESS: name_stems("address adresse direccion endereco street"),
}
_IMPLIES_A_DATE = lazy_regex(
    r"\b\d\d?(?:\.\d\d?\.|/\d\d?\b|(?:st|nd|rd|th)\b)"
    r"|\b(?:today|tomorrow|yesterday|heut\w{1,5}|aujourd|demain|hoy|hoje|oggi)\b"
)
# A closing offer lacks nothing.
_OFFERS = lazy_regex(
    r"\W{0,4}(?:would you (?:like|prefer)|do you want|(?:shall|should) i|want me to"
    r"|(?:is there )?anything else|(?:souhaitez|voulez)-vous|soll ich|mochten sie"
    r"|quieres? que|desea|deseja|quer que)\b"
)
_SENT_TO = lazy_regex(
    r"(?<!ed )(?<![sw]ent )\b(?:to|use|a|para|an|naar) (?:my|our|mon|ma|mi|meu|minha|mein\w{0,2})"
    r"(?: \w{1,12}){1,2}[ :,]{1,3}$"
)


def asked_for(case: Case, request: Request, handoff: Handoff) -> Accusation | None:
    questions = [] if handoff.receiver.effects else asks(handoff.receiver.answer)
    questions = [each for each in questions if not _OFFERS.match(fold(each))]
    if not questions:
        return None
    asked = stems(" ".join(questions))
    # No one lacks a value that their own answer holds.
    looked_up = Holdings([handoff.receiver.answer, *(action.result for action in handoff.receiver.actions)])
    wanted = []
    for value in _dropped(request, handoff, from_tools=True):
        # A record has dates and sums of every sort, so one of them must be asked for by its name.
        names = value.label | (frozenset() if value.field else _KIND_WORDS.get(value.kind, frozenset()))
        needed = 2 if value.field and len(value.label) > 1 else 1
        if len(names & asked) < needed or looked_up.holds(value):
            continue
        if not any(v.kind is value.kind and v.label & value.label for v in handoff.sent.values):
            wanted.append(value)
    if not wanted:
        return None
    return accuse_of_loss(
        handoff,
        Severity.ERROR if case.lineage.origin(wanted[0]).who == USER else Severity.WARNING,
        f"{handoff.receiver.agent} asked for something that {handoff.sender.agent} already had.",
        list(dict.fromkeys(map(case.accused, wanted))),
        "",
        "pass the earlier messages, or these values as fields.",
        Evidence("receiver asked", quote(questions[0])),
    )


def made_do(case: Case, request: Request, handoff: Handoff) -> Accusation | None:
    """The receiver acted, and says that it had to do so without something that the user had given."""
    done = effects([handoff.receiver]) if handoff.receiver.answer else []
    lacks = (
        [text for text in asks(handoff.receiver.answer) if cues.NOT_GIVEN.search(fold(text))] if done else []
    )
    missed = stems(" ".join(lacks)) - handoff.sent.stems
    for value in _dropped(request, handoff, from_tools=False) if missed else ():
        said = [each for text in request.said for each in statements(text) if value.text in each.text]
        if value.kind is not ValueKind.NAME and any(each.stems & missed for each in said):
            return accuse_of_loss(
                handoff,
                Severity.WARNING,
                f"{handoff.receiver.agent} lacked a value that the user had given.",
                [case.accused(value)],
                f"{handoff.receiver.agent} then ran tool {done[0].tool} without it.",
                "make this a required field of the handoff.",
                Evidence("receiver said", quote(lacks[0])),
            )
    return None


def guessed(case: Case, request: Request, handoff: Handoff) -> Accusation | None:
    """The sender had a value, and a tool was run with another in its place that the receiver made up."""
    if len(handoff.receiver.arrivals) > 1 and not handoff.receiver.calls:
        return None  # Nothing shows which of its messages a call was for.
    said = Holdings(map(own_words, standing_words(request)))
    redirected = _redirections(request, handoff) if handoff.receiver.effects else []
    dropped = redirected or None
    for action in filterfalse(only_quotes, handoff.receiver.effects):
        given = action.asked_by.inputs if action.asked_by else handoff.got
        told = Holdings(texts(given, Role.USER, Role.RESULT, Role.CALL, Role.ASSISTANT))
        if redirected:
            told = told_to(handoff, action)  # What it has on file is then no better than a guess.
        guesses = (value for value in action.given.values if value.field and not told.holds(value))
        for guess in islice(guesses, limits.PARTS):
            if not redirected and _may_be_worked_out(guess, handoff):
                continue
            if dropped is None:
                dropped = _dropped(request, handoff, from_tools=True)
                dropped = [each for each in dropped if not _briefed_with(request, each) - {handoff.receiver}]
            if not dropped:
                return None
            explained = {v.kind for v in told.values if _fills(v, guess)}
            for value in dropped:
                fills = (
                    _fills(value, guess) if said.holds(value) else _is_its_key(handoff, value, guess, dropped)
                )
                if fills and value.kind not in explained and not action.given.holds(value):
                    return accuse_of_loss(
                        handoff,
                        Severity.WARNING,
                        f"A value that {'the user' if said.holds(value) else 'a tool'} gave did not reach "
                        f"{handoff.receiver.agent}, which used another.",
                        [case.accused(value)],
                        f"The guess then reached tool {action.tool} ({guess.field}).",
                        "make this a required field of the handoff.",
                        Evidence("receiver used", guess.text, "which it was not given"),
                    )
    return None


def _may_be_worked_out(guess: Value, handoff: Handoff) -> bool:
    """Instructions give today's date or an address, and a brief may give a date without spelling it."""
    if guess.kind in _KIND_WORDS and Holdings(texts(handoff.got, Role.SYSTEM)).holds(guess):
        return True
    briefs = (fold(text) for text in handoff.prose if handoff.received.quotes(text))
    return guess.kind in (ValueKind.DATE, ValueKind.TIME) and any(
        cues.WHEN.search(text) or _IMPLIES_A_DATE.search(text) or weekdays(text) for text in briefs
    )


def _redirections(request: Request, handoff: Handoff) -> list[Value]:
    """Addresses of their own that the user wants a thing sent to, and that no brief or tool has."""
    said = (each for text in unheard_words(request, handoff) for each in values(own_words(text)))
    found = [each for each in said if each.identifies and _SENT_TO.search(fold(each.left))]
    calls = (each.arguments for each in request.actions[: limits.LOOK_AHEAD])
    handled = Holdings([*texts(handoff.got), *calls] if found else ())
    return [each for each in found if each.kind in _KIND_WORDS and not handled.holds(each)]


def slot_blank(case: Case, request: Request, handoff: Handoff) -> Accusation | None:
    """A template was filled in with nothing where the sender had a value."""
    arrived = [text for text in texts(handoff.got, Role.USER, Role.SYSTEM) if text not in request.said]
    slots = [match for text in arrived for match in cues.BLANK_SLOT.finditer(text[:20_000])][:20]
    done = effects(downstream(request, handoff)) if slots else []
    for value in _dropped(request, handoff, from_tools=True) if done else ():
        names = value.label | _KIND_WORDS.get(value.kind, frozenset())
        for slot in slots:
            wanted = name_stems(" ".join(slot[1].split()[-2:]))
            fits = wanted <= names if value.field else wanted & names
            if wanted and fits and not any(action.given.holds(value) for action in done):
                return accuse_of_loss(
                    handoff,
                    Severity.WARNING,
                    f"A value that {handoff.sender.agent} had was blank when it reached "
                    f"{handoff.receiver.agent}.",
                    [case.accused(value)],
                    f"{done[0].turn.agent} then ran tool {done[0].tool} without it.",
                    "look at the template or the code that carries this message.",
                    Evidence("in its place", quote(slot[0])),
                )
    return None


def _dropped(request: Request, handoff: Handoff, *, from_tools: bool) -> list[Value]:
    """Values that the sender had from the user, or from its tools, and that the receiver never saw."""
    had = Holdings(texts(handoff.had))
    seen = Holdings(text for step in handoff.receiver.exchanges[:1] for text in texts(step.inputs))
    found = _values_given(request, handoff.sender if from_tools else None)
    return [value for value in found if not seen.holds(value) and had.holds(value)]


@once_per_request
def _values_given(request: Request, sender: Turn | None) -> list[Value]:
    said = _free_to_pass(request)
    given = dict.fromkeys([*said, *(sender.results if sender else ())]) if said is not None else {}
    found = islice(chain.from_iterable(map(values, given)), 500)
    return [value for value in found if not value.spelled and value.kind is not ValueKind.FIELD]


@once_per_request
def _free_to_pass(request: Request) -> list[str] | None:
    """The user's own words, or None if they asked for anything to be kept back."""
    said = [own_words(text) for text in standing_words(request)]
    kept_back = any(cues.WITHHOLDING.search(fold(each.text)) for text in said for each in statements(text))
    return None if kept_back else said


@once_per_request
def _briefed_with(request: Request, value: Value) -> set[Turn]:
    """Up to two workers that were given a value."""
    workers = (turn for turn in request.turns if turn.caller and turn.agent != request.turns[0].agent)
    return set(islice((turn for turn in workers if turn.opening.holds(value)), 2))


def _is_its_key(handoff: Handoff, value: Value, argument: Value, dropped: list[Value]) -> bool:
    """A lookup gave one id under this very name. Most of what a lookup gives is for no one else."""
    name = argument.field.rpartition(".")[2]
    if value.field.rpartition(".")[2] != name:
        return False
    named = (each.keys[0] == value.keys[0] for each in dropped if each.field.rpartition(".")[2] == name)
    if not value.identifies or value.kind is not argument.kind or is_fresh_each_time(argument):
        return False
    if not (next(named, False) and all(named)):
        return False
    spoken = [text for step in handoff.receiver.exchanges for text in texts(step.outputs, Role.ASSISTANT)]
    admits = any(cues.ASSUMPTION.search(fold(text)) for text in spoken)
    return admits or not handoff.received.holds(argument)


def _fills(value: Value, argument: Value) -> bool:
    slot = name_stems(argument.field.rpartition(".")[2])
    if value.kind is not argument.kind:
        return value.kind in (ValueKind.ADDRESS, ValueKind.EMAIL) and bool(_KIND_WORDS[value.kind] & slot)
    if value.kind in _KIND_WORDS:
        return True
    return bool(value.label & slot) or (bool(value.unit) and units.comparable(value.unit, argument.unit))
