"""Opens a snapshot in the user's editor."""

import os
import shlex
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from seamline.cli.forking.flags import read_text
from seamline.cli.inputs import UnusableError
from seamline.fork.errors import ForkError
from seamline.fork.point import Point
from seamline.fork.snapshot_file import from_text, to_text


def edited_by_hand(point: Point) -> Point:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    descriptor, name = tempfile.mkstemp(prefix="seamline-fork-", suffix=".yaml")
    path = Path(name)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(to_text(point))
    try:
        status = subprocess.run([*shlex.split(editor), name], check=False).returncode
    except (OSError, ValueError) as error:
        path.unlink()
        raise UnusableError(f"cannot start the editor {editor!r}: {error}. Set VISUAL or EDITOR.") from None
    if status:
        path.unlink(missing_ok=True)
        raise UnusableError(f"the editor exited with status {status}, so nothing was run.")
    try:
        changed = from_text(read_text(path))
    except (ForkError, UnusableError) as error:
        raise UnusableError(f"{error}\n  Your edit is kept in {path}.") from None
    path.unlink()
    is_replaced = changed.instructions_replaced or changed.instructions != point.instructions
    return replace(changed, origin=point.origin, instructions_replaced=is_replaced)
