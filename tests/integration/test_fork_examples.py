"""Each example is recorded through a sidecar, and forked by the real command in its own code."""

import ast
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.integration.components import examples, sidecar
from tests.integration.components.process import PATIENCE_SECONDS

ENTRIES = {
    "openai-agents": "with_openai_agents.py:concierge",
    "langgraph": "with_langgraph.py:catering_graph",
}
FORKS = {
    "restored": ["--restore"],
    "replayed": ["--replay", "2"],
    "supplied": ["--restore", "--result", 'order_menu={"menu": "Lemon and herb orzo"}'],
}


def fork(folder, example, flags):
    """Its attempts, and for each the counters of the model and of the tools."""
    entry = examples.FOLDER / ENTRIES[example]
    command = ["fork", folder / "run.jsonl", "--at", "kitchen", "--entry", entry, "--format", "json", *flags]
    done = subprocess.run(
        [examples.install(), "-m", "seamline", *command],
        env=examples.with_seamline(folder / "site"),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert done.returncode == 0, done.stderr
    counters = re.findall(r"^model asked as (.*); real tools run (.*)$", done.stderr, re.MULTILINE)
    [trial] = json.loads(done.stdout)["trials"]
    return trial["attempts"], [tuple(map(ast.literal_eval, each)) for each in counters]


@pytest.fixture(scope="module")
def forks(tmp_path_factory):
    def recorded_and_forked(example, folder):
        with sidecar.running(folder, "--export", f"file:{folder / 'run.jsonl'}") as seamline:
            examples.run(example, "dropped-constraint", seamline.grpc)
        return {name: fork(folder, example, flags) for name, flags in FORKS.items()}

    with ThreadPoolExecutor(2) as pool:
        folders = [tmp_path_factory.mktemp(example) for example in ENTRIES]
        return dict(zip(ENTRIES, pool.map(recorded_and_forked, ENTRIES, folders), strict=True))


def fates(attempt):
    return [(fate, each["kind"]) for fate, findings in attempt["findings"].items() for each in findings]


def ordered(attempt):
    [call] = [each for each in attempt["calls"] if each["tool"] == "order_menu"]
    return json.loads(call["after"])["menu"], call["handling"]


@pytest.mark.parametrize("example", ENTRIES)
def test_with_the_constraint_restored_the_kitchen_orders_no_peanuts(forks, example):
    [attempt], counters = forks[example]["restored"]
    assert (attempt["stop"], ordered(attempt)) == ("held", ("Lemon and herb orzo", "held"))
    assert fates(attempt) == [("gone", "context_loss")]
    assert counters == [({"kitchen": 2}, {})]


@pytest.mark.parametrize("example", ENTRIES)
def test_with_no_edit_it_orders_them_again(forks, example):
    attempts, counters = forks[example]["replayed"]
    assert [ordered(each) for each in attempts] == [("Satay bowls with peanuts", "recorded")] * 2
    assert [fates(each) for each in attempts] == [[("remains", "context_loss")]] * 2
    assert counters == [({"kitchen": 4, "billing": 2}, {})] * 2


@pytest.mark.parametrize("example", ENTRIES)
def test_with_a_result_supplied_billing_runs_too(forks, example):
    [attempt], counters = forks[example]["supplied"]
    assert attempt["answer"].startswith(
        "Your lunch is ordered: Lemon and herb orzo. The deposit of $1,480.00"
    )
    assert [(each["agent"], each["tool"], each["handling"]) for each in attempt["calls"]][-2:] == [
        ("kitchen", "ask_billing", "hands_over"),
        ("billing", "charge_deposit", "recorded"),
    ]
    assert fates(attempt) == [("gone", "context_loss")]
    assert (counters, attempt["model_calls"]) == ([({"kitchen": 4, "billing": 2}, {})], 6)
