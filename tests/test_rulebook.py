"""Every page's examples, run through the real processor."""

import json
from pathlib import Path

import pytest

from seamline.cli.main import main
from seamline.processor.checkup.support import OPT_IN
from seamline.processor.report import FindingKind
from seamline.rulebook.layout import generated
from seamline.rulebook.pages import Plain, kinds, page
from seamline.service.config_file import load_parts
from tests.support.pages import requests_of
from tests.support.story import analysed

ROOT = Path(__file__).parents[1]


def findings_of(rule, example, folder):
    requests = requests_of(rule, example)
    (folder / "config.yaml").write_text(rule.config or "analysis: {}")
    reports = analysed(requests, settings=load_parts(folder / "config.yaml", "analysis").analysis)
    assert reports
    return [finding for report in reports for finding in report.findings]


def rule(capsys, *words):
    with pytest.raises(SystemExit) as stopped:
        main(["rule", *words])
    return stopped.value.code, *capsys.readouterr()


@pytest.mark.parametrize("kind", kinds())
def test_the_bad_example_has_this_finding_and_no_other(kind, tmp_path):
    shown = page(kind)
    (finding,) = findings_of(shown, shown.bad, tmp_path)
    is_backed = shown.language == "python" or shown.config
    assert (finding.kind, finding.severity == "info") == (kind, shown.plain is Plain.INFO and not is_backed)


@pytest.mark.parametrize("kind", kinds())
def test_the_good_example_has_none(kind, tmp_path):
    assert findings_of(page(kind), page(kind).good, tmp_path) == []


def test_every_kind_has_a_page():
    assert kinds() == sorted(FindingKind)


def test_the_pages_and_doctor_agree_on_what_plain_traces_cannot_show():
    declared = {kind for kind in kinds() if page(kind).plain is Plain.NOTHING}
    assert declared | {FindingKind.QUALITY_DROP} == set(OPT_IN)


def test_the_generated_pages_are_fresh():
    files = generated(ROOT)
    assert set((ROOT / "docs/rules").iterdir()) == files.keys()
    for path, text in files.items():
        assert path.read_text("utf-8") == text, f"{path.name} is stale: run `make generate`"


def test_the_command_prints_a_page(capsys):
    status, out, _ = rule(capsys, "Context-Loss")
    assert (status, out.splitlines()[0]) == (0, "context_loss")
    assert "1.4 Loss of conversation history" in out and "```" not in out


def test_the_command_lists_the_kinds(capsys):
    assert [line.split()[0] for line in rule(capsys)[1].splitlines()[1:]] == kinds()
    assert [each["kind"] for each in json.loads(rule(capsys, "--format", "json")[1])] == kinds()


def test_a_misspelt_kind_gets_a_hint(capsys):
    assert rule(capsys, "lop") == (2, "", "error: no kind of finding is called 'lop'. Did you mean loop?\n")
