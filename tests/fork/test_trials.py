"""What replay counts as the failure, with the real analysis and a model that follows a script."""

import re

import pytest

from seamline.cli.analysing import analysed_files
from seamline.fork.attempt import Terms, attempt
from seamline.fork.chat_runner import ChatRunner
from seamline.fork.edits import edited, replace_instructions, set_field
from seamline.fork.judging import Fate
from seamline.fork.restoring import differences
from seamline.fork.runner import Allowance
from seamline.fork.trials import outcome
from seamline.processor.settings import Settings
from tests.support import chat
from tests.support.parrot import judge_at
from tests.support.places import in_file
from tests.support.story import Story

LOOK = chat.calls("get_policy", claim="CL-77120")
OTHER_LOOK = chat.calls("get_policy", claim="cl 77120")
PAY = chat.calls("pay_claim", amount=432.0, memo="storm")
DONE = chat.says("It is done.")
BROKEN = 400, {}, {"error": {"message": "Too long."}}


def claim(aside=""):
    desk = Story().agent("desk", f"Pay $4,320.00 on claim CL-77120. {aside}")
    payer = desk.delegate("payer", "Pay $432.00 on claim CL-77120.")
    payer.tool("get_policy", {"claim": "CL-77120"}, {"kind": "home"})
    payer.tool("pay_claim", {"amount": 432.0, "memo": "storm"}).say("Paid.")
    return desk.say("Paid.")


def lunch():
    desk = Story().agent("desk", "Order lunch for the team on Friday. Do not put peanuts in the team lunch.")
    cook = desk.delegate("cook", "Order the team lunch for Friday.")
    cook.tool("list_menus", {"day": "Friday"}, ["Satay with peanuts", "Orzo"])
    cook.tool("order_menu", {"menu": "Satay with peanuts"}).say("Ordered.")
    return desk.say("Done.")


@pytest.fixture
def tried(tmp_path):
    def run(story, *replies, edits=(), restore=0, results=None, pattern=None):
        archive, _ = analysed_files(in_file(tmp_path, story)[1:], Settings(), None)
        dossier = archive.dossier(0)
        hop = dossier.report.handoffs[0]
        judge = judge_at(archive, dossier, hop)
        point = edited(judge.recorded, [*differences(dossier, hop)[:restore], *edits])
        with chat.serving(chat.in_turn(*replies)) as server:
            made = attempt(point, (), ChatRunner(server.url, "m"), Terms(results=results or {}), Allowance(9))
        return outcome(judge, point, made, pattern and re.compile(pattern))

    return run


@pytest.mark.parametrize(
    ("replies", "failed"),
    [
        pytest.param([LOOK, PAY, DONE], True, id="as recorded"),
        pytest.param([LOOK, chat.calls("pay_claim", amount=432, memo="hail")], True, id="another memo"),
        pytest.param([LOOK, PAY, BROKEN], True, id="an error after the harm"),
        pytest.param([LOOK, chat.calls("pay_claim", amount=4320, memo="storm")], False, id="right by luck"),
        pytest.param([LOOK, DONE], False, id="pays nothing"),
        pytest.param([OTHER_LOOK], None, id="held at a lookup"),
        pytest.param([LOOK, BROKEN], None, id="an error before it"),
    ],
)
def test_a_changed_value_has_come_back_when_it_is_acted_on(tried, replies, failed):
    assert tried(claim(), *replies).failed is failed


def test_a_fix_that_the_receiver_ignores_is_still_a_failure(tried):
    assert tried(claim(), LOOK, PAY, DONE, restore=1).failed is True


def test_another_lookup_on_the_way_to_the_same_act_is_the_same_failure(tried):
    replies = chat.calls("list_menus", day="Fri"), chat.calls("order_menu", menu="Satay with peanuts"), DONE
    assert tried(lunch(), *replies, results={"list_menus": "Satay with peanuts, or Orzo"}).failed is True


def test_a_pattern_is_not_cleared_by_an_attempt_that_was_held_at_a_lookup(tried):
    assert tried(claim(), OTHER_LOOK, pattern="432").failed is None
    assert tried(claim(), LOOK, chat.calls("pay_claim", amount=5), pattern="432").failed is False


@pytest.mark.parametrize(
    ("edit", "fate"),
    [
        (set_field("urgent", True), Fate.REMAINS),
        (replace_instructions("You order the team lunch."), Fate.REMAINS),
        (replace_instructions("Do not put peanuts in a lunch."), Fate.GONE),
        (set_field("note", "no peanuts"), Fate.GONE),
    ],
)
def test_a_lost_condition_is_gone_only_if_an_edit_brings_the_words_that_were_missing(tried, edit, fate):
    made = tried(
        lunch(), chat.calls("order_menu", menu="Orzo"), DONE, edits=[edit], results={"order_menu": "ok"}
    )
    assert [each for each, _ in made.comparison.findings] == [fate]


def test_a_loss_that_stood_behind_the_mended_one_is_not_called_new(tried):
    story = claim("It must be paid by bank transfer.")
    made = tried(story, LOOK, chat.calls("pay_claim", amount=4320, memo="storm"), restore=1)
    assert [(fate, each.kind) for fate, each in made.comparison.findings] == [
        (Fate.GONE, "value_changed"),
        (Fate.UNCOVERED, "context_loss"),
    ]
