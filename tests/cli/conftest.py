"""Runs a command in this process, on stories in a file and in a record."""

import json
from typing import NamedTuple

import pytest

from seamline.cli.main import main
from tests.support.places import in_file, in_record


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def seamline(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")

    def run(*words):
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, words)))
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture(params=[in_file, in_record])
def place(request, tmp_path):
    return lambda *stories: request.param(tmp_path, *stories)
