import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

from seamline.fork.locating import point_at
from seamline.fork.narration import Narrator
from seamline.fork.point import Tool
from seamline.processor.extension import NO_EXTENSIONS
from seamline.processor.settings import Settings
from seamline.processor.steps import Ending, Message, Mode, Role, StepKind
from seamline.service.archive import AnalysedRuns
from tests.support.narrated import Narrated

GIVEN = (
    Message(Role.SYSTEM, "You book rooms."),
    Message(Role.USER, "A room for two."),
    Message(Role.ATTACHMENT, ""),
    Message(Role.ASSISTANT, "Looking."),
    Message(Role.CALL, '{"beds": 2}', "find", "c1"),
    Message(Role.RESULT, "Room 14", "find", "c1"),
)
ASKS = (Message(Role.CALL, '{"room": 14}', "book", "c2"),)
BOOK = Tool("book", "Books a room.", {"type": "object", "properties": {"room": {"type": "integer"}}})


def narrate(ending):
    narrated = Narrated()
    narrator = Narrator(narrated.tracer)
    with narrator.agent("clerk"):
        with narrator.model_call("small", GIVEN, [BOOK], {"temperature": 0.2, "stop": "END"}) as call:
            call.answered(ASKS, 30, 7, "tool_calls")
        with narrator.tool_call("book", ASKS[0].text, "c2") as tool:
            ending(tool)
    return narrated


def test_analysis_reads_back_what_was_narrated():
    narrated = narrate(lambda tool: tool.returned("Booked."))
    [model], [tool] = narrated.steps(StepKind.MODEL), narrated.steps(StepKind.TOOL)
    assert (model.inputs, model.outputs, model.model) == (GIVEN, ASKS, "small")
    assert (model.tools_offered, model.gap) == (("book",), None)
    assert (tool.inputs, tool.outputs) == (ASKS, (Message(Role.RESULT, "Booked.", "book", "c2"),))
    report = narrated.report()
    assert (report.agents, report.total_tokens, report.findings) == (("clerk",), 37, ())


def test_what_was_narrated_can_be_forked():
    narrated, settings = Narrated(), {"temperature": 0.2, "max_tokens": 90, "stop": ["END"]}
    narrator = Narrator(narrated.tracer)
    with narrator.agent("desk"), narrator.tool_call("front", '{"task": "A room for two."}') as tool:
        tool.hands_to("clerk", Mode.DELEGATE)
        with narrator.agent("clerk"), narrator.model_call("small", GIVEN, [BOOK], settings) as call:
            call.answered([Message(Role.ASSISTANT, "Room 14 is free.")])
        tool.returned("Room 14 is free.")
    archive = AnalysedRuns({"": [encode_spans(narrated.spans)]}, Settings(), NO_EXTENSIONS)
    point = point_at(archive.dossier(0), archive.report(0).handoffs[0])
    assert (point.messages, point.tools, point.model, point.parameters) == (GIVEN, (BOOK,), "small", settings)


def test_a_held_call_is_a_pause_and_no_error():
    narrated = narrate(lambda tool: tool.held())
    assert narrated.steps(StepKind.TOOL)[0].ending is Ending.PAUSED
    assert all(span.status.is_ok for span in narrated.spans)
    assert narrated.report().findings == ()


def test_a_failed_call_keeps_its_error():
    [tool] = narrate(lambda tool: tool.failed("No such room.")).steps(StepKind.TOOL)
    assert (tool.ending, tool.error) == (Ending.FAILED, "No such room.")


@pytest.mark.parametrize(("name", "ending"), [("HeldInterrupt", "paused"), ("LookupError", "failed")])
def test_an_exception_leaves_only_its_type(name, ending):
    narrated, raised = Narrated(), type(name, (Exception,), {})
    with pytest.raises(raised), Narrator(narrated.tracer).agent("clerk"):
        raise raised("hunter2")
    assert narrated.steps(StepKind.AGENT)[0].ending == ending
    assert "hunter2" not in narrated.spans[0].to_json()


def test_times_increase_though_the_clock_stands_still(monkeypatch):
    monkeypatch.setattr("seamline.fork.narration.time.time_ns", lambda: 10**18)
    model, tool, agent = narrate(lambda tool: tool.held()).spans
    assert agent.start_time < model.start_time < model.end_time < tool.start_time < tool.end_time
    assert tool.end_time < agent.end_time
