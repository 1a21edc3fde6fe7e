"""The `record` section: where the record is, if it is not in the data folder."""

from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from seamline.service.config.fields import Section
from seamline.store.place import Server


def _server(value: Any) -> Server:
    # A URL read from a file often ends in a newline.
    return value if isinstance(value, Server) else Server(str(value).strip())


class RecordConfig(Section):
    url: Annotated[Server | None, PlainValidator(_server), PlainSerializer(lambda url: url and str(url))] = (
        None
    )
    """A PostgreSQL database. Like any libpq client, Seamline also reads PGPASSWORD and ~/.pgpass."""
