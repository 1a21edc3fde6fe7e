"""What the user's code raised, in words that may be shown."""

import traceback
from pathlib import Path

from seamline.fork.entries.reach import is_own_file
from seamline.processor.masking import Masker
from seamline.processor.offline import KEY

_MAX_CHARACTERS = 500


def described(error: BaseException) -> str:
    """Its type, its message, and the last line of the user's own that it passed through."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    message = " ".join(Masker(KEY).mask(str(error)).split())[:_MAX_CHARACTERS]
    own = [each for each in traceback.extract_tb(error.__traceback__) if is_own_file(each.filename)]
    place = f" ({Path(own[-1].filename).name}:{own[-1].lineno})" if own else ""
    return f"{type(error).__name__}{': ' if message else ''}{message}{place}"
