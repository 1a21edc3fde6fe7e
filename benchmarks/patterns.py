"""Tries every regular expression of ours on strings that invite backtracking, and prints the slow ones.

A string is an opening, then one unit many times over, then a character that nothing expects. Openings and
units are taken from the pattern itself, so a new pattern needs nothing here.
"""

import argparse
import ast
import gc
import importlib
import re
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from re import _constants as codes  # type: ignore[attr-defined]
from re import _parser  # type: ignore[attr-defined]
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.shapes import handed_over, prose
from seamline.processor.lazy_regex import LazyRegex
from seamline.processor.offline import analyse
from seamline.processor.redaction import redacted
from seamline.processor.settings import Content
from seamline.receivers.files import read_paths

_ROOT = Path(__file__).parents[1]
_FOLDERS = ("processor", "cli", "receivers")
_CALLS = {"compile", "search", "match", "fullmatch", "sub", "subn", "split", "findall", "finditer"}
_ALPHABET = "aA1 \n.-_,/\\\"'@:=(é中"
_REPEATS = (codes.MAX_REPEAT, codes.MIN_REPEAT, codes.POSSESSIVE_REPEAT)
_SHORT, _LONG = 1000, 4000
# Per character of a string. Ordinary text takes a fraction of one.
_SLOW_MICROSECONDS = 4.0
_WORST_GROWTH = 2.0
_PATIENCE_SECONDS = 2.0
# These are quadratic, and are given no more than 9 characters, 2,000 characters, and our own patterns.
_GIVEN_SHORT_TEXT = ("stand_ins._OPENS_SENTENCE", "stand_ins._FIELD_IN_SENTENCE", "regex_hints._TOKEN")


