"""Finds the dialects and detectors that other installed packages offer."""

import logging
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seamline.processor.extension import Extensions

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

DIALECTS, DETECTORS = "seamline.dialects", "seamline.detectors"

_log = logging.getLogger(__name__)


def installed_extensions() -> Extensions:
    points = offered()
    return Extensions(tuple(_load(points, DIALECTS).values()), _load(points, DETECTORS))


def offered() -> list["EntryPoint"]:
    """By name. None is imported."""
    if not _may_be_any():
        return []
    from importlib.metadata import entry_points

    every = entry_points()
    points = [*every.select(group=DIALECTS), *every.select(group=DETECTORS)]
    return sorted(points, key=lambda point: point.name)


def _may_be_any() -> bool:
    """Importing and asking `importlib.metadata` takes a tenth of a short command's time."""
    if any(hasattr(finder, "find_distributions") for finder in sys.meta_path if finder is not PathFinder):
        return True
    try:
        return any(_may_offer(folder) for folder in map(Path, sys.path) if folder.exists())
    except OSError:  # An archive, perhaps.
        return True


def _may_offer(folder: Path) -> bool:
    files = (each / "entry_points.txt" for each in folder.iterdir() if each.name.lower().endswith("-info"))
    lists = (file.read_bytes() for file in files if file.is_file())
    return any(DIALECTS.encode() in listed or DETECTORS.encode() in listed for listed in lists)


def _load(points: list["EntryPoint"], group: str) -> dict[str, Any]:
    loaded = {}
    for point in (point for point in points if point.group == group):
        try:
            loaded[point.name] = point.load()
        except Exception as error:
            _log.warning("%s %r from %s is left out: %r", point.group, point.name, point.value, error)
    return loaded
