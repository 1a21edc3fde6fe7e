import shlex

import pytest

from seamline.cli.columns import cells
from seamline.processor.settings import Content, Settings
from tests.support.declaring import Task
from tests.support.places import in_file, in_record
from tests.support.plots import bounced, leak, retyped
from tests.support.story import Story, set_attributes

IDA = {"name": "Ida Brandvold", "order": "A-1001", "amount": 1250.5}
OMAR = {"name": "Omar El Tell", "order": "B-77420", "amount": 80}


def refund(run, who, *, to="billing", rule="Refund in full.", tools=("issue_refund",), **fields):
    desk = Story(conversation=run).agent(
        "desk", f"I'm {who['name']}. Refund {who['order']}, ${who['amount']}."
    )
    system = f"You serve {who['name']} on order {who['order']}. {rule}"
    billing = desk.delegate(to, {"order": who["order"], "amount": who["amount"], **fields}, system=system)
    billing.say("Queued.")
    set_attributes(
        billing.last_call, {"gen_ai.tool.definitions": [{"type": "function", "name": n} for n in tools]}
    )
    return desk.say("It is queued.")


@pytest.fixture
def parting(seamline, tmp_path):
    def parting(good, bad):
        found = seamline("diff", "good", "bad", *in_file(tmp_path, good, bad), "--format", "json").json
        matter = [each for hop in found["hops"] for each in hop["differences"] if each["matters"]]
        assert found["differs"] == bool(matter)
        return [(each["aspect"], each["good"], each["bad"]) for each in matter]

    return parting


def test_the_first_broken_hop_is_shown_side_by_side(seamline, place):
    status, out, _ = seamline("diff", "c1", *place(retyped(conversation="c1")))
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert (status, lines[0]) == (0, "hop 1 of 2 desk → clerk delegate broken")
    assert "changed $1,250.00 → $125.00 from the user" in lines
    assert lines[lines.index("desk had clerk got") + 2 :][:6] == [
        "user <",
        "Pay the roofer $1,250.00. !",
        "> system",
        "> You are clerk.",
        "assistant = user",
        "task: Pay the roofer $125.00. ! Pay the roofer $125.00.",
    ]
    assert "became $125.00" in seamline(*shlex.split(out.splitlines()[-1])[2:]).out


@pytest.mark.parametrize(("at", "hop"), [("2", 2), ("desk", 2), ("CLERK", 1)])
def test_a_hop_is_named_by_its_number_or_its_receiver(seamline, tmp_path, at, hop):
    found = seamline("diff", in_file(tmp_path, retyped())[1], "--at", at, "--format", "json").json
    assert found["handoff"]["hop"] == hop


@pytest.mark.parametrize(
    ("flags", "cause"),
    [([], "no hop is broken"), (["--at", "3"], "has 2 hops"), (["--at", "x"], "no hop goes to 'x'")],
)
def test_no_such_hop_lists_those_there_are(seamline, tmp_path, flags, cause):
    status, _, err = seamline("diff", in_file(tmp_path, refund("c1", IDA))[1], *flags)
    assert status == 2
    assert cause in err
    assert "2  billing → desk" in err


def test_a_fault_deep_in_a_long_message_is_not_folded_away(seamline, tmp_path):
    filler = "Nothing of note here.\n" * 40
    desk = Story().agent("desk", "Pay the roofer.")
    brief = filler + "Pay the roofer {} today.\n" + filler
    desk.delegate("clerk", brief.format("$1,250.00"), arrives=brief.format("$125.00")).say("Paid.")
    path = in_file(tmp_path, desk.say("Done."))[1]
    out = seamline("diff", path).out
    assert "Pay the roofer $1,250.00 today. ! Pay the roofer $125.00 today." in " ".join(out.split())
    assert out.count("Nothing of note") < 30
    assert seamline("diff", path, "--full").out.count("Nothing of note") == 160


def test_a_declared_handoff_shows_its_two_states(seamline, tmp_path):
    ship = Task("Ship.").agent("pack").hand("ship", {"order": "A-1001", "kg": 4}, {"order": None, "kg": 4})
    [row] = seamline("diff", in_file(tmp_path, ship)[1], "--format", "json").json["messages"]
    assert (row["had"]["text"], row["got"]["text"]) == ("order: A-1001\nkg: 4", "order: null\nkg: 4")


