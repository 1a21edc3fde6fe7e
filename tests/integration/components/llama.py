"""llama.cpp's server with a small chat model, and a proxy that gives it a rate limit."""

import math
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import urllib3

from tests.integration.components import cache
from tests.integration.components.process import (
    PATIENCE_SECONDS,
    environment,
    free_ports,
    serving,
    wait_until,
)
from tests.support import chat

KEY = "plum-orchard-key"
CONTEXT = 512
_HERE = Path(__file__).parent


def install():
    model()
    return cache.conda_environment("llama", cache.PINS / "llama.txt") / "llama-server"


def model():
    pin, converter = cache.PINS / "chat-model.txt", _HERE / "to_gguf.py"

    def build(folder):
        python = cache.virtual_environment("gguf", cache.PINS / "gguf.txt") / "python"
        # Isolated, so that no module beside the script stands in for a package.
        subprocess.run([python, "-I", converter, *pin.read_text().split(), folder / "model.gguf"], check=True)

    return cache.cached("chat-model", [pin, converter], build, built_with="") / "model.gguf"


@contextmanager
def _serving(folder, weights):
    [port] = free_ports(1)
    options = f"--host 127.0.0.1 --port {port} --api-key {KEY} --offline --no-ui --jinja"
    # Prompts of a few hundred tokens, one at a time, on one thread.
    sizes = f"--ctx-size {CONTEXT} --parallel 1 --threads 1 --predict 48 --cache-ram 0"
    files = ["--model", weights, "--chat-template-file", _HERE / "llama_tools.jinja"]
    command = [install(), *files, *options.split(), *sizes.split()]
    with serving(command, ports=[port], log=folder / "llama.log", env=environment(MKL_NUM_THREADS=1)):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def running(folder):
    with _serving(folder, model()) as url:
        assert wait_until(lambda: urllib3.request("GET", f"{url}/health").status == 200)
        yield url


def loading(folder):
    """A server that never finishes loading, since its model is a pipe that nobody writes to."""
    os.mkfifo(folder / "model.gguf")
    return _serving(folder, folder / "model.gguf")


@contextmanager
def limited(url, seconds):
    """Yield the URL of a proxy that shuts for some seconds after each answer, and the statuses it gave."""
    statuses, opens = [], 0.0

    def reply(request):
        nonlocal opens
        if (left := opens - time.monotonic()) > 0:
            statuses.append(429)
            return 429, {"Retry-After": math.ceil(left)}, {"error": {"message": "Rate limit reached"}}
        headers = {"authorization": f"Bearer {KEY}"}
        answer = urllib3.request(
            "POST", f"{url}/v1/chat/completions", json=request, headers=headers, timeout=PATIENCE_SECONDS
        )
        statuses.append(answer.status)
        opens = time.monotonic() + seconds
        return answer.status, {}, answer.data.decode()

    with chat.serving(reply) as proxy:
        yield proxy.url, statuses
