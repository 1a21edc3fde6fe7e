"""Turns a transcript, as the pages of the rules have them, into spans.

    user: TEXT                          a new request. `user ana: TEXT` is by that user
    desk is told: TEXT                  its instructions
    desk has tools: a, b
    desk calls TOOL {JSON} -> RESULT    or: desk calls TOOL {JSON} fails: ERROR
    desk retrieves from STORE: TEXT
    desk delegates to billing: BRIEF    billing's answer comes back
    desk transfers to billing: NOTE     billing gets the history
    desk passes to billing              billing gets desk's answer
    billing gets: TEXT                  straight after one of those three: what arrives in its place
    desk says: TEXT
    desk is scored NAME 0.4             an evaluation of its last answer
    desk is refused by its model: ERROR

A line that is indented continues the one above.
"""

import json
import re
from pathlib import Path

import pytest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from tests.support.story import Story, set_attributes, text

_USER = re.compile(r"user ?(\w*): (.*)")
_CALL = re.compile(r"calls (\S+) (\{.*?\}) (->|fails:) ?(.*)")
_HANDOFF = re.compile(r"(delegates|transfers|passes) to (\w+)(?:: (.*))?")


def filed(name, expected):
    """The transcripts of one file, each as a test's parameters."""
    path = Path(__file__).parents[1] / f"processor/detectors/transcripts/{name}.txt"
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        title, _, transcript = block.partition("\n")
        yield pytest.param(transcript, expected, id=f"{name}: {title.removeprefix('# ')}")


def stories(transcript):
    lines = re.sub(r"\n +", " ", transcript.strip()).splitlines()
    play = _Play(lines)
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if said := _USER.fullmatch(line):
            play.begin(said[1] or None, said[2])
        elif line:
            name, _, deed = line.partition(" ")
            play.act(
                name, deed, following.partition(" gets: ")[2] if re.match(r"\w+ gets: ", following) else None
            )
    play.finish()
    return play.stories


class _Play:
    def __init__(self, lines):
        self.told = dict(
            found.groups() for line in lines if (found := re.fullmatch(r"(\w+) is told: (.*)", line))
        )
        self.tools = dict(
            found.groups() for line in lines if (found := re.fullmatch(r"(\w+) has tools: (.*)", line))
        )
        self.stories, self.agents, self.cast, self.waiting = [], {}, [], {}

    def begin(self, user, words):
        self.stories.append(Story(user=user, conversation=f"chat-{user or 'one'}"))
        self.request, self.agents, self.waiting = words, {}, {}

    def act(self, name, deed, arrives):
        if deed.startswith(("is told: ", "has tools: ", "gets: ")):
            return
        if name in self.waiting:
            self._enter(name, self.waiting.pop(name))
        elif name not in self.agents:
            self._enter(name, self.stories[-1].agent(name, self.request, system=self.told.get(name)))
        agent = self.agents[name]
        if call := _CALL.fullmatch(deed):
            outcome = {"error": call[4]} if call[3] == "fails:" else {"result": call[4]}
            agent.tool(call[1], json.loads(call[2]), **outcome)
        elif handoff := _HANDOFF.fullmatch(deed):
            self._hand(agent, *handoff.groups(), arrives)
        elif deed.startswith("says: "):
            agent.say(deed.removeprefix("says: "))
        elif found := re.fullmatch(r"retrieves from (\S+): (.*)", deed):
            read = {"gen_ai.data_source.id": found[1], "gen_ai.retrieval.documents": [{"content": found[2]}]}
            agent.story.span("retrieval", agent.span, {"gen_ai.operation.name": "retrieval", **read})
            agent.messages = [*agent.messages, text("system", found[2])]
        elif found := re.fullmatch(r"is scored (\S+) (\S+)", deed):
            event = agent.last_call.events.add(name="gen_ai.evaluation.result")
            set_attributes(event, {"gen_ai.evaluation.name": found[1]})
            score = AnyValue(double_value=float(found[2]))
            event.attributes.append(KeyValue(key="gen_ai.evaluation.score.value", value=score))
        elif found := re.fullmatch(r"is refused by its model: (.*)", deed):
            marks = {
                "gen_ai.operation.name": "chat",
                "gen_ai.request.model": "small",
                "error.type": found[1].split()[0],
            }
            span = agent.story.span("chat small", agent.span, marks)
            span.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message=found[1]))
        else:
            raise ValueError(f"not a line of a transcript: {name} {deed}")

    def finish(self):
        for agent in self.waiting.values():
            agent.story.spans.remove(agent.span)
        for agent in self.cast:
            offered = [
                {"type": "function", "name": each}
                for each in re.findall(r"[\w.-]+", self.tools.get(agent.name, ""))
            ]
            for span in agent.story.spans if offered else ():
                if span.parent_span_id == agent.span.span_id and span.name.startswith("chat"):
                    set_attributes(span, {"gen_ai.tool.definitions": offered})

    def _enter(self, name, agent):
        self.agents[name] = agent
        self.cast.append(agent)

    def _hand(self, agent, how, name, words, arrives):
        """A receiver that never acts leaves no span."""
        system = self.told.get(name)
        if how == "delegates":
            self.waiting[name] = agent.delegate(name, words, arrives, system)
        elif how == "transfers":
            self.waiting[name] = agent.transfer(name, words, arrives and [arrives], system=system)
        else:
            self.waiting[name] = agent.then(name, arrives, system)
