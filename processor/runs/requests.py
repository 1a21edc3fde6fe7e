"""Telling a new request by the user from the next hop of the same one.

Both reach a model as a message with the role `user`. It is the user speaking only if no agent wrote it.
"""

from itertools import chain, islice

from seamline.processor import limits
from seamline.processor.dialects.gaps import has_content
from seamline.processor.documents import strings
from seamline.processor.facts.words import share, squash, stems
from seamline.processor.runs.actions import names
from seamline.processor.runs.model import Action, Request, Turn, texts
from seamline.processor.runs.tree import Tree
from seamline.processor.steps import Message, Role, StepKind

_SHORTEST_QUOTE = 12
_END_LENGTH = 60
_REWORDED = 0.7


def transfer_to(sender: Turn, agent: str) -> Action | None:
    """The tool call by which a turn passed control to this agent."""
    recent = reversed(sender.last_actions)
    return next((action for action in recent if action.hands_over and names(action, agent)), None)


def carries(sender: Turn, given: list[str]) -> bool:
    """Whether these texts hold the sender's last words: whole, cut, or laid out anew."""
    last = sender.exchanges[-1]
    parts = (part for text in texts(last.outputs, Role.CALL) for part in strings(text))
    for written in filter(None, chain([sender.answer], islice(parts, limits.PARTS))):
        plain = squash(written)
        for text in given:
            other = squash(text)
            if plain and (plain == other or (len(plain) >= _SHORTEST_QUOTE and plain[:_END_LENGTH] in other)):
                return True
            if len(plain) >= _END_LENGTH and (plain[-_END_LENGTH:] in other or _is_reworded(written, text)):
                return True
    return False


def _is_reworded(written: str, text: str) -> bool:
    return len(stems(written)) >= 6 and share(stems(written), stems(text)) >= _REWORDED


def _newest(messages: tuple[Message, ...]) -> list[str]:
    """The user messages since the model last answered."""
    found: list[str] = []
    for message in reversed(messages):
        if message.role is Role.USER and message.text:
            found.append(message.text)
        elif found and message.role in (Role.ASSISTANT, Role.RESULT):
            break
    return found[::-1]


def _follows_the_answer(given: tuple[Message, ...], previous: Turn) -> bool:
    """What comes after the last answer is new, though the user has said `yes` before."""
    spoken = [each for each in given if each.role is not Role.SYSTEM][-2:]
    roles = [each.role for each in spoken]
    return roles == [Role.ASSISTANT, Role.USER] and carries(previous, [spoken[0].text])


def open_request(turn: Turn, tree: Tree) -> Request:
    given = turn.exchanges[0].inputs
    said = _newest(given)
    new = set(said)
    history = [text for text in texts(given, Role.USER) if text not in new]
    # A span further out may hold the request as it was before a framework put it in a template.
    for step in tree.outer_inputs(turn.step):
        outer = _newest(step.inputs) if step.kind is not StepKind.TOOL else []
        parts = [part for text in outer for part in strings(text)] if not step.parent_id else []
        bare = [part for part in parts[: limits.PARTS] if any(part in message for message in said)]
        if outer and not said:
            said = outer
        elif sum(map(len, bare)) >= _END_LENGTH and len(parts) <= limits.PARTS:
            said = bare
            break
    return Request(tuple(said), tuple(history))


def continues(request: Request, turn: Turn, earlier: list[Turn], *, linked: bool) -> bool:
    """`earlier` holds the request's outermost turns so far."""
    previous = earlier[-1]
    given = turn.exchanges[0].inputs
    known = {*request.said, *request.history}
    is_apart = not linked and all(turn.step.trace_id != each.step.trace_id for each in earlier[-8:])
    news = [text for text in _newest(given) if text not in known]
    if not news and is_apart and _follows_the_answer(given, previous):
        news = _newest(given)
    relayed = any(carries(each, news) for each in earlier[-8:])
    last = next((message for message in reversed(given) if message.role is not Role.SYSTEM), None)
    user_speaks = bool(news) and not relayed and last is not None and last.role is Role.USER
    if turn.agent == previous.agent:
        return not user_speaks if has_content(given) else turn.start < previous.end
    if transfer_to(previous, turn.agent):
        return True
    if not is_apart:
        # A chat can run in one trace: the first agent hears from the user again, beside the last answer.
        is_chat = turn.agent == earlier[0].agent and carries(previous, texts(given, Role.ASSISTANT))
        return not (user_speaks and is_chat)
    return has_content(given) and not user_speaks and (relayed or carries(previous, texts(given)))
