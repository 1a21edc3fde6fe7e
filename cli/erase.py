"""`seamline erase`: erase one user's, run's or trace's data from every store of a sidecar."""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from seamline.cli.data_folder import add_data_flags, add_record_flag, config_parts
from seamline.cli.terminal import tell, write
from seamline.otlp.signals import Signal
from seamline.processor.display import counted, one_line
from seamline.service.erasure import Erasure, TenantError, erase
from seamline.service.erasure_scope import Kind, Subject
from seamline.store.database import StoreError
from seamline.store.place import FILE_NAME, Server
from seamline.store.record_link import read_link

_ITEMS = {Signal.TRACES: "span", Signal.LOGS: "log record", Signal.METRICS: "data point"}
_NOT_FOUND, _FAILED, _UNWIPED = 1, 2, 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--user", type=_id, metavar="ID", help="as in the spans' user.id")
    which.add_argument(
        "--run", dest="run_id", type=_id, metavar="ID", help="a correlation, conversation or session id"
    )
    which.add_argument("--trace", type=_trace_id, metavar="ID", help="a trace id, in hex")
    parser.add_argument("--tenant", help="needed if the id is in several; '' for data with no tenant")
    add_data_flags(parser)
    add_record_flag(parser, dest="record")
    parser.add_argument("--dry-run", action="store_true", help="say what would go, and change nothing")


def run(arguments: argparse.Namespace) -> int:
    if (stores := _stores(arguments)) is None:
        return _FAILED
    data, server = stores
    where = " and ".join(str(each) for each in stores if each)
    given = {Kind.USER: arguments.user, Kind.RUN: arguments.run_id, Kind.TRACE: arguments.trace}
    subject = next(Subject(kind, value) for kind, value in given.items() if value)
    try:
        done = erase(data, subject, arguments.tenant, dry_run=arguments.dry_run, server=server)
    except (StoreError, TenantError, OSError) as error:
        tell("error", str(error))
        return _FAILED
    whose = f"{subject}" + (f" of tenant {arguments.tenant!r}" if arguments.tenant is not None else "")
    if done.is_empty:
        lines = [f"Nothing of {whose} is in {where}. The id is unknown, or its data has already gone."]
    else:
        lines = [
            f"{'Would erase' if arguments.dry_run else 'Erased'} {whose} from {where}:",
            *_erased(done),
        ]
    lines += [*_out_of_reach(done), *(_beside_server(data) if server else ())]
    write(sys.stdout, "".join(one_line(line, 2000) + "\n" for line in lines))
    for name in done.unwiped:
        cause = "it is too large to rebuild while the sidecar runs, or another program is reading it"
        tell("warning", f"fragments may be left in {name}: {cause}. Stop both, and run this again.")
    return _UNWIPED if done.unwiped else _NOT_FOUND if done.is_empty else 0


def _stores(arguments: argparse.Namespace) -> tuple[Path | None, Server | None] | None:
    """None if the config is unusable. A folder that was not asked for counts only if it is this record's."""
    data, server = arguments.data or Path("seamline-data"), arguments.record
    if arguments.config:
        if (config := config_parts(arguments.config, "data", *([] if server else ["record"]))) is None:
            return None
        data, server = arguments.data or config.data, server or config.record.url
    return (None if server and not arguments.data and not read_link(data) else data), server


def _beside_server(data: Path | None) -> Iterator[str]:
    yield "  deleted rows, until PostgreSQL has vacuumed them; its write-ahead log, standbys and backups"
    others = "any other sidecar" if data else "each sidecar"
    yield f"  the journal and refused requests of {others}: run this with its --data too"
    yield "  with journal.kafka, the requests in Kafka: they are still forwarded, until its retention ends"
    if data and (data / FILE_NAME).exists():
        yield f"  {data / FILE_NAME}, from before the record moved: delete it"


def _erased(done: Erasure) -> Iterator[str]:
    parts = zip(done.record, ("trace", "span", "handoff", "finding"), strict=True)
    yield f"  record    {', '.join(counted(*part) for part in parts) if done.record.traces else 'nothing'}"
    yield f"  receipts  {counted(done.receipts, 'receipt') if done.receipts else 'nothing'}"
    yield f"  journal   {_items(done.journal)}"
    yield f"  refused   {_items(done.refused)}"
    if done.traces:
        yield "Traces:"
        shared = "   also another user's: their spans are still forwarded, but it leaves the record whole"
        yield from (f"  {trace}{shared if trace in done.shared else ''}" for trace in done.traces)
    if done.quoting:
        yield "Other traces that hold some of it. Their verdicts stay, without content:"
        yield from (f"  {trace}" for trace in done.quoting)


def _out_of_reach(done: Erasure) -> Iterator[str]:
    yield "Out of reach, and yours to erase:"
    yield "  what backends, webhooks and file exports have already been sent, and backups of this folder"
    yield "  copies inside other traces' own spans" + (", such as those just listed" if done.quoting else "")


def _items(counts: Counter[Signal]) -> str:
    return (
        ", ".join(counted(counts[signal], noun) for signal, noun in _ITEMS.items() if counts[signal])
        or "nothing"
    )


def _id(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the id is empty")
    # Bytes that are not UTF-8 match nothing, and SQLite would refuse them.
    return text.encode(errors="replace").decode()


def _trace_id(text: str) -> str:
    if not re.fullmatch("[0-9a-fA-F]{32}", text):
        raise argparse.ArgumentTypeError(f"a trace id is 32 hex digits, not {text!r}")
    return text.lower()
