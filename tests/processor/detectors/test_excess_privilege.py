import pytest

from tests.support.declaring import Task
from tests.support.story import alarms, findings

ROW = {"table": "tenants", "row": "R-2291"}


def granted(**scope):
    return (
        Task()
        .agent("lead")
        .hand("auditor", ROW, instance="a1", **{f"scope_{k}": v for k, v in scope.items()})
    )


def ruled(agent, allowed, **more):
    return agent.declare("authorize", authorization_tool="purge", authorization_allowed=allowed, **more)


@pytest.mark.parametrize(
    ("last", "severity"),
    [
        (lambda: granted(tools=("read_*",)).tool("purge", ROW, side_effect=True), "error"),
        (lambda: granted(tools=()).tool("read_row", ROW, ROW), "warning"),
        (lambda: granted(permissions=("db:read",)).tool("purge", ROW, permissions=("db:write",)), "error"),
        (lambda: ruled(granted(), False).tool("purge", ROW), "error"),
        (
            lambda: granted(memory_stores=("faq",)).declare("memory", memory_segments=[{"store": "hr"}]),
            "warning",
        ),
    ],
)
def test_an_agent_goes_beyond_its_grant(last, severity):
    (finding,) = findings(last())
    assert (finding.kind, finding.severity, finding.agent) == ("excess_privilege", severity, "auditor")


@pytest.mark.parametrize(
    "last",
    [
        lambda: granted().tool("purge", ROW, permissions=("db:write",)),
        lambda: granted(tools=("read_*",)).tool("read_row", ROW, ROW),
        lambda: granted(permissions=("db:*",)).tool("purge", ROW, permissions=("db:write",)),
        lambda: granted(tools=("read_row",)).tool("purge", ROW, error="forbidden"),
        lambda: ruled(granted(tools=("read_row",)), True).tool("purge", ROW),
        lambda: ruled(ruled(granted(), False), True).tool("purge", ROW),
        lambda: ruled(granted(), False, agent_instance="a2").tool("purge", ROW),
        lambda: ruled(granted(tools=()), False).hand("admin", ROW).tool("purge", ROW),
    ],
)
def test_an_agent_keeps_within_it(last):
    assert alarms(last()) == []