@pytest.mark.parametrize("width", [40, 61, 100])
def test_wide_and_hostile_text_keeps_to_its_column(seamline, tmp_path, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    said = "请把这笔款项退回原来的账户 e\u0301 🙂 \x1b[2J" * 9
    desk = Story().agent("前台" * 20, said).transfer("账务\x07", gets=[said + "谢谢"]).say("好。")
    lines = seamline("diff", in_file(tmp_path, desk)[1]).out.split("\n")[:-2]
    assert all(line.isprintable() and cells(line) <= width for line in lines)
    assert {cells(line.partition(" | ")[0]) for line in lines if " | " in line} == {2 + (width - 5) // 2}
    assert cells("账e\u0301") == 3


def test_a_leak_stays_masked(seamline, tmp_path):
    source, _ = leak()
    notes = "Recent notes: Ida Brandvold, MR-550192, ida@fjord.example."
    desk = Story("u2", "c2").agent("desk", "This is Omar Tell. Am I due a visit?", system=notes)
    victim = desk.transfer("nurse", "See MR-550192.", system=notes).say("Not yet.")
    for form in ("text", "json"):
        out = seamline("diff", "c2", *in_file(tmp_path, source, victim), "--format", form, "--full").out
        assert "Omar Tell" in out
        assert not any(each in out for each in ("550192", "Brandvold", "fjord"))


@pytest.mark.parametrize("content", [Content.MASKED, Content.NONE])
def test_a_record_without_content_says_so(seamline, tmp_path, content):
    stories = retyped(conversation="c1"), refund("good", IDA), refund("bad", OMAR)
    flags = in_record(tmp_path, *stories, settings=Settings(record_content=content))
    out = seamline("diff", "c1", *flags).out
    assert "analysis.record_content" in out
    assert "$125" not in out
    assert seamline("diff", "good", "bad", *flags).out.startswith("No hop differs")


def test_two_customers_do_not_differ(parting):
    assert parting(refund("good", IDA), refund("bad", OMAR)) == []


@pytest.mark.parametrize(
    ("fault", "difference"),
    [
        ({"to": "sales"}, ("route", ["desk → billing (delegate)"], ["desk → sales (delegate)"])),
        ({"rush": True}, ("fields", [], ["rush"])),
        ({"amount": "80"}, ("fields", ["amount (number)"], ["amount (text)"])),
        ({"rule": "Offer a voucher."}, ("instructions", ["Refund in full."], ["Offer a voucher."])),
        ({"tools": ("notify",)}, ("tools", ["issue_refund"], ["notify"])),
    ],
)
def test_what_matters_is_found_among_what_does_not(parting, fault, difference):
    assert parting(refund("good", IDA), refund("bad", OMAR, **fault)) == [difference]


def test_a_broken_hop_is_where_the_runs_part(seamline, place):
    desk = Story(conversation="good").agent("desk", "Pay the plumber $90.00.")
    desk.delegate("clerk", "Pay the plumber $90.00.").tool("submit_entry", {"amount": 90}).say("Entered.")
    out = seamline("diff", "good", "bad", *place(desk.say("It is in."), retyped(conversation="bad"))).out
    assert out.startswith("The runs part at hop 1 (desk → clerk), in its verdict.")
    assert "error[value_changed]" in out
    assert seamline(*shlex.split(out.splitlines()[-1])[2:]).out.startswith("hop 1 of 2")


def asking(run, *workers):
    desk = Story(conversation=run).agent("desk", "Plan my trip.")
    for worker in workers:
        desk.delegate(worker, "Plan my trip.").say("Planned.")
    return desk.say("Planned.")


@pytest.mark.parametrize(
    ("workers", "differences"),
    [
        (("hotels", "flights"), []),
        (("hotels",), [("route", ["desk → flights (delegate)"], [])]),
        (("flights",), [("route", ["desk → hotels (delegate)"], [])]),
        (("flights", "cars", "hotels"), [("route", [], ["desk → cars (delegate)"])]),
    ],
)
def test_hops_pair_up_by_edge(parting, workers, differences):
    assert parting(asking("good", "flights", "hotels"), asking("bad", *workers)) == differences


def test_two_files_are_two_runs_and_a_long_likeness_is_folded(seamline, tmp_path):
    good, bad = (in_file(tmp_path, bounced(n), name=f"{n}.jsonl")[1] for n in (40, 41))
    assert len(seamline("diff", good, bad).out.splitlines()) < 30
    assert "… 34 hops" in seamline("diff", good, good).out
    assert seamline("diff", good, bad, "--at", "1").status == 2


def test_by_default_it_shows_the_hop_that_explain_points_to(seamline, tmp_path):
    file = in_file(tmp_path, bounced(9))[1]
    hop = seamline("explain", file, "--format", "json").json["divergence"]["hop"]
    assert seamline("diff", file).out.startswith(f"hop {hop} of 9 ")
