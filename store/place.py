"""Where a record is: in a data folder, or in a PostgreSQL database."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

FILE_NAME = "record.db"
"""In a data folder."""

_SCHEMES = ("postgresql://", "postgres://")
_URL = re.compile(
    r"(?P<scheme>\w+://)(?:(?P<login>[^@/]*)@)?(?P<where>[^?]*)(?:\?(?P<options>.*))?", re.DOTALL
)
_HOSTS = re.compile(r"(?:(?:\[[^\]]*\]|[^:,]*)(?::\d*)?(?:,|$))*")
_SECRET_OPTION = re.compile(r"^[^=]*(?:password|secret|_key)=")


@dataclass(frozen=True, repr=False)
class Server:
    """As text it names the hosts and the database, and nothing that could be a secret."""

    url: str

    def __post_init__(self) -> None:
        """Raises ValueError, which never quotes the URL."""
        if not self.url.startswith(_SCHEMES):
            raise ValueError("expected a URL like postgresql://user:password@host:5432/database")
        _, login, where, options = self._parts.groups("")
        # Part of such a password would be read as a user, a host or a database, and shown in errors.
        is_misread = "@" in where + options or "?" in login.partition(":")[0]
        if is_misread or not _HOSTS.fullmatch(where.partition("/")[0]) or "\0" in self.url:
            raise ValueError(
                "expected host:port/database after the password. In it, write @ as %40 and / as %2F"
            )
        if any(each and "=" not in each for each in options.split("&")):
            raise ValueError("expected name=value after ? and after each &. In a password, write & as %26")

    def __str__(self) -> str:
        return self._parts["scheme"] + self._parts["where"]

    def __repr__(self) -> str:
        return f"Server({str(self)!r})"

    @property
    def without_password(self) -> str:
        """For a command that someone is to type."""
        scheme, login, where, options = self._parts.groups("")
        user = login.partition(":")[0]
        kept = [each for each in options.split("&") if each and not _SECRET_OPTION.search(unquote(each))]
        return scheme + (f"{user}@" if user else "") + where + (f"?{'&'.join(kept)}" if kept else "")

    def without_secrets(self, message: str) -> str:
        """libpq quotes the part of a URL that it cannot read."""
        secrets = re.findall(r"password=([^&]*)", self._parts["options"] or "")
        secrets.append((self._parts["login"] or "").partition(":")[2])
        message = message.replace(self.url, str(self))
        for secret in filter(None, secrets):
            message = message.replace(f'"{secret}"', '"***"').replace(f'"{unquote(secret)}"', '"***"')
        return message

    @property
    def _parts(self) -> re.Match[str]:
        parts = _URL.fullmatch(self.url)
        assert parts is not None
        return parts


Place = Path | Server
