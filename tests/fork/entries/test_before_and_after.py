import json
import subprocess
import sys

import pytest

APP = """
from seamline import sdk

pay = sdk.tool("pay_claim")(lambda amount: "paid")

def heeds(state):
    with sdk.agent("payer", state=state):
        pay(state["amount"])

def reloads(state):
    heeds({"amount": 432.0})

def ignores(state):
    with sdk.agent("payer", state=state):
        pay(432.0)

def skips(state):
    return state or heeds(state)

if __name__ == "__main__":
    from seamline.service.capture import Capture

    (capture := Capture()).start()
    with sdk.task("claim", id="c1"):
        with sdk.agent("desk"):
            sdk.tool("find_claim")(lambda: {"amount": 4320.0})()
            sent = sdk.send("payer", {"amount": 432.0}, state={"amount": 4320.0})
        with sdk.agent("payer", sent, state={"amount": 432.0}):
            pay(432.0)
    open("run.pb", "wb").write(capture.requests()[0].SerializeToString())
"""


@pytest.mark.parametrize(
    ("entry", "fate", "failed"),
    [
        ("heeds", "gone", False),
        ("reloads", "remains", True),
        ("ignores", "gone", True),
        ("skips", "not_reached", None),
    ],
)
def test_with_the_sdk_a_finding_is_gone_only_if_the_receiver_bound_the_edit(tmp_path, entry, fate, failed):
    def run(*words):
        return subprocess.run([sys.executable, *words], cwd=tmp_path, capture_output=True, check=True).stdout

    (tmp_path / "app.py").write_text(APP)
    run("app.py")
    shown = run(
        "-m", "seamline", "fork", "run.pb", "--restore", "--entry", f"app:{entry}", "--format", "json"
    )
    [attempt] = json.loads(shown)["trials"][0]["attempts"]
    fates = [(its, each["kind"]) for its, found in attempt["findings"].items() for each in found]
    assert (fates, attempt["failed"]) == ([(fate, "value_changed")], failed)
