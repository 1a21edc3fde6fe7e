import shlex
from contextlib import closing

import pytest

from seamline.cli.columns import cells
from seamline.processor.settings import Content, Settings
from seamline.store.record import Record
from tests.support.client import send
from tests.support.declaring import Task
from tests.support.places import in_file, in_record
from tests.support.plots import leak, retyped
from tests.support.sidecar import SidecarProcess
from tests.support.story import Story
from tests.support.waiting import eventually


def flat(text):
    return " ".join(text.split())


def healthy(**options):
    desk = Story(conversation="c1", **options).agent("desk", "Refund order A-1001.")
    desk.delegate("billing", "Refund order A-1001.").tool("issue_refund", {"order": "A-1001"}).say(
        "Refunded."
    )
    return desk.say("It is refunded.")


def long_run(hops):
    desk = Story(conversation="c1").agent("desk", "Count the shelves, then pay the roofer $1,250.00.")
    for n in range(hops):
        if n == hops // 2:
            desk.delegate("clerk", "Pay the roofer $125.00.").tool("submit_entry", {"amount": 125.0}).say(
                "In."
            )
        desk.delegate(f"counter_{n}", f"Count shelf SH-{7000 + 13 * n}.").say("Counted.")
    return desk.say("All done.")


def test_the_first_lines_give_the_answer(seamline, place):
    status, out, _ = seamline("explain", "c1", *place(retyped(conversation="c1")))
    assert status == 0
    assert flat("\n".join(out.splitlines()[2:9])).startswith(
        "The run first diverged at hop 1 of 2 (desk → clerk). "
        "desk made wrong output from right input: it wrote something other than what it had. "
        "So clerk got wrong input. A rerun from the top would repeat submit_entry. "
        "error[value_changed] desk → clerk hop 1 of 2"
    )
    titles = ["What was supposed to happen", "What happened", "What desk had at that step"]
    assert [line for line in out.splitlines() if line.startswith("What")] == [
        *titles,
        "What is safe to do next",
    ]


def test_json_has_the_same_answer(seamline, place):
    found = seamline("explain", "c1", *place(retyped(conversation="c1")), "--format", "json").json
    first = found["divergence"]
    assert (first["side"], first["agent"], first["hop"]) == ("wrong_output", "desk", 1)
    assert (first["finding"]["kind"], first["input_checked"]) == ("value_changed", True)
    assert "field" in first["general_fix"]
    assert [
        each["what"] for each in found["timeline"]
    ] == "request handoff finding tool handoff answer".split()
    assert (found["recovery"]["rerun"], found["recovery"]["resume_hop"]) == ("repeats", 1)
    assert found["scope"]["permissions"] is None


def test_the_next_commands_run_as_a_shell_would_split_them(seamline, tmp_path):
    flags = in_file(tmp_path, retyped(conversation="it's; $(a run)"), name="my runs.jsonl")
    out = seamline("explain", "it's; $(a", *flags).out
    commands = [shlex.split(line)[2:] for line in out.splitlines() if line.startswith("next:")]
    assert [each[:3] for each in commands] == [
        ["blame", "it's; $(a", "$125.00"],
        ["diff", "it's; $(a", "--at"],
    ]
    assert [seamline(*each).status for each in commands] == [0, 0]


def test_with_no_finding_it_says_so_and_offers_suspects(seamline, place):
    flags = place(healthy())
    out = seamline("explain", "c1", *flags).out
    assert "No fault was found." in out and "Suspects" not in out
    assert "next: seamline explain c1 --failed" in out
    found = seamline("explain", "c1", "--failed", *flags, "--format", "json").json
    assert found["divergence"] is None
    assert found["scope"]["agent"] == found["suspects"][0]["agent"]
    assert found["suspects"][0]["reason"] in flat(seamline("explain", "c1", "--failed", *flags).out)


def test_with_capture_off_it_says_what_is_unknown_and_the_setting(seamline, place):
    out = flat(seamline("explain", "c1", *place(healthy(content=False))).out)
    assert "No fault was found, but 2 of 2 hops could not be checked." in out
    assert "A rerun from the top may repeat issue_refund." in out
    assert "request unknown" in out and "note[content_not_captured]" in out and "fix:" in out


@pytest.mark.parametrize("content", [Content.MASKED, Content.NONE])
def test_a_record_without_values_still_names_the_hop(seamline, tmp_path, content):
    settings = Settings(record_content=content)
    flags = in_record(tmp_path, retyped(conversation="c1"), settings=settings)
    with closing(Record(tmp_path / "data", settings)) as record:
        while record.tidy(10**5):
            pass
    out = flat(seamline("explain", "c1", *flags).out)
    assert "diverged at hop 1 of 2 (desk → clerk). desk made wrong output" in out
    assert "may repeat submit_entry" in out and "analysis.record_content" in out
    assert "$125" not in out and "1,250" not in out and "seamline blame" not in out


