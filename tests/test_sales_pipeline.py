"""The example with no framework, run as a user would against a real sidecar."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from seamline.store.record import read_reports
from tests.support.sidecar import SidecarProcess

EXAMPLE = Path(__file__).parents[1] / "examples/sales_pipeline.py"
HOPS = [("intake", "enrich"), ("enrich", "outreach"), ("outreach", "follow_up"), ("follow_up", "mailer")]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sales")
    with SidecarProcess(folder) as sidecar:
        environment = {**os.environ, "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{sidecar.grpc_address}"}
        for scenario in ("healthy", "faulty"):
            subprocess.run(
                [sys.executable, EXAMPLE, scenario], env=environment, check=True, capture_output=True
            )
        sidecar.stop()
    return read_reports(folder / "seamline-data")


def test_the_healthy_run_is_intact(runs):
    assert [(each.sender, each.receiver, each.verdict) for each in runs[0].handoffs] == [
        (*hop, "intact") for hop in HOPS
    ]
    assert runs[0].findings == ()


def test_each_fault_is_at_its_own_hop(runs):
    kinds = ["contract_violation", "contract_violation", "false_success", "missed_checkpoint"]
    assert [(each.edge, each.kind) for each in runs[1].findings] == list(zip(HOPS, kinds, strict=True))
    assert {each.verdict for each in runs[1].handoffs} == {"broken"}


def test_the_fields_at_fault_are_named(runs):
    assert {fact.field for fact in runs[1].handoffs[0].diff.dropped if fact.accused} == {
        "domain",
        "region",
        "consent",
    }
    assert "seats" in runs[1].findings[1].message
