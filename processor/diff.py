"""The boundary diff: what became of each fact between two snapshots. It describes, and accuses no one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from seamline.processor.detectors.accusation import Accusation
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import Statement, wishes
from seamline.processor.facts.value import Value
from seamline.processor.facts.values import values
from seamline.processor.facts.words import share
from seamline.processor.lineage import USER, Lineage
from seamline.processor.report import Diff, Fact
from seamline.processor.runs.model import Handoff, Request, texts
from seamline.processor.steps import Mode, Role
from seamline.processor.uses import Uses

_KEPT_SHARE = 0.4


def scope_diff(handoff: Handoff) -> Diff:
    """What can be said without content."""
    before = set(handoff.sent_by.tools_offered or handoff.sender.step.tools_offered)
    after = set(handoff.opened_by.tools_offered or handoff.receiver.step.tools_offered)
    gained, lost = (sorted(after - before), sorted(before - after)) if before and after else ([], [])
    return Diff(tools_gained=tuple(gained), tools_lost=tuple(lost))


def boundary_diff(
    handoff: Handoff,
    request: Request,
    lineage: Lineage,
    accusations: Sequence[Accusation],
    most: int,
    uses: Uses,
) -> Diff:
    """The latest `most` values of each side are listed. The detectors do not depend on these lists."""
    changed = tuple(change for each in accusations for change in each.changed)
    accused = [fact for each in accusations for fact in each.lost]
    settled = {fact.text for fact in accused} | {fact.text for change in changed for fact in change}
    had, received = texts(handoff.had), handoff.received
    passed_whole = set(received.texts)
    kept: list[Fact] = []
    dropped: list[Fact] = []
    said = {*request.said, *request.history}
    asked = [(text, each) for text in dict.fromkeys(had) if text in said for each in wishes(text)]
    for position, (text, statement) in enumerate(reversed(asked)):
        if position >= most and dropped:
            break
        arrived = text in passed_whole or _arrived(statement, received)
        if position < most or not arrived:
            fact = Fact("statement", statement.text, "", USER)
            (kept if arrived else dropped).append(
                uses.marked(fact, partial(_arrived, statement)) if arrived else fact
            )
    kept.reverse()
    dropped.reverse()
    sentences = [whole for whole in settled if " " in whole]
    latest, is_all = _latest(had, most)
    for text, value in latest:
        if not any(value.text in whole for whole in sentences):
            arrived = text in passed_whole or received.holds(value)
            fact = lineage.fact(value)
            (kept if arrived else dropped).append(uses.of_value(fact, value) if arrived else fact)
    if not (is_all or dropped or accused or changed):
        # `intact` speaks of every fact, listed or not.
        rest = (value for text in had if text not in passed_whole for value in values(text))
        dropped += map(lineage.fact, islice((v for v in rest if not v.spelled and not received.holds(v)), 1))
    sender_held = Holdings(had)
    news = _latest(_news(handoff, had), most)[0]
    added = [
        lineage.fact(value)
        for _, value in news
        if not sender_held.holds(value) and not any(value.text in whole for whole in sentences)
    ]

    def listed(facts: list[Fact]) -> tuple[Fact, ...]:
        return tuple(
            sorted((f for f in facts if f.text not in settled), key=lambda fact: fact.origin != USER)
        )

    return replace(
        scope_diff(handoff),
        kept=listed(kept),
        changed=changed,
        dropped=(*accused, *listed(dropped)),
        added=listed(added),
    )


def _arrived(statement: Statement, received: Holdings) -> bool:
    if statement.values:
        return any(map(received.holds, statement.values))
    return share(statement.subject or statement.stems, received.stems) >= _KEPT_SHARE


def _news(handoff: Handoff, had: list[str]) -> list[str]:
    """What the receiver was given, less its own instructions and what it already knew."""
    if handoff.mode is Mode.RETURN and handoff.action:
        return [handoff.action.seen or handoff.action.result]
    known = set(had)
    return [text for text in texts(handoff.got, Role.USER, Role.ASSISTANT, Role.RESULT) if text not in known]


def _latest(messages: list[str], most: int) -> tuple[list[tuple[str, Value]], bool]:
    """The distinct values of the latest messages, each with its message, and whether that is all of them."""
    chosen: list[list[tuple[str, Value]]] = []
    room = most
    for text in reversed(dict.fromkeys(messages)):
        found = islice((value for value in values(text) if not value.spelled), room)
        chosen.append([(text, value) for value in found])
        room -= len(chosen[-1])
        if not room:
            break
    distinct: dict[str, tuple[str, Value]] = {}
    for text, value in chain.from_iterable(reversed(chosen)):
        key = value.field + value.text if value.text in ("true", "false") else value.keys[0]
        distinct.setdefault(key, (text, value))
    return list(distinct.values()), room > 0
