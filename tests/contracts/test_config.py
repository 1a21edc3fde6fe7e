import re
from pathlib import Path

import pytest

from seamline.contracts import Budget
from seamline.service.config_file import ConfigError, load_config


@pytest.fixture
def load(tmp_path):
    def load(*lines):
        path = tmp_path / "c.yaml"
        path.write_text(
            "analysis:\n  contracts:\n    - edge: a -> b\n" + "".join(f"      {x}\n" for x in lines)
        )
        return load_config(path, {}).analysis.contracts[0]

    return load


def test_a_schema_keeps_the_types_of_its_scalars(load):
    contract = load(
        "schema:",
        "  additionalProperties: false",
        "  properties:",
        "    tokens: {type: [integer, null], minimum: 1, enum: [1, '2', no, 2026-01-01, null]}",
        "    tls: {pattern: '^[${A}]$', default: null}",
        "must_not_arrive: [kind: email, 'kind:card', salary]",
        "budget: {hops: 3}",
    )
    assert contract.schema == {
        "additionalProperties": False,
        "properties": {
            "tokens": {"type": ["integer", "null"], "minimum": 1, "enum": [1, "2", "no", "2026-01-01", None]},
            "tls": {"pattern": "^[${A}]$", "default": None},
        },
    }
    assert contract.must_not_arrive == ("kind:email", "kind:card", "salary")
    assert contract.budget == Budget(hops=3)


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["schema:", "  properties:", "    n:", "      type: int"], ":7: .*n.type: not valid JSON Schema"),
        (["schema:", "  properties:", "    n: {pattern: '('}"], ":6: .*pattern: not valid JSON Schema"),
        (["schema:", "  seats: integer"], ":4: .*under `properties`"),
        (["schema:", "  $ref: '#/$defs/lead'"], ":4: .*leads to nothing"),
        (["schema: lead.json"], ":4: .*expected a JSON Schema"),
        (["schema:"], ":4: .*needs a value"),
        (["must_arrive:", "  - id", "  - kind:mail"], r":6: .*must_arrive\[1\]: the kinds are email"),
        (["must_arrive: [id]", "must_not_arrive: [id]"], ":5: .*also in must_arrive"),
        (["must_arive: [id]"], ":4: .*did you mean `must_arrive`"),
        (["commitment: [proof]"], ":4: .*a commitment has task"),
        (["budget:", "  hops: -1"], ":5: .*budget.hops: must be a number, zero or more"),
        (["budget: {dollars: 1}"], ":4: .*unknown key"),
        (["deadline_seconds: -1"], ":4: .*must be a number"),
    ],
)
def test_a_mistake_names_its_line(load, lines, said):
    with pytest.raises(ConfigError, match=said):
        load(*lines)


def test_the_manual_s_configs_load(tmp_path):
    blocks = re.findall(
        r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/contracts.md").read_text(), re.S
    )
    assert blocks
    for block in blocks:
        (tmp_path / "c.yaml").write_text(block)
        assert load_config(tmp_path / "c.yaml", {}).analysis.contracts
