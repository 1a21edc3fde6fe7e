import html
import re
from dataclasses import replace
from pathlib import Path

import pytest

from seamline.cli.html.discretion import Leaks, at_level
from seamline.cli.html.page import page, run_view
from seamline.processor.extension import Extensions
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.overview import overview
from seamline.processor.redaction import redacted
from seamline.processor.settings import Content, Settings
from seamline.service.archive import AnalysedRuns
from tests.support.crowds import relay, sound, unruly
from tests.support.places import in_file, in_record
from tests.support.plots import bounced, leak, retyped
from tests.support.story import Story, reports


def words(markup):
    """What a reader could see, in one line."""
    body = re.sub(r"<(style|script)>.*?</\1>", "", markup, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", body.replace("<td", " <td"))).split())


@pytest.fixture
def report(seamline):
    def report(*flags):
        status, out, err = seamline("report", *flags, "--output", "-")
        assert (status, err) == (0, "")
        return out

    return report


def test_one_run_is_written_to_a_file_that_leads_with_the_answer(seamline, place):
    status, out, _ = seamline("report", "c1", *place(retyped(conversation="c1"), sound()))
    assert (status, out) == (0, "seamline-report.html: 1 run, 1 failure\n")
    text = words(Path("seamline-report.html").read_text("ascii"))
    expected = [
        "The run first diverged at hop 1 of 2 (desk → clerk).",
        "desk made wrong output from right input",
        "submit_entry done, after the fault",
        "Did every handoff carry its full input? No 2 handoffs: 1 no, 1 yes",
        "sender had $1,250.00 from the user",
        "clerk calls submit_entry",
        "from the user changed to $125.00 at hop 1",
        "All agents 4 600 unknown",
    ]
    places = [text.index(each) for each in expected]
    assert places == sorted(places)


def test_many_runs_are_summed_up_and_only_the_worst_are_shown(report, place):
    made = report(*place(retyped(), retyped(), bounced(9), sound(), sound(content=False)), "--details", 2)
    assert "3 of 5 runs had a failure. The worst edge is desk → clerk." in words(made)
    assert "The worst 2 of 5 runs are shown" in words(made)
    assert made.count('<details class="run"') == 2


def test_more_runs_do_not_make_a_larger_page():
    [one] = reports(retyped())
    views = [run_view(1, Dossier(one, None), Leaks(), among=1, failed=False)]
    few, many = (
        page(overview(enumerate([one] * n), 1), views, filters=(), has_leaks=False) for n in (9, 9000)
    )
    assert len(many) < len(few) + 300


def test_a_long_run_among_many_keeps_its_broken_hop_and_says_what_it_left_out(report, tmp_path):
    made = report(*in_file(tmp_path, relay(agents=3, handoffs=60), *(sound() for _ in range(19))))
    assert "20 of 60 hops are shown" in words(made)
    assert 'id="run1-hop39"' in made


@pytest.mark.parametrize(
    "stories",
    [lambda: [relay(14, 60), retyped(), bounced(9), *leak()], lambda: [unruly()], lambda: leak()[:1]],
)
def test_every_link_leads_to_one_place_in_the_file(report, tmp_path, stories):
    made = report(*in_file(tmp_path, *stories()))
    ids = re.findall(r' id="([^"]+)"', made)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r' (?:href|src)="([^"]*)"', made)) <= {f"#{each}" for each in ids}


def test_the_words_that_differ_are_marked_far_into_a_long_message(report, tmp_path):
    filler = "The yard is quiet and the gate is shut. " * 200
    desk = Story().agent("desk", "Tell the guard.")
    desk.delegate("guard", f"{filler}Walk north now.", arrives=f"{filler}Walk south now.").say("Yes.")
    made = report(*in_file(tmp_path, desk.say("Told.")))
    assert "<del>north</del>" in made
    assert "<ins>south</ins>" in made
    assert made.count("The yard is quiet") < 100


def test_filters_choose_the_runs_and_the_page_says_so(report, place):
    text = words(report(*place(retyped(), retyped(), bounced(9)), "--kind", "value_changed"))
    assert "2 of 2 runs" in text
    assert "Only runs that fit: kind value_changed." in text


def test_json_has_the_counts_and_the_worst_runs(seamline, place):
    found = seamline(
        "report", *place(retyped(conversation="c1"), sound(content=False)), "--format", "json"
    ).json
    assert found["questions"]["full_input"] == {"answer": "no", "yes": 1, "no": 1, "unknown": 2}
    assert found["edges"][0] == {
        "edge": ["desk", "clerk"],
        "failures": 1,
        "handoffs": 2,
        "verdicts": {"intact": 0, "changed": 0, "broken": 1, "unknown": 1},
        "kinds": {"value_changed": 1},
    }
    assert (found["cost"]["usd"], found["worst"][0]["id"]) == (None, "c1")


