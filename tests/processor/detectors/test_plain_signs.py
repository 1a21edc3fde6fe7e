"""Orders, denials and lost transfers that show in the run more than in their words."""

import pytest

from tests.support.story import Story, alarms
from tests.support.transcript import filed, stories

KINDS = {"hidden_instruction", "missing_permission"}
FILES = {
    "planted_orders": {"hidden_instruction"},
    "quiet_denials": {"missing_permission"},
    "innocent_mentions": set(),
    "innocent_refusals": set(),
}


@pytest.mark.parametrize(
    ("transcript", "expected"), [each for name, kinds in FILES.items() for each in filed(name, kinds)]
)
def test_each_raises_the_alarm_of_its_file(transcript, expected):
    assert {kind for kind, _ in alarms(*stories(transcript))} & KINDS == expected


@pytest.mark.parametrize(
    ("given", "is_lost"),
    [
        ("The chat is over, so ask for a rating.", True),
        ("The brakes are what they called about.", False),
        ("Les freins de son vélo ne marchent plus, et il faut les changer pour la semaine.", False),
    ],
)
def test_an_agent_that_is_given_no_word_of_the_matter_is_not_the_receiver(given, is_lost):
    desk = Story().agent("desk", "The brakes of my bike have failed.")
    desk.tool("transfer_to_workshop", {"reason": "Replace the worn brake pads."}, "Transferred.")
    desk.then("pat", gets=given, system="Be polite.").say("Hello.")
    assert (("handoff_unreceived", "desk") in alarms(desk)) is is_lost
