"""What a test gets from the `seamline` fixture."""

import re
import shlex
from collections.abc import Collection
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Self

import orjson

from seamline.cli.gate.baseline import accepting, line_for, read_baseline
from seamline.cli.inputs import FAILING, UnusableError, configured, write_file
from seamline.cli.text import Text
from seamline.exporters.otlp_json import encode
from seamline.processor.display import one_line
from seamline.processor.report import Finding, HandoffReport, Report, Severity, Verdict
from seamline.processor.settings import Settings
from seamline.service.archive import AnalysedRuns
from seamline.service.capture import Capture
from seamline.service.extensions import installed_extensions
from seamline.service.kinds import detected_kinds, nearest_kind

_NOTHING = (
    "seamline saw no agent's span in this test, so nothing was checked. Instrument the framework before it "
    "runs, let its spans end within the test, or mark the test seamline(allow_empty=True).\n"
)
_BLIND = (
    "seamline could compare none of this test's handoffs. Turn content capture on, or mark the test "
    "seamline(allow_empty=True).\n"
)


def gate_settings(config: Path | None, baseline: Path | None) -> Settings:
    settings = replace(configured(config)[0], report_cost=False)
    return accepting(settings, read_baseline(baseline)) if baseline else settings


class Gate:
    def __init__(
        self,
        settings: Settings,
        *,
        fail_on: str,
        expect: str | Collection[str] = (),
        allow_empty: bool = False,
    ) -> None:
        """`expect` names the kinds of finding that the test must have."""
        self._expected = {expect} if isinstance(expect, str) else set(expect)
        if fail_on not in FAILING:
            raise UnusableError(f"fail_on is {fail_on!r}, and must be one of {', '.join(FAILING)}.")
        for kind in self._expected.difference(known := detected_kinds() if expect else ()):
            raise UnusableError(f"no kind of finding is called {kind!r}.{nearest_kind(kind, known)}")
        self._settings, self._failing, self._allow_empty = settings, FAILING[fail_on], allow_empty
        self._capture = Capture()

    def __enter__(self) -> Self:
        self._capture.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._capture.stop()

    @property
    def runs(self) -> list[Report]:
        """The analysis of the spans that have ended so far."""
        return self._analysed(failed=False).reports

    @property
    def handoffs(self) -> list[HandoffReport]:
        return [handoff for run in self.runs for handoff in run.handoffs]

    @property
    def findings(self) -> list[Finding]:
        return [finding for run in self.runs for finding in run.findings]

    def complaint(self) -> str:
        """Why the test should fail, or nothing."""
        runs = self._analysed(failed=False).to_show()
        alarms = [each for run in runs for each in run.findings if each.severity is not Severity.INFO]
        faults = [
            each for each in alarms if each.severity in self._failing and each.kind not in self._expected
        ]
        shown = Text(span_ids=False).reports(runs)
        if faults:
            lines = "".join(f"  {line}\n" for line in dict.fromkeys(map(line_for, faults)))
            headline = f"{faults[0].kind}: {one_line(faults[0].message)}"
            return f"{headline}\n\n{shown}\nTo accept it, add to the baseline:\n{lines}"
        if missing := self._expected - {each.kind for each in alarms}:
            return f"seamline expected {', '.join(sorted(missing))}, and found none.\n\n{shown}"
        verdicts = {handoff.verdict for run in runs for handoff in run.handoffs}
        if self._allow_empty or alarms:
            return ""
        if not any(run.checked for run in runs):
            return _NOTHING + (shown if runs else "")
        return f"{_BLIND}\n{shown}" if verdicts == {Verdict.UNKNOWN} else ""

    def account_of_failure(self) -> str:
        """For a test that failed by itself."""
        runs = self._analysed(failed=True).to_show()
        return Text(suspects=True, span_ids=False).reports(runs) if runs else ""

    def save(self, folder: Path, test: str) -> str:
        """Returns a line that says where the spans are."""
        stem = re.sub(r"[^\w.-]+", "_", test.rpartition("/")[2], flags=re.A)[:100]
        path = folder / f"{stem}-{sha256(test.encode(errors='replace')).hexdigest()[:8]}.jsonl"
        lines = (orjson.dumps(encode(request)).decode() + "\n" for request in self._capture.requests())
        try:
            write_file(path, "".join(lines))
        except UnusableError as error:
            return f"\n{error}\n"
        return f"\nTo see more: seamline explain {shlex.quote(str(path))}\n"

    def _analysed(self, *, failed: bool) -> AnalysedRuns:
        spans = {"": self._capture.requests()}
        return AnalysedRuns(spans, self._settings, installed_extensions(), failed=failed)
