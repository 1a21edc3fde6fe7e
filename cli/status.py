"""`seamline status`: what a sidecar has taken in, sent on and found, and what is wrong with it."""

import argparse
import json
import sys
import time
from collections.abc import Iterator, Mapping
from typing import Any

from seamline.cli.data_folder import add_data_flags, data_folder
from seamline.cli.terminal import tell, write
from seamline.processor.display import counted, one_line
from seamline.service.status import read_status
from seamline.store.lock import is_held
from seamline.store.record_link import read_link

# A sidecar writes its status every second.
_STALE_SECONDS = 15.0
_LATE_SECONDS = 300.0
_LOSSES = {"retention": "that Kafka deleted unread", "malformed": "that held no OTLP"}
_ITEMS = {"traces": "span", "logs": "log record", "metrics": "data point"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_flags(parser)
    parser.add_argument("--format", choices=["text", "json"], default="text")
    parser.epilog = "Exits 0 if all is well, 1 if something needs attention, and 2 if there is no status."


def run(arguments: argparse.Namespace) -> int:
    arguments.data = data_folder(arguments)
    if arguments.data is None:
        return 2
    try:
        status = read_status(arguments.data)
    except FileNotFoundError:
        tell(
            "error", f"no sidecar has run on {arguments.data}. Give its data folder with --data or --config."
        )
        return 2
    except (OSError, ValueError) as error:
        tell("error", f"cannot read the status in {arguments.data}: {error}")
        return 2
    status = {"is_running": is_held(arguments.data), **status}
    status["record"] = link.record if (link := read_link(arguments.data)) else None
    status["problems"] = list(_problems(status))
    if arguments.format == "json":
        write(sys.stdout, json.dumps(status, indent=2) + "\n")
    else:
        write(sys.stdout, "".join(one_line(line, 1000) + "\n" for line in _lines(status)))
    return 1 if status["problems"] else 0


def _problems(status: Mapping[str, Any]) -> Iterator[str]:
    age = time.time() - status["time"]
    if not status["is_running"]:
        yield f"The sidecar is not running. These figures are from {_span(age)} ago."
    elif age > _STALE_SECONDS:
        yield f"These figures are from {_span(age)} ago. Is the disk full?"
    elif not status["analysis"]["is_up"]:
        yield "Analysis is not running. Forwarding goes on; the log says why."
    if status["obstacle"]:
        yield f"Clients are asked to retry: {status['obstacle']}."
    elif status["journal_room_bytes"] * 4 < status["journal_bytes"]:
        yield f"The journal has room for only {_size(status['journal_room_bytes'])} more."
    if kafka := status["kafka"]:
        if kafka["trouble"]:
            yield f"The lags are out of date: {kafka['trouble']}."
        for reader, reasons in kafka["lost"].items():
            yield from (
                f"{reader} missed {counted(n, 'record')} {_LOSSES[why]}." for why, n in reasons.items()
            )
    analysis = status["analysis"]
    if analysis["lag"]["seconds"] > _LATE_SECONDS:
        yield f"Analysis is {_lag(analysis['lag'])}."
    if analysis["shed_items"] or analysis["shed_traces"]:
        yield "Some telemetry was forwarded without being analysed in full."
    for each in status["exporters"]:
        if not each["is_up"]:
            yield f"{each['name']} takes nothing: {each['last_error']}"
        elif each["lag"]["seconds"] > _LATE_SECONDS:
            yield f"{each['name']} is {_lag(each['lag'])}."
        if lost := sum(count for reason, count in each["dropped"].items() if reason != "unsupported"):
            yield f"{each['name']} will never get {counted(lost, 'item')}."
        if each["refused"]:
            yield f"{each['name']} refused {counted(each['refused'], 'item')}. See `seamline refused`."


def _lines(status: Mapping[str, Any]) -> Iterator[str]:
    analysis = status["analysis"]
    state = "running for" if status["is_running"] else "stopped after"
    yield f"Seamline {status['version']}, {state} {_span(status['time'] - status['started'])}"
    yield f"  listens    gRPC on {status['grpc']}, HTTP on {status['http']}"
    yield "  accepted   " + ", ".join(
        counted(status["accepted"].get(key, 0), noun) for key, noun in _ITEMS.items()
    )
    if status["turned_away"]:
        yield f"  refused    requests: {_listed(status['turned_away'])}"
    if kafka := status["kafka"]:
        yield f"  journal    Kafka at {', '.join(kafka['brokers'])}, group {kafka['group']}"
    else:
        yield f"  journal    {_size(status['journal_bytes'])}, room for {_size(status['journal_room_bytes'])}"
    yield f"  record     {_size(status['record_bytes'])}" + (
        f" in {status['record']}" if status["record"] else ""
    )
    yield f"  analysis   {_lag(analysis['lag'])}, {counted(analysis['open_traces'], 'open trace')}"
    found = _listed(analysis["findings"]) or "no findings"
    yield f"             {counted(analysis['handoffs'], 'handoff')}; {found}"
    trouble = {
        "restarts": "restarts",
        "errors": "errors",
        "shed_items": "items shed",
        "shed_traces": "traces shed",
    }
    if any(analysis[key] for key in trouble):
        yield "             " + _listed(
            {noun: analysis[key] for key, noun in trouble.items() if analysis[key]}
        )
    for each in status["exporters"]:
        yield f"  exporter   {each['name']}"
        refused = f", {each['refused']:,} refused" if each["refused"] else ""
        dropped = f"; dropped {_listed(each['dropped'])}" if each["dropped"] else ""
        yield f"             {_lag(each['lag'])}, {counted(each['sent'], 'item')} sent{refused}{dropped}"
    yield ""
    yield from status["problems"] or ["All is well."]


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _lag(lag: Mapping[str, Any]) -> str:
    if lag["seconds"] < 2:
        return "up to date"
    return f"{_span(lag['seconds'])} behind ({counted(lag['requests'], 'request')})"


def _span(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(0.0, seconds):.0f} s"


def _size(size: int) -> str:
    return f"{size / 2**20:,.1f} MiB"
