"""What a data folder says of a record that is elsewhere. It holds no secret."""

import secrets
from pathlib import Path
from typing import NamedTuple

from seamline.store.database import StoreError
from seamline.store.place import Place, Server

FILE_NAME = "record.link"


class Link(NamedTuple):
    record: str
    journal: str
    """A name for this folder's journal. A record can outlive the folder, and its cursor fits no other."""


def read_link(data: Path) -> Link | None:
    try:
        record, _, journal = (data / FILE_NAME).read_text("utf-8").strip().rpartition("\n")
    except (OSError, ValueError):
        return None
    return Link(record, journal) if record else None


def leave_link(data: Path, place: Place) -> str:
    """Returns the journal's name, which is empty beside a record in the folder."""
    try:
        if not isinstance(place, Server):
            (data / FILE_NAME).unlink(missing_ok=True)
            return ""
        if (link := read_link(data)) is None or link.record != str(place):
            link = Link(str(place), secrets.token_hex(16))
            (data / FILE_NAME).write_text(f"{link.record}\n{link.journal}\n", "utf-8")
    except OSError as error:
        raise StoreError(f"cannot use the data folder {data}: {error}") from error
    return link.journal
