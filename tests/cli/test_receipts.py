import csv
import io
import json
from contextlib import closing

import pytest

from seamline.cli.main import main
from seamline.processor.settings import Content, Settings
from seamline.store import receipt_reader
from tests.service.test_analysis import Bench
from tests.support.client import send
from tests.support.plots import retyped
from tests.support.sidecar import SidecarProcess
from tests.support.story import Story
from tests.support.waiting import eventually

SECRET = "a key of sixteen or more"


@pytest.fixture
def receipts(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as stopped:
            main(["receipts", *map(str, words)])
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def rows(receipts):
    return lambda *words: [json.loads(line) for line in receipts("--format", "json", *words)[1].splitlines()]


@pytest.fixture
def record(tmp_path):
    def record(*stories, **settings):
        with closing(Bench(tmp_path / "seamline-data", Settings(**settings))) as bench:
            for story in stories:
                bench.receive(story, 100)
            bench.work(110)
        body = b"".join(story.request().SerializeToString() for story in stories)
        (tmp_path / "traces.pb").write_bytes(body)

    return record


def briefed(name="clerk", brief="File it.", **options):
    desk = Story(**options).agent("desk", "Go.")
    desk.delegate(name, brief).say("Filed.")
    return desk.say("Done.").story


@pytest.mark.parametrize("source", [(), ("traces.pb",)])
def test_filters(record, rows, source, monkeypatch):
    monkeypatch.setattr(receipt_reader, "_PAGE", 1)
    second = briefed("scribe", conversation="ida@fjord.example")
    record(second, retyped(conversation="chat-1"))
    every = rows(*source)
    assert [each["receiver"] for each in every] == ["scribe", "desk", "clerk", "desk"]
    assert rows(*source, "--run", "chat-1") == rows(*source, "--agent", "clerk") == every[2:]
    assert (
        rows(*source, "--run", second.trace_id.hex())
        == rows(*source, "--run", "ida@fjord.example")
        == every[:2]
    )
    assert rows(*source, "--verdict", "broken", "--verdict", "unknown") == [every[2]]
    assert rows(*source, "--since", every[1]["time"], "--until", every[3]["time"]) == every[1:3]
    assert rows(*source, "--since", "0001-01-01", "--until", "9999-01-01", "--tenant", "") == every
    assert rows(*source, "--until", "30000d") == rows(*source, "--tenant", "north") == []


def test_files_give_what_a_sidecar_gives(record, receipts):
    record(retyped(), briefed())
    assert receipts() == receipts("traces.pb")
    assert "broken   desk → clerk (delegate)" in receipts()[1]


@pytest.mark.parametrize("name", ["=1+1", "@SUM(A1)", "a;=1+1", "\x1b[2J\u202eb", 'a","=1', "\uff1d1"])
def test_a_name_stays_text(record, receipts, rows, name):
    record(briefed(name))
    assert rows()[0]["receiver"] == name
    for form, lines in (("text", 2), ("json", 2), ("csv", 3)):
        out = receipts("--format", form)[1]
        assert (out.count("\n"), out.replace("\n", "").isprintable()) == (lines, True)
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(out), delimiter=separator) for cell in row]
        assert not any(cell.startswith(("=", "@", "\uff1d")) for cell in cells)


@pytest.mark.parametrize("level", Content)
@pytest.mark.parametrize("source", [(), ("traces.pb",)])
def test_a_payload_finds_its_receipt_and_another_finds_none(record, receipts, rows, tmp_path, level, source):
    record(briefed(brief="Write to ida@fjord.example."), briefed(), record_content=level)
    payload = tmp_path / "payload.json"
    payload.write_bytes(b'\xef\xbb\xbf{\r\n  "task": "Write to ida@fjord.example."\r\n}\r\n')
    assert rows(*source, "--payload", payload) == rows(*source)[:1]
    payload.write_text('{"task": "Write to ina@fjord.example."}')
    assert receipts(*source, "--payload", payload)[:2] == (1, "")


def test_with_a_key_of_ones_own_the_folder_alone_confirms_nothing(record, receipts, rows, tmp_path):
    record(briefed(), record_content=Content.NONE, receipt_key=SECRET)
    (tmp_path / "payload").write_text("Filed.\n")
    code, out, err = receipts("--payload", "payload")
    assert (code, out, "2 of the hashes could not be tested" in err) == (1, "", True)
    (tmp_path / "c.yaml").write_text(f"analysis: {{receipt_key: {SECRET}}}")
    assert [each["mode"] for each in rows("--payload", "payload", "--config", "c.yaml")] == ["return"]
    assert SECRET not in repr(Settings(receipt_key=SECRET))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--data", "nowhere"], "nowhere holds no record"),
        (["gone.json"], "gone.json: no such file"),
        (["seamline-data"], "Give it with --data"),
        (["traces.pb", "--data", "x"], "not both"),
        (["--since", "01/02/2026"], "write a time as"),
        (["--since", "1h", "--until", "2h"], "--since must be earlier"),
        (["--payload", "gone"], "cannot read the payload"),
        (["--payload", "traces.pb"], "not UTF-8"),
        (["traces.pb", "--config", "short.yaml"], "receipt_key must have 16"),
    ],
)
def test_bad_input_is_named(record, receipts, tmp_path, words, cause):
    record(briefed())
    (tmp_path / "short.yaml").write_text("analysis: {receipt_key: hunter2}")
    code, out, err = receipts(*words)
    assert (code, out, cause in err, "hunter2" in err) == (2, "", True, False)


def test_they_are_listed_while_it_runs_and_survive_a_kill(tmp_path, rows):
    (tmp_path / "c.yaml").write_text("analysis: {quiet_seconds: 0.2}")
    first, second = retyped(), retyped()
    with SidecarProcess(tmp_path, "--config", "c.yaml") as sidecar:
        send(sidecar, first.request())
        before = eventually(rows)
        send(sidecar, second.request())
        sidecar.analysis().kill()
    assert rows()[:2] == before
    with SidecarProcess(tmp_path, "--config", "c.yaml") as sidecar:
        send(sidecar, first.request())
        sidecar.stop()
    assert [each["trace_id"] for each in rows()] == [first.trace_id.hex()] * 2 + [second.trace_id.hex()] * 2
