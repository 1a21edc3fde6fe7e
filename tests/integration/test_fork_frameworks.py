"""The guard and the ways to start, against the real OpenAI Agents SDK and LangGraph."""

import subprocess
from pathlib import Path

import pytest

from tests.integration.components import cache, examples
from tests.integration.components.process import PATIENCE_SECONDS

CASES = Path(__file__).with_name("in_frameworks")


@pytest.mark.parametrize("name", ["agents_cases.py", "graph_cases.py", "late_cases.py"])
def test_the_cases_pass(name, tmp_path):
    done = subprocess.run(
        [examples.install(), "-m", "pytest", "-q", "-p", "no:cacheprovider", CASES / name],
        cwd=cache.CHECKOUT,
        env=examples.with_seamline(tmp_path) | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert done.returncode == 0, done.stdout + done.stderr
