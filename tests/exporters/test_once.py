import pytest

from seamline.exporters.once import Once
from seamline.exporters.stage import PassThrough
from seamline.otlp.envelope import Entry, Envelope
from seamline.otlp.signals import Signal
from tests.support.added import envelope_of
from tests.support.plots import retyped
from tests.support.story import reports
from tests.support.telemetry import placed_spans

STORY = retyped()
OURS = envelope_of(reports(STORY)[0])
THEIRS = Envelope(Signal.TRACES, STORY.request().SerializeToString() + OURS.body)


def passed(*envelopes):
    stage = Once(PassThrough())
    return [each for envelope in envelopes for each in stage.push([Entry(1, 0.0, envelope)], 0.0)]


@pytest.mark.parametrize("order", [(OURS, THEIRS), (THEIRS, OURS)])
def test_a_span_that_two_have_added_goes_on_once(order):
    ids = [placed[-1].span_id for placed in placed_spans(each.body for each in passed(*order))]
    assert len(ids) == len(set(ids)) == len(STORY.spans) + 3


def test_a_resent_request_and_another_tenants_spans_are_untouched():
    envelopes = [THEIRS, THEIRS, Envelope(Signal.TRACES, OURS.body, tenant="other", added=True)]
    assert passed(*envelopes) == envelopes
