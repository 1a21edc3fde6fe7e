"""`sender -> receiver`, and the patterns that stand for agents."""

import re
from fnmatch import fnmatchcase


def edge_ends(edge: str) -> list[str]:
    ends = [end.strip() for end in re.split("->|→", edge)]
    if len(ends) != 2 or not all(ends):
        raise ValueError(f"write an edge as `sender -> receiver`, not {edge!r}")
    return ends


def fits(pattern: str, name: str) -> bool:
    pattern, name = pattern.casefold(), name.casefold()
    return pattern == name or fnmatchcase(name, pattern)
