"""Forks every hop of each case, and fails if a request to the model is invalid or is not what was recorded.

A case is as in `benchmarks.parity`. Each hop must give a refusal, or a valid request with no edit, with each
difference restored alone, and with all of them. The first must equal the recorded call: every text, role,
tool call and tool definition, in order. Where `NAME.truth.json` plants a loss or a cut, the last must hold
its evidence.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from benchmarks.parity import Outcome, cases_in
from benchmarks.raw_calls import Part, RawCall, RawCalls, loaded
from seamline.fork.chat_request import NO_RESULT, chat_request
from seamline.fork.edits import edited
from seamline.fork.errors import ForkError
from seamline.fork.locating import point_at
from seamline.fork.restoring import differences
from seamline.fork.snapshot_file import from_text, to_text
from seamline.processor.extension import NO_EXTENSIONS
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.report import HandoffReport
from seamline.processor.settings import Settings
from seamline.receivers.files import read_paths
from seamline.service.archive import AnalysedRuns
from tests.support.strict_chat import faults

_MODEL = "any"
_TRIED_ALONE = 20


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fork_requests", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="searched at every depth")
    cases = []
    for folder in parser.parse_args().folders:
        cases += cases_in(folder) or parser.error(f"{folder} holds no .jsonl or .jsonl.gz file")
    outcome = fork_all(cases)
    counts = (f"{count:7,}  {what}" for what, count in outcome.counts.items())
    print(*outcome.differences, *counts, f"{len(outcome.differences):7,}  faults", sep="\n")
    return int(bool(outcome.differences))


def fork_all(cases: Sequence[Path]) -> Outcome:
    outcome = Outcome()
    for case in cases:
        outcome.counts["cases"] += 1
        outcome.differences += [f"{case}: {fault}" for fault in _case_faults(case, outcome.counts)]
    return outcome


def departures(request: dict[str, Any], recorded: RawCall) -> Iterator[str]:
    """How a request differs from the recorded call."""
    for at, (sent, raw) in enumerate(zip_longest(_parts(request), _in_chat_order(recorded.parts))):
        if sent != raw:
            yield f"part {at} is {sent!r:.200}, and was {raw!r:.200}"
            break
    offered = {tool["function"]["name"]: tool["function"] for tool in request.get("tools", ())}
    if recorded.tools and list(offered) != list(recorded.tools):
        yield f"the tools are {list(offered)}, and were {list(recorded.tools)}"
    for name, (description, schema) in recorded.tools.items():
        tool = offered.get(name, {})
        if tool.get("description", "") != description or (schema and tool.get("parameters") != schema):
            yield f"tool {name} is {tool!r:.300}, and was {(description, schema)!r:.300}"


def _case_faults(case: Path, counts: Counter[str]) -> Iterator[str]:
    stem = case.name.partition(".jsonl")[0]
    paths = [path for path in (case, case.with_name(f"{stem}.logs.jsonl.gz")) if path.exists()]
    requests = list(read_paths(map(str, paths), print))
    runs, raw = AnalysedRuns({"": requests}, Settings(), NO_EXTENSIONS), RawCalls(requests)
    restored: dict[tuple[str, ...], list[str]] = {}
    for key, report in enumerate(runs.reports):
        dossier = runs.dossier(key)
        for hop in report.handoffs:
            counts["hops"] += 1
            try:
                found, request = _hop_faults(runs, dossier, hop, raw, counts)
            except ForkError as refusal:
                counts[
                    f"refused: {str(refusal).splitlines()[0].rpartition('. ')[2].partition(' by ')[0]}"
                ] += 1
                continue
            yield from (f"hop {hop.hop}: {fault}" for fault in found)
            restored.setdefault((hop.sender, hop.receiver), []).append(_words(request))
    truth = case.with_name(f"{stem}.truth.json")
    for fault in json.loads(truth.read_text()).get("faults", ()) if truth.exists() else ():
        if fault["kind"] in ("context_loss", "truncation") and fault.get("edge") and fault.get("evidence"):
            counts[f"planted {fault['kind']}"] += 1
            wanted = [_spaced(each) for each in fault["evidence"]]
            if any(all(each in text for each in wanted) for text in restored.get(tuple(fault["edge"]), ())):
                counts[f"planted {fault['kind']}, restored"] += 1
            else:
                yield f"{fault['kind']}: no restored request holds {fault['evidence']}"


def _hop_faults(
    runs: AnalysedRuns, dossier: Dossier, hop: HandoffReport, raw: RawCalls, counts: Counter[str]
) -> tuple[list[str], dict[str, Any]]:
    """Also the request with everything restored."""
    point = point_at(dossier, hop, runs.unmask)
    found = [] if from_text(to_text(point)) == point else ["its snapshot file does not read back"]
    # A hop whose receiver called no model can still be restored, for the user's own code.
    edits = [] if hop.unknown else differences(dossier, hop, runs.unmask)
    tried = [point, *(edit.apply(point) for edit in edits[:_TRIED_ALONE]), edited(point, edits)]
    requests = [chat_request(each, _MODEL) for each in tried]
    found += [fault for request in requests for fault in faults(request)]
    counts["requests"] += len(requests)
    handoff, recorded = dossier.handoff(hop), raw.at(point.origin.span_id)
    if recorded and handoff and handoff.opened_by.start >= handoff.sender.start:
        departed = list(departures(requests[0], recorded))
        counts["compared with the raw call"] += 1
        counts["compared, and equal"] += not departed
        counts["compared, with tools that the raw call does not define"] += bool(point.tools) > bool(
            recorded.tools
        )
        found += departed
    return found, requests[-1]


def _parts(request: dict[str, Any]) -> Iterator[Part]:
    for message in request["messages"]:
        if message["role"] == "tool":
            yield from [] if message["content"] == NO_RESULT else [("result", loaded(message["content"]))]
        elif message["content"]:
            yield message["role"], message["content"]
        for call in message.get("tool_calls", ()):
            yield "call", call["function"]["name"], loaded(call["function"]["arguments"])


def _in_chat_order(parts: list[Part]) -> list[Part]:
    """Some APIs let a model speak between its calls and their results. A chat message has its text first."""
    ordered: list[Part] = []
    for part in parts:
        at = len(ordered)
        while part[0] == "assistant" and at and ordered[at - 1][0] == "call":
            at -= 1
        ordered.insert(at, part)
    return ordered


def _words(request: dict[str, Any]) -> str:
    said = (each["content"] or "" for each in request["messages"])
    asked = (
        call["function"]["arguments"] for each in request["messages"] for call in each.get("tool_calls", ())
    )
    return _spaced(" ".join([*said, *asked]))


def _spaced(text: str) -> str:
    return " ".join(text.casefold().split())


if __name__ == "__main__":
    sys.exit(main())
