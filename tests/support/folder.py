"""Looks at a data folder as someone with the disk would."""

import subprocess

from seamline.store.receipt_reader import Selection, stored_receipts


def receipts(data):
    with stored_receipts(data, Selection()) as (found, _):
        return list(found)


def holding(data, *needles):
    """(file, needle) for each of these texts that is in the raw bytes of a file."""
    found = set()
    for path in data.iterdir():
        # In another process, since closing a file here would drop this one's SQLite locks on it.
        content = subprocess.run(["cat", path], capture_output=True, check=False).stdout
        found |= {(path.name, needle) for needle in needles if needle.encode() in content}
    return found


def record_size(data):
    return sum(path.stat().st_size for path in data.glob("record.db*") if not path.name.endswith("-shm"))
