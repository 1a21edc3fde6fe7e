"""Drafted contracts as a config, with the evidence for each term in a comment."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Any

import yaml

from seamline.processor.display import counted
from seamline.processor.drafting import LIMIT_FACTOR, Draft, Term

_LISTS = ("must_arrive", "must_not_arrive", "commitment")

_Line = tuple[bool, str]
"""Whether it is in force, and its text."""


def contracts_yaml(drafts: Sequence[Draft], healthy: int, total: int, least: int) -> str:
    lines = [line for draft in drafts for line in _contract(draft, least)]
    head = [
        f"# Drafted from {counted(healthy, 'healthy run')}, of {total:,} read.",
        "# It says what those runs did. Keep the terms that every run should meet.",
    ]
    if not all(in_force for in_force, _ in lines):
        head += [
            f"# A term is commented out with under {counted(least, 'run')} behind it,",
            f"# or under {least * LIMIT_FACTOR} for receivers, next_phase and budget.",
        ]
    body = [f"    {'' if in_force else '# '}{text}" for in_force, text in lines]
    return "\n".join([*head, "analysis:", "  contracts:", *body, ""])


def _contract(draft: Draft, least: int) -> Iterator[_Line]:
    def is_backed(term: Term) -> bool:
        return term.runs >= least * (LIMIT_FACTOR if term.is_limit else 1)

    yield (
        any(map(is_backed, draft.terms)),
        f"- edge: {_flow(draft.edge)}  # seen in {counted(draft.runs, 'run')}",
    )
    for key in dict.fromkeys(term.key for term in draft.terms):
        terms = [term for term in draft.terms if term.key == key]
        if key in _LISTS:
            yield any(map(is_backed, terms)), f"  {key}:"
            yield from ((is_backed(term), f"    - {_flow(term.value)}{_why(term)}") for term in terms)
        elif key == "schema":
            block = yaml.safe_dump(terms[0].value, sort_keys=False, default_flow_style=None, width=inf)
            texts = [f"  {key}:{_why(terms[0])}", *(f"    {line}" for line in block.splitlines())]
            yield from ((is_backed(terms[0]), text) for text in texts)
        else:
            yield is_backed(terms[0]), f"  {key}: {_flow(terms[0].value)}{_why(terms[0])}"


def _why(term: Term) -> str:
    return f"  # {term.reason} in {counted(term.runs, 'run')}"


def _flow(value: Any) -> str:
    listed: str = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=inf
    )
    return listed.strip()[1:-1]
