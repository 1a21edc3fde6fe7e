import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from seamline.processor.history import MemoryHistory
from seamline.processor.redaction import redacted
from seamline.processor.settings import Content, RateLimit, Settings
from seamline.processor.throttling import is_throttled
from seamline.service.config_file import load_parts
from tests.support.histories import KINDS, opened, served
from tests.support.story import Story, alarms, findings, reports

BUSY = "429 Too Many Requests"
TOPICS = {"fares": "Find fares.", "hotels": "Find hotels.", "sights": "Find sights."}


def ask(agent, error=None, model="small-1", provider="acme", tokens=100):
    marks = {"gen_ai.operation.name": "chat", "gen_ai.request.model": model, "gen_ai.provider.name": provider}
    usage = {} if error else {"gen_ai.usage.input_tokens": tokens}
    span = agent.story.span("chat", agent.span, marks | usage)
    if error:
        span.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message=error))
    return span


def alone(*errors, name="writer", later=0, **call):
    """A run with one model call for each error or None."""
    agent = Story().agent(name, "Write a note.")
    for error in errors:
        ask(agent, error, **call)
    for span in agent.story.spans:
        span.start_time_unix_nano += later * 10**9
        span.end_time_unix_nano += later * 10**9
    return agent.story


def searching(refusals, *, works, workers=3, error=BUSY, content=True):
    lead = Story(content=content).agent("lead", "Plan a trip.")
    for worker in lead.fan_out(dict(list(TOPICS.items())[:workers])):
        for _ in range(refusals):
            worker.tool("search", {"query": worker.name}, error=error)
        if works:
            worker.tool("search", {"query": worker.name}, "Some were found.")
        worker.say("Some were found." if works else "I could not search.")
    return lead.say("That is all I have.")


def severities(found):
    return [[each.severity for each in report.findings if each.kind == "rate_limit"] for report in found]


def notes(finding):
    return [row.note for row in finding.evidence]


@pytest.mark.parametrize(
    "error",
    [
        "RateLimitError: Error code: 429 - {'error': {'message': 'Rate limit reached for requests'}}",
        "{'type': 'rate_limit_error'}",
        "An error occurred (ThrottlingException) when calling the Converse operation: Too many tokens",
        "429 Resource has been exhausted (e.g. check quota).",
        "RESOURCE_EXHAUSTED",
        "You exceeded your current quota, please check your plan",
        "Request failed with status code 429",
        "429",
        '{"ok": false, "error": "ratelimited"}',
        "403 API rate limit exceeded for installation",
        "REQUEST_LIMIT_EXCEEDED",
        "ProvisionedThroughputExceededException",
        "429 Client Error: Too Many Requests for url: https://storage.example/b",
        "ApplicationThrottled: Application is over its MailboxConcurrency limit.",
        "Received 429 from upstream",
        "Trop de requêtes",
        "请求过于频繁",
    ],
)
def test_refusals_are_known_in_many_wordings(error):
    assert is_throttled(error)


@pytest.mark.parametrize(
    "error",
    [
        "order 429 was not found",
        'File "app.py", line 429, in main',
        "error: 429.50 is more than the balance",
        "credit limit exceeded",
        "Disk quota exceeded",
        "500 Internal Server Error, headers: {'x-ratelimit-remaining-requests': '4999'}",
        "FAILED tests/test_rate_limit.py::test_burst - AssertionError",
        "ModuleNotFoundError: No module named 'ratelimit'",
        "404 for https://docs.example/rate-limits",
        "UsageLimitExceeded: The next request would exceed the request_limit of 50",
        "Error: 429 rows could not be parsed",
        "529 overloaded_error",
        "RESOURCE_EXHAUSTED: Received message larger than max",
        "too many failed login attempts",
        "invalid value for rate_limit",
        "maximum context length is 8192 tokens",
    ],
)
def test_other_errors_are_not_refusals(error):
    assert not is_throttled(error)


@pytest.mark.parametrize("content", [True, False])
def test_workers_that_give_up_are_one_warning_with_the_sum_by_agent(content):
    (found,) = findings(searching(2, works=False, content=content))
    assert (found.kind, found.severity, found.agent) == ("rate_limit", "warning", "fares")
    assert notes(found)[1].startswith("6 requests, 6 refused")
    assert notes(found)[2:] == [*(f"{name}: 2 requests, 2 refused" for name in TOPICS), "none was seen"]
    assert "fares, hotels, sights" in found.consequence


