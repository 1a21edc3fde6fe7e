"""What runs a fork: the user's code, or a chat endpoint."""

import os

from seamline.fork.attempt import Terms
from seamline.fork.chat_endpoint import TIMEOUT_SECONDS
from seamline.fork.chat_runner import ChatRunner
from seamline.fork.entries import runner_for
from seamline.fork.errors import ForkError
from seamline.fork.runner import Runner

# Not a provider's own variable: its key would then go to whatever address is given.
KEY_VARIABLE = "SEAMLINE_MODEL_KEY"


def chosen_runner(
    entry: object,
    url: str | None,
    model: str | None,
    key_variable: str,
    terms: Terms,
    timeout: float = TIMEOUT_SECONDS,
) -> Runner:
    if entry is not None:
        if url or model:
            raise ForkError(
                "your code chooses its own model, so --entry goes with no --model-url or --model."
            )
        return runner_for(entry)
    if not url:
        raise ForkError(
            "say what runs the fork: a chat endpoint with --model-url, or your code with --entry."
        )
    if terms.allowed or terms.allow_unguarded:
        raise ForkError("with no --entry there is no tool to run. Supply a result with --result TOOL=TEXT.")
    key = os.environ.get(key_variable, "").strip()
    if not key and key_variable != KEY_VARIABLE:
        raise ForkError("the variable that --api-key-env names is not set. Give its name, and not the key.")
    return ChatRunner(url, model, key or None, timeout)
