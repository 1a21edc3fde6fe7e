"""Which of a run's hops someone means."""

from seamline.processor.diagnostic import edge, name
from seamline.processor.display import counted
from seamline.processor.report import HandoffReport, Report, Verdict
from seamline.processor.steps import Mode

_LISTED = 12


class NoSuchHopError(Exception):
    """The message says why, and lists the hops on lines that are indented."""


def chosen_hop(report: Report, at: str | None = None, *, first: bool = False) -> HandoffReport:
    """By its number or its receiver's name; or else the first broken hop, or the only one.

    Of several hops to one agent, it is the first that is broken, or else the first that is no return. With
    `first`, it is simply the first.
    """
    hops = report.handoffs
    if not hops:
        why = "has not settled yet, so its handoffs are not known" if report.running else "has no handoffs"
        raise NoSuchHopError(f"the run {why}.")
    if at is None:
        fitting = [hop for hop in hops if hop.verdict is Verdict.BROKEN or len(hops) == 1]
        lack = "no hop is broken"
    else:
        at = at.strip()
        fitting = (
            [hop for hop in hops if str(hop.hop) == at]
            or [hop for hop in hops if hop.receiver == at]
            or [hop for hop in hops if hop.receiver.casefold() == at.casefold()]
        )
        lack = (
            f"the run has {counted(len(hops), 'hop')}" if at.isdecimal() else f"no hop goes to '{name(at)}'"
        )
    if not fitting:
        rows = [f"  {hop.hop}  {edge(hop.sender, hop.receiver)}   {hop.verdict}" for hop in hops[:_LISTED]]
        rows += [f"  … and {len(hops) - _LISTED:,} more"] if hops[_LISTED:] else []
        raise NoSuchHopError(
            "\n".join([f"{lack}. Give --at with a hop's number or its receiver's name.", *rows])
        )
    if first:
        return fitting[0]
    return min(fitting, key=lambda hop: (hop.verdict is not Verdict.BROKEN, hop.mode is Mode.RETURN))
