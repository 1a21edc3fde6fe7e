"""Runs a fork from a snapshot, for a test. `seamline fork --emit-test` writes such tests."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from seamline.fork.attempt import Terms, attempt, require_guarded, runs_real_tools
from seamline.fork.choosing import KEY_VARIABLE, chosen_runner
from seamline.fork.errors import ForkError
from seamline.fork.guard import Call
from seamline.fork.locating import stand_ins
from seamline.fork.runner import Allowance
from seamline.fork.snapshot_file import from_text
from seamline.processor.documents import parse
from seamline.processor.masking import Masker
from seamline.processor.offline import KEY

URL_VARIABLE = "SEAMLINE_MODEL_URL"

mask = Masker(KEY).mask
"""A record's key is not for sharing, so a test masks as the reading of a file does."""


@dataclass(frozen=True)
class Forked:
    """Emails and secrets are masked, as they are in the snapshot."""

    calls: list[tuple[str, Any]]
    """Each tool's name and its arguments, in order, with those that were held."""
    answer: str
    stop: str
    """`answered`, `handed_over`, `held`, `capped`, `paused` or `failed`."""
    error: str


def fork(
    snapshot: str,
    *,
    entry: object = None,
    model_url: str | None = None,
    model: str | None = None,
    api_key_env: str = KEY_VARIABLE,
    allow: Collection[str] = (),
    results: Mapping[str, str] | None = None,
    allow_unguarded: bool = False,
    max_calls: int = 50,
) -> Forked:
    """The arguments are the command's flags. `entry` may also be the object itself. Nothing is exported."""
    point, terms = from_text(snapshot), Terms(allow, results or {}, allow_unguarded)
    url = model_url if entry is not None else os.environ.get(URL_VARIABLE) or model_url
    runner = chosen_runner(entry, url, model, api_key_env, terms)
    coverage = runner.coverage(point)
    require_guarded(coverage, terms, "Name them in allow, or set allow_unguarded.")
    if stand_ins(point) and runs_real_tools(coverage, terms):
        raise ForkError(
            "the snapshot has stand-ins for email addresses or secrets, and no real tool may be given those. "
            "Write in values that are safe to use, or supply results."
        )
    made = attempt(point, (), runner, terms, Allowance(max_calls), mask=mask)
    calls = [(call.tool, shared_arguments(call)) for call in made.calls]
    return Forked(calls, mask(made.result.answer), made.result.stop.value, mask(made.result.error))


def shared_arguments(call: Call) -> Any:
    return parse(mask(call.arguments).strip() or "{}")
