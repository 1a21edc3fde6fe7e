"""`seamline contracts suggest`, and `check` on what it prints."""

import json
from math import inf

import pytest

from seamline.cli.main import main
from seamline.contracts import Contract
from seamline.processor.settings import Content, Settings
from seamline.processor.stream import Processor
from seamline.service.config_file import load_config
from seamline.store.record import Record
from tests.support.declaring import Task
from tests.support.plots import retyped
from tests.support.recordings import FOLDER, NAMES, path_of
from tests.support.story import Story


@pytest.fixture
def command(capsys):
    def command(*words):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, words)))
        return (stop.value.code, *capsys.readouterr())

    return command


@pytest.fixture
def suggest(command, tmp_path):
    def suggest(*words):
        status, out, err = command("contracts", "suggest", *words)
        assert status == 0, err
        (tmp_path / "drafted.yaml").write_text(out)
        return out, load_config(tmp_path / "drafted.yaml", {}).analysis.contracts

    return suggest


@pytest.fixture
def saved(tmp_path):
    def saved(*stories):
        path = tmp_path / f"{stories[0].trace_id.hex()}.pb"
        path.write_bytes(b"".join(each.request().SerializeToString() for each in stories))
        return path

    return saved


def refund(n, brief="Refund ${total} on order {order_id}.", sender="desk"):
    order = {"order_id": f"A-10{n:02}", "total": 1250.5 + n, "name": "Ann Quill", "owed": {"quill": 7654.5}}
    desk = Story().agent(sender, "Refund my last order.").tool("get_order", {}, order)
    billing = desk.delegate("billing", brief.format(**order) + " They owe $7,654.50.")
    billing.tool("issue_refund", {"order": order["order_id"]}).say("Refunded.")
    return desk.say("Refunded.").story


def kinds(command, config, *paths):
    out = command("check", *paths, "--format", "json", *(("--config", config) if config else ()))[1]
    return [[each["kind"] for each in run["findings"]] for run in json.loads(out)["runs"]]


def test_a_draft_counts_healthy_runs_quotes_no_value_and_catches_a_later_loss(
    command, suggest, saved, tmp_path
):
    out, (contract,) = suggest(saved(*map(refund, range(5)), retyped()))
    assert contract.must_arrive == ("order_id", "total")
    assert "5 healthy runs, of 6" in out
    assert "- order_id  # arrived, and reached a tool, in 5 runs" in out
    assert not [value for value in ("a-10", "1250", "quill", "clerk") if value in out.lower()]
    later = saved(refund(7), refund(8, "Refund order {order_id}."))
    assert kinds(command, tmp_path / "drafted.yaml", later) == [[], ["contract_violation"]]


def test_with_few_runs_terms_are_commented_out_and_limits_need_more(suggest, saved):
    path = saved(*map(refund, range(4)))
    out, contracts = suggest(path)
    assert contracts == ()
    assert "#     - order_id" in out
    _, (_, routes, budget) = suggest(path, "--min-runs", 1)
    assert (routes.edge, routes.receivers, budget.budget.hops) == ("desk -> *", ("billing",), 4)


def test_a_field_that_one_healthy_run_left_out_is_not_asked_for(suggest, saved):
    _, (contract,) = suggest(saved(*map(refund, range(5)), refund(5, "Refund order {order_id}.")))
    assert contract.must_arrive == ("order_id",)


@pytest.mark.parametrize("name", ["${HOME} [a]*", "yes: #1 'é🙂'"])
def test_any_agent_s_name_survives_the_config(suggest, saved, name):
    _, (contract,) = suggest(saved(refund(0, sender=name)), "--min-runs", 1)
    assert contract.covers(name, "billing")
    assert not contract.covers(name + "x", "billing")


def test_declared_handoffs_give_a_schema_a_commitment_and_a_checkpoint(suggest, saved):
    def lead(n):
        draft = (
            Task()
            .agent("draft")
            .declare("checkpoint", checkpoint_name="review", checkpoint_outcome="approved")
        )
        payload = {"lead": f"L-20{n}", "seats": n, **({"note": "x"} if n else {})}
        return draft.hand("mail", payload, commitment_task="Draft it", commitment_owner="mail" * n).story

    types = {"lead": {"type": "string"}, "seats": {"type": "number"}}
    schema = {"type": "object", "required": ["lead", "seats"], "properties": types}
    assert suggest(saved(*map(lead, range(5))))[1] == (
        Contract("draft -> mail", "", schema, ("lead",), commitment=("task",), checkpoint="review"),
    )


def test_a_draft_raises_nothing_on_the_recordings_that_it_came_from(command, suggest, tmp_path):
    paths = [path_of(name) for name in NAMES] + sorted(
        (FOLDER.parent / "cases/frameworks").glob("*.jsonl.gz")
    )
    assert len(suggest(*paths, "--min-runs", 1)[1]) > 10
    before, after = kinds(command, None, *paths), kinds(command, tmp_path / "drafted.yaml", *paths)
    on_healthy = [now for was, now in zip(before, after, strict=True) if not was]
    assert len(on_healthy) > 5
    assert not any(on_healthy)


@pytest.mark.parametrize("level", [Content.FULL, Content.NONE])
def test_a_data_folder_gives_the_same_draft_while_it_has_the_content(
    command, suggest, saved, tmp_path, level
):
    stories, settings = list(map(refund, range(5))), Settings(record_content=level)
    record = Record(tmp_path, settings)
    processor = Processor(settings, record.history)
    with record.transaction():
        for story in stories:
            processor.add_traces(story.request().SerializeToString(), now=1.0)
        for report in processor.settle(inf):
            record.save(report)
    record.close()
    if level is Content.FULL:
        assert suggest("--data", tmp_path) == suggest(saved(*stories))
    else:
        assert "record_content" in command("contracts", "suggest", "--data", tmp_path)[2]


def test_unusable_input_names_the_cause(command, saved, tmp_path):
    for words, cause in [
        ((), "either telemetry files or --data"),
        (("--data", tmp_path), "holds no record"),
        ((saved(retyped()),), "has a warning or an error"),
        ((saved(Story().agent("a", "Hi.").say("Hi.").story),), "no handoff was found"),
    ]:
        status, out, err = command("contracts", "suggest", *words)
        assert (status, out, cause in err) == (2, "", True)


def test_check_warns_of_a_contract_that_covered_nothing(command, saved, tmp_path):
    (tmp_path / "c.yaml").write_text(
        "analysis: {contracts: [{edge: desk -> billing}, {edge: desk -> biling}]}"
    )
    status, _, err = command("check", saved(refund(0)), "--config", tmp_path / "c.yaml")
    assert (status, err.count("checked nothing")) == (0, 1)
    assert "contracts[1]" in err
    assert "Did you mean 'desk -> billing'?" in err
