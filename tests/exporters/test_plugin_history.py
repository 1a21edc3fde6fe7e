from seamline.processor.bounded_history import BoundedHistory
from seamline.processor.settings import Settings
from seamline.processor.stream import Processor
from tests.support.plots import bounced, leak, retyped


def read(history, *stories, settle=True):
    processor = Processor(Settings(), history)
    for story in stories:
        processor.add_traces(story.request().SerializeToString(), 1.0)
    reports = processor.finish() if settle else []
    assert not processor.crashes
    return reports


def test_nothing_of_a_trace_outlives_it():
    history = BoundedHistory(b"key", 2**20)
    read(history, *leak(), retyped(user="u3", conversation="c1"))
    filled = [name for name, held in vars(history).items() if isinstance(held, dict) and held]
    assert {"_sightings", "_identities", "_traces", "_steps"} <= set(filled)
    history.expire(2.0)
    assert [name for name in filled if getattr(history, name)] == []
    assert history.weight == 0


def test_the_rest_of_a_forgotten_trace_is_not_judged():
    history, story = BoundedHistory(b"key", 2**20), retyped()
    assert read(history, story)
    history.expire(2.0)
    assert read(history, story) == []


def test_settled_traces_leave_before_open_ones():
    probe = BoundedHistory(b"key", 2**20)
    read(probe, retyped(), retyped(), retyped(), settle=False)
    history, waiting = BoundedHistory(b"key", probe.weight * 1.1), [retyped() for _ in range(3)]
    read(history, *waiting, settle=False)
    read(history, retyped())
    assert history.trim() == (1, 0)
    assert list(history.unsettled()) == [("", each.trace_id.hex()) for each in waiting]


def test_a_runaway_trace_costs_only_itself():
    history, small = BoundedHistory(b"key", 100_000), retyped()
    read(history, small)
    read(history, bounced(60), settle=False)
    assert history.trim() == (0, 1)
    assert history.steps("", small.trace_id.hex())
