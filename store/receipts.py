"""A receipt for each handoff: when, who, the input's hash and the verdict.

Receipts are in the record's file, so that they commit with a run's results. They hang from no trace, so they
outlive it, and each names its own user and run ids so that an erasure can still find it.
"""

import hmac
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from hashlib import sha256

import orjson

from seamline.processor.report import HandoffReport, Report, Severity
from seamline.processor.settings import Content, Settings
from seamline.store.connection import Connection
from seamline.store.labels import LINK, RUN, USER

PLAIN, KEYED = "sha256:", "hmac-sha256:"

LATEST_TIME = 2**63 - 1
_SHA256 = re.compile("[0-9a-f]{64}")
_ID_LENGTH = 128
# Where a report's payload was cut, in the first format.
_CLIPPED = 8000

_Trace = tuple[int, float, str]
"""Its row, its arrival and its labels."""


@dataclass(frozen=True)
class Receipt:
    time: int
    """When the handoff began, in Unix nanoseconds on the spans' clock."""
    tenant: str
    run: str
    sender: str
    receiver: str
    mode: str
    verdict: str
    first_verdict: str
    """The one that its added span has, which is never revised."""
    findings: str
    """The kinds of the warnings and errors that start here, with spaces between."""
    commitment: str
    input_hash: str
    message_id: str
    trace_id: str
    id: str
    """Also the id of its added span."""


COLUMNS = tuple(each.name for each in fields(Receipt))


class HashKey:
    """Turns a plain hash into one that only a holder of the secret can test a guess against."""

    def __init__(self, secret: bytes) -> None:
        self._key = hmac.digest(secret, b"seamline receipts", "sha256")
        self.prefix = f"{KEYED}{sha256(self._key).hexdigest()[:8]}:"
        """It tells a wrong key from a wrong payload."""

    def keyed(self, input_hash: str, receipt_id: str) -> str:
        # With the id, or anyone who can get a guess handed over could compare the two receipts.
        if not input_hash.startswith(PLAIN):
            return input_hash
        return self.prefix + hmac.digest(self._key, f"{receipt_id}:{input_hash}".encode(), "sha256").hex()


def hash_key(settings: Settings, record_key: bytes) -> HashKey | None:
    """None where hashes are kept plain."""
    if settings.receipt_key:
        return HashKey(settings.receipt_key.encode(errors="replace"))
    return None if settings.record_content is Content.FULL else HashKey(record_key)


def receipts_of(report: Report, key: HashKey | None = None) -> list[Receipt]:
    """From a report that has not been redacted."""
    kinds: dict[str | None, set[str]] = {}
    for finding in report.findings:
        if finding.severity is not Severity.INFO:
            kinds.setdefault(finding.handoff_id, set()).add(finding.kind)
    return [
        Receipt(
            min(each.place.start, LATEST_TIME),
            report.tenant,
            report.id,
            each.sender,
            each.receiver,
            each.mode.value,
            each.verdict.value,
            each.verdict.value,
            " ".join(sorted(kinds.get(each.id, ()))),
            each.commitment.state if each.commitment else "",
            key.keyed(_plain(each), each.id) if key else _plain(each),
            each.message_id[:_ID_LENGTH],
            each.place.trace_id,
            each.id,
        )
        for each in report.handoffs
    ]


def _plain(handoff: HandoffReport) -> str:
    # A declared digest is whatever the application wrote there, and may be content.
    digest = handoff.input_digest.lower()
    return PLAIN + digest if _SHA256.fullmatch(digest) else ""


_REVISED = "run, user, labels, other_trace, sender, receiver, verdict, findings, commitment, message_id, time"
_INSERT = f"""INSERT INTO receipts ({", ".join(COLUMNS)}, user, labels, other_trace, arrival)
              VALUES ({", ".join("?" * (len(COLUMNS) + 4))})"""
_UPSERT = f"""{_INSERT} ON CONFLICT DO UPDATE
              SET {", ".join(f"{name} = excluded.{name}" for name in _REVISED.split(", "))},
                  input_hash = coalesce(nullif(excluded.input_hash, ''), receipts.input_hash)"""


def write_receipts(
    db: Connection, report: Report, receipts: Iterable[Receipt], gone: Collection[tuple[str, str]]
) -> None:
    """`gone` are the trace and id of handoffs that the run was thought to have before."""
    sides = {each.id: [side.span_id for side in (each.had, each.got) if side] for each in report.handoffs}
    known: dict[str, _Trace] = {}
    rows = [
        (*astuple(each), report.user, *_ties(db, each, sides[each.id], report.trace_ids, known))
        for each in receipts
    ]
    # A run that has passed a limit is judged no more, and what was known of it stands.
    db.executemany(_UPSERT if report.checked else f"{_INSERT} ON CONFLICT DO NOTHING", rows)
    # One whose other side is out of view has not been disproved.
    db.executemany(
        """DELETE FROM receipts WHERE trace_id = ? AND id = ? AND tenant = ?
           AND (other_trace = '' OR other_trace IN (SELECT value FROM json_each(?)))""",
        [(*each, report.tenant, _listed(report.trace_ids)) for each in gone],
    )
    if len(report.trace_ids) > 1:
        # A later trace can be the first to say whose the run is.
        db.executemany(
            """UPDATE receipts SET run = ?1, user = ?2
               WHERE trace_id = ?3 AND tenant = ?4 AND user IN ('', ?2) AND (run, user) != (?1, ?2)""",
            [(report.id, report.user, trace_id, report.tenant) for trace_id in report.trace_ids],
        )


