"""Everything that PostgreSQL says otherwise than the record's SQL does. Other SQL passes as it is."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import orjson

from seamline.store.postgres.schema import TABLES
from seamline.store.postgres.values import BYTES, as_text, escaped

_LIST = r"IN \(SELECT value FROM json_each\(\$(\d+)\)\)"
_IDIOMS = [
    (re.compile(theirs), ours)
    for theirs, ours in (
        (_LIST, r"= ANY($\1)"),
        (r"json_each\(", "listed("),
        (r"/\* (FOR [\w ]+) \*/", r"\1"),
        # To SQLite, this only fixes the order of the join.
        (r"CROSS JOIN(?= \w+ USING)", "JOIN"),
        (r"(?<![\"'\w])user\b(?!:)", '"user"'),
        (r"GLOB (\$\d+|'[^']*')", r"SIMILAR TO replace(\1, '*', '%')"),
        (r"\bmax\((\w+), ", r"greatest(\1, "),
        (r"\bmin\((\w+), ", r"least(\1, "),
        (r"\binstr\((\w+), (\$\d+)\)", r"(position(\2 IN \1) > 0)"),
        (r"length\(CAST\((\w+) AS BLOB\)\)", r"octet_length(\1)"),
        (r"typeof\((\w+)\) = 'text'", rf"NOT starts_with(\1, '{BYTES}')"),
        (r"(WHERE|AND) ((?:\w+\.)?(?:tenant|key|person)) = (\$\d+)", r"\1 fit(\2) = fit(\3)"),
    )
]
_INSERT = re.compile(r"\s*INSERT(?: OR (?P<otherwise>IGNORE|REPLACE))? INTO (?P<table>\w+)")
_OF_EITHER_TYPE = ("texts", "state")


class Statement(NamedTuple):
    sql: str
    gives_rows: bool
    writes: bool
    lists: tuple[int, ...]
    """Which of its values are lists in JSON."""
    takes_bytes_as_text: bool

    def bound(self, values: Sequence[Any]) -> list[Any]:
        sent = [self._sent(each) for each in values]
        for at in self.lists:
            sent[at] = [self._sent(each) for each in orjson.loads(values[at])]
        return sent

    def _sent(self, value: Any) -> Any:
        if isinstance(value, str):
            if not value.isascii():
                value.encode()  # Half of a surrogate pair fails here and now, as it does in SQLite.
            return escaped(value if type(value) is str else str.__str__(value))
        if isinstance(value, int) and not isinstance(value, bool):
            return int(value)
        return as_text(value) if self.takes_bytes_as_text and isinstance(value, bytes) else value


@lru_cache(maxsize=1024)
def translated(sql: str) -> Statement:
    numbers = count(1)
    sql = re.sub(r"\?(\d*)", lambda mark: f"${mark[1] or next(numbers)}", sql)
    lists = tuple({int(number) - 1 for number in re.findall(_LIST, sql)})
    for theirs, ours in _IDIOMS:
        sql = theirs.sub(ours, sql)
    if insert := _INSERT.match(sql):
        sql = _insert(insert["table"], insert["otherwise"], sql[insert.end() :])
    reads = sql.lstrip().startswith(("SELECT", "WITH", "EXPLAIN"))
    writes = not reads or bool(re.search(r"\b(?:INSERT|UPDATE|DELETE|SHARE|pg_\w*lock\w*)\b", sql))
    is_either = insert is not None and insert["table"] in _OF_EITHER_TYPE
    return Statement(sql, reads or "RETURNING" in sql, writes, lists, is_either)


def _insert(name: str, otherwise: str | None, rest: str) -> str:
    if otherwise == "IGNORE":
        rest += " ON CONFLICT DO NOTHING"
    elif otherwise == "REPLACE":
        table = TABLES[name]
        changes = [f"{column} = excluded.{column}" for column in table.names]
        # SQLite makes a new row, which then comes last.
        changes += [f"{column.split()[0]} = DEFAULT" for column in table.own.split(",") if column]
        rest += f" ON CONFLICT DO UPDATE SET {', '.join(changes)}"
    if "ON CONFLICT DO UPDATE" in rest:
        rest = rest.replace("ON CONFLICT DO UPDATE", f"ON CONFLICT ({TABLES[name].key}) DO UPDATE")
    return f"INSERT INTO {name}{rest}"
