"""Regular expressions that are compiled when first used. A run needs a third of the hundreds that we have.

One that is used often is then run only on texts that hold one of its hints; see `regex_hints.py`.
"""

import re
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, cast

from seamline.processor.regex_hints import Hints, hints

# Finding the hints costs about as much as this many scans do.
_OFTEN = 100
_WITHOUT_A_MATCH: dict[str, Callable[[], Any]] = {
    "search": lambda: None,
    "findall": list,
    "finditer": partial(iter, ()),
}


class LazyRegex:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern, self._flags = source, flags
        self._scans = 0

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self._flags)

    @cached_property
    def hints(self) -> Hints:
        return hints(self.pattern, self._flags)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self.compiled, name)
        if name in _WITHOUT_A_MATCH:
            self._scans += 1
            if self._scans < _OFTEN:
                return found
            if self.hints:
                found = _hinted(found, self.hints, _WITHOUT_A_MATCH[name])
        # Kept, so that later calls go straight to it.
        vars(self)[name] = found
        return found


def _hinted(scan: Callable[..., Any], found: Hints, nothing: Callable[[], Any]) -> Callable[..., Any]:
    every = sorted(found, key=len)
    plain = [each for each in every if each.isascii()]

    def hinted(text: str, *bounds: int) -> Any:
        if bounds:  # A part of a long text must not cost the whole of it.
            return scan(text, *bounds)
        for hint in plain if text.isascii() else every:
            if hint in text:
                return scan(text)
        return nothing()

    return hinted


def lazy_regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """For a module's constant. It has a pattern's methods, but cannot be passed to the functions of `re`.

    Nor is it a match's `re`: compare their `pattern`.
    """
    return cast(re.Pattern[str], LazyRegex(source, flags))
