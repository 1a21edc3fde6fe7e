"""The `--data`, `--record` and `--config` flags of the commands that look into a sidecar's stores."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from seamline.cli.terminal import tell
from seamline.store.place import FILE_NAME, Place, Server
from seamline.store.record_link import read_link

if TYPE_CHECKING:
    from seamline.service.config import Config


def add_data_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, metavar="DIR", help="the data folder (./seamline-data)")
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="a YAML config, for its data folder; --data wins over it"
    )


def add_record_flag(parser: argparse.ArgumentParser, *, dest: str = "data") -> None:
    """A command that needs nothing else of the folder finds the record in `arguments.data`, either way."""
    parser.add_argument(
        "--record", dest=dest, type=_server, metavar="URL", help="a record in PostgreSQL: postgresql://…"
    )


def data_folder(arguments: argparse.Namespace) -> Path | None:
    """None if the config is unusable, which has then been said."""
    if arguments.data or not arguments.config:
        return Path(arguments.data or "seamline-data")
    config = config_parts(arguments.config, "data")
    return config.data if config else None


def record_place(arguments: argparse.Namespace) -> Place | None:
    """None if there is none to read, which has then been said."""
    place: Place = arguments.data or Path("seamline-data")
    if not arguments.data and getattr(arguments, "config", None):
        if (config := config_parts(arguments.config, "data", "record")) is None:
            return None
        place = config.place
    if isinstance(place, Path) and (link := read_link(place)):
        moved = f"the sidecar on {place} keeps its record in {link.record}"
        if not (place / FILE_NAME).exists():
            tell("error", f"{moved}. Give that with --record.")
            return None
        tell("note", f"{moved}. This is what it recorded before.")
    return place


def config_parts(path: Path, *parts: str) -> "Config | None":
    # Imported only now, since pydantic takes longer to load than these commands take to run.
    from seamline.service.config_file import ConfigError, load_parts

    try:
        return load_parts(path, *parts)
    except ConfigError as error:
        for line in str(error).split("\n"):
            tell("error", line)
        return None


def _server(url: str) -> Server:
    try:
        return Server(url)
    except ValueError as error:
        # For a ValueError, argparse would print the URL.
        raise argparse.ArgumentTypeError(str(error)) from None
