import argparse
from contextlib import closing

import pytest

from seamline.cli.inputs import UnusableError
from seamline.cli.lookup import add_source_flags, opened, the_run
from seamline.service.archive import EVER
from seamline.store.record import Record
from tests.support.declaring import declare
from tests.support.places import in_file, in_record
from tests.support.story import Story


def story(conversation, **options):
    desk = Story(conversation=conversation, **options).agent("desk", "Refund order A-1001.")
    desk.delegate("billing", "Refund A-1001.").say("Done.")
    return desk.say("Refunded.").story


def parsed(words):
    parser = argparse.ArgumentParser()
    add_source_flags(parser)
    return parser.parse_args(words)


def test_a_run_is_found_by_the_start_of_any_of_its_ids(place):
    wanted = story("chat-71")
    wanted.trace_id = bytes.fromhex("abcdef12" * 4)
    for span in wanted.spans:
        span.trace_id = wanted.trace_id
    declare(wanted, wanted.root, "task", correlation_id="ticket-8841")
    flags = parsed(place(wanted, story("chat-90")))
    for name in ("ticket", "chat-7", "ABCDEF"):
        found = the_run(flags, name)
        assert found.report.id == "ticket-8841"
        assert [found.handoff(hop).edge for hop in found.report.handoffs] == [
            ("desk", "billing"),
            ("billing", "desk"),
        ]
        assert found.turn(found.report.handoffs[0].got.span_id).agent == "billing"


def test_a_whole_id_wins_and_a_shared_start_is_refused(place):
    flags = place(story("chat-1"), story("chat-12"))
    assert the_run(parsed(flags), "chat-1").report.id == "chat-1"
    with pytest.raises(UnusableError, match=r"(?s)several runs.*1  chat-1 .*2  chat-12 "):
        the_run(parsed(flags), "chat")
    assert the_run(parsed([*flags, "--pick", "2"]), "chat").report.id == "chat-12"


@pytest.mark.parametrize("name", ["other", "%", "chat_", "\udcff", " "])
def test_a_name_is_only_text(place, name):
    with pytest.raises(UnusableError, match=r"no run has|is empty"):
        the_run(parsed(place(story("chat-1"))), name)


def test_runs_are_listed_latest_first_within_a_time(place):
    stories = [story(f"chat-{n}") for n in range(3)]
    with opened(parsed(place(*stories))) as archive:
        assert [report.id for _, report in archive.latest(0, EVER)] == ["chat-2", "chat-1", "chat-0"]
        times = [each.root.start_time_unix_nano for each in stories[1:]]
        assert [report.id for _, report in archive.latest(*times)] == ["chat-1"]


def test_a_file_stands_for_its_one_run(tmp_path):
    assert the_run(parsed([]), in_file(tmp_path, story("chat-1"))[1]).report.id == "chat-1"


def test_a_record_is_read_while_it_is_being_written(tmp_path):
    flags = in_record(tmp_path, story("chat-1"))
    with closing(Record(tmp_path / "data")) as record, record.transaction():
        record.advance(5)
        assert the_run(parsed(flags), "chat").report.id == "chat-1"


def test_a_run_is_found_by_its_own_id_although_it_shares_its_trace(seamline, place):
    worker = Story()
    for user, chat, brief in (("u1", "chat-a", "Pay $125.00."), ("u2", "chat-b", "Pay $1,250.00.")):
        job = worker.span("job", worker.root, {"user.id": user, "gen_ai.conversation.id": chat})
        desk = worker.agent("desk", "Pay $1,250.00.", parent=job)
        desk.delegate("clerk", brief).tool("submit_entry", {"amount": brief[5:-1]}).say("Entered.")
        desk.say("It is in.")
    flags = place(worker)
    assert [the_run(parsed(flags), name).report.id for name in ("chat-a", "chat-b")] == ["chat-a", "chat-b"]
    with pytest.raises(UnusableError, match="several runs"):
        the_run(parsed(flags), worker.trace_id.hex())
    listed = seamline("runs", *flags).out
    assert "contamination [info]" in listed and "--pick" not in listed
    assert "next: seamline explain chat-a " in listed


@pytest.mark.parametrize("verb", ["runs", "explain", "diff", "report"])
def test_a_data_folder_is_not_taken_for_telemetry(seamline, tmp_path, verb):
    status, _, err = seamline(verb, in_record(tmp_path, story("chat-1"))[1])
    assert status == 2 and "is a data folder. Give it with --data." in err
