"""The Chromium on PATH, driven by Playwright. Debian keeps only its latest build, so it has no pin."""

import shutil
from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
# Without these it calls its maker's servers as it starts.
_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


def install():
    if not (found := next(filter(None, map(shutil.which, _NAMES)), None)):
        raise RuntimeError("Put Chromium 131 or later on PATH. On Debian: apt-get install chromium")
    return Path(found)


@contextmanager
def running():
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=install(), args=_FLAGS)) as browser,
    ):
        yield browser
