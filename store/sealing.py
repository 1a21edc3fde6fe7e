"""Takes content out of a recorded trace, for good. The caller holds the transaction."""

from seamline.processor.redaction import redacted
from seamline.processor.report import Finding, HandoffReport
from seamline.processor.settings import Content
from seamline.processor.stand_ins import masked_value
from seamline.store.connection import Connection
from seamline.store.record_schema import Stage
from seamline.store.report_codec import dump, load, summary_of

STAGES = {Content.FULL: Stage.COOLED, Content.MASKED: Stage.MASKED, Content.NONE: Stage.BARE}

# Of one trace. The rest is withheld, so that no trace holds analysis up for long.
_MOST_MASKED = 2_000_000


def seal(db: Connection, trace: int, level: Content) -> int:
    """Leave what `level` allows. Returns how many characters had to be masked."""
    row, work = (trace,), 0
    db.execute("DELETE FROM headers WHERE trace = ?", row)
    if level is Content.MASKED:
        # A resource is no text, and goes whole: it can name a host, an account or a person.
        # So do tool definitions, which are stored as bytes too.
        query = (
            "SELECT digest, body FROM texts WHERE trace = ? AND typeof(body) = 'text' ORDER BY length(body)"
        )
        for digest, text in db.execute(query, row).fetchall():
            if work < _MOST_MASKED:
                work += len(text)
                db.execute(
                    "INSERT OR IGNORE INTO masked VALUES (?, ?, ?)", (trace, digest, masked_value(text))
                )
    elif level is Content.NONE:
        db.execute("DELETE FROM masked WHERE trace = ?", row)
    if level is not Content.FULL:
        db.execute("DELETE FROM texts WHERE trace = ?", row)
        # These are hashes of sentences, and join only traces that can be read.
        db.execute("DELETE FROM ties WHERE trace = ? AND (key GLOB 'sent:*' OR key GLOB 'got:*')", row)
        work += _redact_results(db, trace, level)
    db.execute("UPDATE traces SET stage = max(stage, ?) WHERE trace = ?", (STAGES[level], trace))
    return work


def _redact_results(db: Connection, trace: int, level: Content) -> int:
    """Results are redacted as they are saved. These were saved under another setting."""
    work = 0
    query = "SELECT run, is_finding, body FROM results WHERE trace = ? AND stage < ?"
    by_run: dict[int, list[tuple[bool, bytes]]] = {}
    for run, is_finding, body in db.execute(query, (trace, STAGES[level])).fetchall():
        by_run.setdefault(run, []).append((is_finding, body))
        work += len(body)
    for run, bodies in by_run.items():
        ((summary,),) = db.execute("SELECT body FROM runs WHERE run = ?", (run,))
        report = redacted(load(summary, bodies), level)
        results: list[HandoffReport | Finding] = [*report.handoffs, *report.findings]
        db.executemany(
            "UPDATE results SET stage = ?, body = ? WHERE trace = ? AND id = ?",
            [(STAGES[level], dump(each), trace, each.id) for each in results],
        )
        db.execute("UPDATE runs SET body = ? WHERE run = ?", (summary_of(report), run))
    return work
