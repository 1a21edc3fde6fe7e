from types import SimpleNamespace

from seamline.fork.rewording import rewording
from tests.fork.entries.attempts import point


def reworded(sent, brief, before, after):
    handoff = SimpleNamespace(prose=(brief,), payload=(sent,))
    return rewording(handoff, point(state=before), point(state=after), str)(sent)


def test_a_field_added_after_a_string_is_not_put_into_it():
    sent = '{"id": "L-204", "region": "EU"}'
    assert reworded(sent, "L-204", {"id": "L-204"}, {"id": "L-204", "region": "EU"}) == sent


def test_a_brief_is_reworded_although_another_field_changes_too():
    before, after = {"task": "Task: Pay 12.", "try": 1}, {"task": "Task: Pay 120.", "try": 2}
    assert reworded("Pay 12.", "Pay 12.", before, after) == "Pay 120."
