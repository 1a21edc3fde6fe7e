"""Puts an overview and some of its runs into one HTML file that needs nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from seamline import __version__
from seamline.cli.cost_text import spend_cells
from seamline.cli.html.discretion import FileVeil, Leaks
from seamline.cli.html.flow import Gap, Hop, Remark, flow
from seamline.cli.html.graph import laid_out
from seamline.cli.html.trails import Followed, trails
from seamline.cli.lookup import moment
from seamline.processor.cost.figures import money
from seamline.processor.diff_text import tally
from seamline.processor.display import counted, one_line
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.explanation import Explanation, explain
from seamline.processor.inquiry.overview import Edge, Overview, overview
from seamline.processor.lineage import Origin
from seamline.processor.report import Finding, Notice, Report, Severity

_MOST_HOPS = 400
"""In a whole page, unless that leaves a run with fewer than `_FEWEST_HOPS`."""
_FEWEST_HOPS = 20
_MOST_FINDINGS = 30
_LONGEST_TEXT = 4000
_SEVERITIES = list(Severity)


@dataclass(frozen=True)
class RunView:
    number: int
    report: Report
    summary: Overview
    explanation: Explanation
    findings: list[Finding]
    """The one at which the run diverged, and then the worst."""
    flow: list[Hop | Remark | Gap]
    hops: dict[str, Hop]
    """Those in the flow, by id."""
    trails: list[Followed]
    notices: list[Notice]

    @property
    def anchor(self) -> str:
        return f"run{self.number}"

    def place_of(self, edge: Edge) -> str:
        """The part of the run's page that says most about one of its edges."""
        hops = (each.handoff for each in self.hops.values())
        own = (hop for hop in hops if (hop.sender, hop.receiver, hop.verdict) == (*edge.ends, edge.verdict))
        return next((f"hop{hop.hop}" for hop in own), "findings" if edge.failures else "flow")


def run_view(number: int, dossier: Dossier, leaks: Leaks, *, among: int, failed: bool) -> RunView:
    veil = FileVeil(dossier, leaks)
    report = veil.report(dossier.report)
    steps = flow(dossier, report, veil, max(_FEWEST_HOPS, _MOST_HOPS // among))
    unseen = (hop.unknown for hop in report.handoffs if hop.unknown)
    told = leaks.masked(replace(explain(dossier, failed=failed, veil=veil), timeline=(), other_findings=()))
    notices = {each.kind: each for each in (*unseen, *told.notices)}
    first = told.divergence.finding.id if told.divergence else ""
    findings = sorted(report.findings, key=lambda each: (each.id != first, -_SEVERITIES.index(each.severity)))
    return RunView(
        number,
        report,
        overview([(0, report)], 1, failed=failed),
        told,
        findings[:_MOST_FINDINGS],
        steps,
        {each.handoff.id: each for each in steps if isinstance(each, Hop)},
        trails(dossier, veil),
        list(notices.values()),
    )


def page(summary: Overview, runs: Sequence[RunView], *, filters: Sequence[str], has_leaks: bool) -> str:
    """All ASCII, so that it survives any mail or ticket system, and any terminal."""
    style, script = (_asset(name) for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    ours = {"style": Markup(style), "script": Markup(script), "policy": Markup(policy)}
    template = _environment().get_template("page.html")
    text = template.render(summary=summary, runs=runs, filters=filters, has_leaks=has_leaks, **ours)
    return text.encode("ascii", "xmlcharrefreplace").decode()


def _asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("ascii")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted, line=one_line, moment=moment, money=money, number="{:,}".format, tally=tally
    )
    environment.globals.update(laid_out=laid_out, spend_cells=spend_cells, origin=Origin, version=__version__)
    return environment


def _as_text(value: object) -> object:
    """Every value passes here before it is escaped, so no template can forget a control character."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    text = value if len(value) <= _LONGEST_TEXT else value[: _LONGEST_TEXT - 1] + "…"
    lines = text.replace("\r\n", "\n").replace("\t", "  ").split("\n")
    return "\n".join(one_line(line, 6 * len(line)) for line in lines)
