"""Installs the example of docs/extending.md, and uses it as its author would."""

import json
import re
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from seamline.cli.main import main
from seamline.service.extensions import installed_extensions
from tests.support.plots import retyped
from tests.support.story import Story

MANUAL = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
EXAMPLE = dict(re.findall(r"^```(\w+)\n(.*?)^```", MANUAL, re.M | re.S))
DRAFT = "DRAFT: The shop opens at nine."


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays the package out as pip would. `more` is added to the end of its module."""

    def install(more="", zipped=False):
        project = tomllib.loads(EXAMPLE["toml"])["project"]
        site = tmp_path / "site"
        info = site / "acme_seamline-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: 1.0\n")
        lines = []
        for group, points in project["entry-points"].items():
            lines += [f"[{group}]", *map(" = ".join, points.items())]
        (info / "entry_points.txt").write_text("\n".join(lines))
        (site / "acme_seamline.py").write_text(EXAMPLE["python"] + more, encoding="utf-8")
        monkeypatch.syspath_prepend(shutil.make_archive(site, "zip", site) if zipped else site)

    yield install
    sys.modules.pop("acme_seamline", None)


@pytest.fixture
def seamline(tmp_path, capsys):
    def seamline(command, story, *flags):
        traces = tmp_path / "traces.pb"
        traces.write_bytes(story.request().SerializeToString())
        with pytest.raises(SystemExit):
            main([command, str(traces), *map(str, flags)])
        return capsys.readouterr().out

    return seamline


@pytest.fixture
def kinds(seamline):
    def kinds(story, *flags):
        runs = json.loads(seamline("check", story, "--format", "json", *flags))["runs"]
        return [finding["kind"] for run in runs for finding in run["findings"]]

    return kinds


def acme(written, arrives=None):
    """Two agents, in no vocabulary that Seamline knows."""
    story = Story()
    story.root.name = "job"
    story.root.ClearField("attributes")
    for agent, task, answer in [
        ("writer", "Write a notice for the shop.", written),
        ("publisher", arrives or written, "It is up."),
    ]:
        story.span("work", story.root, {"acme.agent": agent, "acme.task": task, "acme.answer": answer})
    return story


def test_without_the_package_its_spans_are_not_understood(seamline):
    assert "no agent spans" in seamline("check", acme(DRAFT))


def test_the_example_prints_what_the_manual_says(install, seamline):
    install()
    assert EXAMPLE["text"] in seamline("check", acme(DRAFT))


def test_the_example_is_quiet_on_a_healthy_run(install, kinds):
    install()
    assert kinds(acme("The shop opens at nine.")) == []


def test_a_built_in_detector_reads_an_outside_dialect(install, kinds):
    install()
    notice = " ".join(f"Aisle {n} closes for {n + 2} days while it is painted." for n in range(1, 20))
    assert kinds(acme(notice, arrives=notice[:300])) == ["truncation"]


def test_an_outside_detector_reads_a_built_in_dialect(install, kinds):
    install()
    writer = Story().agent("writer", "Write a notice for the shop.").say(DRAFT)
    assert kinds(writer.then("publisher").say("It is up.").story) == ["draft_passed_on"]


def test_doctor_uses_an_outside_dialect(install, seamline):
    before = seamline("doctor", acme(DRAFT))
    install()
    assert "1 handoff" not in before
    assert "1 handoff" in seamline("doctor", acme(DRAFT))


def test_a_rule_applies_to_an_outside_kind(install, kinds, tmp_path):
    install()
    config = tmp_path / "seamline.yaml"
    config.write_text("analysis:\n  rules: [{kind: draft_passed_on, severity: off}]\n")
    assert kinds(acme(DRAFT), "--config", config) == []


def test_secrets_are_masked_in_what_an_outside_dialect_reads(install, seamline):
    install()
    out = seamline("check", acme("DRAFT: write to ida.brandvold@fjord.example."), "--format", "json")
    assert ("draft_passed_on" in out, "ida.brandvold" in out) == (True, False)


@pytest.mark.parametrize(
    ("more", "expected"), [("del read.markers", ["draft_passed_on"]), ("read.markers = (b'other.',)", [])]
)
def test_markers_choose_the_requests_that_are_read(install, kinds, more, expected):
    install(more)
    assert kinds(acme(DRAFT)) == expected


def test_an_entry_point_that_cannot_be_loaded_is_named_and_left_out(install, caplog):
    install("del detect")
    extensions = installed_extensions()
    assert (len(extensions.dialects), extensions.detectors) == (1, {})
    assert "draft_passed_on" in caplog.text


@pytest.mark.parametrize("function", ["read", "detect"])
def test_an_extension_that_raises_costs_no_other_finding(install, kinds, function):
    install(f"def {function}(*_): raise RuntimeError")
    assert kinds(retyped()) == ["value_changed"]


def test_a_package_in_an_archive_is_found(install):
    install(zipped=True)
    assert list(installed_extensions().detectors) == ["draft_passed_on"]
