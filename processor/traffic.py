"""Who called which model or tool, and when: in this run, and in the others of its tenant.

Each trace leaves one note for each minute in which it drew on a limit, with its calls counted by agent and
second. The runs that are judged together first all leave theirs, and then share what they read.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import NamedTuple

import orjson

from seamline.processor.history import Book, Note, Noting
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.masking import Masker
from seamline.processor.runs.model import Action, Run, Turn
from seamline.processor.settings import RateLimit
from seamline.processor.steps import Ending, Step
from seamline.processor.throttling import is_throttled, only_says_throttled, scope_of

SECOND = 10**9
MINUTE = 60

_NOTES_OF_A_TRACE = 512
_NOTES_OF_A_MINUTE = 50_000
_STRANDED_AT_ONCE = 20
_MOST_TOKENS = 2**40
# A response names the snapshot that served it, and a refusal only the alias that was asked for.
_SNAPSHOT = lazy_regex(r"[-@](?:20\d\d-?\d\d-?\d\d|latest)$")


class Limit(NamedTuple):
    """What calls draw on."""

    tool: str = ""
    model: str = ""
    provider: str = ""
    scope: str = ""
    """The site or the person whose limit it is, if not the tool's own. This is content, and never shown."""

    @property
    def key(self) -> str:
        return f"{self.name} for {self.scope}" if self.scope else self.name

    @property
    def name(self) -> str:
        if self.tool:
            return f"tool {self.tool}"
        model = f"model {self.model}" if self.model else "the model"
        return f"{model} of {self.provider}" if self.provider else model

    @property
    def is_known(self) -> bool:
        """Two runs that name no model may use different ones."""
        return bool(self.tool or self.model or self.provider)


class Call(NamedTuple):
    limit: Limit
    turn: Turn
    step: Step
    start: int
    tokens: int
    refusals: tuple[str, ...]
    """The errors. A client may have tried several times within one call."""
    worked: bool
    action: Action | None = None

    @property
    def second(self) -> int:
        return self.start // SECOND

    @property
    def requests(self) -> int:
        return max(1, len(self.refusals) + self.worked)


class Tally(NamedTuple):
    """One agent's calls in one second."""

    second: int
    agent: str
    requests: int
    tokens: int
    refused: int
    run: str
    trace_id: str
    ended: int
    """When its trace did. A sidecar has seen only those that ended earlier."""


@dataclass
class Minute:
    tallies: list[Tally]
    refused: list[Tally]
    requests: Counter[int] = field(default_factory=Counter)
    tokens: Counter[int] = field(default_factory=Counter)
    """Like `requests`, what was served in each second."""


