import json
from contextlib import closing
from dataclasses import replace

import pytest

from seamline.cli.json_report import json_report
from seamline.cli.text import Text
from seamline.processor.added import added_spans
from seamline.processor.bounded_history import BoundedHistory
from seamline.processor.settings import Settings
from seamline.processor.stream import Processor
from seamline.store.record import Record, read_reports
from seamline.store.record_erasure import TraceName, open_eraser
from tests.support.folder import rows
from tests.support.histories import KINDS, opened, served
from tests.support.story import Story, analysed, set_attributes

FULL = {"task": "pack it", "parcel": {"depot": "north", "speed": "slow"}}
BARE = {"task": "pack it"}
LACKS = "lacks parcel, which 20 of 20 earlier runs carried"


def run(brief=FULL, version=None, said="Pack it.", **story):
    desk = Story(**story).agent("desk", said)
    desk.delegate("packer", brief).say("Packed.")
    request = desk.say("Packed.").story.request()
    set_attributes(request.resource_spans[0].resource, {"service.version": version})
    return request


def runs(count, *args, **named):
    return [run(*args, **named) for _ in range(count)]


def broken(brief=BARE):
    desk = Story().agent("desk", "Pay the roofer $1,250.00.")
    packer = desk.delegate("packer", {**brief, "task": "Pay the roofer $125.00."})
    packer.tool("send_payment", {"amount": 125}, {"ok": True}).say("Paid.")
    return desk.say("Paid.").story.request()


def unusual(found):
    return [report.handoffs[0].unusual for report in found]


def last(requests):
    return unusual(analysed(requests))[-1]


def test_a_field_that_goes_is_named_with_the_deploy_and_is_no_alarm():
    report = analysed([*runs(20, version="1.4"), run(BARE, "1.5")])[-1]
    line = f"{LACKS}; service.version went from 1.4 to 1.5"
    assert (report.handoffs[0].unusual, report.findings) == ((line,), ())
    assert json.loads(json_report([report]))["runs"][0]["handoffs"][0]["unusual"] == [line]
    assert f"unusual: {line}" in Text(colour=False, suspects=False).reports([report], [])
    assert line.encode() in added_spans(report, Settings())[0][1].SerializeToString()


def test_an_emptied_inner_field_is_missing():
    (line,) = last([*runs(20), run({**FULL, "parcel": {"depot": None, "speed": "slow"}})])
    assert line.startswith("lacks parcel.depot,")


def test_it_says_nothing_before_enough_runs():
    assert last([*runs(19), run(BARE)]) == ()
    assert last([*runs(25, conversation="one"), run(BARE)]) == ()


def test_an_optional_field_or_a_new_one_is_not_unusual():
    assert last([*(run(BARE if n % 5 == 2 else FULL) for n in range(30)), run(BARE)]) == ()
    assert last([*runs(20), run({**FULL, "gift": "yes"})]) == ()


def test_another_service_or_uncaptured_content_is_not_compared():
    assert last([*runs(20), run(BARE, service="other")]) == ()
    assert last([*runs(20), run(content=False)]) == ()


def test_the_new_way_becomes_usual():
    found = unusual(analysed([*runs(50), *runs(35, BARE)]))
    assert [bool(each) for each in found] == [False] * 50 + [True] * 31 + [False] * 4


def test_a_rolling_deploy_is_compared_with_the_old_version():
    before = runs(20, version="1")
    mixed = [each for _ in range(6) for each in (run(FULL, "1"), run(BARE, "2"))]
    (line,) = last([*before, *mixed])
    assert line.endswith("26 of 26 earlier runs carried; service.version went from 1 to 2")


@pytest.mark.parametrize(("words", "departs"), [(3, True), (40, False), (120, False), (400, True)])
def test_a_size_far_outside_the_usual_range_departs(words, departs):
    earlier = [run("pack " * (50 + 2 * n)) for n in range(20)]
    found = last([*earlier, run("pack " * words)])
    assert (
        found
        == (f"carries {5 * words + 11:,} characters, where 271 to 441 is usual in 20 earlier runs",) * departs
    )


def test_an_alarm_gains_a_row_and_nothing_else():
    fault = broken()
    ((alone,), (informed,)) = (
        analysed(each)[-1].findings for each in ([fault], [*earlier_than(fault), fault])
    )
    assert informed.evidence[-1] == ("unusual", "", LACKS)
    assert replace(informed, evidence=informed.evidence[:-1]) == alone


def earlier_than(request):
    earlier = runs(20)
    for span in request.resource_spans[0].scope_spans[0].spans:
        span.start_time_unix_nano += 10**12
        span.end_time_unix_nano += 10**12
    return earlier


def test_hops_with_an_alarm_teach_nothing():
    assert last([*(broken(FULL) for _ in range(20)), run(BARE)]) == ()


@pytest.mark.parametrize("kind", KINDS)
def test_check_agrees_with_a_sidecar_whatever_the_order_of_its_input(kind, tmp_path):
    requests = [run(conversation="long"), *runs(19), *runs(2, BARE), run(conversation="long")]
    with opened(kind, tmp_path) as history:
        live = served(history, requests)
        again = served(history, requests[20:21] * 2)
        elsewhere = served(history, [run(BARE)], tenant="other")
    assert unusual(live) == unusual(analysed(requests[::-1])) == [()] * 20 + [(LACKS,)] * 2
    assert (unusual(again), unusual(elsewhere)) == ([(LACKS,)], [()])


def test_the_record_holds_no_key_that_is_data_and_forgets_with_the_trace(tmp_path):
    keyed = {"ida@fjord.example": 1, "ORD-55012": 2, "Ida Brandvold": 3}
    requests = [run({**FULL, "by": {**keyed, f"guest{chr(97 + n)}": 4}}) for n in range(20)] + [run(BARE)]
    with closing(Record(tmp_path)) as record, record.transaction():
        for report in served(record.history, requests):
            record.save(report)
    found = read_reports(tmp_path)
    assert unusual(found)[-1][0].startswith("lacks by, parcel, which")

    def notes():
        return rows(tmp_path, "SELECT trace_id, body FROM notes")

    held = repr(notes())
    assert "parcel.depot" in held
    assert not [word for word in ("fjord", "ORD", "Ida", "guest", "north") if word in held]
    with open_eraser(tmp_path) as eraser:
        eraser.delete([TraceName("", found[0].trace_ids[0])])
    assert {trace_id for trace_id, _ in notes()} == {report.trace_ids[0] for report in found[1:]}
    with closing(Record(tmp_path)) as record:
        while record.tidy(10**9):
            pass
    assert notes() == []


def test_a_plugin_weighs_its_notes_once_and_lets_them_go():
    history, request = BoundedHistory(b"key", 2**20), run()
    Processor(Settings(), history).add_traces(request.SerializeToString(), 0.0)
    served(history, [request])
    weight = history.weight
    served(history, [request])
    assert history._topics and history.weight == weight
    history.expire(1.0)
    assert (history._topics, history._jotted, history.weight) == ({}, {}, 0)


def test_forks_teach_nothing():
    forks = runs(20)
    for number, request in enumerate(forks):
        root = request.resource_spans[0].scope_spans[0].spans[0]
        set_attributes(root, {"handoff.fork.origin.trace_id": f"{number:032x}"})
    assert last([*forks, run(BARE)]) == ()