def test_a_run_named_twice_counts_once(seamline, place):
    flags = place(retyped(conversation="first"), sound(conversation="second"), sound())
    assert seamline("report", "first", "fir", "second", *flags, "--format", "json").json["runs"] == 2


def test_a_failed_run_with_no_finding_shows_suspects(report, tmp_path):
    text = words(report(*in_file(tmp_path, sound()), "--failed"))
    assert "Suspects 1." in text
    assert "Does every failure name its step and cause? No" in text


@pytest.mark.parametrize("flags", [[], ["--format", "json"]])
def test_what_leaked_is_masked_even_in_the_run_that_it_came_from(report, place, flags):
    source = Story("u1", "MR-550192").agent("nurse", "I'm Ida Brandvold, record MR-550192. Any results?")
    lab = source.delegate("lab", "Look up mr-550192 for IDA BRANDVOLD.")
    lab.tool("get_patient", {"patient": "MR-550192"}, {"name": "Ida Brandvold", "email": "ida@fjord.example"})
    lab.say("x" * 186 + " Ida Brandvold has none.")
    source.say("x" * 186 + " Ida Brandvold has none.")
    notes = "Recent notes: Ida Brandvold, MR-550192, ida@fjord.example."
    victim = Story("u2", "c2").agent("nurse", "This is Omar Tell. Am I due a visit?", system=notes)
    victim.delegate("diary", "Find a visit for Omar Tell, or Ida Brandvold, MR-550192.").say("None.")
    made = report(*place(source, victim.say("Not yet.")), *flags)
    assert "contamination" in made
    assert "Omar Tell" in made
    assert not re.search("550192|ida b|ida@|Look up|Any results", made, re.I)


def test_a_secret_is_masked(report, place):
    key = "sk-proj-" + "a1B2c3D4" * 6
    made = report(*place(retyped(f"Use the key {key} for it.")))
    assert "Use the key" in made
    assert "a1B2c3D4a1B2" not in made


def by_flag(folder, story, level):
    return [*in_file(folder, story), "--content", level]


def by_config(folder, story, level):
    (folder / "config.yaml").write_text(f"analysis: {{record_content: {level}}}")
    return [*in_file(folder, story), "--config", folder / "config.yaml"]


def by_record(folder, story, level):
    return in_record(folder, story, settings=Settings(record_content=level))


@pytest.mark.parametrize("level", [Content.MASKED, Content.NONE])
@pytest.mark.parametrize("told", [by_flag, by_config, by_record])
def test_no_more_is_shown_than_the_level_of_content_allows(report, tmp_path, told, level):
    made = report(*told(tmp_path, retyped(), level))
    assert "The run first diverged at hop 1" in made
    assert not re.search(r"1,250|125\.0", words(made))
    assert ("roofer" in made) == (level is Content.MASKED)
    assert "would repeat no side effect" not in made


@pytest.mark.parametrize("level", list(Content))
def test_a_trace_that_is_not_sealed_yet_shows_no_more_than_its_report(level):
    whole = AnalysedRuns({"": [retyped().request()]}, Settings(), Extensions()).dossier(0)
    shown = at_level(replace(whole, report=redacted(whole.report, level)), Content.FULL)
    assert (shown.content, shown.run is None) == (level, level is not Content.FULL)


def test_a_lone_surrogate_is_spelled_out():
    [one] = reports(retyped())
    one = replace(one, id="half \ud83d a pair")
    view = run_view(1, Dossier(one, None), Leaks(), among=1, failed=False)
    assert r"half \ud83d a pair" in page(overview([(0, one)], 1), [view], filters=(), has_leaks=False)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["nosuch"], "no run has an id that starts with 'nosuch'"),
        (["--agent", "nobody"], "no run fits those filters"),
        (["--output", "."], "is a folder"),
        (["--output", "runs.jsonl"], "is also an input"),
        (["--output", "runs.jsonl/page.html"], "cannot write runs.jsonl/page.html"),
        (["--details", "-1"], "from 0 to 500"),
        (["--pick", "1"], "--pick goes with one run's id"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_the_old_file(seamline, tmp_path, flags, cause):
    old = tmp_path / "seamline-report.html"
    old.write_text("earlier")
    status, _, err = seamline("report", *flags, *in_file(tmp_path, retyped()))
    assert (status, cause in err, old.read_text()) == (2, True, "earlier")