def test_the_sums_outlive_the_content():
    (report,) = reports(searching(2, works=False))
    assert notes(redacted(report, Content.NONE).findings[0]) == notes(report.findings[0])


def test_a_refusal_in_a_plain_result_counts():
    lead = Story().agent("lead", "Plan a trip.")
    for worker in lead.fan_out(TOPICS):
        worker.tool("search", {"query": worker.name}, {"status": "rate_limited"}).say("I could not search.")
    assert alarms(lead.say("I found nothing.")) == [("rate_limit", "fares")]


def test_pages_about_rate_limits_are_not_refusals():
    lead = Story().agent("lead", "Explain rate limits.")
    for worker in lead.fan_out(TOPICS):
        worker.tool("search", {"query": worker.name}, "Servers answer 429 Too Many Requests.").say("Read.")
    assert findings(lead.say("Servers answer 429.")) == []


def test_a_hog_crowds_out_another_agent():
    hog, other = (
        Story().agent("lead", "Plan a trip.").fan_out({"crawler": "Read all.", "fares": "Find fares."})
    )
    for page in "abcdef":
        hog.tool("search", {"query": f"page {page}"}, f"Text of {page}{page}.")
    hog.say("Read.")
    other.tool("search", {"query": "fares"}, error=BUSY).say("I could not search.")
    (found,) = findings(other)
    assert (found.severity, found.agent, notes(found)[2]) == ("warning", "fares", "crawler: 6 requests")


def test_many_starved_is_a_warning_and_a_brief_wait_is_a_remark():
    assert severities(reports(searching(3, works=True))) == [["warning"]]
    assert severities(reports(searching(3, works=True, workers=2))) == [["info"]]
    assert severities(reports(searching(1, works=True))) == [["info"]]


def test_one_callers_backoff_is_healthy_however_busy_the_rest():
    assert findings(searching(4, works=True, workers=1)) == []
    assert findings(alone(*[None] * 8), alone(BUSY, BUSY, BUSY, None)) == []


def test_a_fallback_loses_no_work():
    lead = Story().agent("lead", "Plan a trip.")
    for worker in lead.fan_out(TOPICS):
        ask(worker, BUSY)
        ask(worker, model="other")
        worker.tool("search", {"query": worker.name}, error=BUSY)
        worker.tool("search_archive", {"text": worker.name}, "Some were found.").say("Some were found.")
    assert severities(reports(lead.say("Done."))) == [["info", "info"]]


def test_it_explains_spirals_on_the_same_errors_only():
    assert alarms(searching(7, works=False)) == [("rate_limit", "fares")]
    assert alarms(searching(7, works=False, workers=1)) == [("retry_spiral", "fares")]
    assert {kind for kind, _ in alarms(searching(7, works=False, error="503 unavailable"))} == {
        "retry_spiral"
    }


def test_an_agent_that_is_asked_again_is_one_caller_and_two_at_once_are_two():
    def two(*, at_once):
        story = Story()
        agents = [story.agent("writer", "Write.") for _ in range(2 * at_once)]
        for position in range(2):
            ask(agents[position] if at_once else story.agent("writer", "Write."), BUSY)
        return story

    assert alarms(two(at_once=False)) == []
    assert alarms(two(at_once=True)) == [("rate_limit", "writer")]


def test_tries_inside_one_call_count():
    story = Story()
    for name in TOPICS:
        call = ask(story.agent(name, "Write."))
        for _ in range(3):
            story.span("POST", call, {"error.type": "429"})
    (found,) = findings(story)
    assert (found.severity, notes(found)[2]) == ("warning", "fares: 4 requests, 100 tokens, 3 refused")


def test_an_open_trace_has_lost_nothing_yet():
    story = searching(1, works=False).story
    story.spans.remove(story.root)
    assert severities(reports(story)) == [["info"]]


def test_runs_share_a_limit_and_a_fingerprint():
    found = findings(alone(None, model="small-1-2026-01-15"), alone(BUSY), alone(BUSY, name="editor"))
    assert [(each.severity, each.agent) for each in found] == [("warning", "writer"), ("warning", "editor")]
    assert found[0].fingerprint == found[1].fingerprint
    assert notes(found[1])[-1] == "2 used it, and it refused 1 of them"


