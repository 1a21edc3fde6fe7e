"""`seamline fork`: start at one handoff, with its state edited, and run only what comes after."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import closing, redirect_stdout

from seamline.cli.forking.as_json import fork_json
from seamline.cli.forking.as_text import plan_lines, result_lines
from seamline.cli.forking.flags import add_flags
from seamline.cli.forking.plan import Plan, planned
from seamline.cli.inputs import UnusableError, refuse, show, write_file
from seamline.cli.progress import Progress
from seamline.cli.screen import screen
from seamline.cli.terminal import tell, write
from seamline.fork.attempt import attempt, require_guarded, runs_real_tools
from seamline.fork.emitting import regression_test
from seamline.fork.errors import ForkError
from seamline.fork.exporting import Outlet, only_root
from seamline.fork.runner import Allowance, Stop
from seamline.fork.trials import Trial, has_run, outcome
from seamline.processor.inquiry.hop_choice import NoSuchHopError

_NONE_RAN = 1
_INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    try:
        # The user's code may print, and standard output is ours.
        with redirect_stdout(sys.stderr):
            plan = planned(arguments)
        _announce(arguments, plan)
        allowance, status = Allowance(arguments.max_calls), 0
        if not arguments.dry_run:
            with redirect_stdout(sys.stderr):
                status = _try(arguments, plan, allowance)
        if arguments.format == "json":
            show(fork_json(plan, arguments.failed_if, allowance))
        elif plan.trials[0].outcomes:
            show("\n".join(result_lines(screen(), plan, arguments.failed_if, allowance)) + "\n")
        if arguments.emit_test and not arguments.dry_run and not status:
            _emit(arguments, plan)
    except (UnusableError, ForkError, NoSuchHopError) as error:
        return refuse(error)
    return status


def _announce(arguments: argparse.Namespace, plan: Plan) -> None:
    text = "\n".join(plan_lines(screen(), plan, arguments.max_calls)) + "\n"
    if arguments.format == "json":
        write(sys.stderr, text)
    else:
        show(text)
    if arguments.dry_run:
        return
    require_guarded(plan.coverage, plan.terms, "Name each with --allow, or add --allow-unguarded.")
    if plan.estimate > arguments.max_calls:
        raise UnusableError(
            f"about {plan.estimate:,} model calls would pass the cap of {arguments.max_calls:,}. "
            "Ask for fewer attempts, or raise --max-calls."
        )
    if arguments.emit_test and arguments.emit_test.is_file():
        raise UnusableError(f"{arguments.emit_test} is there already. Remove it, or name another file.")


def _try(arguments: argparse.Namespace, plan: Plan, allowance: Allowance) -> int:
    """What was paid for is still shown if the rest cannot be had."""
    resource, mask = plan.judge.handoff.opened_by.source.resource, plan.judge.masker.mask
    try:
        with (
            closing(Outlet(arguments.export)) as outlet,
            Progress("attempts", plan.times * len(plan.trials)) as progress,
        ):
            for trial in _rounds(plan):
                edits = [plan.masked(each) for each in trial.edits]
                made = attempt(trial.point, edits, plan.runner, plan.terms, allowance, resource, mask)
                trial.outcomes.append(outcome(plan.judge, trial.point, made, arguments.failed_if))
                for problem in outlet.send(only_root(made) if plan.veil.is_drawn else made):
                    progress.warn(problem)
                progress.advance()
                if made.result.stop is Stop.CAPPED and allowance.used >= allowance.most:
                    break
    except ForkError as error:
        return refuse(ForkError(plan.masked(str(error))))
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0 if any(has_run(each.attempt) for trial in plan.trials for each in trial.outcomes) else _NONE_RAN


def _rounds(plan: Plan) -> Iterator[Trial]:
    """Round by round, so that a cap or an interruption leaves each trial about as many attempts."""
    return (trial for _ in range(plan.times) for trial in plan.trials)


def _emit(arguments: argparse.Namespace, plan: Plan) -> None:
    trial = plan.trials[0]
    best = min(trial.outcomes, key=lambda each: (not has_run(each.attempt), each.failed is True))
    options = {
        "entry": arguments.entry,
        "model_url": arguments.model_url,
        "model": arguments.model,
        "api_key_env": arguments.model_url and arguments.api_key_env,
        "allow": list(plan.terms.allowed),
        "results": plan.terms.results,
        "allow_unguarded": plan.terms.allow_unguarded,
    }
    text = regression_test(trial.point, best.attempt, options, plan.judge.masker.mask)
    write_file(arguments.emit_test, text)
    if runs_real_tools(plan.coverage, plan.terms):
        tell("warning", "the test runs real tools, as this fork did, and so refuses to start on stand-ins.")
    if best.failed and plan.judge.judgeable:
        tell("warning", "the failure came back in this fork, and the test expects just what the fork did.")
    tell("note", f"wrote {arguments.emit_test}. It holds the snapshot, with emails and secrets masked.")
