"""Restores what reached the receiver damaged: a text that was cut, or a value that was changed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from seamline.fork.crossing import Crossing
from seamline.fork.edits import Edit
from seamline.fork.embedded import with_text
from seamline.fork.field_paths import nodes, with_value
from seamline.fork.fields import DISTINCT, with_texts
from seamline.fork.point import Point
from seamline.fork.respelling import Slip, changed_back, made_whole
from seamline.processor.detectors.accusation import quote
from seamline.processor.documents import parse, spell, strings
from seamline.processor.facts.value import Value
from seamline.processor.facts.values import values
from seamline.processor.facts.words import sentences, squash
from seamline.processor.report import Change, Fact, FindingKind
from seamline.processor.steps import Role

_SHOWN = 60


def cut_edits(crossing: Crossing) -> Iterator[Edit]:
    handoff = crossing.handoff
    cuts = (each for each in crossing.findings if each.kind == FindingKind.TRUNCATION)
    lost = {row.value for each in cuts for row in each.evidence}
    written = dict.fromkeys((*handoff.prose, *handoff.payload, *crossing.request.said))
    for fact in (each for each in crossing.hop.diff.dropped if each.accused and each.text in lost):
        wholes = (text for text in written if squash(fact.text) in squash(text) and crossing.may_pass(text))
        for whole in wholes if fact not in crossing.settled else ():
            label = f"restore the whole message ({len(whole):,} characters)"
            if edit := _mending(crossing, label, partial(made_whole, whole=crossing.unmask(whole))):
                crossing.settled.add(fact)
                crossing.made_whole.add(whole)
                yield edit
                break


def change_edits(crossing: Crossing) -> Iterator[Edit]:
    groups: list[dict[Change, Slip]] = []
    for change in (each for each in crossing.hop.diff.changed if each.before not in crossing.settled):
        before, after = change
        if not crossing.may_pass(before.text):
            crossing.settled.add(before)
        elif before.kind == "statement":
            said = (each for text in crossing.handoff.prose for each in sentences(text))
            old = next((each.strip() for each in said if squash(after.text) in squash(each)), after.text)
            reworded = partial(with_text, old=crossing.unmask(old), new=crossing.unmask(before.text))
            if edit := _mending(crossing, _label([change]), reworded):
                crossing.settled.add(before)
                yield edit
        elif slip := _slip(crossing, change):
            # Values that were swapped go back together.
            tied = [group for group in groups if _keys([slip]) & _keys(group.values())]
            groups = [group for group in groups if group not in tied]
            groups.append({each: own for group in tied for each, own in group.items()} | {change: slip})
    for group in groups:
        if edit := _mending(crossing, _label(group), partial(changed_back, slips=list(group.values()))):
            crossing.settled.update(each.before for each in group)
            yield edit


def _mending(crossing: Crossing, label: str, change: Callable[[str], str]) -> Edit | None:
    """None if it finds nothing to mend. What the user and the tools said is never taken for the fault."""
    request = crossing.request
    results = (text for turn in crossing.run.turns for text in turn.results)
    sources = set(map(crossing.unmask, (*request.said, *request.history, *results)))

    def apply(point: Point, *, instructions: bool) -> Point:
        spared = () if instructions else (Role.SYSTEM,)
        mended = with_texts(
            point,
            lambda each: each.text if each.text in sources or each.role in spared else change(each.text),
        )
        state = point.state
        if isinstance(state, dict | list) and type(changed := parse(change(spell(state)))) is type(state):
            for path, each in nodes(state):
                changed = (
                    with_value(changed, path, each) if isinstance(each, str) and each in sources else changed
                )
            return replace(mended, state=changed)
        return replace(mended, state=change(state)) if isinstance(state, str) else mended

    # Instructions have figures of their own. They are mended only if a template put the brief there.
    point = crossing.point
    starts = [crossing.unmask(each)[:DISTINCT] for each in crossing.handoff.prose if len(each) >= DISTINCT]
    has_brief = any(each in point.instructions for each in starts)
    has_brief |= apply(point, instructions=False).messages == point.messages
    edit = Edit(label, partial(apply, instructions=has_brief), accused=True)
    return edit if crossing.changes_anything(edit) else None


def _slip(crossing: Crossing, change: Change) -> Slip | None:
    handoff = crossing.handoff
    seen = (each.text for step in handoff.sender.exchanges for each in step.inputs)
    right = _value(change.before, [*(each.text for each in crossing.had), *handoff.sender.results, *seen])
    wrong = _value(change.after, [*handoff.payload, *handoff.received.texts])
    if not right or not wrong:
        return None
    in_place = right.keys != wrong.keys and handoff.sent.holds(right) and wrong in handoff.sent.values
    right, wrong = (
        each if (text := crossing.unmask(each.text)) == each.text else replace(each, text=text, keys=(text,))
        for each in (right, wrong)
    )
    return Slip(right, wrong, in_place)


def _value(fact: Fact, texts: Iterable[str]) -> Value | None:
    """The diff shows a value alone, with its unit, or with the words around it."""
    wanted = squash(fact.text)
    alike = [
        value
        for text in dict.fromkeys(texts)
        for part in dict.fromkeys((text, *strings(text)))
        for value in values(part)
        if (value.kind, value.field) == (fact.kind, fact.field) and value.text in fact.text
    ]
    fitting = (
        *(each for each in alike if fact.text.lstrip("-") in (each.text, f"{each.text} {each.unit}")),
        *(each for each in alike if wanted == squash(_in_context(each))),
    )
    return fitting[0] if fitting else None


def _in_context(value: Value) -> str:
    return " ".join([*(value.left + value.text).split()[-3:], *value.right.split()[:2]])


def _keys(slips: Iterable[Slip]) -> set[str]:
    return {value.keys[0] for slip in slips for value in (slip.right, slip.wrong)}


def _label(changes: Iterable[Change]) -> str:
    pairs = (f"{quote(after.text, _SHOWN)} back to {quote(before.text, _SHOWN)}" for before, after in changes)
    return f"change {', and '.join(pairs)}"
