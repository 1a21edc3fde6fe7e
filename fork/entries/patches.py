"""Changes to other people's modules and objects, which are all undone together."""

import functools
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from seamline.fork.errors import ForkError

_ABSENT = object()


class Patches:
    def __init__(self) -> None:
        self._undoing = ExitStack()
        self._is_on = True
        self._awaited: dict[str, Callable[[Any], None]] = {}
        sys.meta_path.insert(0, self)
        self._undoing.callback(sys.meta_path.remove, self)

    def undo(self) -> None:
        self._is_on = False
        self._undoing.close()

    def on_undo(self, action: Callable[[], object]) -> None:
        self._undoing.callback(action)

    def set(self, owner: Any, name: str, value: object) -> None:
        before = vars(owner).get(name, _ABSENT)
        setattr(owner, name, value)

        def restore() -> None:
            # An instrumentation may have put its own wrapper around ours, and that has to stay.
            if vars(owner).get(name) is value:
                delattr(owner, name) if before is _ABSENT else setattr(owner, name, before)

        self._undoing.callback(restore)

    def wrap(self, owner: Any, name: str, around: Callable[..., Any]) -> None:
        """`around` is given the original, and then its arguments."""
        original = getattr(owner, name, None)
        if original is None:
            raise ForkError(
                f"this version of the framework has no {owner.__name__}.{name}, so a fork cannot guard it.\n"
                "  docs/fork-code.md lists the versions that are known to work"
            )

        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return around(original, *args, **kwargs) if self._is_on else original(*args, **kwargs)

        self.set(owner, name, wrapper)

    def when_imported(self, module: str, patch: Callable[[Any], None]) -> None:
        """Now, or as soon as it is: code may import a framework in the middle of its work."""
        if module in sys.modules:
            patch(sys.modules[module])
        else:
            self._awaited[module] = patch

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """The import system calls this."""
        spec = PathFinder.find_spec(name, path, target) if name in self._awaited else None
        if spec and spec.loader:

            def execute(original: Callable[[ModuleType], None], module: ModuleType) -> None:
                original(module)
                self._awaited[name](module)

            self.wrap(spec.loader, "exec_module", execute)
        return spec
