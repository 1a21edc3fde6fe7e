"""All that is settled before a fork starts. Whatever would stop it is found here."""

import argparse
from dataclasses import dataclass
from difflib import get_close_matches

from seamline.cli.forking.editor import edited_by_hand
from seamline.cli.forking.flags import times, typed_edits, typed_terms
from seamline.cli.inputs import UnusableError, configured
from seamline.cli.lookup import run_and_archive
from seamline.cli.terminal import tell
from seamline.fork.attempt import Terms, runs_real_tools
from seamline.fork.choosing import chosen_runner
from seamline.fork.edits import edited
from seamline.fork.judging import Judge
from seamline.fork.locating import point_at, stand_ins
from seamline.fork.point import Point
from seamline.fork.restoring import differences
from seamline.fork.runner import Coverage, Runner
from seamline.fork.trials import Trial, expected_calls, labels
from seamline.processor.inquiry.hop_choice import chosen_hop
from seamline.processor.inquiry.veil import Veil
from seamline.processor.report import HandoffReport
from seamline.service.extensions import installed_extensions

_THROUGH_CODE = "In the recording, code called tools for this agent. Only --entry can run that part."
_LEAKED = (
    "Another person's data leaked into this run. Text that could hold it is withheld here, and only the "
    "fork's root span is exported. The model, and an exporter in your own code, get all of it."
)


@dataclass(frozen=True)
class Plan:
    hop: HandoffReport
    judge: Judge
    runner: Runner
    coverage: Coverage
    terms: Terms
    trials: list[Trial]
    """The first has no difference of its own."""
    times: int
    veil: Veil

    def masked(self, text: str) -> str:
        """For any text that is shown."""
        return self.veil(self.judge.masker.mask(text))

    @property
    def notes(self) -> list[str]:
        through_code = [_THROUGH_CODE] if self.judge.acts_through_code else []
        notes = [*self.judge.recorded.caveats, *self.coverage.notes, *through_code]
        return [*map(self.masked, notes), *[_LEAKED] * self.veil.is_drawn]

    @property
    def estimate(self) -> int:
        return expected_calls(self.judge) * self.times * len(self.trials)


def planned(arguments: argparse.Namespace) -> Plan:
    typed, terms, attempts = typed_edits(arguments), typed_terms(arguments), times(arguments)
    with run_and_archive(arguments, arguments.name) as (dossier, archive):
        hop = chosen_hop(dossier.report, arguments.at, first=True)
        recorded, masker = point_at(dossier, hop, archive.unmask), archive.masker()
        is_varied = arguments.vary is not None
        lost = differences(dossier, hop, archive.unmask) if arguments.restore or is_varied else []
    if not lost and (arguments.restore or is_varied):
        raise UnusableError(
            f"nothing was dropped or changed at hop {hop.hop}, so there is nothing to restore."
        )
    edits = [*(lost if arguments.restore else ()), *typed]
    point, made = edited(recorded, edits), labels(edits)
    runner = chosen_runner(
        arguments.entry, arguments.model_url, arguments.model, arguments.api_key_env, terms, arguments.timeout
    )
    if arguments.edit and (by_hand := edited_by_hand(point)) != point:
        point, made = by_hand, (*made, "changed in an editor")
    trials = [Trial(point, made)]
    if is_varied:
        trials += [Trial(each.apply(point), (*made, each.label), each) for each in lost]
    coverage = runner.coverage(point)
    _check_tools(point, coverage, terms)
    handoff, veil = dossier.handoff(hop), Veil(dossier)
    assert handoff, "point_at refuses a hop that cannot be read"
    if arguments.emit_test and veil.is_drawn:
        raise UnusableError(
            "another person's data leaked into this run, and a test would have to hold it. "
            "Leave out --emit-test."
        )
    settings, extensions = configured(arguments.config)[0], installed_extensions()
    judge = Judge(dossier, handoff, recorded, masker, arguments.entry is not None, settings, extensions)
    return Plan(hop, judge, runner, coverage, terms, trials, attempts, veil)


def _check_tools(point: Point, coverage: Coverage, terms: Terms) -> None:
    known = {*coverage.guarded, *coverage.handing_over, *(tool for tool, _ in coverage.unguarded)}
    known |= {tool.name for tool in point.tools} | {call.tool for call in (*point.earlier, *point.later)}
    # Code can make tools that nothing here knows of.
    for name in sorted({*terms.allowed, *terms.results} - known):
        near = "".join(f" Did you mean {each}?" for each in get_close_matches(name, sorted(known), 1))
        tell("warning", f"no tool is known by the name {name!r}.{near}")
    if not stand_ins(point):
        return
    lack = "the record keeps stand-ins for email addresses and secrets"
    way_out = "Fork from the run's telemetry, with --in, to have the real ones."
    if runs_real_tools(coverage, terms):
        raise UnusableError(f"{lack}, and no real tool may be given those. {way_out}")
    tell("warning", f"{lack}, so the fork gets those. {way_out}")
