import asyncio
import sys
from contextlib import asynccontextmanager, contextmanager

import pytest

from seamline import sdk
from seamline.fork.entries import runner_for
from seamline.fork.errors import ForkError
from tests.fork.entries.attempts import attempt, coverage, point

START = point(state={"seats": 40})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


def seats(state):
    return state["seats"]


@pytest.mark.parametrize("entry", ["shop.desk:Desk.serve", "shop/desk.py:Desk.serve"])
def test_a_module_or_a_file_in_a_package(tmp_path, entry):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/__init__.py").touch()
    (tmp_path / "shop/rates.py").write_text("RATE = 2")
    source = (
        "from .rates import RATE\nclass Desk:\n  serve = staticmethod(lambda state: state['seats'] * RATE)"
    )
    (tmp_path / "shop/desk.py").write_text(source)
    assert attempt(entry, START).result.answer == "80"


def test_a_file_does_not_take_the_place_of_a_module_with_its_name(tmp_path):
    (tmp_path / "json.py").write_text("def entry(state): return 'own'")
    assert attempt("json.py:entry", START).result.answer == "own"
    assert hasattr(sys.modules["json"], "loads")


@pytest.mark.parametrize(
    ("entry", "source", "cause"),
    [
        ("app", "", "module:name or file.py:name"),
        ("app.py:", "", "module:name or file.py:name"),
        ("gone.py:entry", "", "there is no file gone.py"),
        ("gone:entry", "", "No module named 'gone'"),
        ("app.py:entry", "", "app.py has no entry"),
        ("app.py:entry", "def entry(:", "importing app.py failed: SyntaxError"),
        ("app:entry", "\n1 / 0", r"ZeroDivisionError: division by zero \(app.py:2\)"),
        ("app:entry", "raise SystemExit(2)", "SystemExit: 2"),
    ],
)
def test_what_cannot_be_loaded_says_why(tmp_path, entry, source, cause):
    (tmp_path / "app.py").write_text(source)
    with pytest.raises(ForkError, match=cause):
        runner_for(entry)


def test_a_program_that_starts_as_it_is_imported_runs_no_tool(tmp_path):
    source = "from seamline import sdk\n@sdk.tool\ndef send(): open('sent', 'w').close()\nsend()"
    (tmp_path / "app.py").write_text(source)
    with pytest.raises(ForkError, match="called a tool or a model as it was loaded"):
        runner_for("app:send")
    assert not (tmp_path / "sent").exists()


def test_a_main_function_that_is_taken_for_a_factory_runs_no_tool():
    sent = []

    def main():
        sdk.tool(sent.append)("email")

    with pytest.raises(ForkError, match="leaves it to the fork to run"):
        coverage(main, START)
    assert sent == []


def test_factories_and_context_managers_are_opened_for_each_attempt():
    log = []

    @contextmanager
    def opened():
        log.append(asyncio.run(asyncio.sleep(0, "open")))
        yield seats
        log.append("close")

    @asynccontextmanager
    async def connected():
        log.append("open")
        yield seats
        log.append("close")

    async def awaited():
        return seats

    entries = [opened, once := opened(), once, connected, awaited, lambda: seats]
    assert [attempt(each, START).result.answer for each in entries] == ["40"] * 6
    assert log == ["open", "close"] * 4


def test_attempts_share_one_event_loop():
    async def entry(state):
        loops.append(asyncio.get_running_loop())

    loops = []
    attempt(entry, START)
    attempt(entry, START)
    assert loops[0] is loops[1]