class Site(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    methods: frozenset[str]


def sites() -> list[Site]:
    """Patterns that modules hold, those written in place in a call to `re`, and those built at run time."""
    paths = [path for folder in _FOLDERS for path in sorted((_ROOT / folder).rglob("*.py"))]
    trees = {path: ast.parse(path.read_text()) for path in paths}
    anywhere = _methods(trees.values())
    found: dict[re.Pattern[Any], Site] = {}
    for path, tree in trees.items():
        place = path.relative_to(_ROOT).with_suffix("")
        module = importlib.import_module(".".join(("seamline", *place.parts)).removesuffix(".__init__"))
        here = _methods([tree])
        for name, value in vars(module).items():
            held = value.compiled if isinstance(value, LazyRegex) else value
            if isinstance(held, re.Pattern):
                methods = frozenset((here if name.startswith("_") else anywhere)[name])
                found.setdefault(held, Site(f"{place}.{name}", _for_text(held), methods))
        for node in ast.walk(tree):
            match node:
                case ast.Call(ast.Attribute(ast.Name("re"), method), [ast.Constant(str() as text), *_]):
                    if method in _CALLS - {"compile"}:
                        site = Site(f"{place}:{node.lineno}", re.compile(text), frozenset([method]))
                        found.setdefault(site.pattern, site)
    return [*found.values(), *(site for site in _built_while_running() if site.pattern not in found)]


def _built_while_running() -> list[Site]:
    found: dict[str, Site] = {}
    compile_pattern = re._compile  # type: ignore[attr-defined]

    def watched(source: Any, flags: int) -> Any:
        pattern, caller = compile_pattern(source, flags), sys._getframe(2)
        module, method = caller.f_globals["__name__"], sys._getframe(1).f_code.co_name
        if module.startswith("seamline.") and module != LazyRegex.__module__:
            name = f"{module}:{caller.f_lineno}"
            found.setdefault(
                f"{name} {pattern.pattern!r}", Site(name, _for_text(pattern), frozenset([method]))
            )
        return pattern

    message = f"Deliver to 12 Mill Road, or write to jo@example.com. {prose(2000)} It weighs 731 kg."
    script = handed_over(message, cut=True)
    with patch("re._compile", watched), TemporaryDirectory() as folder:
        for report in analyse(map(ExportTraceServiceRequest.FromString, script.requests())):
            redacted(report, Content.MASKED)
        Path(folder, "unknown").write_bytes(b"neither JSON nor protobuf")
        list(read_paths([f"{folder}/unknown"], lambda _: None))
    return list(found.values())


def _for_text(pattern: re.Pattern[Any]) -> re.Pattern[str]:
    source = pattern.pattern
    return pattern if isinstance(source, str) else re.compile(source.decode("latin-1"), pattern.flags | re.A)


def _methods(trees: Iterable[ast.AST]) -> defaultdict[str, set[str]]:
    """Those of a pattern that are called on each name."""
    used = defaultdict(set)
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.Attribute(ast.Name(owner) | ast.Attribute(_, owner), method) if method in _CALLS:
                used[owner].add(method)
    return used


def _paths(items: Any) -> list[list[str]]:
    """Ways through a pattern, each as the pieces that it matches. Every branch is on at least one."""
    ways: list[list[str]] = [[]]
    for code, argument in items:
        choices = _choices(code, argument)
        count = max(len(ways), len(choices))
        ways = [ways[at % len(ways)] + choices[at % len(choices)] for at in range(count)]
    return ways


def _choices(code: Any, argument: Any) -> list[list[str]]:
    if code is codes.LITERAL:
        return [[chr(argument)]]
    if code is codes.BRANCH:
        return [way for branch in argument[1] for way in _paths(branch)]
    if code is codes.SUBPATTERN:
        return _paths(argument[3])
    if code is codes.ATOMIC_GROUP:
        return _paths(argument)
    if code in _REPEATS:
        return [["", "".join(way) * max(1, min(argument[0], 40)), ""] for way in _paths(argument[2])]
    if code is codes.IN:
        return [[each] for each in _members(argument)]
    return [["a"]] if code in (codes.ANY, codes.NOT_LITERAL) else [[]]


def _members(items: Any) -> list[str]:
    if items[0][0] is codes.NEGATE:
        return ["a", "1"]
    named = {codes.CATEGORY_DIGIT: "1", codes.CATEGORY_SPACE: " ", codes.CATEGORY_NOT_WORD: "-"}
    return [
        named.get(held, "a") if code is codes.CATEGORY else chr(held[0] if code is codes.RANGE else held)
        for code, held in items[:4]
    ]


def attacks(pattern: re.Pattern[str]) -> list[tuple[str, str]]:
    """Openings, each with a unit to repeat."""
    found = [("", unit) for unit in (*_ALPHABET, *map("".join, product("aA1", " .-,/'\n")))]
    for way in _paths(_parser.parse(pattern.pattern, pattern.flags)):
        whole = "".join(way)
        found += [("", unit + gap) for unit in (whole, whole[:-1]) for gap in ("", " ")]
        # An empty piece marks each end of a repeat.
        for at in (at for at, piece in enumerate(way[:-1]) if not piece):
            opening = "".join(way[:at])
            found += [("", opening), ("", opening + "-"), ("", opening + " "), (opening, way[at + 1])]
            found += [(opening, unit) for unit in "a1 \\"]
    return [each for each in dict.fromkeys(found) if each[1]]


def _microseconds(site: Site, opening: str, unit: str, length: int, tries: int = 1) -> float:
    """Per character, at best."""
    text = opening + unit * (length // len(unit)) + "\0!"
    is_anchored = site.methods and site.methods <= {"match", "fullmatch"}
    run = getattr(site.pattern, min(site.methods) if is_anchored else "findall")
    times = []
    for _ in range(tries):
        began = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, _PATIENCE_SECONDS)
        try:
            run(text)
        except TimeoutError:
            raise TimeoutError(f"gave up on {(opening, unit)}") from None
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        times.append(time.process_time() - began)
    return min(times) * 1e6 / len(text)


def _slowness(site: Site, tried: list[tuple[str, str]]) -> str:
    try:
        worst = sorted(tried, key=lambda each: -_microseconds(site, *each, _SHORT))[:3]
        timings = [
            (_microseconds(site, *each, _LONG * 4, 2), _microseconds(site, *each, _LONG, 2), each)
            for each in worst
        ]
    except TimeoutError as error:
        return str(error)
    long, short, attack = max(timings)
    if long > _SLOW_MICROSECONDS or (long > 1 and long > short * _WORST_GROWTH):
        return f"{short:.1f} µs a character, and {long:.1f} at 4 times the length, on {attack}"
    return ""


def _give_up(*_: object) -> None:
    raise TimeoutError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.patterns", description=__doc__)
    parser.add_argument("part", nargs="?", default="", help="try only patterns with this in their name")
    part = parser.parse_args().part
    chosen = [site for site in sites() if part in site.name and not site.name.endswith(_GIVEN_SHORT_TEXT)]
    gc.disable()
    signal.signal(signal.SIGPROF, _give_up)
    strings = slow = 0
    for site in chosen:
        strings += len(tried := attacks(site.pattern))
        if complaint := _slowness(site, tried):
            slow += 1
            print(f"{site.name}: {complaint}", flush=True)
    print(f"{len(chosen)} patterns, {strings:,} strings, {slow} slow")
    return int(bool(slow))


if __name__ == "__main__":
    sys.exit(main())