class Meter:
    """A tenant's notes, for one batch of runs."""

    def __init__(self, history: Noting, tenant: str, masker: Masker) -> None:
        self._history, self._tenant, self.masker = history, tenant, masker
        self._minutes: dict[tuple[str, int], Minute] = {}
        self._topic = lru_cache(1024)(masker.digest)

    def remember(self, runs: Iterable["Traffic"]) -> None:
        # One trace can hold the runs of several users.
        by_trace: dict[str, dict[tuple[str, int], list[tuple[object, ...]]]] = {}
        for traffic in runs:
            for name, calls in traffic.by_name.items():
                for each in traffic.tallies(calls):
                    rows = by_trace.setdefault(each.trace_id, {}).setdefault(
                        (name, each.second // MINUTE), []
                    )
                    rows.append((*each[:6], each.ended))
        for trace_id, minutes in by_trace.items():
            notes = [
                Note(minute, trace_id, self._topic(name), _dump(rows))
                for (name, minute), rows in list(minutes.items())[-_NOTES_OF_A_TRACE:]
            ]
            self._history.jot(self._tenant, trace_id, Book.TRAFFIC, notes)

    def strand(self, trace_ids: Iterable[str], calls: Collection[Call]) -> None:
        """Ask to be judged again when another run turns out to have drawn on these calls' limits."""
        topics: dict[str, dict[int, set[str]]] = {trace_id: {} for trace_id in trace_ids}
        for call in calls:
            topics[call.step.trace_id].setdefault(call.second, set()).add(self._topic(call.limit.key))
        for trace_id, seconds in topics.items():
            # Under one topic, so that a run looks for them once, and not once for each of its limits.
            notes = [
                Note(second, trace_id, "", " ".join(sorted(own)).encode()) for second, own in seconds.items()
            ]
            self._history.jot(self._tenant, trace_id, Book.STRANDED, notes[-_NOTES_OF_A_TRACE:])

    def stranded_beside(self, traffic: "Traffic") -> Iterator[str]:
        if seconds := [call.second for call in traffic.calls]:
            times = range(min(seconds) - MINUTE, max(seconds) + MINUTE + 1)
            for note in self._history.notes(self._tenant, Book.STRANDED, "", times, _STRANDED_AT_ONCE):
                if any(self._topic(name).encode() in note.body for name in traffic.by_name):
                    yield note.trace_id

    def minute(self, name: str, minute: int) -> Minute:
        if (name, minute) not in self._minutes:
            times = range(minute, minute + 1)
            notes = self._history.notes(
                self._tenant, Book.TRAFFIC, self._topic(name), times, _NOTES_OF_A_MINUTE
            )
            tallies = sorted(
                Tally._make((*row[:6], note.trace_id, row[6]))
                for note in notes
                for row in orjson.loads(note.body)
            )
            page = self._minutes[name, minute] = Minute(tallies, [each for each in tallies if each.refused])
            for each in tallies:
                page.requests[each.second] += each.requests - each.refused
                page.tokens[each.second] += each.tokens
        return self._minutes[name, minute]


class Traffic:
    """One run's calls. Without a meter, it knows of no other run."""

    def __init__(self, run: Run, configured: Collection[RateLimit] = (), meter: Meter | None = None) -> None:
        self.run, self.configured, self.meter = run, configured, meter
        self.key = meter.masker.digest(f"{run.id}\n{run.user}") if meter else ""

    @cached_property
    def calls(self) -> list[Call]:
        return sorted([*_model_calls(self.run), *_tool_calls(self.run)], key=lambda call: call.start)

    @cached_property
    def refused(self) -> list[Call]:
        return [call for call in self.calls if call.refusals]

    @cached_property
    def by_limit(self) -> dict[Limit, list[Call]]:
        grouped: dict[Limit, list[Call]] = {}
        for call in self.calls:
            grouped.setdefault(call.limit, []).append(call)
        return grouped

    @cached_property
    def by_name(self) -> dict[str, list[Call]]:
        """The calls under each name that they are summed by."""
        named = {limit.key: calls for limit, calls in self.by_limit.items() if limit.is_known}
        for each in self.configured:
            covered = {limit for limit in self.by_limit if _covers(each, limit)}
            if covered:
                named[summed_as(each)] = [call for call in self.calls if call.limit in covered]
        return named

    @cached_property
    def ends(self) -> dict[str, int]:
        return trace_ends(self.run)

    def tallies(self, calls: Iterable[Call]) -> list[Tally]:
        sums: dict[tuple[int, str, str], tuple[int, int, int]] = {}
        for call in calls:
            key = call.second, call.turn.agent, call.step.trace_id
            requests, tokens, refused = sums.get(key, (0, 0, 0))
            sums[key] = requests + call.requests, tokens + call.tokens, refused + len(call.refusals)
        return [
            Tally(second, agent, *counts, self.key, trace_id, self.ends[trace_id])
            for (second, agent, trace_id), counts in sums.items()
        ]

    def minutes(self, name: str, seconds: range) -> list[Minute]:
        if self.meter is None or name not in self.by_name:
            return []
        minutes = range(seconds.start // MINUTE, (seconds.stop - 1) // MINUTE + 1)
        return [self.meter.minute(name, minute) for minute in minutes]

    def others(self, name: str, seconds: range, most: int, *, refused: bool = False) -> list[Tally]:
        """Those of other runs. Of each minute, only the last `most` are looked at."""
        found = []
        for minute in self.minutes(name, seconds):
            held = minute.refused if refused else minute.tallies
            first = bisect_left(held, seconds.start, key=lambda each: each.second)
            end = bisect_right(held, seconds.stop - 1, key=lambda each: each.second)
            found += [
                each
                for each in held[max(first, end - most) : end]
                # A run that has since been joined to this one was noted under another key.
                if each.run != self.key and (each.trace_id not in self.ends or self.run.shared_with_others)
            ]
        return found


def trace_ends(run: Run) -> dict[str, int]:
    ends: dict[str, int] = {}
    for step in run.tree.steps:
        if step.end >= ends.get(step.trace_id, 0):
            ends[step.trace_id] = step.end
    return ends


def summed_as(configured: RateLimit) -> str:
    return f"configured {Limit(configured.tool, configured.model, configured.provider).name}"


def _covers(configured: RateLimit, limit: Limit) -> bool:
    if configured.tool or limit.tool:
        return bool(limit.tool) and fnmatchcase(limit.tool.casefold(), configured.tool.casefold())
    model, provider = _SNAPSHOT.sub("", configured.model.casefold()), configured.provider.casefold()
    return fnmatchcase(limit.model, model or "*") and fnmatchcase(limit.provider, provider or "*")


def _dump(rows: list[tuple[object, ...]]) -> bytes:
    try:
        return orjson.dumps(rows)
    except orjson.JSONEncodeError:  # Half of a surrogate pair in an agent's name.
        return orjson.dumps([(row[0], ascii(row[1]), *row[2:]) for row in rows])


@lru_cache(256)
def _model(model: str, provider: str) -> Limit:
    return Limit("", _SNAPSHOT.sub("", model.casefold()), provider.casefold())


def _model_calls(run: Run) -> Iterator[Call]:
    named = [(turn, step) for turn in run.turns for step in turn.calls if step.model]
    providers = {_model(step.model, "").model: step.provider for _, step in named if step.provider}
    # A call that failed often says less of its model than those around it.
    models = {turn.agent: step.model for turn, step in named}
    only = named[0][1].model if len(set(models.values())) == 1 else ""
    for turn in run.turns:
        for step in turn.calls:
            model = step.model or models.get(turn.agent, only)
            limit = _model(model, step.provider or providers.get(_model(model, "").model, ""))
            tokens = min(max(0, step.input_tokens + step.output_tokens), _MOST_TOKENS)
            refusals = _refusals(run, step) if run.last_failure is not None else ()
            yield Call(limit, turn, step, step.start, tokens, refusals, step.ending is not Ending.FAILED)


def _tool_calls(run: Run) -> Iterator[Call]:
    delegated = {turn.via for turn in run.turns}
    for turn in run.turns:
        for action in turn.actions:
            if not action.ran or action.hands_over or action.step in delegated:
                continue
            cause = action.failure.cause if action.failure else action.result
            is_refused = is_throttled(cause) if action.failure else only_says_throttled(cause)
            refusals = (cause,) if is_refused else ()
            worked = not is_refused and not action.failure
            limit = Limit(
                action.tool, scope=scope_of(action.arguments, "".join(refusals), run.user or run.id)
            )
            yield Call(limit, turn, action.step, action.start, 0, refusals, worked, action)


def _refusals(run: Run, call: Step) -> tuple[str, ...]:
    """Each try once, though the spans around it repeat its error."""
    inside = [call]
    for step in inside:
        inside += run.tree.children[step]
    refused = [step for step in inside if step.ending is Ending.FAILED and is_throttled(step.error)]
    repeats: set[Step | None] = set()
    for step in refused:
        while step is not call and (above := run.tree.parent[step]) and above not in repeats:
            repeats.add(step := above)
    return tuple(step.error for step in refused if step not in repeats)
