"""Regular expressions that are compiled when first used. A run needs a third of the hundreds that we have."""

import re
from functools import cached_property
from typing import Any, cast


class LazyRegex:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern, self._flags = source, flags

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self._flags)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        # Kept, so that later calls go straight to the compiled pattern.
        found = vars(self)[name] = getattr(self.compiled, name)
        return found


def lazy_regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """For a module's constant. It has a pattern's methods, but cannot be passed to the functions of `re`."""
    return cast(re.Pattern[str], LazyRegex(source, flags))
