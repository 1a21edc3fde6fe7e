import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from junitparser import Failure, JUnitXml, Skipped

from seamline.cli.main import main
from tests.support.places import in_file
from tests.support.story import Story

ROOT = Path(__file__).parents[2]
MANUAL = re.search(r"```python\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.S)[1]
TESTS = f"""{MANUAL}
import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider


def hand(got):
    sdk.receive(sdk.send("shipping", {{"weight": 12.5}}, sender="sales"), {{"weight": got}})


def test_fault(seamline):
    hand(125)


@pytest.mark.seamline
def test_marked():
    hand(125)


@pytest.mark.seamline(expect="value_changed")
def test_expected():
    hand(125)


@pytest.mark.seamline(expect="loop")
def test_expected_in_vain():
    hand(12.5)


@pytest.mark.seamline(fail_on="error")
def test_lenient():
    hand(125)


@pytest.mark.seamline(expect="lop")
def test_misspelt():
    hand(12.5)


def test_ungated():
    hand(125)


def test_blind(seamline):
    pass


@pytest.mark.seamline(allow_empty=True)
def test_blind_on_purpose():
    pass


def test_own_failure(seamline):
    hand(125)
    assert 1 == 2


def test_own_provider(seamline):
    sdk.configure(tracer_provider=TracerProvider())
    hand(125)
    sdk.configure()


def test_logs(seamline):
    from seamline.exporters.plugin.sdk_logs import logs_module

    logger = logs_module("opentelemetry.sdk.{{}}logs").LoggerProvider().get_logger("app")
    tracer = trace.get_tracer("app")
    with tracer.start_as_current_span("job"):
        for name, text in (("sales", "Ship order A-1042."), ("shipping", "Ship order A-1042.")):
            marks = {{"gen_ai.operation.name": "chat", "gen_ai.agent.name": name}}
            with tracer.start_as_current_span("chat", attributes=marks):
                logger.emit(event_name="gen_ai.user.message", body={{"content": text}})
                logger.emit(event_name="gen_ai.choice", body={{"message": {{"content": text}}}})
    assert [each.verdict for each in seamline.handoffs] == ["intact"]
"""


def run_pytest(folder, *flags):
    """Each test's outcome and text."""
    (folder / "test_app.py").write_text(TESTS)
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "no:cacheprovider",
        "-p",
        "no:hypothesispytest",
        "--junitxml=out.xml",
    ]
    done = subprocess.run([*command, *flags], cwd=folder, capture_output=True, text=True)
    cases = [case for suite in JUnitXml.fromfile(str(folder / "out.xml")) for case in suite]
    return {case.name: "".join(each.text for each in case.result) for case in cases}, done.stdout


def check(capsys, *words):
    with pytest.raises(SystemExit) as stopped:
        main(["check", *map(str, words)])
    return stopped.value.code, *capsys.readouterr()


def refund(amount="$125.00", sender="desk", **options):
    desk = Story(**options).agent(sender, "Refund order A-1001.").tool("lookup", {}, {"total": "$1,250.00"})
    return (
        desk.delegate("billing", f"Refund {amount} for A-1001.")
        .tool("issue_refund", {"amount": amount})
        .say("Done.")
    )


def test_the_fixture_fails_the_tests_that_have_a_fault(tmp_path, capsys):
    results, out = run_pytest(tmp_path, "--seamline-save", "spans")
    failed = {name.removeprefix("test_") for name, text in results.items() if text}
    assert failed == {
        "fault",
        "marked",
        "expected_in_vain",
        "misspelt",
        "blind",
        "own_failure",
        "own_provider",
    }
    assert len(results) == 13
    assert "warning[value_changed] sales → shipping" in results["test_fault"]
    assert "Did you mean loop?" in results["test_misspelt"]
    assert "nothing was checked" in results["test_blind"]
    assert "suspects, most likely first" in out.partition("Captured seamline call")[2]
    assert check(capsys, re.search(r"seamline explain (\S+)", results["test_fault"])[1])[0] == 1

    (tmp_path / "known.txt").write_text(results["test_fault"].partition("baseline:\n")[2].partition("\n")[0])
    (tmp_path / "pytest.ini").write_text("[pytest]\nseamline_baseline = known.txt\n")
    assert run_pytest(tmp_path, "-k", "test_fault")[0] == {"test_fault": ""}


