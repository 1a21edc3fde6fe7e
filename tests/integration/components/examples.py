"""The programs in examples/, run with their real frameworks and instrumentation."""

import re
import subprocess
import sysconfig
from dataclasses import dataclass

from tests.integration.components import cache
from tests.integration.components.process import PATIENCE_SECONDS, environment

FOLDER = cache.CHECKOUT / "examples"
COMMANDS = {
    "openai-agents": [FOLDER / "with_openai_agents.py"],
    "openai-agents-genai": [FOLDER / "with_openai_agents.py", "--instrumentation", "genai"],
    "langgraph": [FOLDER / "with_langgraph.py"],
}


@dataclass(frozen=True)
class SentTrace:
    id: str
    span_count: int

    @classmethod
    def printed_in(cls, output):
        [(trace_id, count)] = re.findall(r"^trace (\w+) has (\d+) spans$", output, re.MULTILINE)
        return cls(trace_id, int(count))


def install():
    pins = FOLDER / "requirements.txt", cache.PINS / "examples.txt"
    return cache.virtual_environment("examples", *pins) / "python"


def run(example, scenario, endpoint, protocol="grpc"):
    done = subprocess.run(
        [install(), *COMMANDS[example], scenario],
        env=environment(OTEL_EXPORTER_OTLP_ENDPOINT=endpoint, OTEL_EXPORTER_OTLP_PROTOCOL=protocol),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert done.returncode == 0, done.stderr
    return SentTrace.printed_in(done.stdout)


def with_seamline(folder):
    """Settings under which the examples' Python also finds, after its own, the packages of this one."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sitecustomize.py").write_text(
        f"import site\nsite.addsitedir({sysconfig.get_path('purelib')!r})\n"
    )
    return environment(PYTHONPATH=folder)
