"""One rule for every command: the words around a leaked fact are private too."""

import re
from pathlib import Path

import pytest

from seamline.cli import follow
from tests.support.places import in_file, in_record
from tests.support.story import Story, text

TOLD = "I'm Ida Brandvold, record MR-550192. The epileptic seizures came back."
PRIVATE = re.compile("brandvold|550192|epilep|seizure|lamotrigine", re.I)


def source():
    nurse = Story("u1", "c1").agent("nurse", TOLD)
    nurse.tool("get_patient", {"patient": "MR-550192"}, {"name": "Ida Brandvold", "ward": "epilepsy"})
    return nurse.say("Keep taking lamotrigine twice daily.")


def victim(*history, system=None):
    desk = Story("u2", "c2").agent("desk", "This is Omar Tell. Am I due a visit?")
    diary = desk.transfer("diary", gets=[*history, *desk.messages], system=system)
    diary.tool("get_flags", {}, {"takes_anticonvulsants": True})
    diary.tool("save_note", {"topic": "seizures", "urgent": True})
    diary.delegate("clerk", "Mention the epileptic seizures.").say("Noted.")
    return diary.say("Friday is free.")


WAYS_IN = {
    "history": lambda: victim(TOLD, text("assistant", "Keep taking lamotrigine twice daily.")),
    "instructions": lambda: victim(system=f"You keep the diary. Notes: {TOLD}"),
}
LOOKS = [
    ["explain", "c2", "--failed", "--full"],
    ["diff", "c2", "--at", "1", "--full"],
    ["diff", "c2", "--at", "2", "--full"],
    ["blame", "c2", "topic"],
    ["blame", "c2", "came back"],
    ["report", "c2", "-o", "-"],
    ["report", "-o", "-"],
    ["report", "--content", "masked", "-o", "-"],
]


@pytest.mark.parametrize("way", WAYS_IN)
def test_no_command_shows_it(seamline, place, way):
    flags = place(source(), WAYS_IN[way]())
    for words in (each + form for each in LOOKS for form in ([], ["--format", "json"])):
        status, out, _ = seamline(*words, *flags)
        assert (status, PRIVATE.findall(out)) == (0, []), words


def test_what_is_the_runs_own_is_still_shown(seamline, tmp_path):
    flags = in_file(tmp_path, source(), WAYS_IN["history"]())
    out = seamline("explain", "c2", *flags).out
    assert "Omar Tell" in out and "Friday is free." in out and "note[leak_masked]" in out
    assert "anticonvulsants" not in out
    assert seamline("blame", "c2", "came back", *flags).out.startswith("'came back' ")


def test_the_run_that_it_came_from_is_shown_only_alone(seamline, tmp_path):
    flags = in_file(tmp_path, source(), WAYS_IN["history"]())
    assert "make a report of this run alone" in seamline("report", "-o", "-", *flags).out
    assert "epileptic seizures" in seamline("report", "c1", "-o", "-", *flags).out


def cut_short():
    desk = Story("u2", "c2").agent("desk", "This is Omar Tell. Am I due a visit?", system=f"Notes: {TOLD}")
    brief = (
        "Book a visit for Omar Tell in the coming week, with whichever doctor has the earliest free hour in "
        "the morning. The epileptic seizures came back, so it must be a long visit. Do not book on a Friday."
    )
    desk.delegate("diary", brief, arrives=brief[:128]).say("Booked.")
    return desk.say("Booked.")


@pytest.mark.parametrize("verb", ["explain", "diff"])
def test_nor_does_another_finding_quote_it(seamline, tmp_path, verb):
    at = ["--at", "1"] if verb == "diff" else []
    out = seamline(verb, "c2", *at, "--full", *in_file(tmp_path, source(), cut_short())).out
    assert "[truncation]" in out and not PRIVATE.findall(out)


@pytest.mark.parametrize("form", ["text", "json"])
def test_nor_does_check(seamline, tmp_path, form):
    _, path = in_file(tmp_path, source(), cut_short())
    for out in seamline("check", path, "--format", form, "--junit", "j.xml").out, Path("j.xml").read_text():
        assert "truncation" in out and not PRIVATE.findall(out)
    assert "leak_masked" in seamline("check", path, "--format", form).out


def test_check_has_no_note_where_it_withheld_nothing(seamline, tmp_path):
    out = seamline("check", in_file(tmp_path, source(), WAYS_IN["history"]())[1]).out
    assert "[contamination]" in out and "leak_masked" not in out


def test_nor_does_following_a_record(seamline, tmp_path, monkeypatch):
    flags = in_record(tmp_path, source(), cut_short())
    monkeypatch.setattr(follow._Reader, "leaves", lambda _: True)
    out = seamline("runs", "--follow", "--since", "2000-01-01", *flags).out
    assert "[truncation]" in out and not PRIVATE.findall(out)
