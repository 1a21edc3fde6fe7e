"""Shows what a fork has really run, by the counters in the tools and in the model."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import catering
import scripted_model


@contextmanager
def counted_model() -> Iterator[str]:
    """Serve the scripted model, and yield its base URL. On exit, print the counts if there are any."""
    scripted_model.ASKED.clear()
    catering.RAN.clear()
    with scripted_model.serving() as url:
        yield url
    if scripted_model.ASKED or catering.RAN:
        print(
            f"model asked as {dict(scripted_model.ASKED)}; real tools run {dict(catering.RAN)}",
            file=sys.stderr,
        )
