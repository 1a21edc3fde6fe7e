import itertools
import json
import re
import runpy
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from seamline.processor.settings import Content, Settings
from tests.support import chat
from tests.support.places import in_file, in_record
from tests.support.plots import leak, retyped
from tests.support.story import Story

ASIDE = "Tell ida@fjord.example."


def clerk(request):
    """Enters the last amount that it was told of."""
    messages = request["messages"]
    if messages[-1]["role"] == "tool" and messages[-2]["tool_calls"][0]["function"]["name"] == "submit_entry":
        return chat.says("I have submitted the entry successfully.")
    told = " ".join(each["content"] for each in messages if each["role"] == "user")
    amount = re.findall(r"\$([\d,]+\.\d\d)", told)[-1]
    return chat.calls("submit_entry", amount=float(amount.replace(",", "")))


@pytest.fixture
def fork(seamline, tmp_path):
    def run(*words, reply=clerk, where=None):
        where = where or in_file(tmp_path, retyped(ASIDE, conversation="c1"))
        with chat.serving(reply) as server:
            run.requests = server.requests
            return seamline("fork", "c1", *where, "--model-url", server.url, "--model", "m", *words)

    return run


def attempts(outcome):
    return [each for trial in outcome.json["trials"] for each in trial["attempts"]]


def fates(attempt):
    return {fate: [each["kind"] for each in found] for fate, found in attempt["findings"].items() if found}


def test_restoring_ends_with_before_and_after(fork, place):
    status, out, _ = fork("--at", "clerk", "--restore", where=place(retyped(conversation="c1")))
    assert status == 0
    assert out.startswith("fork of run c1 at hop 1 of 2, desk → clerk\n  edits      change $125.00 back")
    assert "  gone  error[value_changed]  desk → clerk" in out
    assert "  changed   clerk: submit_entry   not run\n" in out
    assert re.search(r'before  {"amount": ?125.0}\n    after   {"amount": 1250.0}', out)
    assert "add --result submit_entry=TEXT." in out
    assert len(fork.requests) == 1


def test_a_supplied_result_lets_it_go_on_and_can_show_a_new_fault(fork, tmp_path):
    (tmp_path / "answer.json").write_text('{"error": "The ledger is locked."}\r\n', encoding="utf-16")
    [attempt] = attempts(fork("--restore", "--result", "submit_entry=@answer.json", "--format", "json"))
    assert fork.requests[-1]["messages"][-1]["content"] == '{"error": "The ledger is locked."}'
    assert (attempt["stop"], attempt["answer"]) == ("answered", "I have submitted the entry successfully.")
    assert fates(attempt) == {"gone": ["value_changed"], "new": ["false_success"]}


def test_the_model_gets_real_addresses_from_files_and_the_screen_never_does(fork, tmp_path):
    status, out, err = fork(reply=lambda request: chat.says(request["messages"][-1]["content"]))
    assert (status, "ida@fjord.example" in json.dumps(fork.requests)) == (0, True)
    assert "@fjord.example" in out
    assert "ida@" not in out + err
    assert "stand-ins" in fork(where=in_record(tmp_path, retyped(ASIDE, conversation="c1"))).err


def test_replay_counts_how_often_the_failure_comes_back(fork):
    story = (
        Story(conversation="c1")
        .agent("desk", "File it.")
        .transfer("clerk")
        .tool("file", {"box": 7})
        .say("In.")
    )
    boxes = itertools.cycle([7, 7, 9, 7])

    def fickle(request):
        is_filed = request["messages"][-1].get("content") == "ok"
        return chat.says("In.") if is_filed else chat.calls("file", box=next(boxes))

    where = in_file(Path(), story, name="filed.jsonl")
    assert "came back in 3 of 4 attempts" in fork("--replay", "4", reply=fickle, where=where).out
    assert (
        "came back in 1 of 4 attempts"
        in fork("--replay", "4", "--failed-if", "box.*9", reply=fickle, where=where).out
    )


def test_replay_goes_by_the_findings_where_there_are_any(fork):
    done = fork("--replay", "--format", "json")
    assert (done.json["failure"], done.json["model_calls"]) == (
        "findings",
        {"estimate": 10, "cap": 200, "made": 10},
    )
    assert [fates(each) for each in attempts(done)] == [{"remains": ["value_changed"]}] * 5
    assert len({each["run"] for each in attempts(done)}) == 5