@pytest.mark.parametrize("other", [{"model": "large"}, {"provider": "elsewhere"}, {"later": 600}])
def test_another_limit_or_another_time_is_not_shared(other):
    assert findings(alone(BUSY), alone(BUSY, **other)) == []


def test_runs_that_name_no_model_share_nothing():
    assert findings(*(alone(BUSY, model=None, provider=None) for _ in range(2))) == []


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ([[BUSY], [BUSY]], [["warning"], ["warning"]]),
        ([[BUSY, None], [BUSY, None]], [[], ["info"]]),
        ([[BUSY, BUSY, BUSY, None]] * 3, [["warning"]] * 3),
    ],
)
def test_a_sidecar_comes_to_agree_with_check(kind, errors, expected, tmp_path):
    runs = [alone(*each) for each in errors]
    with opened(kind, tmp_path) as history:
        live = served(history, runs)
    assert severities(live) == severities(checked := reports(*runs)) == expected
    assert [f.id for r in live for f in r.findings] == [f.id for r in checked for f in r.findings]


@pytest.mark.parametrize("kind", KINDS)
def test_tenants_and_second_analyses_add_nothing(kind, tmp_path):
    settings = Settings(rate_limits=(RateLimit(model="small*", requests_per_minute=3),))
    first, second, third = alone(None, None), alone(None, None), alone(None)
    with opened(kind, tmp_path) as history:
        served(history, [first, first, first], settings)
        assert severities(served(history, [second], settings, tenant="other")) == [[]]
        assert severities(served(history, [third, alone(None), first], settings)) == [[], ["warning"], []]


def test_configured_tokens_are_summed_over_models_and_runs():
    settings = Settings(rate_limits=(RateLimit(provider="acme", tokens_per_minute=1000),))
    runs = [alone(None, tokens=400, model=name) for name in ("a", "b", "c")]
    runs += [alone(None, tokens=900, provider="elsewhere"), alone(None, tokens=900, later=120)]
    found = reports(*runs, settings=settings)
    assert severities(found) == [[], [], ["warning"], [], []]
    assert "1,200 tokens in a minute, and its limit is 1,000" in found[2].findings[0].message


def test_a_configured_tool_limit_needs_no_refusal():
    def limited(most):
        return Settings(rate_limits=(RateLimit(tool="search", requests_per_minute=most),))

    assert alarms(searching(0, works=True), settings=limited(3)) == []
    assert alarms(searching(0, works=True), settings=limited(2)) == [("rate_limit", "sights")]


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ("{requests_per_minute: 5}", "needs either"),
        ("{tool: a, model: b, requests_per_minute: 5}", "needs either"),
        ("{tool: a}", "needs `requests_per_minute`"),
        ("{tool: a, tokens_per_minute: 5}", "uses no tokens"),
        ("{model: a, tokens_per_minute: 0}", "one or more"),
    ],
)
def test_a_bad_limit_is_refused(item, cause, tmp_path):
    (tmp_path / "c.yaml").write_text(f"analysis: {{rate_limits: [{item}]}}")
    with pytest.raises(Exception, match=cause):
        load_parts(tmp_path / "c.yaml", "analysis")


def test_a_history_that_keeps_no_notes_judges_each_run_alone():
    class Released:
        def __init__(self):
            held = MemoryHistory(b"key")
            for name in "key outage keep steps has_root settle traces_with note sightings identity".split():
                setattr(self, name, getattr(held, name))

    found = served(Released(), [alone(BUSY), alone(BUSY), searching(1, works=False).story])
    assert severities(found) == [[], [], ["warning"]]


@pytest.mark.parametrize(
    ("second_site", "error", "is_shared"),
    [
        ("news.example", "429 Too Many Requests", True),
        ("rain.example", "429 Too Many Requests", False),
        ("rain.example", "429 Too many requests for your plan", True),
        ("news.example", "429 Too many requests for this user", False),
    ],
)
def test_a_sites_limit_or_a_persons_is_not_the_tools(second_site, error, is_shared):
    desks = [
        Story(user)
        .agent("desk", "Read it.")
        .tool("fetch", {"url": f"https://{site}/a"}, error=error)
        .say("No.")
        for user, site in (("ana", "news.example"), ("ben", second_site))
    ]
    found = findings(*desks)
    assert [each.kind for each in found] == ["rate_limit"] * 2 * is_shared
    assert "news.example" not in repr(found)
