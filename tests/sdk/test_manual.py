import re
from pathlib import Path

from opentelemetry import trace

from seamline import sdk

MANUAL = (Path(__file__).parents[2] / "docs" / "sdk.md").read_text()


def test_the_manuals_code_runs_from_top_to_bottom(traced, tmp_path, monkeypatch):
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: traced.provider)
    monkeypatch.chdir(tmp_path)
    Path("seamline.yaml").write_text(
        "analysis:\n  contracts:\n    - edge: a -> b\n      must_arrive: [seats]\n"
    )
    names = {}
    for block in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL):
        exec(block, names)
    assert sum("handoff.message.stopped" in span.attributes for span in traced.all()) == 2


def test_the_manual_names_every_public_function():
    assert [name for name in sdk.__all__ if name.islower() and not re.search(rf"\b{name}\(", MANUAL)] == []
