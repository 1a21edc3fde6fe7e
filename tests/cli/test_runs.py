import json
import queue
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import partial

import pytest

from seamline.cli.columns import cells
from seamline.store import finding_feed, recorded_runs
from seamline.store.finding_feed import FindingFeed
from seamline.store.recorded_runs import RecordedRuns
from tests.support.client import send
from tests.support.places import in_file, in_record
from tests.support.plots import bounced, retyped
from tests.support.sidecar import SidecarProcess
from tests.support.story import Story, set_attributes
from tests.support.waiting import PATIENCE_SECONDS, eventually


def healthy(conversation, agent="billing", **options):
    return (
        Story(conversation=conversation, **options).agent("desk", "Help.").transfer(agent).say("Done.").story
    )


def looping(conversation):
    story = bounced(8)
    set_attributes(story.root, {"gen_ai.conversation.id": conversation})
    return story


@pytest.fixture
def listed(seamline):
    return lambda *words: seamline("runs", "--format", "json", *words).json["runs"]


def test_runs_are_listed_latest_first(seamline, place):
    lines = seamline("runs", *place(retyped(conversation="chat-1"), healthy("chat-2"))).out.splitlines()
    assert lines[0].split() == ["RUN", "STARTED", "VERDICT", "HOPS", "FINDINGS", "AGENTS"]
    assert [[line.split()[0], *line.split()[3:]] for line in lines[1:3]] == [
        ["chat-2", "intact", "1", "desk,", "billing"],
        ["chat-1", "broken", "2", "value_changed", "desk,", "clerk"],
    ]
    assert lines[-1].startswith("next: seamline explain chat-1 --")


def test_filters(listed, place, monkeypatch):
    monkeypatch.setattr(recorded_runs, "_PAGE", 2)
    stories = [retyped(conversation="a"), healthy("b", 'é"x'), looping("c"), healthy("d", content=False)]
    flags = place(*stories)
    between = datetime.fromtimestamp(stories[2].root.start_time_unix_nano / 1e9 - 0.01, UTC).isoformat()
    for filters, wanted in {
        ("--agent", 'é"x'): "b",
        ("--agent", "clerk", "--agent", "visas"): "ca",
        ("--agent", "des"): "",
        ("--kind", "LOOP"): "c",
        ("--kind", "loop", "--agent", "clerk"): "",
        ("--severity", "info"): "ca",
        ("--severity", "error", "--kind", "value_changed"): "a",
        ("--verdict", "intact", "--verdict", "unknown"): "db",
        ("--verdict", "broken"): "ca",
        ("--tenant", ""): "dcba",
        ("--tenant", "acme"): "",
        ("--since", between): "dc",
        ("--until", between): "ba",
        ("--since", "99999d", "--limit", "3"): "dcb",
    }.items():
        assert "".join(run["id"] for run in listed(*flags, *filters)) == wanted, filters


def test_runs_that_cannot_fit_are_not_decoded(listed, tmp_path, monkeypatch):
    flags = in_record(tmp_path, retyped(conversation="a"), *(healthy(f"b{n}") for n in range(9)))
    read, decoded = recorded_runs.read_report, []
    monkeypatch.setattr(recorded_runs, "read_report", lambda db, run: decoded.append(run) or read(db, run))
    for filters in (["--kind", "value_changed"], ["--agent", "clerk"], ["--verdict", "broken"]):
        assert len(listed(*flags, *filters)) == 1
    assert len(decoded) == 3


def test_the_limit_says_that_there_are_more(seamline, tmp_path):
    flags = in_file(tmp_path, *(healthy(f"c{n}") for n in range(21)))
    assert "the latest 20" in seamline("runs", *flags).out
    found = seamline("runs", *flags, "--limit", "0", "--format", "json").json
    assert (len(found["runs"]), found["more"]) == (21, False)


def test_each_short_id_finds_its_own_run_even_among_those_not_listed(seamline, listed, place):
    ids = [
        "5f3a9c1e07" + "a" * 22,
        "5f3a9c1e07" + "b" * 22,
        "9" * 32,
        "chat-1",
        "chat-12",
        "my chat",
        "i@x.example",
    ]
    flags = place(*map(healthy, ids), healthy("shared", user="u1"), healthy("shared", user="u2"))
    runs = listed(*flags)[::-1]
    assert [run["short_id"] for run in runs[:5]] == [
        "5f3a9c1e07a",
        "5f3a9c1e07b",
        "9" * 8,
        "chat-1",
        "chat-12",
    ]
    for run, name in [*((run, run["short_id"]) for run in runs), (runs[6], "i@x.example")]:
        assert (
            seamline("diff", name, *flags, "--format", "json").json["handoff"]["trace_id"] in run["trace_ids"]
        )
    assert listed(*flags, "--limit", "8")[-1]["short_id"] == "5f3a9c1e07b"


