"""Runs a fork in the user's own code. See docs/fork-code.md."""

from seamline.fork.entries.entry_runner import EntryRunner
from seamline.fork.entries.interception import intercepting
from seamline.fork.entries.loading import load
from seamline.fork.runner import Runner


def runner_for(entry: str | object) -> Runner:
    """`entry` is `module:name`, `file.py:name`, or the object itself."""
    if not isinstance(entry, str):
        return EntryRunner(entry)
    with intercepting():
        return EntryRunner(load(entry))
