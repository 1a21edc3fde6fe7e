"""Runs a fork from a snapshot, for a test. `seamline fork --emit-test` writes such tests."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from seamline.fork.attempt import Terms, attempt, require_guarded
from seamline.fork.choosing import KEY_VARIABLE, chosen_runner
from seamline.fork.runner import Allowance
from seamline.fork.snapshot_file import from_text
from seamline.processor.documents import parse

URL_VARIABLE = "SEAMLINE_MODEL_URL"


@dataclass(frozen=True)
class Forked:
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
    require_guarded(runner.coverage(point), terms, "Name them in allow, or set allow_unguarded.")
    made = attempt(point, (), runner, terms, Allowance(max_calls))
    calls = [(call.tool, parse(call.arguments.strip() or "{}")) for call in made.calls]
    return Forked(calls, made.result.answer, made.result.stop.value, made.result.error)
