"""Contracts that covered nothing. One with a misspelt agent would otherwise pass for one that was kept."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from seamline.processor.report import Report
from seamline.processor.settings import Settings


def idle_contracts(settings: Settings, reports: Sequence[Report]) -> Iterator[str]:
    edges = {(each.sender, each.receiver) for report in reports for each in report.handoffs}
    edges |= {each.edge for report in reports for each in report.findings if each.edge}
    for index, contract in enumerate(settings.contracts):
        if not any(contract.covers(*edge) for edge in edges):
            nearest = get_close_matches(contract.edge, sorted(map(" -> ".join, edges)), 1, 0.8)
            hint = "".join(f" Did you mean {each!r}?" for each in nearest)
            yield f"analysis.contracts[{index}] checked nothing: no handoff matches {contract.edge!r}.{hint}"