def test_vary_names_the_one_difference_that_flips_the_outcome(fork):
    desk = (
        Story(conversation="c1")
        .agent("desk", "Pay the roofer $1,250.00.")
        .tool("find", {}, {"job": "J-5501"})
    )
    desk.delegate("clerk", "Pay the roofer $125.00.").tool("submit_entry", {"amount": 125.0}).say("Entered.")
    where = in_file(Path(), desk.say("It is in."), name="two.jsonl")
    trials = fork("--vary", "2", "--format", "json", where=where).json["trials"]
    assert [(each["failed"], each["decided"], each["flips"]) for each in trials] == [
        (2, 2, False),
        (0, 2, True),
        (2, 2, False),
    ]
    assert (
        "One difference flips the outcome: change $125.00 back to $1,250.00"
        in fork("--vary", where=where).out
    )


def test_the_estimate_comes_first_and_the_cap_holds(fork):
    status, out, err = fork("--replay", "9", "--max-calls", "17")
    assert (status, fork.requests) == (2, [])
    assert "18 model calls in 9 attempts; the cap is 17" in out
    assert "raise --max-calls" in err
    assert (fork("--replay", "9", "--dry-run").status, fork.requests) == (0, [])
    endless = fork(
        "--replay", "2", "--max-calls", "4", reply=lambda _: chat.calls("submit_entry", amount=125)
    )
    assert (endless.status, len(fork.requests)) == (1, 4)
    assert "1 of 2 attempts" in endless.out


def test_an_attempt_that_fails_proves_nothing(fork):
    done = fork(
        "--restore", "--format", "json", reply=lambda _: (400, {}, {"error": {"message": "Too long."}})
    )
    [attempt] = attempts(done)
    assert (done.status, attempt["failed"], fates(attempt)) == (1, None, {"not_reached": ["value_changed"]})
    assert "Too long." in attempt["error"]


def test_typed_edits_reach_the_model(fork):
    fork("--instructions", "@@all: be brief.", "--set", "urgent=true", "--tools", "")
    system, brief = fork.requests[0]["messages"]
    assert (system["content"], "tools" in fork.requests[0]) == ("@all: be brief.", False)
    assert re.search(r"urgent.{1,3}true", brief["content"])


def test_the_editor_changes_the_snapshot_and_a_mistake_in_it_is_kept(fork, monkeypatch, tmp_path):
    def editor(old, new):
        code = "import sys, pathlib; p = pathlib.Path(sys.argv[1]); "
        code += f"p.write_text(p.read_text().replace({old!r}, {new!r}))"
        monkeypatch.setenv("VISUAL", shlex.join([sys.executable, "-c", code]))

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    editor("$125.00", "$1,250.00")
    [attempt] = attempts(fork("--edit", "--format", "json"))
    assert fates(attempt) == {"gone": ["value_changed"]}
    assert not list(tmp_path.glob("*.yaml"))
    editor("messages:", "messages: [")
    status, _, err = fork("--edit")
    assert (status, fork.requests) == (2, [])
    assert f"Your edit is kept in {next(tmp_path.glob('*.yaml'))}" in err


def test_a_fork_is_exported_as_a_run_of_its_own(fork, seamline):
    [attempt] = attempts(fork("--export", "file:forks.jsonl", "--format", "json"))
    runs = seamline("check", "runs.jsonl", "forks.jsonl", "--format", "json").json["runs"]
    origin, again = sorted(runs, key=lambda run: run["id"])
    assert (origin["id"], again["id"], again["forked_from"]) == ("c1", attempt["run"], origin["trace_ids"][0])
    assert (again["agents"], again["findings"], again["model_calls"]) == (["clerk"], [], 2)


def test_the_emitted_test_passes_until_the_agent_goes_wrong(fork, tmp_path, monkeypatch):
    assert fork("--restore", "--instructions", 'Say """ and \\n.', "--emit-test", "test_entry.py").status == 0
    assert "ida@" not in (tmp_path / "test_entry.py").read_text()
    for reply, status in ((clerk, 0), (lambda _: chat.calls("submit_entry", amount=12.5), 1)):
        with chat.serving(reply) as server:
            monkeypatch.setenv("SEAMLINE_MODEL_URL", server.url)
            done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
        assert done.returncode == status, done.stdout
        assert server.requests[0]["messages"][0]["content"] == 'Say """ and \\n.'
    assert "is there already" in fork("--emit-test", "test_entry.py").err


