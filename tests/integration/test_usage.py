"""The tokens that a sidecar records are those that the real frameworks count for themselves."""

import json
import subprocess
from pathlib import Path

import pytest

from seamline.store.record import read_reports
from tests.integration.components import examples, sidecar
from tests.integration.components.process import PATIENCE_SECONDS, environment

SCRIPT = Path(__file__).with_name("own_usage.py")


@pytest.mark.parametrize(
    "stack",
    [("openai-agents", "openinference"), ("openai-agents", "genai"), ("langgraph", "openinference")],
    ids=".".join,
)
def test_token_totals_match_the_frameworks_own(stack, tmp_path):
    with sidecar.running(tmp_path, "--export", f"file:{tmp_path / 'spans.jsonl'}") as seamline:
        done = subprocess.run(
            [examples.install(), SCRIPT, *stack],
            env=environment(OTEL_EXPORTER_OTLP_ENDPOINT=seamline.grpc),
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
    assert done.returncode == 0, done.stderr
    (report,) = read_reports(tmp_path / "data")
    total, own = report.cost.total, json.loads(done.stdout.splitlines()[0])
    assert [total.input_tokens, total.output_tokens, report.total_tokens] == own
    shares = {each.agent: each.spend.tokens for each in report.cost.agents}
    assert shares.keys() == {"concierge", "kitchen", "billing"}
    assert all(shares.values()) and sum(shares.values()) == own[2]
