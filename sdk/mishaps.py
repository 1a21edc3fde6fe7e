"""The SDK's own failures are logged once, and never reach the host."""

import logging

_log = logging.getLogger("seamline.sdk")
_said: set[str] = set()


def warn(message: str) -> None:
    """`message` must be one of a fixed few, and hold no value of the host's."""
    if message not in _said:
        _said.add(message)
        _log.warning("%s (logged once)", message)


def failed(doing: str, error: BaseException) -> None:
    """An error's text can quote a payload, so only its type and place are logged."""
    place, trace = "", error.__traceback__
    while trace is not None:
        place, trace = f" at {trace.tb_frame.f_code.co_filename}:{trace.tb_lineno}", trace.tb_next
    warn(f"could not {doing}: {type(error).__name__}{place}")
