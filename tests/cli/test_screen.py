import subprocess
from argparse import ArgumentParser, Namespace

import pytest

from seamline.cli import blame
from seamline.cli.screen import command


def as_parsed(line):
    split = subprocess.run(["bash", "-c", f"printf '%s\\0' {line}"], capture_output=True, check=True)
    parser = ArgumentParser()
    blame.add_arguments(parser)
    return parser.parse_args(split.stdout.decode().split("\0")[2:-1])


@pytest.mark.parametrize("odd", ["plain", "-7", "--at", "a  b", "it's $1", "\x1b[2J\u202e'\\", "会计"])
def test_a_command_means_to_a_shell_what_it_was_given(odd):
    source = Namespace(files=[odd], data=None, config=None)
    line = command(source, "blame", odd, odd, flags=["--full", "--format", "json"], pick=2)
    got = as_parsed(line)
    assert (got.name, got.value, got.files) == (odd, odd, [odd])
    assert (got.full, got.format, got.pick) == (True, "json", 2)
    assert line.isprintable()