@pytest.mark.parametrize("form", ["text", "json"])
def test_what_leaked_is_not_shown(seamline, place, form):
    out = seamline("explain", "c2", *place(*leak()), "--failed", "--format", form).out
    assert "nurse got wrong input" in out and "Omar Tell" in out
    assert not [each for each in ("Brandvold", "550192", "fjord", "Recent notes") if each in out]


def test_secrets_and_emails_stay_masked(seamline, place):
    secret = "sk-proj-Zq8vN2xLw7Rt5Yb3Hk9Mc4Pd6Fs1Gj0A"
    story = retyped(f"Use key {secret} and tell ida.brandvold@fjord.example.", conversation="c1")
    out = seamline("explain", "c1", *place(story), "--format", "json").out
    assert "[secret" in out and secret not in out and "ida.brandvold" not in out


@pytest.mark.parametrize("width", [60, 100])
def test_text_from_traces_stays_text_and_fits(seamline, tmp_path, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    nasty = "\x1b[2J\r\u202e会计\x07"
    task = Task(f"Pay {nasty}", conversation="c1")
    clerk = task.agent(f"desk{nasty}").hand(
        f"clerk{nasty}", {"note": nasty}, scope_permissions=(nasty,), commitment_task=nasty
    )
    clerk.tool(f"send_{nasty}", {"to": nasty}, error=nasty)
    out = seamline("explain", "c1", "--failed", *in_file(tmp_path, task)).out
    assert "\\x1b[2J" in out and not set(out) & set("\x1b\r\u202e\x07")
    assert max(cells(line) for line in out.splitlines() if not line.startswith("next:")) <= width


def test_a_long_run_is_folded_around_its_fault(seamline, tmp_path):
    flags = in_file(tmp_path, long_run(40))
    folded, full = (seamline("explain", "c1", *flags, *more).out for more in ([], ["--full"]))
    assert len(folded.splitlines()) < 60 and "--full shows them" in folded
    assert "hop 41 " in folded and "clerk: submit_entry" in folded and "counter_7" not in folded
    assert all(f"hop {n} " in full for n in range(1, 83)) and "--full" not in full


def test_an_unknown_run_is_refused(seamline, place):
    status, out, err = seamline("explain", "zz", *place(healthy()))
    assert (status, out) == (2, "") and "no run has an id that starts with 'zz'" in err


def test_it_answers_from_the_record_of_a_sidecar_that_is_running(seamline, tmp_path):
    (tmp_path / "quick.yaml").write_text("analysis: {quiet_seconds: 0.1}")
    with SidecarProcess(tmp_path, "--config", "quick.yaml") as sidecar:
        for name in ("first", "second"):
            send(sidecar, retyped(conversation=name).request())
            out = eventually(lambda name=name: seamline("explain", name[:3]).out)
            assert f"run {name}" in out and "diverged at hop 1 of 2" in out
        sidecar.stop()


def test_a_fork_is_offered_only_where_it_can_restore_the_fault(seamline, place):
    flags = place(retyped(conversation="c0"), healthy(), *leak())
    fork = seamline("explain", "c0", *flags, "--format", "json").json["fork"]
    assert shlex.split(fork)[:6] == ["seamline", "fork", "c0", "--at", "1", "--restore"]
    assert fork in seamline("explain", "c0", *flags).out
    assert seamline("explain", "c2", *flags, "--format", "json").json["fork"] is None


def test_suspects_have_the_evidence_that_check_gives(seamline, tmp_path):
    desk = Story(conversation="c1").agent("desk", "How long is the crossing?")
    desk.delegate("scout", "Find how long the crossing is.").say("It takes 95 minutes.")
    flags = in_file(tmp_path, desk.say("The crossing takes 95 minutes."))
    suspects = seamline("explain", "c1", "--failed", *flags, "--format", "json").json["suspects"]
    assert suspects == seamline("check", flags[1], "--failed", "--format", "json").json["runs"][0]["suspects"]
    assert "95 minutes" in suspects[0]["evidence"][0]
    assert suspects[0]["evidence"][0] in seamline("explain", "c1", "--failed", *flags).out


@pytest.mark.parametrize(("tool", "result"), [("tide", {"high": 4}), ("book_credit_check", {"job": "J-71"})])
def test_a_tool_in_doubt_is_said_neither_to_have_acted_nor_to_be_safe(seamline, tmp_path, tool, result):
    desk = Story(conversation="c1").agent("desk", "Pay the roofer $1,250.00.")
    desk.delegate("clerk", "Pay the roofer $125.00.").tool(tool, {"port": "Oban"}, result).say("No.")
    found = seamline("explain", "c1", *in_file(tmp_path, desk.say("No.")), "--format", "json").json[
        "recovery"
    ]
    assert found["rerun"] == "unknown" and f"{tool} again, which may only read" in found["summary"]
    assert not [each for each in found["advice"] if "undo" in each]
