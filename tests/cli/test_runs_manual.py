import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAMPLES = re.findall(r"```text\n\$ seamline (.*?)\n(.*?)```", (ROOT / "docs/runs.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("command", ["runs", "blame"])
def test_the_manual_shows_what_the_command_prints(seamline, monkeypatch, command):
    monkeypatch.chdir(ROOT)
    [(words, shown)] = [each for each in SAMPLES if each[0].startswith(command)]
    assert seamline(*shlex.split(words)).out == shown
