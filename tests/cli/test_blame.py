import shlex

import pytest

from seamline.processor.settings import Content, Settings
from tests.support.declaring import Task
from tests.support.places import in_file, in_record
from tests.support.plots import bounced, leak, retyped
from tests.support.story import Story


@pytest.fixture
def trail(seamline, tmp_path):
    def trail(story, value):
        found = seamline("blame", in_file(tmp_path, story)[1], "--format", "json", "--", value).json
        return [(each["fate"], each["hop"] or each["tool"] or each["source"]) for each in found["events"]]

    return trail


def handed(said, brief, **options):
    desk = Story(conversation="c1", **options).agent("desk", said)
    return desk.transfer("clerk", brief, gets=[brief])


def test_a_change_is_told_from_its_origin_to_its_tool(seamline, place):
    flags = place(retyped(conversation="c1"))
    status, out, _ = seamline("blame", "c1", "1250", *flags)
    assert status == 0
    assert out.splitlines()[:8] == [
        "$1,250.00, from the user, became $125.00 at hop 1 (desk → clerk).",
        "$125.00 then reached tool submit_entry.",
        "",
        "         origin   the user             $1,250.00",
        "         origin   desk                 $125.00              in task",
        "  hop 1  changed  desk → clerk         $1,250.00 → $125.00  in task",
        "         tool     clerk: submit_entry  125                  in amount, it has side effects",
        "  hop 2  kept     clerk → desk         $125.00              in task, the receiver had it already",
    ]
    assert "error[value_changed]" in out
    assert seamline(*shlex.split(out.splitlines()[-1])[2:]).out.startswith("hop 1 of 2")


@pytest.mark.parametrize("value", ["$1,250.00", "1250 USD", "125", "125.0", "amount", "Amount"])
def test_either_side_of_a_change_or_its_field_gives_the_same_story(trail, value):
    assert trail(retyped(), value) == trail(retyped(), "1250") != []


def test_a_value_is_followed_from_a_tool_to_the_answer(trail):
    desk = Story().agent("desk", "Where is my parcel?").tool("find", {}, {"parcel": "PX-77120"})
    courier = (
        desk.transfer("courier").tool("track", {"id": "px77120"}, "In Leeds.").say("PX-77120 is in Leeds.")
    )
    assert trail(courier, "px-77120") == [
        ("origin", "tool find"),
        ("kept", 1),
        ("tool", "track"),
        ("answer", None),
    ]


def test_a_value_that_was_dropped_and_looked_up_again(trail):
    clerk = (
        handed("Refund order A-1001.", "Refund the order.")
        .tool("last_order", {}, {"id": "A-1001"})
        .say("Done.")
    )
    assert trail(clerk, "A-1001") == [("origin", "the user"), ("dropped", 1), ("fetched", "last_order")]


def test_a_rounded_amount_is_kept(trail):
    assert trail(handed("I paid $1,249.60.", "They paid $1,250.").say("Noted."), "1249.6")[1] == ("kept", 1)


@pytest.mark.parametrize(
    ("brief", "fate"),
    [
        ("Book it; DO NOT  charge the company card.", "kept"),
        ("Book it. The company card must never be charged.", "kept"),
        ("Book the hotel.", "dropped"),
    ],
)
def test_a_phrase_is_followed_in_other_words_too(trail, brief, fate):
    story = handed("Book the hotel. Do not charge the company card.", brief).say("Booked.")
    assert trail(story, "do not charge the company card") == [("origin", "the user"), (fate, 1)]


def test_a_phrase_is_whole_words_except_in_a_script_without_spaces(trail):
    assert trail(handed("Allocate a room.", "Allocate one.").say("Done."), "cat") == []
    assert trail(handed("请不要放花生。", "做一份沙拉。").say("好。"), "花生") == [
        ("origin", "the user"),
        ("dropped", 1),
    ]


