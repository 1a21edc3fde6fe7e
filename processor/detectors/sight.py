"""Who was seen at work in a run, and whether an agent that was not would have been."""

import re
from bisect import bisect_left
from functools import cached_property
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Case, quote
from seamline.processor.detectors.addressing import (
    core_name,
    field_names,
    is_human,
    is_person,
    is_the_same_job,
    may_be_people,
)
from seamline.processor.detectors.cast import Cast
from seamline.processor.detectors.covering import SECOND, duration
from seamline.processor.detectors.handing_cues import CHASES
from seamline.processor.facts import cues
from seamline.processor.facts.words import fold, name_stems, squash, stems
from seamline.processor.report import Evidence
from seamline.processor.runs.model import Action, Request, Turn, texts
from seamline.processor.steps import Ending, Mode, Step

_LATEST = 2**63 - 1
_A_WHILE = 10 * 60 * SECOND


class Chase(NamedTuple):
    at: int
    evidence: Evidence


class Sight:
    """What a run shows of who worked when. Each part is worked out only if a handoff is in doubt."""

    def __init__(self, case: Case) -> None:
        self.case, self.run = case, case.run

    @cached_property
    def used(self) -> set[Step | None]:
        made = {each.action.step for each in self.run.handoffs if each.action}
        sends = (each.step for turn in self.run.turns for each in turn.sendings)
        around = {self.run.tree.parent.get(step) for step in sends}
        return {turn.via for turn in self.run.turns} | made | around

    @cached_property
    def taken_by(self) -> dict[Step, Turn]:
        """Who came after each transfer call."""
        made = (each for each in self.run.handoffs if each.mode is Mode.TRANSFER)
        return {each.action.step: each.receiver for each in made if each.action and not each.receiver.via}

    @cached_property
    def sent_for_by(self) -> dict[Turn, Action | None]:
        """The call that each turn runs in. One that collects its work may collect several jobs."""
        made = (each for each in self.run.handoffs if each.mode is not Mode.RETURN)
        return {each.receiver: each.action for each in made if each.receiver.via}

    @cached_property
    def cast(self) -> Cast:
        return Cast(self.turns)

    @cached_property
    def turns(self) -> list[Turn]:
        return sorted(self.run.turns, key=lambda turn: turn.start)

    @cached_property
    def actions(self) -> list[Action]:
        return sorted((a for each in self.run.requests for a in each.actions), key=lambda each: each.start)

    @cached_property
    def last_seen(self) -> dict[str, int]:
        seen: dict[str, int] = {}
        for step in self.run.tree.steps:
            if step.agent:
                seen[core_name(step.agent)] = max(step.end, seen.get(core_name(step.agent), 0))
        for turn in self.run.turns:
            seen[core_name(turn.agent)] = max(turn.end, seen.get(core_name(turn.agent), 0))
        return seen

    @cached_property
    def is_partial(self) -> bool:
        tree = self.run.tree
        return bool(self.run.open_traces or tree.unsampled) or any(
            (step.parent_id and not tree.parent[step]) or re.search(r"th:0*[1-9a-f]", step.trace_state)
            for step in tree.steps
        )

    @cached_property
    def last_pause(self) -> int:
        paused = (s.end for s in self.run.tree.steps if s.ending in (Ending.PAUSED, Ending.CANCELLED))
        return max(paused, default=0)

    @cached_property
    def written(self) -> set[str]:
        return {squash(text) for step in self.run.tree.steps for text in texts(step.outputs)}

    def after(self, moment: int) -> list[Turn]:
        at = bisect_left(self.turns, moment, key=lambda turn: turn.start)
        return self.turns[at : at + limits.LOOK_AHEAD]

    def requests_after(self, step: Step) -> list[Request]:
        requests = self.run.requests
        at = bisect_left(requests, step.end, key=lambda each: each.turns[0].start)
        return requests[at : at + limits.LOOK_BACK]

    def chase(self, step: Step, topic: str) -> Chase | None:
        """The user comes back to ask what became of it."""
        for request in self.requests_after(step):
            at, said = request.turns[0].start, " ".join(request.said)[:1000]
            folded = fold(said)
            is_puzzled = at - step.end > _A_WHILE and ("?" in folded or cues.DENIAL.search(folded))
            if CHASES.search(folded) or (is_puzzled and stems(said) & stems(topic)):
                waited = duration((at - step.end) / SECOND)
                return Chase(at, Evidence("user said", quote(said), f"{waited} later"))
        return None

    def stand_in(self, name: str, sender: Turn, since: int) -> Turn | None:
        """The next agent that nobody called, if it may be the receiver under another name."""
        others = (each for each in self.after(since) if each.agent != sender.agent and not each.via)
        turn = next(others, None)
        return turn if turn and (not name or self.cast.may_be(name, turn)) else None

    def is_followed(self, action: Action, name: str) -> bool:
        return self.stand_in(name, action.turn, action.step.start) is not None

    def is_called_on(self, name: str) -> bool:
        """Some call was for it, or did what it is named for. One that names others too is a plan."""
        core, job = core_name(name), name_stems(name) - {"agent"}
        for action in self.actions[-limits.PARTS :]:
            given = squash(action.arguments[:2000])
            is_plan = action.step in self.used or sum(each in given for each in self.cast.ran) > 1
            if core in squash(action.tool) or (core in given and not is_plan):
                return True
            if job and job <= name_stems(action.tool) and not action.failure:
                return True
        return False

    def is_run_by_humans(self, name: str) -> bool:
        return any(map(_speaks_of_humans, self.cast.about(name)))

    def is_people(self, name: str) -> bool:
        if is_human(name) or self.is_run_by_humans(name):
            return True
        return (is_person(name) or may_be_people(name)) and not (
            "_" in name and core_name(name) in self.cast.agents
        )

    def has_peers(self, action: Action) -> bool:
        """Other calls that its agent made, with the same fields, did start agents."""
        form = field_names(action)
        others = action.turn.actions[: limits.PARTS]
        return any(each.step in self.used and field_names(each) == form for each in others)

    def is_excused(self, name: str, step: Step) -> bool:
        started = self.last_seen.get(core_name(name), -1) >= step.start
        return started or self.is_partial or self.last_pause >= step.start or is_human(name)

    def may_have_taken(self, name: str, action: Action) -> bool:
        """Like `is_excused`, but the receiver's work on other jobs does not answer for this one."""
        core = core_name(name)
        later = [turn for turn in self.after(action.step.start) if core_name(turn.agent) == core]
        if not later or self.is_partial or self.last_pause >= action.step.start:
            return self.is_excused(name, action.step)
        jobs = (self.sent_for_by.get(turn) for turn in later)
        return any(job is None or is_the_same_job(action, job) for job in jobs)

    def due(self, step: Step) -> int:
        return min(_LATEST, step.end + int(min(self.case.settings.handoff_grace_seconds * SECOND, _LATEST)))

    def would_be_seen(self, name: str) -> bool:
        return not self.case.settings.one_process or core_name(name) in self.last_seen


def _speaks_of_humans(sentence: str) -> bool:
    # Instructions speak of users and customers whoever the receiver is.
    return is_human(
        re.sub(r"(?i)user|customer|client|caller|people|phone|live|manual|employee", "", sentence)
    )