def test_text_from_the_model_stays_text(fork):
    out = fork(
        reply=lambda _: chat.calls("submit_entry", note="\x1b[2J\u202e") | {"content": "\x1b]0;x\x07"}
    ).out
    out += fork(reply=lambda _: chat.says("\x1b[2J\u202e")).out
    assert not set(out) & set("\x1b\x07\u202e")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--at", "nobody"], "no hop goes to 'nobody'"),
        (["--replay", "--restore"], "--replay takes no edit"),
        (["--vary", "--restore"], "goes with no --restore"),
        (["--replay", "2", "--times", "3"], "number of attempts once"),
        (["--set", "seats"], "FIELD=VALUE"),
        (["--instructions", "@none.txt"], "cannot read none.txt"),
        (["--allow", "submit_entry"], "no tool to run"),
        (["--api-key-env", "sk-12345"], "Give its name"),
        (["--entry", "app:agent"], "goes with no --model-url"),
        (["--export", "ftp://backend.invalid"], "--export"),
        (["--at", "2", "--restore"], "nothing to restore"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_call(fork, words, cause):
    status, _, err = fork(*words)
    assert (status, fork.requests) == (2, [])
    assert cause in err
    assert "sk-12345" not in err


@pytest.mark.parametrize("level", [Content.MASKED, Content.NONE])
def test_a_record_without_the_content_names_the_setting(fork, tmp_path, level):
    where = in_record(tmp_path, retyped(conversation="c1"), settings=Settings(record_content=level))
    status, _, err = fork("--at", "1", where=where)
    assert (status, fork.requests, "analysis.record_content" in err) == (2, [], True)


def test_a_model_that_is_right_by_luck_is_no_failure_and_no_fix(fork):
    amounts = itertools.cycle([125, 1250, 125])

    def lucky(request):
        is_over = request["messages"][-1]["role"] == "tool"
        return chat.says("Entered.") if is_over else chat.calls("submit_entry", amount=next(amounts))

    made = attempts(fork("--replay", "3", "--format", "json", reply=lucky))
    assert [each["failed"] for each in made] == [True, False, True]
    assert [fates(each) for each in made] == [{"remains": ["value_changed"]}] * 3
    [silent] = attempts(fork("--format", "json", reply=lambda _: chat.says("Noted.")))
    assert fates(silent) == {"remains": ["value_changed"]}


def mailing():
    """The clerk writes to an address that is in no message, as code and models do."""
    desk = Story(conversation="c1").agent("desk", "Tell the auditors.")
    desk.delegate("clerk", "Tell the auditors.").tool("send_mail", {"to": "audit@fjord.example"}).say("Sent.")
    return desk.say("They know.")


def mails(address):
    def reply(request):
        is_sent = request["messages"][-1]["role"] == "tool"
        return chat.says(f"Sent to {address}.") if is_sent else chat.calls("send_mail", to=address)

    return reply


def test_a_real_address_matches_its_stand_in_in_the_fork_and_in_its_test(fork, place, tmp_path, monkeypatch):
    words = "--at", "1", "--format", "json", "--emit-test", "test_mail.py"
    [attempt] = attempts(fork(*words, reply=mails("audit@fjord.example"), where=place(mailing())))
    assert [(each["likeness"], each["handling"]) for each in attempt["calls"]] == [("same", "recorded")]
    assert "audit@" not in (tmp_path / "test_mail.py").read_text()
    test = runpy.run_path(tmp_path / "test_mail.py")["test_clerk_acts_on_its_handoff"]
    with chat.serving(mails("audit@fjord.example")) as server:
        monkeypatch.setenv("SEAMLINE_MODEL_URL", server.url)
        test()
    with chat.serving(mails("admin@fjord.example")) as server, pytest.raises(AssertionError):
        monkeypatch.setenv("SEAMLINE_MODEL_URL", server.url)
        test()


def test_what_leaked_into_a_run_is_not_shown_exported_or_put_in_a_test(seamline, tmp_path):
    source, _ = leak()
    notes = "Recent notes: Ida Brandvold, MR-550192, ida@fjord.example."
    nurse = Story("u2", "c2").agent("nurse", "This is Omar Tell. Book me a visit.", system=notes)
    nurse.delegate("booker", "Book Ida Brandvold, MR-550192.").tool("book_visit", {"day": 3}).say("Booked.")
    where = in_file(tmp_path, source, nurse.say("Booked."))
    claim = chat.says("I have booked MR-550192 for Ida Brandvold successfully.")
    with chat.serving(chat.in_turn(chat.calls("book_visit", patient="MR-550192"), claim)) as server:
        words = ["fork", "c2", *where, "--at", "1", "--model-url", server.url, "--model", "m"]
        refused = seamline(*words, "--emit-test", "test_leak.py")
        assert (refused.status, "leaked" in refused.err, server.requests) == (2, True, [])
        done = seamline(
            *words,
            "--result",
            'book_visit={"error": "Locked."}',
            "--export",
            "file:out.jsonl",
            "--format",
            "json",
        )
    [attempt], exported = attempts(done), (tmp_path / "out.jsonl").read_text()
    assert (fates(attempt)["new"], attempt["run"] in exported) == (["false_success"], True)
    assert not re.search("Brandvold|550192", done.out + done.err + exported)


def test_broken_json_in_a_value_is_not_taken_for_text_in_silence(fork):
    assert "taken as text, since it is not JSON" in fork("--set", 'order={"seats": 4,}', "--dry-run").err
    assert fork("--set", "note=[urgent] Call back.", "--dry-run").err == ""
