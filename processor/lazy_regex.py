"""Regular expressions that are compiled when a text first holds one of their hints; see `regex_hints.py`.

We have hundreds, and a run needs a tenth of them.
"""

import re
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, cast

from seamline.processor.regex_hints import Hints, hints

_WITHOUT_A_MATCH: dict[str, Callable[[], Any]] = {
    "search": lambda: None,
    "findall": list,
    "finditer": partial(iter, ()),
}
_ANCHORED = ("match", "fullmatch")
# An anchored match is quicker than a look for hints, which then only puts off compiling: this many times.
_LOOKS_BEFORE_COMPILING = 20


class LazyRegex:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern, self._flags = source, flags
        self._looks = 0

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self._flags)

    @cached_property
    def hints(self) -> Hints:
        return hints(self.pattern, self._flags)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in _ANCHORED and self._looks < _LOOKS_BEFORE_COMPILING and self.hints:
            self._looks += 1
            return self._hinted(name, lambda: None)
        if name in _WITHOUT_A_MATCH and self.hints:
            found = self._hinted(name, _WITHOUT_A_MATCH[name])
        else:
            found = getattr(self.compiled, name)
        # Kept, so that later calls go straight to it.
        vars(self)[name] = found
        return found

    def _hinted(self, method: str, nothing: Callable[[], Any]) -> Callable[..., Any]:
        every = sorted(self.hints, key=len)
        plain = list(filter(str.isascii, every))

        def hinted(text: str, *bounds: int) -> Any:
            if bounds:  # A part of a long text must not cost the whole of it.
                return getattr(self.compiled, method)(text, *bounds)
            for hint in plain if text.isascii() else every:
                if hint in text:
                    return getattr(self.compiled, method)(text)
            return nothing()

        return hinted


def lazy_regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """For a module's constant. It has a pattern's methods, but cannot be passed to the functions of `re`.

    Nor is it a match's `re`: compare their `pattern`.
    """
    return cast(re.Pattern[str], LazyRegex(source, flags))
