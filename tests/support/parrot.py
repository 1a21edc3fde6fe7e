"""A fork whose receiver does just what it did in the recording, through the real chat runner."""

from seamline.fork.attempt import Terms, attempt
from seamline.fork.chat_runner import ChatRunner
from seamline.fork.judging import Judge
from seamline.fork.locating import point_at
from seamline.fork.runner import Allowance
from seamline.processor.runs.model import texts
from seamline.processor.settings import Settings
from seamline.processor.steps import Role
from tests.support import chat


def judge_at(archive, dossier, hop):
    point = point_at(dossier, hop, archive.unmask)
    return Judge(dossier, dossier.handoff(hop), point, archive.masker(), False, Settings())


def recorded_replies(judge, unmask):
    for step in judge.handoff.receiver.exchanges:
        if step.start >= judge.handoff.opened_by.start:
            calls = [
                {
                    "id": f"c{step.span_id}{at}",
                    "function": {"name": m.tool, "arguments": unmask(m.text) or "{}"},
                }
                for at, m in enumerate(step.outputs)
                if m.role is Role.CALL
            ]
            said = unmask("\n".join(texts(step.outputs, Role.ASSISTANT)))
            yield {"role": "assistant", "content": said, "tool_calls": calls}


class Parrot:
    def __init__(self):
        self._reply = None

    def __call__(self, request):
        return self._reply(request)

    def compare(self, url, judge, point, unmask):
        self._reply = chat.in_turn(*recorded_replies(judge, unmask), chat.says("That is all."))
        made = attempt(point, (), ChatRunner(url, "parrot"), Terms(), Allowance(100))
        return made, judge.compare(point, made)
