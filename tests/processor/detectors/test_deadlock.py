import pytest

from seamline.processor.history import MemoryHistory
from seamline.processor.settings import Settings
from seamline.processor.stream import Processor
from tests.support.declaring import Task, declare
from tests.support.story import analysed

OUTCOMES = ("ok", "timeout", "cancelled", "failed")


def played(script):
    """`a on b,c; a for lock; a acquire lock; a timeout`. No agent's span ends, and nor does the root."""
    task, waits = Task(), {}
    for number, line in enumerate(script.split(";")):
        who, verb, *rest = line.split()
        name, _, instance = who.partition("#")
        if verb in OUTCOMES:
            operation, said = "resume", {"wait_id": waits[who], "wait_outcome": verb}
        elif verb in ("on", "any", "for"):
            waits[who] = f"w{number}"
            what = {"resource_name": rest[0]} if verb == "for" else {"wait_agents": tuple(rest[0].split(","))}
            operation, said = "wait", {"wait_id": waits[who], "wait_any": verb == "any", **what}
        elif verb == "send":
            operation, said = verb, {"message_id": "m", "sender_name": name, "message_recipient": rest[0]}
        else:
            operation, said = verb, {"resource_name": rest[0]}
        declare(task.story, task.span, operation, agent_name=name, agent_instance=instance or None, **said)
    return task.story


def body(story, spans=slice(2, None)):
    return story.request(story.spans[spans])


def deadlocks(reports):
    return [each for report in reports for each in report.findings if each.kind == "deadlock"]


@pytest.mark.parametrize(
    ("script", "severity", "size"),
    [
        ("a on b; b on a", "error", 2),
        ("a on c; c on d; d on b; b on a", "error", 4),
        ("a acquire x; b acquire y; a for y; b for x", "error", 2),
        ("a acquire x; a on b; b for x", "error", 2),
        ("a acquire x; b acquire x; a for x; b for x", "error", 2),
        ("b#1 acquire x; b#2 acquire y; b#1 for y; b#2 for x", "error", 2),
        ("a#one on two; b#two on one", "error", 2),
        ("c read k; a on b,c; b on a", "error", 2),
        ("a any b,c; c on a; b on a", "error", 2),
        ("c on a; a on b; b on a; d on b", "error", 2),
        ("a on b; b on a; a timeout; b ok", "warning", 2),
        ("a on b; b on a; b cancelled; a cancelled", "info", 2),
        (f"a on b; b on a; {'c read k;' * 60} b cancelled; a cancelled", "warning", 2),
        ("a on b; b on a; a timeout; b ok; a on b; a ok", "info", 2),
        (f"a on b; b on a; {'c read k;' * 60} a timeout; b ok; a on b; a ok", "warning", 2),
        ("a on b; b on a; a read k; b read k", "error", 2),
        ("a acquire x; b acquire y; a for y; b for x; b failed; b release y; a ok", "warning", 2),
    ],
)
def test_a_cycle_is_one_finding(script, severity, size):
    (report,) = analysed([body(played(script))])
    (found,) = report.findings
    assert (found.kind, found.agent, found.severity, len(found.evidence)) == ("deadlock", "b", severity, size)


@pytest.mark.parametrize(
    "script",
    [
        "a on b; a ok; b on a",
        "a on b; a timeout; b on a; b timeout",
        "a on b; b on c; c read k",
        "a on b; b on a; a ok; b timeout",
        "a on person; b on a",
        "a on a",
        "a acquire x; a for x",
        "a acquire x; a release x; b acquire y; a for y; b for x",
        "a acquire x; c acquire x; b acquire y; a for y; b for x",
        "a any b,c; b on a",
        "b#2 read k; a on b; b#1 on a",
        "a on b; b send a; b on a",
        "a on b; b on a; a write k",
    ],
)
def test_other_waiting_is_not(script):
    assert deadlocks(analysed([body(played(script))])) == []


def test_a_wait_ends_with_its_agent_even_if_its_end_was_lost():
    task = Task()
    task.agent("a").declare("wait", wait_id="1", wait_agents=("b",))
    task.agent("b").declare("wait", wait_id="2", wait_agents=("a",))
    assert deadlocks(analysed([task.story.request()])) == []


def test_a_cycle_that_comes_again_is_counted():
    (found,) = deadlocks(analysed([body(played(";".join(["a on b; b on a; a timeout; b ok"] * 3)))]))
    assert found.consequence == "It lasted 0.2 seconds, until the wait of a timed out. It happened 3 times."


@pytest.fixture
def processor():
    return Processor(Settings(quiet_seconds=10, idle_seconds=120), MemoryHistory(b"key"))


def test_it_is_reported_while_the_run_is_stuck_and_keeps_its_id(processor):
    processor.add_traces(body(played("a on b; b on a")).SerializeToString(), 100)
    assert processor.settle(109) == []
    (live,) = deadlocks(processor.settle(110))
    assert processor.settle(121) == []
    assert [each.id for each in deadlocks(processor.settle(220))] == [live.id]


def test_a_batch_that_ends_in_a_passing_cycle_is_no_deadlock(processor):
    story = played(";".join(["a on b; b on a; a ok; b ok"] * 6))
    for now, spans in ((100, slice(2, 4)), (105, slice(4, 12)), (110, slice(12, 24)), (115, slice(24, None))):
        processor.add_traces(body(story, spans).SerializeToString(), now)
        assert processor.settle(now + 1) == []
    assert deadlocks(processor.settle(130) + processor.settle(300)) == []


def test_it_is_reported_while_other_agents_keep_the_run_busy(processor):
    story = played(";".join(["a on b; b on a", *["c read k"] * 60]))
    processor.add_traces(body(story, slice(2, 30)).SerializeToString(), 100)
    processor.add_traces(body(story, slice(30, None)).SerializeToString(), 109)
    assert len(deadlocks(processor.settle(110))) == 1


def test_a_shutdown_does_not_make_a_fresh_cycle_a_deadlock(processor):
    processor.add_traces(body(played("a on b; b on a")).SerializeToString(), 100)
    assert deadlocks(processor.finish()) == []
