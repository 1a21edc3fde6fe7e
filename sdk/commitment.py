"""What a sender says of its own work, and what it lets the receiver use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from seamline.sdk import mishaps, spans, text
from seamline.sdk.settings import Output
from seamline.semconv import attributes as keys

_TEXTS = {
    "task": keys.COMMITMENT_TASK,
    "outcome": keys.COMMITMENT_OUTCOME,
    "state": keys.COMMITMENT_STATE,
    "owner": keys.COMMITMENT_OWNER,
    "next_action": keys.COMMITMENT_NEXT_ACTION,
}
_LISTS = {
    "evidence": keys.COMMITMENT_EVIDENCE,
    "verified": keys.COMMITMENT_VERIFIED,
    "uncertain": keys.COMMITMENT_UNCERTAIN,
    "blockers": keys.COMMITMENT_BLOCKERS,
}
_GRANTS = {
    "tools": keys.SCOPE_TOOLS,
    "permissions": keys.SCOPE_PERMISSIONS,
    "memory_stores": keys.SCOPE_MEMORY_STORES,
    "environment_variables": keys.SCOPE_ENVIRONMENT_VARIABLES,
}


@dataclass(frozen=True)
class Commitment:
    task: str = ""
    outcome: str = ""
    """What the work was expected to produce."""
    state: Literal["", "pending", "in_progress", "done", "blocked", "failed"] = ""
    evidence: Sequence[str] = ()
    verified: Sequence[str] = ()
    uncertain: Sequence[str] = ()
    blockers: Sequence[str] = ()
    owner: str = ""
    next_action: str = ""


@dataclass(frozen=True)
class Scope:
    """None limits nothing, and an empty list grants nothing."""

    tools: Sequence[str] | None = None
    permissions: Sequence[str] | None = None
    memory_stores: Sequence[str] | None = None
    environment_variables: Sequence[str] | None = None
    """Names only."""


def fields_of(commitment: object) -> dict[str, Any]:
    texts = {name: text.whole(_field(commitment, name)) for name in _TEXTS}
    return texts | {name: text.array(key, _field(commitment, name)) for name, key in _LISTS.items()}


def describe_commitment(attributes: spans.Attributes, output: Output, fields: Mapping[str, Any]) -> None:
    for name, key in _TEXTS.items():
        spans.put(attributes, output, key, fields[name])
    if output.content:
        attributes.update({key: fields[name] for name, key in _LISTS.items() if fields[name]})


def describe_scope(attributes: spans.Attributes, scope: object) -> None:
    for name, key in _GRANTS.items():
        if (given := _field(scope, name)) is not None:
            granted = text.items(given, keys.MAX_ITEMS + 1)
            if len(granted) <= keys.MAX_ITEMS:
                attributes[key] = text.array(key, granted)
            else:  # With a part of the list, the use of the rest would look like excess.
                mishaps.warn(f"a scope with over {keys.MAX_ITEMS} {name} is not recorded")


def _field(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
