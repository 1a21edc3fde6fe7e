"""A fork's plan and its outcomes, for a program."""

import json
import re
from typing import Any

from seamline.cli.forking.plan import Plan
from seamline.cli.json_report import finding_json
from seamline.cli.screen import hop_of
from seamline.fork.calls import CallPair
from seamline.fork.judging import Fate
from seamline.fork.runner import Allowance
from seamline.fork.trials import Outcome, Trial, basis, flips


def fork_json(plan: Plan, pattern: re.Pattern[str] | None, allowance: Allowance) -> str:
    hop, coverage = plan.hop, plan.coverage
    document = {
        "origin": {
            "run": plan.judge.dossier.report.id,
            "hop": hop.hop,
            "sender": hop.sender,
            "receiver": hop.receiver,
        },
        "tools": {
            "guarded": coverage.guarded,
            "handing_over": coverage.handing_over,
            "unguarded": [{"tool": tool, "reason": why} for tool, why in coverage.unguarded],
            "allowed": list(plan.terms.allowed),
        },
        "notes": plan.notes,
        "model_calls": {"estimate": plan.estimate, "cap": allowance.most, "made": allowance.used},
        "failure": basis(plan.judge, pattern),
        "trials": [_trial(plan, trial) for trial in plan.trials],
    }
    return json.dumps(document, indent=2) + "\n"


def _trial(plan: Plan, trial: Trial) -> dict[str, Any]:
    return {
        "edits": list(map(plan.masked, trial.edits)),
        "difference": trial.varied and plan.masked(trial.varied.label),
        "flips": any(flips(trial, plan.trials[0])),
        **dict(zip(("failed", "decided"), trial.failures, strict=True)),
        "calls_differed": trial.departures[0],
        "attempts": [_outcome(plan, each) for each in trial.outcomes],
    }


def _outcome(plan: Plan, outcome: Outcome) -> dict[str, Any]:
    attempt, report = outcome.attempt, plan.judge.dossier.report
    return {
        "run": attempt.run_id,
        "trace_id": attempt.trace_id,
        "stop": attempt.result.stop,
        "error": plan.masked(attempt.result.error) or None,
        "answer": plan.masked(attempt.result.answer),
        "notes": list(map(plan.masked, attempt.result.notes)),
        "model_calls": attempt.model_calls,
        "failed": outcome.failed,
        "findings": {
            fate: [
                finding_json(plan.veil.finding(each), hop_of(report, each))
                for its, each in outcome.comparison.findings
                if its is fate
            ]
            for fate in Fate
        },
        "calls": [_call(plan, pair) for pair in outcome.comparison.calls],
    }


def _call(plan: Plan, pair: CallPair) -> dict[str, Any]:
    either = pair.after or pair.before
    return {
        "agent": either and plan.masked(either.agent),
        "tool": either and plan.masked(either.tool),
        "likeness": pair.likeness,
        "before": pair.before and plan.masked(pair.before.arguments),
        "after": pair.after and plan.masked(pair.after.arguments),
        "handling": pair.after and pair.after.handling,
    }
