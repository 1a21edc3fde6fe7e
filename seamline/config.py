"""The config file, for an application. It is not in the SDK, which loads neither YAML nor pydantic."""

from os import PathLike
from pathlib import Path

from seamline.contracts import Contract
from seamline.service.config_file import ConfigError, load_parts

__all__ = ["ConfigError", "load_contracts"]


def load_contracts(path: str | PathLike[str]) -> tuple[Contract, ...]:
    """`analysis.contracts`, read as the sidecar reads it. The secrets of other sections need not be set."""
    return tuple(load_parts(Path(path), "analysis.contracts").analysis.contracts)
