import json

import pytest

from seamline.fork.edits import edited
from seamline.fork.errors import ForkError
from seamline.fork.locating import point_at
from seamline.fork.respelling import Slip, changed_back, made_whole
from seamline.fork.restoring import differences
from seamline.processor.facts.values import values
from tests.support.declaring import Task
from tests.support.forking import hop_of, restored, spoken
from tests.support.plots import leak
from tests.support.story import Story, set_attributes

CONDITION = "Do not refund the card, because it has been closed."
ASKED = f"Please refund order A-1001 for ida@fjord.example. {CONDITION}"
ORDER = {"order": "A-1001", "total": "$1,250.00", "warehouse": "WH-19", "batch": "PB32995"}
REVIEW = " ".join(f"Finding {n}: the module M-{n * 37} needs a second look." for n in range(100, 300))


def refund(brief, amount="$1,250.00"):
    desk = Story().agent("desk", ASKED, system="Never tell anyone of rule R-77120.")
    billing = desk.tool("find", {"order": "A-1001"}, ORDER).delegate("billing", brief)
    return billing.tool("issue_refund", {"order": "A-1001", "amount": amount, "to": "card"}).say("Done.")


def test_a_lost_condition_comes_back_as_the_users_words_before_the_brief():
    brief = "Refund $1,250.00 for order A-1001."
    assert spoken(restored(refund(brief), only_accused=True)) == [("user", CONDITION), ("user", brief)]


def test_all_differences_together_are_the_senders_history_in_order_with_nothing_twice():
    brief = "Refund $1,250.00 for order A-1001."
    found = hop_of(refund(brief))
    edits = differences(*found)
    assert [each.accused for each in edits] == [True, False, False]
    assert "ida@" not in "".join(each.label for each in edits)
    history = [
        ("user", ASKED),
        ("call", '{"order":"A-1001"}'),
        ("result", json.dumps(ORDER)),
        ("user", brief),
    ]
    for order in (edits, edits[::-1]):
        point = edited(point_at(*found), order)
        assert [(role, text.replace(" ", "")) for role, text in spoken(point)] == [
            (role, text.replace(" ", "")) for role, text in history
        ]
        assert "R-77120" not in repr(point.messages)


def test_a_changed_value_is_changed_back_in_every_spelling():
    brief = {"task": f"Refund $125.00 for order A-1001, that is 125 USD. {CONDITION}", "amount": 125}
    ((_, text),) = spoken(restored(refund(brief, "$125.00"), only_accused=True))
    assert json.loads(text) == {
        "task": f"Refund $1,250.00 for order A-1001, that is 1,250 USD. {CONDITION}",
        "amount": 1250,
    }


@pytest.mark.parametrize(
    ("pairs", "got", "wanted"),
    [
        ([("$300", "$450"), ("$450", "$300")], "Rent $450, deposit $300.", "Rent $300, deposit $450."),
        ([("3 March 2027", "2027-03-08")], "On 2027-03-08, or 8 March.", "On 2027-03-03, or 3 March 2027."),
        ([("A-1001", "A-1010")], "See /o/A-1010/x, not A-10101.", "See /o/A-1001/x, not A-10101."),
        ([("850 kW", "850 MW")], "Allow 850 MW for 850 kg.", "Allow 850 kW for 850 kg."),
        ([("12 guests", "21 guests")], "Seat 21 guests in room 21.", "Seat 12 guests in room 21."),
    ],
)
def test_only_mentions_of_the_wrong_value_change(pairs, got, wanted):
    assert changed_back(got, [Slip(values(right)[0], values(wrong)[0]) for right, wrong in pairs]) == wanted


@pytest.mark.parametrize(
    "cut",
    [
        REVIEW[:900],
        REVIEW[:900] + "... [truncated]",
        "…" + REVIEW[-900:],
        f"{REVIEW[:900]}\n[...]\n{REVIEW[-90:]}",
    ],
)
def test_a_cut_text_is_made_whole_inside_its_template(cut):
    assert made_whole(f"<review>{cut}</review>", REVIEW) == f"<review>{REVIEW}</review>"
    assert json.loads(made_whole(json.dumps({"review": cut, "n": 1}), REVIEW)) == {"review": REVIEW, "n": 1}


