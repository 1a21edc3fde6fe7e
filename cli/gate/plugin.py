"""The pytest plugin. Every pytest run loads this, so the rest is imported only by a test that needs it."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from seamline.cli.gate.fixture import Gate
    from seamline.processor.settings import Settings

_GATE: pytest.StashKey[Gate] = pytest.StashKey()
_SETTINGS: pytest.StashKey[Settings] = pytest.StashKey()
_OPTIONS = {
    "config": "a YAML config, for its analysis section",
    "baseline": "a file of accepted findings",
    "fail_on": "the least severity that fails a test: error, warning (the default) or never",
    "save": "a folder for the spans of each test that fails, for seamline explain",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("seamline")
    for name, meaning in _OPTIONS.items():
        group.addoption(f"--seamline-{name.replace('_', '-')}", help=meaning)
        parser.addini(f"seamline_{name}", meaning)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "seamline(fail_on=None, expect=(), allow_empty=False): fail this test on a fault between its agents",
    )


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        fixtures = getattr(item, "fixturenames", None)
        if fixtures is not None and "seamline" not in fixtures and item.get_closest_marker("seamline"):
            fixtures.insert(0, "seamline")


@pytest.fixture
def seamline(request: pytest.FixtureRequest) -> Iterator[Gate]:
    """Captures the test's spans, and fails the test with the diagnostic of any fault between its agents."""
    from seamline.cli.gate.fixture import Gate, gate_settings
    from seamline.cli.inputs import UnusableError

    config = request.config
    marker = request.node.get_closest_marker("seamline")
    options: dict[str, Any] = {"fail_on": _option(config, "fail_on") or "warning"}
    options.update(
        {key: value for key, value in (marker.kwargs if marker else {}).items() if value is not None}
    )
    try:
        if _SETTINGS not in config.stash:
            config.stash[_SETTINGS] = gate_settings(_path(config, "config"), _path(config, "baseline"))
        gate = Gate(config.stash[_SETTINGS], *(marker.args if marker else ()), **options)
    except (UnusableError, TypeError) as error:
        raise pytest.fail.Exception(f"seamline: {error}", pytrace=False) from None
    with gate:
        request.node.stash[_GATE] = gate
        yield gate
        del request.node.stash[_GATE]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """A fault fails the test itself. In a fixture's teardown it would be an error beside a pass."""
    gate = item.stash.get(_GATE, None)
    try:
        yield
    except (Exception, pytest.fail.Exception):
        if gate and (account := gate.account_of_failure()):
            item.add_report_section("call", "seamline", account + _saved(item, gate))
        raise
    if gate and (complaint := gate.complaint()):
        pytest.fail(complaint + _saved(item, gate), pytrace=False)


def _saved(item: pytest.Item, gate: Gate) -> str:
    folder = _path(item.config, "save")
    return gate.save(folder, item.nodeid) if folder else ""


def _option(config: pytest.Config, name: str) -> str:
    return str(config.getoption(f"seamline_{name}") or config.getini(f"seamline_{name}"))


def _path(config: pytest.Config, name: str) -> Path | None:
    """A flag's path starts where pytest was called, and a key's beside the file that holds it."""
    given = _option(config, name)
    is_flag = config.getoption(f"seamline_{name}")
    base = config.invocation_params.dir if is_flag or not config.inipath else config.inipath.parent
    return base / given if given else None