def test_the_table_fits_and_holds_only_text(seamline, tmp_path):
    lines = seamline("runs", *in_file(tmp_path, healthy("a\x1b[2J", "账务\n" * 30))).out.split("\n")
    assert all(line.isprintable() for line in lines)
    assert max(map(cells, lines[:2])) <= 100


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--data", "nowhere"], "holds no record"),
        (["--follow", "--data", "nowhere"], "holds no record"),
        (["data"], "Give it with --data"),
        (["--since", "soon"], "write a time as"),
        (["--since", "1h", "--until", "2h"], "must be earlier"),
        (["--limit", "-1"], "whole number"),
        (["--follow", "--in", "x"], "not files"),
        (["--follow", "--verdict", "broken"], "does not go with --follow"),
    ],
)
def test_unusable_input_is_refused(seamline, tmp_path, words, cause):
    in_record(tmp_path, healthy("a"))
    status, _, err = seamline("runs", *words)
    assert status == 2
    assert cause in err


def test_a_misspelt_kind_gets_a_hint(seamline, tmp_path):
    assert "Did you mean loop?" in seamline("runs", *in_file(tmp_path, healthy("a")), "--kind", "lop").err


def test_the_feed_misses_nothing_when_rows_are_reused(tmp_path, monkeypatch):
    monkeypatch.setattr(finding_feed, "_OVERLAP", 0)
    monkeypatch.setattr(finding_feed, "_FORGET_EVERY", 1)
    in_record(tmp_path, retyped(conversation="a"), looping("b"))
    with closing(RecordedRuns(tmp_path / "data")) as runs:
        feed = FindingFeed(runs)
        assert feed.news() == []
        with closing(sqlite3.connect(tmp_path / "data/record.db")) as db, db:
            db.execute("DELETE FROM results WHERE run = (SELECT run FROM runs WHERE id = 'b')")
        in_record(tmp_path, retyped(conversation="c"))
        assert [report.id for _, report, _ in feed.news()] == ["c"]
        assert feed.news() == []


@contextmanager
def following(folder, *flags):
    command = [sys.executable, "-m", "seamline", "runs", "--follow", *flags]
    # A shell has its background jobs, and so their children, ignore Ctrl-C.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=heed
    ) as process:
        try:
            assert "following" in process.stderr.readline()
            yield process
        finally:
            process.kill()


def lines_of(process):
    lines = queue.Queue()
    threading.Thread(target=lambda: [lines.put(line) for line in process.stdout], daemon=True).start()
    return lambda: lines.get(timeout=PATIENCE_SECONDS)


def test_follow_shows_each_finding_of_a_real_sidecar_once(tmp_path, seamline):
    (tmp_path / "quick.yaml").write_text("analysis: {quiet_seconds: 0.1}")
    old, loop, late = retyped(conversation="old"), looping("loop"), retyped(conversation="late")

    def recorded(run):
        eventually(lambda: f"\n{run} " in seamline("runs").out)

    with SidecarProcess(tmp_path, "--config", "quick.yaml") as sidecar:
        send(sidecar, old.request())
        recorded("old")
        with following(tmp_path, "--format", "json") as process:
            line = lines_of(process)

            def told():
                found = json.loads(line())
                return found["kind"], found["running"], found["trace_id"]

            send(sidecar, loop.request(loop.spans[1:]))
            assert told() == ("loop", True, loop.trace_id.hex())
            send(sidecar, loop.request(loop.spans[:1]))
            recorded("loop")
            # The run is judged again, and its finding is written again.
            send(sidecar, old.request([old.span("chat model", old.root, {"gen_ai.operation.name": "chat"})]))
            send(sidecar, late.request(late.spans[:4]))
            recorded("late")
            sidecar.stop()
            with SidecarProcess(tmp_path, "--config", "quick.yaml") as again:
                send(again, late.request(late.spans[4:]))
                assert told() == ("value_changed", False, late.trace_id.hex())
                send(again, (last := retyped()).request())
                assert told() == ("value_changed", False, last.trace_id.hex())
            process.send_signal(signal.SIGINT)
            assert (process.wait(PATIENCE_SECONDS), process.stderr.read()) == (0, "")


def test_follow_catches_up_filters_and_outlives_a_new_record(tmp_path):
    flags = in_record(tmp_path, looping("a"), retyped(conversation="b"))
    with following(tmp_path, *flags, "--since", "2000-01-01", "--kind", "value_changed") as process:
        line = lines_of(process)
        assert line().endswith("run b\n")
        assert line().startswith("error[value_changed] desk → clerk")
        eventually(lambda: line().startswith("next: seamline explain b "))
        in_record(tmp_path / "new", retyped(conversation="c"))
        shutil.rmtree(tmp_path / "data")
        (tmp_path / "new/data").rename(tmp_path / "data")
        assert (line(), line()[-6:]) == ("\n", "run c\n")


def test_follow_ends_when_its_reader_leaves_though_nothing_more_comes(tmp_path):
    with following(tmp_path, *in_record(tmp_path, healthy("a"))) as process:
        process.stdout.close()
        assert (process.wait(PATIENCE_SECONDS), process.stderr.read()) == (0, "")
