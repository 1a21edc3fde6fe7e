"""Replicas in one process, on a real PostgreSQL and a stand-in for Kafka, moved one step at a time."""

from collections import defaultdict

import psycopg

from seamline.exporters.added_spans import read_added
from seamline.otlp.envelope import Entry, Envelope
from seamline.otlp.signals import Signal, item_count
from seamline.processor.settings import Settings
from seamline.service.shared_analysis import SharedAnalysis
from seamline.store.database import StoreError
from seamline.store.kafka.reader import Fetched
from seamline.store.place import Server
from seamline.store.record import read_reports
from tests.support.waiting import eventually

OTHER_CONNECTIONS = """FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()
                       AND backend_type = 'client backend'"""
PARTITIONS = [("spans", 0), ("spans", 1)]


class Killed(BaseException):
    """Nothing catches it."""


class Broker:
    def __init__(self):
        self.records = defaultdict(list)
        self.committed = defaultdict(int)
        self.added = []
        self.is_down = False

    def answer(self):
        if self.is_down:
            raise StoreError("no broker answers")

    def append(self, envelopes):
        self.answer()
        self.added += envelopes


class Member:
    gaps = 0

    def __init__(self, broker, owned):
        self._broker, self._next = broker, {each: broker.committed[each] for each in owned}

    def poll(self, _):
        fetched = []
        for partition, first in self._next.items():
            held = self._broker.records[partition]
            fetched += [Fetched(held[offset], partition, offset) for offset in range(first, len(held))]
            self._next[partition] = len(held)
        return fetched

    def commit(self, fetched):
        self._broker.committed.update({each.partition: each.offset + 1 for each in fetched})

    def exhausted(self):
        self._broker.answer()
        return [each for each, at in self._next.items() if at == len(self._broker.records[each])]

    def partitions(self):
        self._broker.answer()
        return PARTITIONS

    def read_again(self, partition, offset):
        return [self._broker.records[partition][offset].envelope]

    def close(self):
        pass


class Bench:
    def __init__(self, url):
        self.url = url
        self._db = psycopg.connect(url, autocommit=True, options="-csearch_path=seamline")
        self.broker, self.replicas = Broker(), []
        self.settings = Settings()

    def replica(self, *numbers, now=0):
        """One that owns these partitions."""
        owned = [PARTITIONS[each] for each in numbers]
        replica = SharedAnalysis(
            lambda _: Member(self.broker, owned), self.broker, Server(self.url), self.settings
        )
        self.replicas.append(replica)
        replica.work(now)
        return replica

    def pair(self):
        return self.replica(0), self.replica(1)

    def kill(self, replica):
        """As the server sees it: the connection ends, whatever it was doing."""
        (pid,) = replica.session.record.connection.execute("SELECT pg_backend_pid()").fetchone()
        self.replicas.remove(replica)
        self.sql(f"SELECT pg_terminate_backend({pid})")
        eventually(lambda: not self.sql(f"SELECT 1 FROM pg_stat_activity WHERE pid = {pid}"))
        replica.close()

    def close(self):
        """It leaves the record empty, which is much quicker than making another."""
        for each in self.replicas:
            each.close()
        eventually(lambda: not self.sql(f"SELECT 1 {OTHER_CONNECTIONS}"))
        for (table,) in self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'seamline'"):
            if table not in ("record_format", "pauses"):
                self.sql(f"DELETE FROM {table}")
        self.sql("DELETE FROM sizes; DELETE FROM pauses; INSERT INTO pauses VALUES (0, 0, 0, 0)")
        self._db.close()

    def produce(self, number, request, at, tenant=""):
        request = request.request() if hasattr(request, "request") else request
        [signal] = [each for each in Signal if isinstance(request, each.request_type)]
        envelope = Envelope(signal, request.SerializeToString(), tenant=tenant, items=item_count(request))
        self.broker.records[PARTITIONS[number]].append(Entry(0, at, envelope))

    def read(self, now):
        """Every replica reads all that it can, and none settles anything."""
        for each in self.replicas:
            each.session.reading.read(now)
            each.session.reading.note_exhausted(now)

    def work(self, *times):
        for now in times:
            for moment in (now, now + 0.3):  # The clock waits for the last of them.
                for each in self.replicas:
                    while each.work(moment):
                        pass

    def sql(self, statement):
        cursor = self._db.execute(statement)
        return cursor.fetchall() if cursor.description else None

    def open_traces(self):
        return self.sql("SELECT count(*) FROM open_traces")[0][0]

    def added(self):
        return [each.span for envelope in self.broker.added for each in read_added(envelope.body)]

    def findings(self):
        return sorted(span.name.removeprefix("finding ") for span in self.added() if "finding" in span.name)

    def reports(self):
        return read_reports(Server(self.url))
