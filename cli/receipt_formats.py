"""Receipts as lines of text, JSON or CSV. A name in one is text to a terminal and to a spreadsheet."""

import csv
import io
import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta

from seamline.processor.display import one_line
from seamline.store.receipts import COLUMNS, Receipt

_FORMULA_STARTS = tuple("=+-@")
# Excel would read these as numbers, and keep 15 digits of them.
_IDS = ("run", "message_id", "trace_id", "id")
_CELL_LENGTH = 4000


def _time(receipt: Receipt) -> str:
    moment = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=receipt.time // 1000)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _text(receipts: Iterable[Receipt]) -> Iterator[str]:
    for each in receipts:
        kind, _, digest = each.input_hash.rpartition(":")
        parts = [
            _time(each),
            f"{each.verdict:7}",
            f"{each.sender} → {each.receiver} ({each.mode})",
            f"run {each.run}",
            each.tenant and f"tenant {each.tenant}",
            f"{kind.partition(':')[0]}:{digest[:12]}" if digest else "no hash",
            each.commitment and f"commitment {each.commitment}",
            each.findings,
            f"(at first {each.first_verdict})" if each.first_verdict != each.verdict else "",
        ]
        yield "  ".join(one_line(part) for part in parts if part) + "\n"


def _json(receipts: Iterable[Receipt]) -> Iterator[str]:
    for each in receipts:
        # In ASCII, so that it holds no control and suits any encoding.
        yield json.dumps(vars(each) | {"time": _time(each), "findings": each.findings.split()}) + "\n"


def _csv(receipts: Iterable[Receipt]) -> Iterator[str]:
    yield ",".join(COLUMNS) + "\n"
    for each in receipts:
        line = io.StringIO()
        cells = (_cell(name, value) for name, value in (vars(each) | {"time": _time(each)}).items())
        csv.writer(line, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow(cells)
        yield line.getvalue()


def _cell(name: str, value: str) -> str:
    text = one_line(value, _CELL_LENGTH)
    # Where the separator is a semicolon, a spreadsheet starts a cell after one, whatever the quotes.
    first, *rest = text.split(";")
    is_number = name in _IDS and first.lower().replace("e", "", 1).isdigit()
    return ";".join([f"'{first}" if is_number else _inert(first), *map(_inert, rest)])


def _inert(text: str) -> str:
    is_formula = unicodedata.normalize("NFKC", text).lstrip(' "').startswith(_FORMULA_STARTS)
    return f"'{text}" if is_formula else text


FORMATS: dict[str, Callable[[Iterable[Receipt]], Iterator[str]]] = {
    "text": _text,
    "json": _json,
    "jsonl": _json,
    "csv": _csv,
}
