"""An outside detector with a deadline: a run whose last handoff promises a review must get one."""

import os
import re

from seamline.processor.extension import Accusation, Extensions, Severity
from tests.support.story import Story


def detect(case):
    if any(turn.agent == "reviewer" for turn in case.run.turns):
        return
    for handoff in case.run.handoffs:
        if promise := re.search(r"Review within (\d+) s", "".join(handoff.payload)):
            due = max(step.end for step in case.run.tree.steps if step.trace_id == handoff.sent_by.trace_id)
            due += int(promise[1]) * 10**9
            yield Accusation(
                "overdue",
                Severity.ERROR,
                "clerk",
                handoff.sent_by,
                "No review.",
                (),
                "Review.",
                handoff=handoff,
                due=due,
            )


EXTENSIONS = Extensions(detectors={"overdue": detect})


def promised(seconds, conversation=None):
    desk = Story(conversation=conversation).agent("desk", "Draft the notice.")
    desk.delegate("clerk", f"Draft the notice. Review within {seconds} s.").say("Drafted.")
    return desk.say("It is drafted.").story


def review(conversation):
    return Story(conversation=conversation).agent("reviewer", "Check the draft.").say("Approved.").story


def install(site, monkeypatch):
    """For the processes that the test starts."""
    info = site / "overdue-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: overdue\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[seamline.detectors]\noverdue = {__name__}:detect\n")
    root = __file__.rpartition("tests")[0]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(site), root]))