def _ties(
    db: Connection, receipt: Receipt, sides: Sequence[str], trace_ids: Sequence[str], known: dict[str, _Trace]
) -> tuple[str, str, float]:
    """Its trace's labels, the trace of its other side if that is another, and when its trace arrived."""
    if receipt.trace_id not in known:
        query = "SELECT trace, arrival FROM traces WHERE tenant = ? AND id = ?"
        ((trace, arrival),) = db.execute(query, (receipt.tenant, receipt.trace_id))
        query = "SELECT label FROM labels WHERE trace = ? AND label NOT GLOB ? AND label != ? ORDER BY label"
        rows = db.execute(query, (trace, f"{LINK}*", RUN + receipt.run))
        known[receipt.trace_id] = (trace, arrival, _listed(label for (label,) in rows))
    trace, arrival, labels = known[receipt.trace_id]
    other = None
    if len(trace_ids) > 1:
        query = """SELECT id FROM traces CROSS JOIN steps USING (trace)
                   WHERE tenant = ? AND id IN (SELECT value FROM json_each(?)) AND trace != ?
                   AND span_id IN (SELECT value FROM json_each(?))"""
        other = db.execute(query, (receipt.tenant, _listed(trace_ids), trace, _listed(sides))).fetchone()
    return labels, other[0] if other else "", arrival


def labelled(
    db: Connection, labels: Collection[str], trace_id: str = ""
) -> Iterator[tuple[str, str, set[str]]]:
    """Tenant, id and labels of each trace with a receipt that has any of these labels, or this trace id."""
    marked = "IN (SELECT value FROM json_each(?1))"
    query = f"""SELECT DISTINCT tenant, trace_id, other_trace, user, run, labels FROM receipts
                WHERE '{USER}' || user {marked} OR '{RUN}' || run {marked}
                OR (?2 != '' AND ?2 IN (trace_id, other_trace))
                OR EXISTS (SELECT 1 FROM json_each(labels) WHERE value {marked})"""
    for tenant, own, other, user, run, more in db.execute(query, (_listed(labels), trace_id)):
        yield tenant, own, {RUN + run, *([USER + user] if user else []), *orjson.loads(more)}
        if other and other == trace_id:
            yield tenant, other, set()


def of_traces(db: Connection, traces: Collection[tuple[str, str]]) -> list[int]:
    """The rows of the receipts with either side in these traces."""
    names, among = set(traces), "IN (SELECT value FROM json_each(?1))"
    query = f"""SELECT receipt, tenant, trace_id, other_trace FROM receipts
                WHERE trace_id {among} OR other_trace {among}"""
    rows = db.execute(query, (_listed(trace_id for _, trace_id in names),))
    return [row for row, tenant, *sides in rows if any((tenant, side) in names for side in sides)]


def _listed(values: Iterable[object]) -> str:
    return orjson.dumps(list(values)).decode()


def backfill(db: Connection) -> None:
    """Receipts for the handoffs that a record of the first format holds. It reads that format alone."""
    query = "SELECT run, id, user, tenant FROM runs ORDER BY start, run"
    for run, run_id, user, tenant in db.execute(query):
        query = "SELECT id FROM run_traces JOIN traces USING (trace) WHERE run = ?"
        trace_ids = [trace_id for (trace_id,) in db.execute(query, (run,))]
        handoffs, kinds = [], dict[str, set[str]]()
        query = "SELECT is_finding, stage, body FROM results WHERE run = ? ORDER BY rowid"
        for is_finding, stage, body in db.execute(query, (run,)):
            result = orjson.loads(body)
            if not is_finding:
                # Later stages hold stand-ins, whose hash would match no payload.
                handoffs.append((result, stage <= 1))
            elif result["severity"] != "info":
                kinds.setdefault(result["handoff_id"], set()).add(result["kind"])
        for each, is_full in handoffs:
            payload, place = each["payload"], each["place"]
            is_whole = is_full and payload and not (len(payload) == _CLIPPED and payload.endswith("…"))
            receipt = Receipt(
                time=min(place["start"], LATEST_TIME),
                tenant=tenant,
                run=run_id,
                first_verdict=each["verdict"],
                findings=" ".join(sorted(kinds.get(each["id"], ()))),
                commitment="",
                input_hash=PLAIN + sha256(payload.encode()).hexdigest() if is_whole else "",
                message_id="",
                trace_id=place["trace_id"],
                **{name: each[name] for name in ("sender", "receiver", "mode", "verdict", "id")},
            )
            sides = [each[side]["span_id"] for side in ("had", "got") if each[side]]
            db.execute(_INSERT, (*astuple(receipt), user, *_ties(db, receipt, sides, trace_ids, {})))