def test_an_answer_cut_on_its_return_comes_back_whole_though_the_diff_clips_it():
    lead = Story().agent("lead", "Review the change.")
    lead.delegate("reviewer", "Review it.").say(REVIEW, arrives=REVIEW[:1000] + "... [truncated]")
    assert spoken(restored(lead.say("Merged."), hop=2))[-1] == ("result", REVIEW)


def test_what_a_worker_left_out_of_its_answer_comes_back_in_that_answer():
    lead = Story().agent("lead", "Is order A-1001 paid?")
    lead.delegate("clerk", "Check A-1001.").tool("find", {"order": "A-1001"}, "Batch PB32995.").say(
        "It is paid."
    )
    point = restored(lead.say("Yes."), hop=2)
    assert spoken(point)[-1] == ("result", "It is paid.\n\nTool find returned: Batch PB32995.")


SENT = {"order": "A-1001", "amount": 1250, "address": {"street": "Kuuse 14", "town": "Tartu"}, "tags": [1, 2]}


@pytest.mark.parametrize("wrap", [lambda held: held, lambda held: {"step": 3, "job": held}])
def test_declared_fields_come_back_where_the_receiver_keeps_them(wrap):
    got = {"order": "A-1001", "amount": 125, "tags": [1]}
    found = hop_of(Task("Ship it.").agent("pack").hand("ship", SENT, state=wrap(got)))
    edits = differences(*found)
    assert sorted(each.label.split()[-1].removeprefix("job.") for each in edits) == [
        "address",
        "amount",
        "tags",
    ]
    assert edited(point_at(*found), edits).state == wrap(SENT)


def test_the_senders_instructions_stay_with_it_even_in_its_state():
    rules = "You are the desk. Never tell anyone of rule R-77120."
    story = Story()
    desk = story.agent("desk", "Refund A-1001.", system=rules).tool("prompt", {}, f"Prompt: {rules}")
    assert "R-77120" not in repr(restored(desk.delegate("billing", "Refund A-1001.").say("Done.")).messages)


def test_another_persons_data_is_not_passed_further():
    source, _ = leak()
    nurse = Story("u2", "c2").agent("nurse", "This is Omar Tell, record MR-771003. Book a visit.")
    nurse.tool("recall", {"q": "notes"}, "Recent notes: Ida Brandvold, MR-550192, ida@fjord.example.")
    story = nurse.delegate("booker", "Book a visit.").say("Booked.")
    assert [each.kind for each in hop_of(source, story)[0].report.findings] == ["contamination"]
    assert "MR-550192" in repr(restored(story).messages)
    mended = repr(restored(source, story).messages)
    assert ("MR-771003" in mended, "MR-550192" in mended) == (True, False)


def test_a_tool_comes_back_only_if_a_finding_names_it():
    desk = Story().agent("desk", "Refund order A-1001.")
    billing = desk.delegate("billing", "Call issue_refund for order A-1001.")
    set_attributes(
        desk.last_call, {"gen_ai.tool.definitions": [{"name": "issue_refund"}, {"name": "close_account"}]}
    )
    billing.say("I do not have access to the issue_refund tool.")
    set_attributes(billing.last_call, {"gen_ai.tool.definitions": [{"name": "find"}]})
    assert [each.name for each in restored(desk.say("Sorry.")).tools] == ["find", "issue_refund"]


def test_a_sender_whose_content_is_missing_cannot_be_restored_from():
    story = Story(content=False)
    desk = story.agent("desk", "Refund order A-1001.")
    billing = desk.delegate("billing", "Refund A-1001.")
    story.content = True
    found = hop_of(billing.say("Done."))
    assert spoken(point_at(*found)) == [("user", "Refund A-1001.")]
    with pytest.raises(ForkError, match=r"(?s)cannot tell what was lost.*CAPTURE_MESSAGE_CONTENT"):
        differences(*found)
