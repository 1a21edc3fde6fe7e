"""The example with no framework, recorded through a sidecar and forked by the real command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from seamline.store.record import read_reports
from tests.support.sidecar import SidecarProcess

EXAMPLE = Path(__file__).parents[3] / "examples/sales_pipeline.py"
TOOLS_SAY = ("looking up the company", "saving the draft", "sending the email")


@pytest.fixture(scope="module")
def fork(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sales")
    with SidecarProcess(folder) as sidecar:
        environment = {**os.environ, "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{sidecar.grpc_address}"}
        real = subprocess.run(
            [sys.executable, EXAMPLE, "faulty"], env=environment, capture_output=True, text=True
        )
        sidecar.stop()
    assert "sending the email" in real.stderr
    [run] = read_reports(folder / "seamline-data")

    def forked(*flags):
        """Its one attempt, and what the real tools said."""
        command = ["fork", run.id, "--entry", f"{EXAMPLE}:faulty_pipeline", "--format", "json", *flags]
        done = subprocess.run(
            [sys.executable, "-m", "seamline", *command], cwd=folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        [attempt] = json.loads(done.stdout)["trials"][0]["attempts"]
        return attempt, [line for line in TOOLS_SAY if line in done.stderr]

    return forked


def test_restoring_the_dropped_fields_mends_that_hop_alone_and_runs_no_tool(fork, tmp_path):
    attempt, said = fork("--at", "enrich", "--restore", "--export", f"file:{tmp_path / 'fork.jsonl'}")
    assert ([each["handling"] for each in attempt["calls"]], said) == (["recorded"] * 3, [])
    command = [sys.executable, "-m", "seamline", "check", tmp_path / "fork.jsonl", "--format", "json"]
    [run] = json.loads(subprocess.run(command, capture_output=True).stdout)["runs"]
    assert run["id"] == attempt["run"]
    assert [(each["receiver"], each["verdict"]) for each in run["handoffs"]] == [
        ("enrich", "intact"),
        *((name, "broken") for name in ("outreach", "follow_up", "mailer")),
    ]
    assert attempt["findings"]["new"] == []
    assert [each["agent"] for each in attempt["findings"]["gone"]] == ["enrich"]


def test_a_field_that_is_set_right_meets_the_contract(fork):
    attempt, _ = fork("--at", "outreach", "--set", "seats=240")
    assert [each["kind"] for each in attempt["findings"]["gone"]] == ["contract_violation"]


def test_an_email_that_differs_is_sent_only_if_it_is_allowed(fork):
    attempt, said = fork("--at", "mailer", "--set", "subject=Hello")
    assert (attempt["stop"], said) == ("held", [])
    attempt, said = fork("--at", "mailer", "--set", "subject=Hello", "--allow", "send_email")
    assert (attempt["stop"], said) == ("answered", ["sending the email"])


@pytest.mark.parametrize("receiver", ["enrich", "outreach", "follow_up", "mailer"])
def test_with_no_edit_no_finding_is_gone_or_new(fork, receiver):
    findings = fork("--at", receiver)[0]["findings"]
    assert (findings["gone"], findings["new"], findings["uncovered"]) == ([], [], [])
