import re

from seamline.cli.text import Text
from seamline.processor.report import Diff, Evidence, Notice, Severity, Suspect, Verdict
from seamline.processor.steps import Mode
from tests.support.reports import GOT_ID, NOT_CAPTURED, TRACE_ID, finding, handoff, report, unknown_handoff


def test_a_run_is_its_hops_then_diagnostics_then_notices_then_a_count():
    back = unknown_handoff(id="1", hop=2, sender="refunds", receiver="triage", mode=Mode.RETURN)
    assert Text().reports([report(handoff(), back, finding())]).splitlines() == [
        "run ticket-8841   2 agents, 4 model calls, 1,200 tokens",
        "  1  triage → refunds   delegate   broken    1 fact kept, 1 used, 1 changed",
        "  2  refunds → triage   return     unknown   content not captured",
        "",
        "error[value_changed] triage → refunds   hop 1 of 2",
        "  The total changed in the handoff.",
        "    sender had     $1,250.00   from tool lookup_order",
        "    receiver got   $125.00     first written by triage",
        "  It then reached tool issue_refund.",
        "  fix: pass the amount as a field.",
        f"  at: span {GOT_ID}, trace {TRACE_ID}",
        "",
        "note[content_not_captured]",
        "  The spans hold no messages.",
        "  fix: turn content capture on.",
        "",
        "1 run, 2 handoffs (1 not compared): 1 error",
    ]


def test_a_notice_that_runs_share_is_given_once():
    text = Text().reports([report(unknown_handoff(), NOT_CAPTURED), report(NOT_CAPTURED), report()])
    assert re.findall("note.*", text) == ["note[content_not_captured] in 2 of 3 runs"]


def test_a_long_run_is_cut_but_keeps_its_broken_hop():
    hops = [handoff(id=str(n), hop=n, verdict=Verdict.INTACT, diff=Diff()) for n in range(1, 100)]
    *_, broken, rest = Text().run(report(*hops, handoff(hop=100))).splitlines()
    assert (broken.split()[0], rest) == ("100", "  … and 87 more hops")


def test_suspects_show_only_when_asked_for():
    run = report(suspects=(Suspect("triage", GOT_ID, "It spoke last."),))
    assert "1  triage: It spoke last." in Text(suspects=True).run(run)
    assert "It spoke last." not in Text().run(run)


def test_colour_changes_no_word():
    runs = [report(handoff(), finding(), finding(severity=Severity.WARNING), NOT_CAPTURED)]
    coloured = Text(colour=True).reports(runs)
    assert "\x1b[1;31merror[value_changed]\x1b[0m" in coloured
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured) == Text().reports(runs)


def test_users_text_stays_text():
    nasty = "\x1b]0;x\x07\u202e\r\nforged"
    run = report(
        handoff(sender=nasty),
        finding(kind=nasty, edge=(nasty, nasty), message=nasty, evidence=(Evidence(nasty, nasty, nasty),)),
        finding(edge=None, agent=nasty, consequence=nasty, fix=nasty),
        Notice(nasty, nasty, nasty),
        id=nasty,
        suspects=(Suspect(nasty, GOT_ID, nasty),),
    )
    text = Text(suspects=True).reports([run])
    assert r"\x1b]0;x\x07\u202e\r\nforged" in text
    assert not re.search("[\x1b\x07\u202e\r]|\nforged", text)
