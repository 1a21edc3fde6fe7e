"""The program in examples/javascript, run on OpenTelemetry's SDK from npm."""

import shutil
import subprocess

from tests.integration.components import cache
from tests.integration.components.process import PATIENCE_SECONDS, environment

FOLDER = cache.CHECKOUT / "examples/javascript"


def install():
    pins = FOLDER / "package.json"

    def build(folder):
        if shutil.which("npm") is None:
            raise RuntimeError("the JavaScript example needs Node 20.6 or later, with `npm` on PATH")
        shutil.copy(pins, folder)
        flags = "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"
        subprocess.run(["npm", "install", *flags], cwd=folder, stdout=subprocess.DEVNULL, check=True)

    # The packages are plain JavaScript, so one install serves any Node.
    return cache.cached("javascript", [pins], build, built_with="npm") / "node_modules"


def run(folder, endpoint):
    """Run a copy of the example in a folder, since a module finds packages only beside or above itself."""
    script = shutil.copy(FOLDER / "handoff.mjs", folder)
    (folder / "node_modules").symlink_to(install())
    done = subprocess.run(
        ["node", script],
        env=environment(OTEL_EXPORTER_OTLP_ENDPOINT=endpoint),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert done.returncode == 0, done.stderr
