"""What a PostgreSQL record must get right that SQLite gives for nothing."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext

import pytest

from seamline.processor.deadlines import Wait
from seamline.processor.history import Sighting, Standing
from seamline.processor.settings import Settings
from seamline.processor.steps import Message, Role, Source, Step
from seamline.processor.stream import Processor
from seamline.store.connection import ServerError
from seamline.store.database import StoreError, UnreachableError
from seamline.store.finding_feed import FindingFeed
from seamline.store.place import Server
from seamline.store.postgres import opening
from seamline.store.postgres.schema import MIGRATIONS, TABLES
from seamline.store.record import Record, read_reports
from seamline.store.record_erasure import TraceName, open_eraser
from seamline.store.recorded_runs import RecordedRuns
from tests.integration.components.postgres import PASSWORD
from tests.integration.components.process import free_ports
from tests.store.test_receipts import fill
from tests.store.test_record import analysed
from tests.store.test_record_upkeep import CAP, SMALL, keep, tidy
from tests.support.folder import receipts, rows
from tests.support.plots import leak, retyped

# Too long for an entry of a B-tree, even compressed.
HUGE = random.Random(1).randbytes(6000).hex()
AWKWARD = ["nul\0in", "\x01\x03bytes?", "\x01\x01", "back\\u0000slash\\", "it's 100% $1 ?", "😀é", HUGE]


@pytest.fixture
def server(new_record):
    return new_record()


@pytest.fixture
def record(server):
    with closing(Record(server)) as record:
        yield record


def test_the_tables_have_the_columns_that_sqlite_has(tmp_path):
    Record(tmp_path).close()
    tables = [name for (name,) in rows(tmp_path, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    columns = "SELECT name FROM pragma_table_info('{}')"
    assert {name: [each.strip('"') for each in table.names] for name, table in TABLES.items()} == {
        name: [column for (column,) in rows(tmp_path, columns.format(name))] for name in tables
    }


def test_any_text_comes_back_and_is_found_wherever_it_is_a_key(record, server):
    history = record.history
    for text in AWKWARD:
        inputs, source = (Message(Role.USER, text),), Source(text.encode() + b"\xff")
        step = Step("aa", "bb", correlation_id=text, user=text, inputs=inputs, source=source)
        with record.transaction():
            history.keep(text, [step], 0)
            history.settle(text, "aa", [text, text + "x"], 2**64 - 1)
            history.note(text, text, ["mark"], [seen := Sighting("d", Standing.SAID, text, "aa", 2**63 - 1)])
            record.waits.put(text, "aa", text, wait := Wait(1.0, 2.0, None))
        assert list(map(repr, history.steps(text, "aa"))) == [repr(step)]
        assert history.traces_with(text, [text], 9) == ["aa"]
        assert history.traces_with(text, [text + "y"], 9) == history.steps(text + "y", "aa") == []
        assert (history.sightings(text, ["d"]), history.identity(text, text)) == ([seen], {"mark"})
        assert record.waits.of(text, "aa") == {text: wait}


def test_the_receipts_of_a_run_of_any_name_are_found_to_be_erased(record, server):
    reports = analysed(record, *(retyped(conversation=text).request() for text in AWKWARD))
    record.connection.execute("UPDATE receipts SET labels = ?", ('["id:a\\u0000\\\\u0000\\u0001"]',))
    with open_eraser(server) as eraser:
        assert len(reports) == len(AWKWARD) == len(dict(eraser.receipted(["id:a\0\\u0000\x01"])))
        for report in reports:
            assert list(dict(eraser.receipted([f"id:{report.id}"]))) == [TraceName("", report.trace_ids[0])]


def test_a_prefix_is_one_of_bytes_whatever_the_databases_collation(postgres):
    has_icu = postgres.run("SELECT current_setting('server_version_num')::int >= 150000")[0][0]
    server = Server(postgres.new_database("TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'" * has_icu))
    names = ["job-a", "job-B", "JOB-a", "jöb-a", "job\0z", "job\x01z", "job-" + HUGE]
    with closing(Record(server)) as record, closing(RecordedRuns(server)) as runs:
        held = [each.id for each in analysed(record, *(retyped(conversation=n).request() for n in names))]
        for start in ("job", "job-", "job-a", "JOB", "jö", "job\0", "job\x01"):
            found = [runs.report(key).id for key in runs.named(start, 99, whole=False)]
            assert sorted(found) == sorted(name for name in held if name.startswith(start)) != []


def test_a_failed_statement_costs_its_transaction_nothing_else(record):
    stray = [Sighting("d", Standing.SAID, "p", "not kept", 1)]
    with record.transaction():
        record.history.keep("", [Step("01", "bb")], 0)
        with pytest.raises(ServerError) as failed:
            record.history.note("", "p", (), stray)
        assert not isinstance(failed.value, record.history.outage)
        with pytest.raises(ServerError), record.savepoint():
            record.history.keep("", [Step("02", "bb")], 0)
            record.history.note("", "p", (), stray)
        with pytest.raises(ZeroDivisionError), record.savepoint():
            record.advance(7)
            raise ZeroDivisionError
        with record.savepoint():
            record.history.keep("", [Step("03", "bb")], 0)
        with pytest.raises(UnicodeEncodeError):
            record.history.keep("half \ud83d", [Step("04", "bb")], 0)
        with pytest.raises(ServerError):
            record.connection.execute("SELECT 1 / 0")
    assert ([trace for _, trace, _ in record.open_traces()], record.cursor) == (["01", "03"], 0)


def test_processes_that_start_together_make_one_record_with_one_key(postgres):
    server = Server(postgres.new_database())

    def key(_):
        with closing(Record(server)) as record:
            return record.history.key

    with ThreadPoolExecutor(4) as pool:
        assert [len(each) for each in set(pool.map(key, range(4)))] == [32]


@pytest.mark.parametrize("use", [Record, read_reports])
def test_a_newer_format_is_refused(postgres, server, use):
    postgres.run("UPDATE seamline.record_format SET version = 99", server.url)
    with pytest.raises(StoreError, match="record format 99, from a newer Seamline"):
        use(server)


def test_a_writer_upgrades_an_older_format_wholly_or_not_at_all(record, server, monkeypatch):
    analysed(record, retyped().request())
    monkeypatch.setattr(opening, "MIGRATIONS", (*MIGRATIONS, ("CREATE TABLE later ()", "SELECT 1 / 0")))
    with pytest.raises(StoreError, match="division by zero"):
        Record(server)
    monkeypatch.setattr(opening, "MIGRATIONS", (*MIGRATIONS, ("CREATE TABLE later ()",)))
    with pytest.raises(StoreError, match="from an older Seamline"):
        read_reports(server)
    Record(server).close()
    assert len(read_reports(server)) == 1


def test_a_database_that_is_not_ours_is_left_alone(postgres):
    empty = Server(postgres.new_database())
    for use in (read_reports, lambda server: open_eraser(server).__enter__()):
        with pytest.raises(StoreError, match="holds no record"):
            use(empty)
    postgres.run("CREATE SCHEMA seamline; CREATE TABLE seamline.traces ()", empty.url)
    with pytest.raises(StoreError, match="is not a Seamline record"):
        Record(empty)
    with pytest.raises(StoreError, match="has the encoding LATIN1"):
        Record(Server(postgres.new_database("TEMPLATE template0 ENCODING 'LATIN1'")))


def test_a_bad_url_names_its_cause_and_never_its_password(postgres):
    [closed] = free_ports(1)
    for url, cause, is_passing in (
        (postgres.url("nothing"), 'database "nothing" does not exist', False),
        (postgres.url().replace(PASSWORD, PASSWORD + "s"), "password authentication failed", False),
        (postgres.url().replace(PASSWORD, PASSWORD + "%zz"), "invalid percent-encoded token", False),
        (postgres.url() + f"?password={PASSWORD}%00", "forbidden value", False),
        (postgres.url() + "?sslmod=require", 'parameter: "sslmod"', False),
        (postgres.url().replace(f":{postgres.port}/", f":{closed}/"), "Connection refused", True),
    ):
        with pytest.raises(StoreError, match=cause) as failed:
            Record(Server(url))
        assert (isinstance(failed.value, UnreachableError), PASSWORD in str(failed.value)) == (
            is_passing,
            False,
        )


def test_a_role_that_may_only_read_can_look_and_no_more(postgres, record, server):
    analysed(record, retyped().request())
    postgres.run(f"CREATE ROLE looker LOGIN PASSWORD '{PASSWORD}'")
    grants = (
        "GRANT USAGE ON SCHEMA seamline TO looker; GRANT SELECT ON ALL TABLES IN SCHEMA seamline TO looker"
    )
    postgres.run(grants, server.url)
    looker = Server(server.url.replace("//seamline:", "//looker:"))
    with closing(RecordedRuns(looker)) as runs:
        assert len(FindingFeed(runs, from_start=True).news()) == 1
    assert receipts(looker) == receipts(server) != []
    with pytest.raises(StoreError, match="permission denied"):
        keep(Record(looker), 1, 0)


def test_live_rows_stay_under_the_cap_and_the_oldest_go(server, caplog):
    sizes = []
    with closing(Record(server, SMALL)) as record:
        for number in range(70):
            keep(record, number, number, size=60_000)
            record.tidy(number)
            sizes += record.connection.execute("SELECT sum(octet_length(body)) FROM texts").fetchone()
        assert 0.7 * CAP < min(sizes[40:]) <= max(sizes) <= CAP
        assert [bool(record.history.steps("", f"{each:032x}")) for each in (0, 30, 50, 69)] == [0, 0, 1, 1]
        tidy(record, 10**9)
        record.tidy(10**9)
        assert record.size == 0
        assert len(record.connection.execute("SELECT 1 FROM sizes").fetchall()) < 20
    assert "the oldest runs leave it early" in caplog.text


def test_receipts_have_a_size_of_their_own(server, caplog):
    with closing(Record(server, Settings(receipt_mib=1))) as record:
        fill(record, 1)
        columns = ", ".join(name for name in TABLES["receipts"].names if name not in ("receipt", "id"))
        record.connection.execute(
            f"""INSERT INTO receipts (id, {columns}) SELECT id || n, {columns}
                FROM receipts, generate_series(1, 2500 / (SELECT count(*) FROM receipts)) AS n"""
        )
        tidy(record, 1000)
        ((size,),) = record.connection.execute("SELECT sum(size)::bigint FROM receipts")
    assert 0.9 < size / 2**20 <= 1
    assert "Raise analysis.receipt_mib" in caplog.text


def test_the_round_trips_of_a_trace_do_not_grow_with_its_spans(record):
    def round_trips(spans):
        story, before = retyped(), record.connection.round_trips
        for _ in range(spans):
            story.span("GET /orders", story.root)
        processor = Processor(Settings(), record.history, waits=record.waits)
        with record.transaction():
            with record.savepoint():
                processor.add_traces(story.request().SerializeToString(), 0)
            for report in processor.finish():
                with record.savepoint():
                    record.save(report)
        return record.connection.round_trips - before

    assert round_trips(300) <= round_trips(0) <= 40


def test_a_request_takes_two_round_trips_however_many_traces_it_has(record):
    with record.transaction():
        before = record.connection.round_trips
        with record.savepoint():
            record.history.keep("", [Step(f"{number:02}", "bb") for number in range(50)], 0)
        assert (record.connection.round_trips - before, len(record.open_traces())) == (2, 50)


def test_no_lookup_and_no_analysis_reads_more_as_the_record_grows(record, server):
    """By the server's own count of the rows and index entries that it has read."""
    counted = """SELECT relname, pg_stat_get_xact_tuples_returned(oid) FROM pg_class
                 WHERE relnamespace = 'seamline'::regnamespace AND relname !~ 'sizes'"""

    def reads(db, work):
        before = dict(db.execute(counted))
        work()
        return {name: count - before[name] for name, count in db.execute(counted)}

    def work(number):
        processor = Processor(Settings(), record.history, waits=record.waits)
        for story in (retyped(conversation=f"wanted-{number}"), *leak()):
            processor.add_traces(story.request().SerializeToString(), 0)
        for report in processor.finish():
            record.save(report)

    def measure(number):
        with record.transaction():
            total = reads(record.connection, lambda: work(number))
        with closing(RecordedRuns(server)) as runs, runs.reading() as db:
            runs.reading = lambda: nullcontext(db)
            looked = reads(db, lambda: runs.dossier(*runs.named(f"wanted-{number}", 9, whole=False)))
        assert sum(looked.values()) > 0
        return {name: count + looked[name] for name, count in total.items()}

    small = measure(1)
    for name, table in TABLES.items():
        if name not in ("state", "gone", "outbox", "waits", "receipts"):
            _multiply(record.connection, name, table.names)
    large = measure(2)
    assert {name: count for name, count in large.items() if count > 3 * small[name] + _COPIES / 2} == {}


_COPIES = 100


def _multiply(db, table, names):
    """Copies of every row, as other traces of other people."""
    numbers = {name: f"{name} + 1000 * n" for name in ("trace", "run")}
    texts = {name: f"n || '/' || {name}" for name in ("id", "label", "key", "person", "topic", "trace_id")}
    other = numbers | texts | ({"digest": "n || '/' || digest"} if table == "sightings" else {})
    values = ", ".join(other.get(name, name) for name in names)
    db.execute(f"INSERT INTO {table} SELECT {values} FROM {table}, generate_series(1, {_COPIES}) AS n")