def test_the_plugin_costs_other_test_runs_no_import():
    script = "import sys, seamline.cli.gate.plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in loaded if name.startswith(("opentelemetry", "seamline.processor"))] == []


def test_junit_has_a_case_for_each_run(tmp_path, capsys):
    hostile = refund(sender="]]></failure>\x00\x1b[2J\uffff", conversation='<a b="')
    path = in_file(tmp_path, hostile, refund("$1,250.00"), refund(content=False))[1]
    assert check(capsys, path, "--junit", tmp_path / "out/j.xml")[0] == 1
    (suite,) = JUnitXml.fromfile(str(tmp_path / "out/j.xml"))
    assert (suite.tests, suite.failures, suite.skipped) == (3, 1, 1)
    assert [[type(each) for each in case.result] for case in suite] == [[Failure], [], [Skipped]]
    first = next(iter(suite))
    assert (first.name, first.result[0].type) == ('run <a b="', "value_changed")
    assert "]]></failure>\\x00\\x1b[2J" in first.result[0].text and "$125.00" in first.result[0].text


def test_a_baseline_accepts_what_is_known_and_nothing_else(tmp_path, capsys):
    known = tmp_path / "known.txt"
    old = in_file(tmp_path, refund())[1]
    assert "--update-baseline" in check(capsys, old, "--baseline", known)[2]
    assert check(capsys, old, "--baseline", known, "--update-baseline")[0] == 0
    status, out, _ = check(capsys, in_file(tmp_path, refund("$12.50"), name="again")[1], "--baseline", known)
    assert (status, "info[value_changed]" in out) == (0, True)
    status, _, err = check(
        capsys, in_file(tmp_path, refund(sender="chat"), name="new")[1], "--baseline", known
    )
    assert (status, "1 finding of the baseline did not come up" in err) == (1, True)


def test_an_update_keeps_comments_and_drops_what_is_gone(tmp_path, capsys):
    known, path = tmp_path / "known.txt", in_file(tmp_path, refund())[1]
    check(capsys, path, "--baseline", known, "--update-baseline")
    heading, line = known.read_text().splitlines()
    known.write_text(f"{heading}\r\n0123456789ab loop\r\n# until May\r\n{line}\r\n", "utf-16", newline="")
    assert "0 findings added, 1 removed" in check(capsys, path, "--baseline", known, "--update-baseline")[2]
    assert known.read_text().splitlines() == [heading, "# until May", line]


def test_a_baseline_is_never_harmed(tmp_path, capsys):
    known = tmp_path / "known.txt"
    for text, stories, cause in (
        ("0123456789ab\n", [Story()], "no run was checked"),
        ("#\nname: x\n", [refund()], ":2: 'name:'"),
    ):
        known.write_text(text)
        status, _, err = check(
            capsys, in_file(tmp_path, *stories)[1], "--baseline", known, "--update-baseline"
        )
        assert (status, cause in err, known.read_text()) == (2, True, text)


def test_slow_work_shows_progress_on_a_terminal_and_wipes_it(tmp_path):
    spans = Path(in_file(tmp_path, refund())[1]).read_bytes()
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "seamline", "check", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=theirs) as process:
        shown = b""
        while b" s)" not in shown:
            shown += os.read(ours, 1000)
        out, _ = process.communicate(spans)
    shown += os.read(ours, 100_000)
    os.close(ours), os.close(theirs)
    assert shown.startswith(b"\rreading spans (") and re.search(rb"\r +\r$", shown)
    assert b"\r" not in out and b"1 error" in out
