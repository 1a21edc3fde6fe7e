import pytest

from tests.support.declaring import Task
from tests.support.story import alarms, analysed, findings

_NAMES = {
    "v": "resource_version",
    "key": "resource_name",
    "fields": "resource_fields",
    "value": "resource_digest",
    "base": "write_based_on",
    "mode": "write_mode",
    "rejected": "write_rejected",
}


def played(script, task=None):
    """`a read v=1; b#2 write fields=x`, where `#2` is a second span of that agent."""
    task, cast = task or Task(), {}
    for line in script.split(";"):
        who, operation, *terms = line.split()
        cast[who] = cast.get(who) or task.agent(who.partition("#")[0])
        said = {"key": "plan", **dict(term.split("=") for term in terms)}
        said |= {"fields": tuple(said["fields"].split(","))} if "fields" in said else {}
        cast[who].declare(operation, **{_NAMES[name]: value for name, value in said.items()})
    return task


@pytest.mark.parametrize(
    ("script", "severity"),
    [
        ("a read v=1; b read v=1; a write v=2; b write v=3", "error"),
        ("a read v=etag; b read v=etag; a write; b write", "error"),
        ("a read; b read; a write; b write", "warning"),
        ("b read v=1; a write v=2; b write v=3", "error"),
        ("b read v=x; a read v=y; a write; b write", "warning"),
        ("a write v=5; b read v=4; b write v=6", "error"),
        ("c write v=x; a write v=y; b read v=x; b write v=z", "error"),
        ("a write base=1 v=2; b write base=1 v=3", "error"),
        ("b read; a write fields=hotel; b write", "warning"),
        ("b read; a write fields=trip.hotel; b write fields=trip", "warning"),
        ("b read; a write mode=merge; b write", "warning"),
        ("b read v=1; a write v=2; b write mode=conditional rejected=true; b write v=3", "error"),
        ("b read; a write fields=hotel; b read fields=car; b write fields=hotel", "warning"),
        ("b#1 read v=1; b#2 read v=1; b#1 write v=2; b#2 write v=3", "error"),
        ("b#1 read; a write; b#2 write", "warning"),
        ("a read value=0; b read value=0; a write value=1; b write value=2", "warning"),
    ],
)
def test_a_lost_write_is_found(script, severity):
    assert [(f.kind, f.agent, f.severity) for f in findings(played(script))] == [
        ("write_race", "b", severity)
    ]


@pytest.mark.parametrize(
    "script",
    [
        "a read v=1; a write v=2; b read v=2; b write v=3",
        "a read; a write; b read; b write; a write",
        "b read; a write; b read; b write",
        "a read; b read; a write; b write key=other",
        "a read; b read; a write fields=hotel; b write fields=hotels,car",
        "a read v=1; b read v=1; a write mode=merge; b write mode=merge",
        "a read v=1; b read v=1; a write v=2; b write rejected=true; b read v=2; b write v=3",
        "a read v=1; b read v=1; a write rejected=true; b write v=2",
        "a read; b read; a write; b write mode=conditional",
        "a read v=1; b read v=1; a write value=7; b write value=7",
        "a read value=0; b read value=0; a write value=0; b write value=1",
        "a write; b write",
        "a read v=1; a read v=1; a write v=2; a write v=3",
        "b read v=1; a write v=2; b write base=2 v=3",
        "a read v=1; b read v=2; a write v=2; b write v=3",
        "a read v=x; b read v=y; a write; b write",
        "b read v=3; a write v=2; b write v=4",
        "a read key=***; b read key=***; a write key=***; b write key=***",
    ],
)
def test_what_only_looks_like_it_is_not(script):
    assert findings(played(script)) == []


def test_many_losses_on_one_key_are_one_finding_with_its_evidence():
    (found,) = findings(played("a read v=1; b read v=1; c read v=1; a write v=2; b write v=3; c write v=4"))
    assert (found.edge, found.consequence) == (("a", "b"), "2 writes to this state were lost.")
    assert [row.value for row in found.evidence] == [
        "plan",
        "version 1",
        "version 1",
        "the whole value, as version 2",
        "the whole value, as version 3",
    ]


def test_a_writer_that_was_handed_the_others_work_may_have_kept_it():
    task = Task()
    boss, worker = task.agent("boss").declare("read", resource_name="plan"), task.agent("worker")
    worker.declare("write", resource_name="plan")
    boss.receive(worker.send("boss", mode="return")).declare("write", resource_name="plan")
    assert [(each.kind, each.severity) for each in findings(task)] == [("write_race", "info")]


@pytest.mark.parametrize(("terms", "severity"), [({}, "info"), ({"resource_version": "1"}, "error")])
def test_between_processes_only_versions_are_proof(terms, severity):
    tasks = [Task(correlation="trip", service=name) for name in "ab"]
    a, b = (task.agent(task.story.service).declare("read", resource_name="plan", **terms) for task in tasks)
    for each in (a, b):
        each.declare("write", resource_name="plan")
    (report,) = analysed([task.story.request() for task in tasks])
    assert [each.severity for each in report.findings] == [severity]


def test_a_read_that_lost_attributes_supports_nothing():
    task = played("b read; a write; b read; b write")
    again = task.story.spans[-2]
    del again.attributes[1:]
    again.dropped_attributes_count = 1
    assert alarms(task) == []


def test_the_others_work_may_come_by_way_of_a_third():
    boss = Task().agent("boss").declare("read", resource_name="plan")
    editor = boss.hand("writer").declare("write", resource_name="plan").hand("editor")
    boss.receive(editor.send("boss", mode="return")).declare("write", resource_name="plan")
    assert [(each.kind, each.severity) for each in findings(boss)] == [("write_race", "info")]


@pytest.mark.parametrize(
    ("version", "severity"), [("7", "warning"), ("1767225600", "info"), ("9f3c", "info")]
)
def test_a_version_that_is_read_again_after_a_write_is_stale_only_if_it_counts(version, severity):
    task = played(f"a read v={version}; a write; b read v={version}; b write")
    assert [each.severity for each in findings(task)] == [severity]