def test_a_declared_flag_is_followed_by_its_field(trail):
    ship = (
        Task("Ship it.")
        .agent("pack")
        .hand("ship", {"fragile": True, "paid": True}, {"fragile": False, "paid": True})
    )
    assert ("changed", 1) in trail(ship, "fragile")
    assert [each for each in trail(ship, "paid") if each[0] != "origin"] == [("kept", 1)]


@pytest.mark.parametrize(
    ("typed", "meant"), [("1520", "$1,250.00"), ("amuont", "amount"), ("the rofer", "the roofer")]
)
def test_a_near_miss_suggests_what_was_meant(seamline, tmp_path, typed, meant):
    status, out, _ = seamline("blame", in_file(tmp_path, retyped())[1], typed)
    assert (status, out.splitlines()[2:4]) == (1, ["Did you mean:", f"  {meant}"])
    assert seamline(*shlex.split(out.splitlines()[-1])[2:]).status == 0


@pytest.mark.parametrize("typed", ["Ida@fjord.example", "hunter2!x"])
def test_a_masked_value_is_found_by_the_real_one_and_not_shown(seamline, place, typed):
    story = handed("Write to ida@fjord.example. My password: hunter2!x", "Write to them.").say("Done.")
    status, out, _ = seamline("blame", "c1", typed, *place(story), "--format", "json")
    assert status == 0
    assert '"dropped"' in out
    assert typed.lower() not in out.lower()


def test_a_leak_is_shown_only_to_someone_who_knows_it(seamline, place):
    source, victim = leak()
    nurse = victim.agent("clerk", "Look.").tool("recall_notes", {}, {"patient": "MR-550192"}).say("Seen.")
    flags = place(source, nurse)
    for asked in ("patient", "MR-550193", "Brandvolt", "recent nots"):
        out = seamline("blame", "c2", asked, *flags).out
        assert "note[leak_masked]" in out
        assert "550192" not in out
        assert "Brandvold" not in out
    out = seamline("blame", "c2", "MR-550192", *flags).out
    assert out.startswith("MR-550192 came from the instructions of nurse.")
    assert "[contamination]" in out


def test_a_record_without_content_says_so_and_still_knows_fields(seamline, tmp_path):
    desk = Story(conversation="c1").agent("desk", "Refund me.").tool("find", {}, {"total": 1250})
    story = desk.transfer("clerk", gets=["Refund them."]).say("Done.")
    flags = in_record(tmp_path, story, settings=Settings(record_content=Content.NONE))
    status, out, _ = seamline("blame", "c1", "1250", *flags)
    assert status == 1
    assert "analysis.record_content" in out
    [event] = seamline("blame", "c1", "total", *flags, "--format", "json").json["events"]
    assert (event["fate"], event["text"]) == ("dropped", "[number]")


def test_telemetry_without_content_does_not_pass_for_absence(seamline, tmp_path):
    out = seamline("blame", in_file(tmp_path, retyped(content=False))[1], "1250").out
    assert "is not in what the telemetry shows" in out
    assert "note[content_not_captured]" in out


def test_a_long_run_is_folded(seamline, tmp_path):
    path = in_file(tmp_path, bounced(60))[1]
    assert len(seamline("blame", path, "RC-55012").out.splitlines()) < 20
    assert seamline("blame", path, "RC-55012", "--full").out.count(" kept ") == 60


def test_text_from_a_trace_stays_text(seamline, tmp_path):
    desk = Story().agent("de\x1b[2Jsk", "Go.").tool("fi\nnd", {}, {"note": "a\x1b[31m\u202eb"})
    out = seamline("blame", in_file(tmp_path, desk.transfer("clerk").say("Done."))[1], "note").out
    assert r"a\x1b[31m\u202eb" in out
    assert all(line.isprintable() for line in out.split("\n"))


@pytest.mark.parametrize("value", ["", "$", "x" * 3000])
def test_an_unusable_value_is_refused(seamline, value):
    status, _, err = seamline("blame", "c1", value)
    assert status == 2
    assert err.startswith("error: VALUE")
