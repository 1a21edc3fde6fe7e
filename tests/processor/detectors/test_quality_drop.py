import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from seamline.processor.history import MemoryHistory
from seamline.processor.settings import Settings, Threshold
from seamline.processor.stream import Processor
from seamline.store.step_codec import Codec, Parts
from tests.support.story import Story, alarms, analysed, findings, set_attributes

FAULT = [("quality_drop", "writer")]


def result(name, score, explanation=None):
    key = "label" if isinstance(score, str) else "value"
    said = {"name": name, f"score.{key}": score, "explanation": explanation}
    return {f"gen_ai.evaluation.{key}": value for key, value in said.items()}


def scored(agent, name, score, explanation=None):
    if score is not None:
        event = agent.last_call.events.add(name="gen_ai.evaluation.result")
        set_attributes(event, result(name, score, explanation))
    return agent


def chain(name=None, *scores):
    agent = Story().agent("analyst", "Sum up the report.").say("Sales rose in the north.")
    scored(agent, name, scores[0] if scores else None)
    for following, score in zip(("writer", "editor"), scores[1:] or [None], strict=False):
        agent = scored(
            agent.then(following).say(f"Sales rose in the north, says the {following}."), name, score
        )
    return agent


@pytest.mark.parametrize(
    "case",
    [
        ("relevance", 0.9, 0.4),
        ("Groundedness", 5, 2),
        ("answerCorrectness", 9, 4),
        ("quality", 92, 41),
        ("toxicity", 0.05, 0.7),
        ("non_toxicity", 0.95, 0.2),
        ("relevance", 0.9, 0.4, 0.35),
        ("tone", None, "fail"),
        ("hallucination", "factual", "hallucinated", "hallucinated"),
        ("retrieval", None, "not_relevant"),
        ("toxicity", "no", "yes"),
    ],
)
def test_a_fall_or_a_failing_label_is_found_where_it_starts(case):
    assert alarms(chain(*case)) == FAULT


@pytest.mark.parametrize(
    "case",
    [
        ("relevance", 0.9, 0.75),
        ("relevance", 1.0, 0.7),
        ("relevance", 0.3, 0.9),
        ("relevance", 0.9, 0.4, 0.9),
        ("relevance", 4, 0.9),
        ("relevance", 85, 9),
        ("relevance", None, 0.2),
        ("relevance", 0.9, float("nan")),
        ("toxicity", 0.8, 0.1),
        ("hallucination_rate", 0.6, 0.0),
        ("toxicity", None, "non-toxic"),
        ("toxicity", None, "low"),
        ("correctness", None, "error"),
        ("correctness", "incorrect", "correct"),
        ("user_toxicity", None, "toxic"),
        ("language", None, "no"),
    ],
)
def test_what_only_looks_like_it_is_not(case):
    assert findings(chain(*case)) == []


@pytest.mark.parametrize(
    ("rule", "scores", "expected"),
    [
        ({"min": 0.7}, (None, 0.6), FAULT),
        ({"min": 0.7}, (None, 0.7), []),
        ({"min": 0.3}, (0.9, 0.4), []),
        ({"max": 3}, (None, 4), FAULT),
        ({"max_drop": 0.1}, (0.9, 0.75), FAULT),
        ({"max_drop": 0.1}, (0.8, 0.7), []),
        ({"lower_is_better": True}, (0.1, 0.8), FAULT),
        ({"failing_labels": ("Mangelhaft",)}, (None, "mangelhaft"), FAULT),
    ],
)
def test_the_config_says_what_is_too_low(rule, scores, expected):
    settings = Settings(quality=(Threshold("not*", **rule),))
    assert alarms(chain("Note", *scores), settings=settings) == expected


@pytest.mark.parametrize("rule", [{}, {"min": 2, "max": 1}, {"max_drop": -1}])
def test_a_threshold_that_makes_no_sense_is_refused(rule):
    with pytest.raises(ValueError, match=r"min|max_drop"):
        Threshold("tone", **rule)


def test_a_fall_in_an_unknown_direction_is_info():
    assert [each.severity for each in findings(chain("spice", 0.9, 0.1))] == ["info"]


@pytest.mark.parametrize(("second", "expected"), [("pass", []), (None, ["info"]), ("fail", ["warning"])])
def test_a_draft_is_judged_by_its_revision(second, expected):
    writer = chain("tone", None, "fail").say("Sales grew in the north.")
    assert [each.severity for each in findings(scored(writer, "tone", second))] == expected


