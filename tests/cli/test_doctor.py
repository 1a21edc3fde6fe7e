import json
from contextlib import closing

import pytest

from seamline.cli.main import main
from seamline.processor.settings import Settings
from seamline.processor.stream import Processor
from seamline.store.record import Record
from tests.support.added import finding
from tests.support.exports import ORIGINALS, TESTS, read
from tests.support.story import Story
from tests.support.telemetry import traces

NO_CONTENT = TESTS / "recordings/openai-agents.genai.nocontent_pingpong.jsonl.gz"


@pytest.fixture
def doctor(capsys):
    def doctor(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["doctor", *map(str, arguments)])
        return (stop.value.code, *capsys.readouterr())

    return doctor


@pytest.fixture
def record(tmp_path):
    """It stays open for writing, as under a sidecar that is running."""
    with closing(Record(tmp_path)) as record:
        yield record


def receive(record, path, *, settle):
    processor = Processor(Settings(), record.history)
    with record.transaction():
        for request in read(path)[0]:
            processor.add_traces(request.SerializeToString(), now=1.0)
        if settle:
            processor.finish()


def in_json(doctor, *arguments):
    return json.loads(doctor(*arguments, "--format", "json")[1])


def test_text_gives_the_instrumentation_the_checks_and_the_setting(doctor):
    status, out, err = doctor(NO_CONTENT)
    assert (status, err) == (0, "")
    assert "opentelemetry.instrumentation.genai.openai_agents   (OpenAI Agents, OpenTelemetry GenAI)" in out
    assert "  context_loss          no       content_not_captured\n" in out
    assert "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY" in out


def test_json_ties_each_check_to_the_notices_that_limit_it(doctor):
    got = in_json(doctor, ORIGINALS["langgraph"])
    [scope] = got["instrumentation"]
    assert (scope["known_as"], scope["agents"]) == ("LangGraph, OpenInference", got["agents"])
    assert got["handoffs"] == got["handoffs_compared"] > 0
    assert [row for row in got["checks"] if row["level"] != "yes"] == [
        {"check": "contamination", "level": "partly", "limited_by": ["no_user_key"]}
    ]
    assert [notice["kind"] for notice in got["notices"]] == ["no_user_key"]


def test_a_record_gives_what_the_file_does(doctor, record, tmp_path):
    receive(record, ORIGINALS["langgraph"], settle=True)
    assert doctor("--data", tmp_path) == doctor(ORIGINALS["langgraph"])


def test_open_runs_are_examined_and_said_to_be_open(doctor, record, tmp_path):
    receive(record, NO_CONTENT, settle=False)
    kinds = [notice["kind"] for notice in in_json(doctor, "--data", tmp_path)["notices"]]
    assert kinds[:2] == ["runs_open", "content_not_captured"]
    assert len(record.open_traces()) == 1


def test_last_takes_the_latest_traces(doctor, record, tmp_path):
    receive(record, NO_CONTENT, settle=True)
    receive(record, ORIGINALS["langgraph"], settle=True)
    assert in_json(doctor, "--data", tmp_path)["runs"] == 2
    assert doctor("--data", tmp_path, "--last", 1) == doctor(ORIGINALS["langgraph"])


def test_an_empty_record_is_explained(doctor, record, tmp_path):
    status, out, _ = doctor("--data", tmp_path)
    assert (status, "note[record_empty]" in out) == (0, True)


def test_a_folder_with_no_record_is_left_as_it_was(doctor, tmp_path):
    status, _, err = doctor("--data", tmp_path / "data")
    assert (status, "holds no record" in err, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize(
    "arguments",
    [[], ["gone.json"], [__file__], [NO_CONTENT, "--data", "."], [NO_CONTENT, "--last", 1], ["--last", 0]],
)
def test_unusable_input_is_exit_status_2(doctor, arguments):
    status, out, err = doctor(*arguments)
    assert (status, out, "error: " in err) == (2, "", True)


def test_names_from_the_telemetry_stay_text(doctor, tmp_path):
    request = Story(service="a\x1b[2Jb").agent("c\nd\u202e", "Hello.").say("Hello.").story.request()
    request.resource_spans[0].scope_spans[0].scope.name = "e\rf"
    (tmp_path / "t.pb").write_bytes(request.SerializeToString())
    _, out, _ = doctor(tmp_path / "t.pb")
    assert all(escaped in out for escaped in (r"a\x1b[2Jb", r"c\nd\u202e", r"e\rf"))


@pytest.mark.parametrize("command", ["doctor", "check"])
def test_a_file_of_only_added_spans_is_called_that(tmp_path, capsys, command):
    def messages(body):
        (tmp_path / "spans.pb").write_bytes(body)
        with pytest.raises(SystemExit):
            main([command, str(tmp_path / "spans.pb"), "--format", "json"])
        return [each["message"] for each in json.loads(capsys.readouterr().out)["notices"]]

    [message] = messages(finding().body)
    assert "only 1 span that Seamline added" in message
    [message] = messages(finding().body + traces("checkout").SerializeToString())
    assert "1 span, " in message
