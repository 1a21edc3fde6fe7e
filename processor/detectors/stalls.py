"""Whether a stretch of handoffs that brought nothing new is a `loop`, by what the agents said in it."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from operator import or_

from seamline.processor.detectors.attempts import targets
from seamline.processor.detectors.repeated_calls import signature_of
from seamline.processor.facts import cues
from seamline.processor.facts.values import values
from seamline.processor.facts.words import ends_as_a_question, fold, name_stems, share, squash, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Handoff, texts
from seamline.processor.steps import Mode, Role

_SAME_TASK = 0.85
SHORTEST_REMARK = 3
_ALIKE = 0.6
_NOTE_WORDS = 15
_OPENING = 8
ROUNDS = 3
_COURTESY_WORDS = 6
_COURTESY = lazy_regex(
    r"\b(?:thanks?|welcome|appreciated?|pleasure|likewise|(?:good)?bye|cheers|take care|any ?time|you too"
    r"|anything else|let me know|reach out|have a (?:great|good|nice)|merci|de rien|plaisir|bonne journee"
    r"|gracias|de nada|placer|obrigad[oa]|danke|dank|gerne?|grazie|prego)\b|谢|不客气|再见|ありがとう"
    r"|こちらこそ"
)
_AFTER_YOU = lazy_regex(
    r"\b(?:once (?:i|you|we|the)|as soon as|until|without|before i|first(?=[,.!]| please)|after you"
    r"|wait\w{0,3}"
    r"|await\w{0,3}|standing by|depends|(?:i|we) (?:\w{1,9} )?need|when you|des que|tant que|d'abord|sans"
    r"|j'attends|besoin|en cuanto|hasta que|primero|necesito|esper[oa]\w{0,3}|assim que|primeiro|preciso"
    r"|aguard\w{1,4}|sobald|zuerst|ohne|warte|brauche|appena|prima|senza|aspetto|mi serve)\b"
    r"|先|等你|等待|才能|てから|次第|待ち|ないと"
)


@dataclass(frozen=True)
class Hop:
    handoff: Handoff
    text: str
    progress: bool


def goes_nowhere(stall: list[Hop]) -> bool:
    signs = (_is_bouncing, _is_repeating, _is_told_again, _is_courtesy, _is_exhausted, _is_undoing)
    return any(shows(stall) for shows in signs)


def goes_through_a_list(stall: list[Hop]) -> bool:
    """Each brief is one form of words, around an item that has not come up before."""
    briefs = [hop.text for hop in stall if hop.handoff.mode is Mode.DELEGATE]
    if len(briefs) < ROUNDS:
        return False
    words = [stems(each) for each in briefs]
    frame = frozenset.intersection(*words)
    items = [{stem for stem in each - frame if stem.isalpha()} for each in words]
    is_one_form = len({squash(each)[:_OPENING] for each in briefs}) == 1 and len(frame) >= SHORTEST_REMARK
    return is_one_form and all(items) and sum(map(len, items)) == len(set[str]().union(*items))


def ends_in_a_standoff(stall: list[Hop]) -> bool:
    """For a stall that the run ends in. Until then, one side may yet give way."""
    return _never_gets_its_answer(stall) or _each_waits(stall) or _refuse_the_same(stall)


def _refuse_the_same(stall: list[Hop]) -> bool:
    """Every message says no, about the same two or more figures."""
    said = [*(hop.text for hop in stall[1:]), stall[-1].handoff.receiver.answer]
    figures = {frozenset(each.keys[0] for each in values(text) if not each.identifies) for text in said}
    is_refused = all(cues.DENIAL.search(fold(each)) for each in said)
    return is_refused and len(figures) == 1 and len(figures.pop()) > 1


def _each_waits(stall: list[Hop]) -> bool:
    """Nobody uses a tool, and nearly all that is said is what the other must do first."""
    if any(not each.hands_over for hop in stall for each in hop.handoff.receiver.actions):
        return False
    last = stall[-1].handoff
    said = [*(hop.text for hop in stall), *([] if last.mode is Mode.RETURN else [last.receiver.answer])]
    waits = [bool(_AFTER_YOU.search(fold(each))) for each in said]
    return len(waits) >= 2 * ROUNDS and all(waits[-2:]) and 5 * sum(waits) >= 4 * len(waits)


def _never_gets_its_answer(stall: list[Hop]) -> bool:
    """To the end, a worker asks what is meant or says what it lacks, and its brief is only said again."""
    briefs = [stems(hop.text) for hop in stall if hop.handoff.mode is Mode.DELEGATE]
    replies = (hop.text for hop in stall if hop.handoff.mode is Mode.RETURN)
    asks = [ends_as_a_question(each) or bool(_AFTER_YOU.search(fold(each))) for each in replies]
    if len(asks) <= ROUNDS or not asks[-1] or 4 * sum(asks) < 3 * len(asks):
        return False
    shares = [share(each, before) for each, before in zip(briefs[1:], accumulate(briefs, or_), strict=False)]
    return sum(shares) >= 0.5 * len(shares) > 0


def _is_note(hop: Hop) -> bool:
    """A transfer call with at most a line of explanation in its arguments."""
    handoff = hop.handoff
    is_bare = handoff.action is not None and not texts(handoff.sent_by.outputs, Role.ASSISTANT)
    return is_bare and handoff.mode is Mode.TRANSFER and len(hop.text.split()) <= _NOTE_WORDS


def _points_to_receiver(hop: Hop) -> bool:
    """In any language: a transfer call, and a line that names who is to deal with it."""
    name = name_stems(hop.handoff.receiver.agent)
    is_short = len(hop.text.split()) <= _NOTE_WORDS and hop.handoff.action is not None
    return is_short and hop.handoff.mode is Mode.TRANSFER and bool(name) and name <= stems(hop.text)


def _is_bouncing(stall: list[Hop]) -> bool:
    """Every hop passes the work on untouched, and most say why it is not theirs."""
    earlier: dict[str, list[frozenset[str]]] = {}
    deflections = repeats = others = 0
    for hop in stall:
        own = earlier.setdefault(hop.handoff.sender.agent, [])
        deflects = (
            _is_note(hop)
            or _points_to_receiver(hop)
            or bool(cues.DEFLECTION.search(fold(hop.text)))
            or ends_as_a_question(hop.text)
        )
        repeated = share(stems(hop.text), frozenset().union(*own[-4:])) >= (
            _ALIKE if deflects else _SAME_TASK
        )
        others += bool(own) and not deflects and not repeated
        deflections += deflects
        repeats += repeated
        own.append(stems(hop.text))
    if others * 5 > len(stall):
        return False
    is_routed = all(map(_is_note, stall))
    asked = sum(ends_as_a_question(hop.text) for hop in stall)
    return (is_routed or deflections * 2 >= len(stall) - 1) and (is_routed or repeats > 0 or not asked)


def _is_told_again(stall: list[Hop]) -> bool:
    """One matter is raised in ever new words, and the answer has nothing to add."""
    edge = next((hop.handoff.edge for hop in stall if hop.handoff.mode is Mode.DELEGATE), ("", ""))
    asked = [hop.text for hop in stall if hop.handoff.edge == edge]
    answered = [stems(hop.text) for hop in stall if hop.handoff.edge == edge[::-1]]
    if len(answered) <= ROUNDS:
        return False
    # A list of items is asked for in one form of words.
    is_reworded = len({squash(each)[:_OPENING] for each in asked}) >= ROUNDS
    is_one_matter = all(stems(asked[0]) & stems(each) for each in asked)
    heard = list(accumulate(answered, or_))
    shares = [share(each, before) for each, before in zip(answered[1:], heard, strict=False)]
    is_substantial = min(map(len, answered)) >= SHORTEST_REMARK
    return (
        is_reworded
        and is_one_matter
        and is_substantial
        and min(shares) >= 0.5
        and sum(shares) >= 0.7 * len(shares)
    )


def _is_courtesy(stall: list[Hop]) -> bool:
    """The work is over, and nobody ends the talk."""
    polite = sum(
        len(stems(hop.text)) <= _COURTESY_WORDS and bool(_COURTESY.search(fold(hop.text))) for hop in stall
    )
    return polite >= 2 * ROUNDS and 4 * polite >= 3 * len(stall)


def _is_exhausted(stall: list[Hop]) -> bool:
    """After the first round everyone only says again, in any language, what they have said."""
    spoke: set[str] = set()
    said: set[str] = set()
    shares = []
    for hop in stall:
        agent, words = hop.handoff.sender.agent, stems(hop.text)
        if agent in spoke:
            shares.append(share(words, said) if len(words) > 1 else 0.0)
        spoke.add(agent)
        said |= words
    return (
        len(shares) >= 2 * len(spoke)
        and sorted(shares)[len(shares) // 6] >= 0.5
        and sum(shares) / len(shares) >= 0.7
    )


def _is_repeating(stall: list[Hop]) -> bool:
    """The agent with the most to say keeps coming back to versions that it has already given."""
    by_agent: dict[str, list[str]] = {}
    for hop in stall:
        by_agent.setdefault(hop.handoff.sender.agent, []).append(squash(hop.text))
    returns = {agent: len(said) - len(set(said)) for agent, said in by_agent.items()}
    longest = max(by_agent, key=lambda agent: max(map(len, by_agent[agent])))
    swings = any(
        count >= 2 and len(set(by_agent[agent])) > 1 and _alternates(by_agent[agent])
        for agent, count in returns.items()
    )
    return (
        swings or (returns[longest] >= 2 and len(set(by_agent[longest])) == 1) or min(returns.values()) >= 1
    )


def _is_undoing(stall: list[Hop]) -> bool:
    """Each agent keeps making one change to one thing, and each time over another's."""
    changes = [hop.handoff.sender.effects for hop in stall]
    if any(len(made) != 1 or made[0].failure for made in changes):
        return False
    calls = [signature_of(made[0])[:2] for made in changes]
    is_one_thing = len({(made[0].tool, targets(made[0])) for made in changes}) == 1
    return is_one_thing and all(one != other for one, other in pairwise(calls))


def _alternates(said: list[str]) -> bool:
    return sum(a == c != b and len(a) >= 12 for a, b, c in zip(said, said[1:], said[2:], strict=False)) >= 2