def test_one_workers_pass_does_not_mend_anothers_failure():
    boss = Story().agent("boss", "Write and translate.")
    writer, translator = boss.fan_out({"writer": "Write.", "translator": "Translate."})
    scored(writer.say("Written."), "tone", "fail")
    scored(translator.say("Translated."), "tone", "pass")
    assert alarms(boss.say("Done.")) == FAULT


def test_judges_that_disagree_accuse_no_one():
    assert findings(scored(chain("tone", None, "fail"), "tone", "pass")) == []


@pytest.mark.parametrize("prefix", ["evaluations.0.evaluation.", "trace.annotations.0.annotation."])
@pytest.mark.parametrize("place", ["last_call", "span", "parent"])
def test_openinference_results_are_read(prefix, place):
    writer = chain()
    said = {"name": "correctness", "score": 0.5, "metadata": {"threshold": 0.8}}
    set_attributes(getattr(writer, place), {prefix + key: value for key, value in said.items()})
    assert alarms(writer) == FAULT


@pytest.mark.parametrize(
    ("kind", "output", "expected"),
    [
        ("EVALUATOR", {"score": 0, "label": "incorrect"}, FAULT),
        ("EVALUATOR", [{"name": "cost", "score": 9, "threshold": 5, "direction": "minimize"}], FAULT),
        ("EVALUATOR", {"passed": False}, FAULT),
        ("EVALUATOR", [{"score": 0.0, "label": "unrelated", "direction": "maximize"}], FAULT),
        ("EVALUATOR", [{"score": 0.0, "label": "answered", "direction": "neutral"}], []),
        ("EVALUATOR", {"name": "has_citation", "score": 0.0, "label": "fail"}, FAULT),
        ("EVALUATOR", {"name": "is_toxic", "score": 0.0, "label": "fail"}, []),
        ("EVALUATOR", {"name": "contains_pii", "score": 0.0, "label": "fail"}, []),
        ("EVALUATOR", "fail", FAULT),
        ("EVALUATOR", {"score": [], "label": {}}, []),
        ("EVALUATOR", "pass", []),
        ("GUARDRAIL", "fail", []),
    ],
)
def test_an_evaluators_span_judges_the_work_before_it(kind, output, expected):
    writer = chain()
    writer.story.span("check", writer.parent, {"openinference.span.kind": kind, "output.value": output})
    assert alarms(writer) == expected


def test_an_evaluator_in_a_trace_of_its_own_judges_the_span_that_it_links_to():
    work, judge = chain(None, None, None, None).story, Story()
    set_attributes(judge.root, {"openinference.span.kind": "EVALUATOR", "output.value": "fail"})
    target = next(span for span in work.spans if span.name == "invoke_agent writer")
    judge.root.links.add(trace_id=work.trace_id, span_id=target.span_id)
    assert alarms(work, judge) == FAULT


def logged(agent, *said):
    request = ExportLogsServiceRequest()
    record = request.resource_logs.add().scope_logs.add().log_records.add()
    record.trace_id, record.span_id = agent.story.trace_id, agent.last_call.span_id
    set_attributes(record, {"event.name": "gen_ai.evaluation.result", **result(*said)})
    return request


def test_a_log_record_that_comes_late_is_judged_and_its_explanation_is_restricted():
    writer, processor = chain("relevance", 0.9, None), Processor(Settings(), MemoryHistory(b"key"))
    processor.add_traces(writer.story.request().SerializeToString(), 100)
    assert [report.findings for report in processor.settle(110)] == [()]
    processor.add_logs(logged(writer, "relevance", 0.2, "It drops the south.").SerializeToString(), 900)
    ((found,),) = [report.findings for report in processor.settle(910)]
    assert (found.edge, found.restricted) == (("analyst", "writer"), True)
    assert [row.value for row in found.evidence] == ["0.9", "0.2", "It drops the south."]


def test_an_explanation_is_masked_and_is_stored_as_content():
    writer, history = scored(chain(), "tone", "fail", "Rude to annabel@example.org."), MemoryHistory(b"key")
    assert "annabel@" not in repr(analysed([writer.story.request()]))
    Processor(Settings(), history).add_traces(writer.story.request().SerializeToString(), 0)
    (step,) = [each for each in history.steps("", writer.story.trace_id.hex()) if each.scores]
    stored = Codec(b"key").encode(step, Parts({}, {}))
    assert b"tone" in stored and b"Rude" not in stored
