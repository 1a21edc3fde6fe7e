"""`seamline runs --follow`: each finding as a sidecar records it."""

import argparse
import json
import os
import select
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter

from seamline.cli.data_folder import record_place
from seamline.cli.handles import Handle, handle
from seamline.cli.inputs import UnusableError, show
from seamline.cli.json_report import finding_json
from seamline.cli.lookup import moment
from seamline.cli.screen import command, hop_of, screen
from seamline.cli.terminal import Style, tell
from seamline.processor.diagnostic import name
from seamline.processor.display import one_line
from seamline.processor.inquiry.sieve import Sieve
from seamline.processor.inquiry.veil import veiled
from seamline.processor.report import Finding, Report, Severity
from seamline.store.database import StoreError, UnreachableError
from seamline.store.finding_feed import FindingFeed
from seamline.store.place import Place, Server
from seamline.store.record_schema import FILE_NAME
from seamline.store.recorded_runs import RecordedRuns

_POLL_SECONDS = 0.5

_Found = tuple[int, Report, Finding]
"""A finding, after its run's key and report."""


def follow(arguments: argparse.Namespace, sieve: Sieve) -> None:
    """Until Ctrl-C, or until no one reads the output."""
    if arguments.files:
        raise UnusableError("--follow reads a sidecar's record, and not files. Give its folder with --data.")
    for flag in ("until", "verdict", "limit"):
        if getattr(arguments, flag) is not None:
            raise UnusableError(f"--{flag} is for a list of runs, and does not go with --follow.")
    if (data := record_place(arguments)) is None:
        raise UnusableError("")
    try:
        with suppress(KeyboardInterrupt):
            _follow(arguments, sieve, data, _Reader())
    except StoreError as error:
        raise UnusableError(str(error)) from None


def _follow(arguments: argparse.Namespace, sieve: Sieve, data: Place, reader: "_Reader") -> None:
    is_first = True
    while True:
        identity = _identity(data)
        with closing(RecordedRuns(data)) as runs:
            feed = FindingFeed(runs, from_start=not is_first)
            tell("note", f"following {data}. Ctrl-C stops." if is_first else f"{data} has a new record.")
            earlier = list(_earlier(runs, sieve)) if is_first and arguments.since is not None else []
            # One that came since the feed began is in both.
            told = {(report.tenant, finding.id) for _, report, finding in earlier}
            news = earlier
            while True:
                wanted = (each for each in news if sieve.takes_finding(*each[1:]))
                for key, report, finding in _veiled(runs, wanted):
                    show(_entry(arguments, report, finding, handle(runs, key, report)))
                if reader.leaves():
                    return
                if _identity(data) not in (None, identity):
                    break
                news = [
                    each for each in _news(runs, feed, reader) if (each[1].tenant, each[2].id) not in told
                ]
        is_first = False


def _news(runs: RecordedRuns, feed: FindingFeed, reader: "_Reader") -> list[_Found]:
    try:
        return feed.news()
    except UnreachableError as error:
        tell("warning", f"{error}. Waiting for it.")
    while not reader.leaves():
        with suppress(UnreachableError):
            runs.reconnect()
            break
    return []


def _earlier(runs: RecordedRuns, sieve: Sieve) -> Iterator[_Found]:
    with_findings = replace(sieve, severities=sieve.severities or tuple(Severity))
    for key, report in reversed(list(runs.sifted(with_findings))):
        yield from ((key, report, finding) for finding in report.findings)


def _veiled(runs: RecordedRuns, news: Iterable[_Found]) -> Iterator[_Found]:
    for (key, report), found in groupby(news, itemgetter(0, 1)):
        shown = {each.id: each for each in veiled(report, partial(runs.dossier, key)).findings}
        yield from ((key, report, shown[finding.id]) for *_, finding in found)


def _identity(data: Place) -> tuple[int, int] | None:
    """It changes if the folder is emptied and a sidecar starts on it afresh."""
    if isinstance(data, Server):
        return None
    try:
        found = (data / FILE_NAME).stat()
    except OSError:
        return None
    return (found.st_dev, found.st_ino) if found.st_size else None


def _entry(arguments: argparse.Namespace, report: Report, finding: Finding, short: Handle) -> str:
    if arguments.format == "json":
        run = {"run": report.id, "short_id": short.name, "pick": short.pick, "tenant": report.tenant}
        when = {"time": finding.place.end, "running": report.running}
        return json.dumps({**run, **when, **finding_json(finding, hop_of(report, finding))}) + "\n"
    view = screen()
    whose = f" of tenant {name(report.tenant)}" if report.tenant else ""
    state = ", still running" if report.running else ""
    title = f"{moment(finding.place.end)}   run {one_line(report.id, 80)}{whose}{state}"
    lines = [*view.prose(title, Style.DIM), *view.finding(report, finding)]
    return (
        "\n".join([*lines, *view.next(command(arguments, "explain", short.name, pick=short.pick))[1:]])
        + "\n\n"
    )


class _Reader:
    """Whoever reads standard output. Findings may be hours apart, so a failed write is too late a sign."""

    def __init__(self) -> None:
        try:
            self._output: int | None = sys.stdout.fileno()
        except (AttributeError, OSError):
            self._output = None
        self._was = None if self._output is None else os.fstat(self._output)

    def leaves(self) -> bool:
        """Waits a moment."""
        if self._output is None or self._was is None:
            time.sleep(_POLL_SECONDS)
            return False
        # A write to a closed pipe points the output at nothing.
        if not os.path.samestat(self._was, os.fstat(self._output)):
            return True
        if not hasattr(select, "poll"):
            time.sleep(_POLL_SECONDS)
            return False
        watch = select.poll()
        watch.register(self._output, 0)
        events = [event for _, event in watch.poll(_POLL_SECONDS * 1000)]
        if events == [select.POLLNVAL]:  # macOS cannot poll a terminal.
            time.sleep(_POLL_SECONDS)
            return False
        return bool(events)
