"""Reports as JUnit XML: a test case for each run."""

import re
from collections.abc import Collection, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from seamline.cli.text import Text
from seamline.processor.diagnostic import label
from seamline.processor.display import one_line
from seamline.processor.report import Notice, Report, Severity, Verdict

# XML has no way to write these, not even as references.
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(reports: Sequence[Report], notices: Sequence[Notice], failing: Collection[Severity]) -> str:
    root = Element("testsuites", name="seamline")
    suite = SubElement(root, "testsuite", name="seamline")
    names: dict[str, int] = {}
    for report in reports:
        title = one_line(f"run {report.id}" + (f" of tenant {report.tenant}" if report.tenant else ""))
        # Readers merge cases of one name, and two users can share an id.
        names[title] = names.get(title, 0) + 1
        _run(suite, report, title + (f" ({names[title]})" if names[title] > 1 else ""), failing)
    for notice in notices if not reports else ():
        SubElement(
            SubElement(suite, "testcase", classname="seamline", name=notice.kind),
            "skipped",
            message=notice.message,
        )
    counts = {"tests": len(suite), "errors": 0}
    counts |= {
        name: len(suite.findall(f"testcase/{tag}"))
        for name, tag in (("failures", "failure"), ("skipped", "skipped"))
    }
    suite.attrib.update({name: str(count) for name, count in counts.items()})
    root.attrib.update({name: suite.attrib[name] for name in ("tests", "failures", "errors")})
    indent(root)
    return _ILLEGAL.sub("\ufffd", f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')


def _run(suite: Element, report: Report, title: str, failing: Collection[Severity]) -> None:
    seconds = f"{(report.end - report.start) / 1e9:.3f}"
    case = SubElement(suite, "testcase", classname="seamline", name=title, time=seconds)
    text = Text().run(report)
    if found := [finding for finding in report.findings if finding.severity in failing]:
        more = f" (and {len(found) - 1:,} more)" if found[1:] else ""
        message = f"{label(found[0])} {one_line(found[0].message)}{more}"
        SubElement(case, "failure", message=message, type=one_line(found[0].kind)).text = text
        return
    is_blind = report.handoffs and all(each.verdict is Verdict.UNKNOWN for each in report.handoffs)
    if not report.checked or is_blind:
        causes = [*report.notices, *(each.unknown for each in report.handoffs if each.unknown)]
        SubElement(case, "skipped", message=causes[0].message if causes else "")
    SubElement(case, "system-out").text = text
