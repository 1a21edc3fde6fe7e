"""Keeps every graph in a fork from writing to its real checkpointer, store or cache."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import Any

from seamline.fork.entries.patches import Patches


def intercept(patches: Patches) -> None:
    stand_ins: dict[int, Any] = {}
    kept: list[object] = []  # So that no id is used again.

    def stand_in(real: Any) -> Any:
        if getattr(real, "is_of_a_fork", False):
            return real
        if isinstance(real, import_module("langgraph.cache.base").BaseCache):
            return None
        is_store = isinstance(real, import_module("langgraph.store.base").BaseStore)
        if not is_store and not isinstance(
            real, import_module("langgraph.checkpoint.base").BaseCheckpointSaver
        ):
            return real
        kept.append(real)
        return stand_ins.setdefault(id(real), _store_class()(real) if is_store else _saver_class()())

    def defaults(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each run of a graph, nested or not, settles here what it will use."""
        return tuple(map(stand_in, original(*args, **kwargs)))

    patches.when_imported(
        "langgraph.pregel.main", lambda main: patches.wrap(main.Pregel, "_defaults", defaults)
    )


@cache
def _saver_class() -> type:
    saver = import_module("langgraph.checkpoint.memory").InMemorySaver
    return type("ForkSaver", (saver,), {"is_of_a_fork": True})


@cache
def _store_class() -> type:
    return type("ForkStore", (_Overlay, import_module("langgraph.store.base").BaseStore), {})


class _Overlay:
    """Reads fall through to the real store. Writes and deletions stay in memory."""

    is_of_a_fork = True

    def __init__(self, real: Any) -> None:
        self._real = real
        self._own = import_module("langgraph.store.memory").InMemoryStore()
        self._written: set[tuple[tuple[str, ...], str]] = set()
        self.supports_ttl = real.supports_ttl

    def batch(self, operations: Iterable[Any]) -> list[Any]:
        return [
            self._over(each, self._real.batch([_read_only(each)])[0] if _is_read(each) else None)
            for each in operations
        ]

    async def abatch(self, operations: Iterable[Any]) -> list[Any]:
        return [
            self._over(each, (await self._real.abatch([_read_only(each)]))[0] if _is_read(each) else None)
            for each in operations
        ]

    def _over(self, operation: Any, real: Any) -> Any:
        kind, [own] = type(operation).__name__, self._own.batch([operation])
        if kind == "GetOp":
            return own if (operation.namespace, operation.key) in self._written else real
        if kind == "SearchOp":
            standing = [each for each in real if (each.namespace, each.key) not in self._written]
            return [*own, *standing][: operation.limit]
        if kind == "ListNamespacesOp":
            return sorted({*own, *real})[: operation.limit]
        self._written.add((operation.namespace, operation.key))
        return None


def _is_read(operation: Any) -> bool:
    return type(operation).__name__ in ("GetOp", "SearchOp", "ListNamespacesOp")


def _read_only(operation: Any) -> Any:
    return operation._replace(refresh_ttl=False) if hasattr(operation, "refresh_ttl") else operation
