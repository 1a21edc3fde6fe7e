"""Reports as programs read them. `docs/check.md` lists the fields; add to them, and never take one away."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from seamline.processor.cost.figures import Cost, Spend
from seamline.processor.diagnostic import evidence_sentence
from seamline.processor.report import Fact, Finding, HandoffReport, Notice, Report, Suspect


def json_report(reports: Sequence[Report], notices: Sequence[Notice] = ()) -> str:
    document = {"runs": [_run(report) for report in reports], "notices": [asdict(n) for n in notices]}
    # All ASCII, so that it is the same in any locale, and holds nothing that a terminal would obey.
    return json.dumps(document, indent=2) + "\n"


def _run(report: Report) -> dict[str, Any]:
    hops: dict[str | None, int] = {handoff.id: handoff.hop for handoff in report.handoffs}
    return {
        "id": report.id,
        "tenant": report.tenant,
        "trace_ids": report.trace_ids,
        "forked_from": report.forked_from or None,
        "agents": report.agents,
        "model_calls": report.model_calls,
        "total_tokens": report.total_tokens,
        "cost": _cost(report.cost) if report.cost else None,
        "handoffs": [handoff_json(handoff) for handoff in report.handoffs],
        "findings": [finding_json(finding, hops.get(finding.handoff_id)) for finding in report.findings],
        "suspects": [suspect_json(suspect) for suspect in report.suspects],
        "notices": [asdict(notice) for notice in report.notices],
    }


def suspect_json(suspect: Suspect) -> dict[str, Any]:
    return {**asdict(suspect), "evidence": [evidence_sentence(row) for row in suspect.evidence]}


def _cost(cost: Cost) -> dict[str, Any]:
    return {
        **_spend(cost.total),
        "wasted": _spend(cost.wasted) if cost.wasted else None,
        "agents": [{"agent": each.agent or None, **_spend(each.spend)} for each in cost.agents],
        "edges": [
            {"edge": (each.sender, each.receiver), "turns": each.turns, **_spend(each.spend)}
            for each in cost.edges
        ],
        "models": [
            {
                "model": each.model or None,
                "provider": each.provider or None,
                "price_source": each.price_source,
            }
            | {
                name: figure
                for name, figure in _spend(each.spend).items()
                if name not in ("retries", "seconds")
            }
            for each in cost.models
        ],
        "requests": [
            {"trace_id": each.trace_id, "span_id": each.span_id, **_spend(each.spend)}
            for each in cost.requests
        ],
    }


def _spend(spend: Spend) -> dict[str, Any]:
    """A sum that lacks some calls is never under `usd`, where a program would take it for the whole."""
    whole = spend.usd if spend.is_priced else None
    return {"tokens": spend.tokens, **asdict(spend), "usd": whole, "usd_at_least": spend.usd}


def handoff_json(handoff: HandoffReport) -> dict[str, Any]:
    diff = handoff.diff
    facts = {
        "kept": [_fact(fact) for fact in diff.kept],
        "changed": [{"before": _fact(before), "after": _fact(after)} for before, after in diff.changed],
        "dropped": [_fact(fact) for fact in diff.dropped],
        "added": [_fact(fact) for fact in diff.added],
    }
    return {
        "id": handoff.id,
        "hop": handoff.hop,
        "trace_id": handoff.place.trace_id,
        "sender": handoff.sender,
        "receiver": handoff.receiver,
        "mode": handoff.mode,
        "verdict": handoff.verdict,
        "unknown": asdict(handoff.unknown) if handoff.unknown else None,
        "sent_at": handoff.sent_at or None,
        "received_at": handoff.received_at or None,
        "used_at": handoff.used_at or None,
        "unusual": handoff.unusual,
        "reason": handoff.reason,
        "payload": handoff.payload,
        "tools": handoff.tools,
        "memory_stores": handoff.memory_stores,
        "permissions": handoff.permissions,
        "environment_variables": handoff.environment_variables,
        "message_id": handoff.message_id or None,
        "input_digest": handoff.input_digest or None,
        "commitment": asdict(handoff.commitment) if handoff.commitment else None,
        "diff": {**facts, "tools_gained": diff.tools_gained, "tools_lost": diff.tools_lost},
    }


def _fact(fact: Fact) -> dict[str, Any]:
    return {
        "kind": fact.kind,
        "text": fact.text,
        "field": fact.field,
        "origin": fact.origin,
        "accused": fact.accused,
        "used_in": fact.used_in or None,
    }


def finding_json(finding: Finding, hop: int | None) -> dict[str, Any]:
    return {
        "id": finding.id,
        "kind": finding.kind,
        "severity": finding.severity,
        "agent": finding.agent,
        "edge": finding.edge,
        "hop": hop,
        "trace_id": finding.place.trace_id,
        "span_id": finding.span_id,
        "message": finding.message,
        "evidence": [evidence_sentence(row) for row in finding.evidence],
        "consequence": finding.consequence,
        "fix": finding.fix,
        "fingerprint": finding.fingerprint,
    }
