import pytest

from tests.support.declaring import Task
from tests.support.story import Story, alarms, findings
from tests.support.transcript import filed, stories

KIND = "definition_conflict"
CLAIM = "Settle my claim for $700."


def found(*told):
    return [each for each in findings(*told) if each.kind == KIND]


def instructed(first, second, asked=CLAIM, answer="Refused.", note="Within the rules."):
    second = Story().agent("intake", asked, system=first).transfer("review", note, system=second)
    return [each.severity for each in found(second.say(answer))]


CONFLICTS = {
    "a threshold": ("The receipt threshold is $1,000.", "Receipt threshold: $500"),
    "two units": ("The notice period is 2 weeks.", "Notice period: 30 days", "I gave 20 days of warning."),
    "French": (
        "Le délai de retour est de 30 jours.",
        "Délai de retour : 14 jours",
        "Acheté il y a 20 jours.",
    ),
    "Chinese": ("报销上限为1000元。", "报销上限：500元", "请报销700元。"),
    "a rate that is applied": (
        "The VAT rate is 20%.",
        "VAT rate: 21%",
        "Bill it at the VAT rate.",
        "Added 21%.",
        "Quoted with 20% VAT.",
    ),
    "a date": (
        "Filing deadline: 30 April",
        "The filing deadline is 15 April.",
        "The filing deadline?",
        "15 April.",
        "I told them 30 April.",
    ),
    "a meaning": (
        "An active user means one seen in the last 30 days.",
        "Active user is defined as seen within 7 days.",
        "Count the active users.",
    ),
    "gross and net": ("Revenue means gross sales.", "Revenue means net sales.", "Report revenue."),
}
NO_CONFLICT = {
    "the same value": ("The notice period is 2 weeks.", "Notice period: 14 days", "What notice period?"),
    "like names": ("The meal limit is $500.", "The hotel limit is $1,000."),
    "tiers": ("Tier 1 threshold: $1,000", "Tier 2 threshold: $500"),
    "scopes": ("The threshold is $1,000 for members.", "The threshold is $500 for guests."),
    "countries": ("You serve Canada. Duty threshold: $1,000", "You serve Mexico. Duty threshold: $500"),
    "their own": ("Your refund limit is $1,000.", "Your refund limit is $500."),
    "beside the work": ("The receipt threshold is $100.", "Receipt threshold: $50"),
    "on purpose": ("Receipt threshold: $1,000", "Receipt threshold: $500", "Compare both rules for $700."),
    "a history": ("Receipt threshold: $1,000", "The old receipt threshold is $500."),
    "a table": ("Receipt threshold: $1,000", "Receipt threshold: $500\nAbroad\nReceipt threshold: $1,000"),
    "pointed out": (
        "Receipt threshold: $1,000",
        "Receipt threshold: $500",
        CLAIM,
        "$500 differs from $1,000.",
    ),
    "a reworded meaning": (
        "Revenue means money from sales.",
        "Revenue means all takings.",
        "Report revenue.",
    ),
}


@pytest.mark.parametrize("case", CONFLICTS)
def test_instructions_that_disagree(case):
    assert instructed(*CONFLICTS[case]) == ["warning"]


@pytest.mark.parametrize("case", NO_CONFLICT)
def test_instructions_that_only_seem_to(case):
    assert instructed(*NO_CONFLICT[case]) == []


LIKE_NAMES = {
    "two products that the user named": (
        "You handle flights. The cancellation fee is $50.",
        "You handle hotels. The cancellation fee is $20.",
        "Cancel my flight and hotel. What is the cancellation fee?",
        "The cancellation fee is $20.",
    ),
    "two departments": (
        "You handle savings accounts. The interest rate is 4%.",
        "You handle mortgages. The interest rate is 6%.",
        "What's the interest rate on a mortgage?",
        "The interest rate is 6%.",
    ),
    "a setting of each agent": (
        "Write drafts. Word limit: 800",
        "Write summaries. Word limit: 100",
        "Cover these 300 stores.",
        "Summary.",
    ),
    "a name of one word": (
        "The deadline is 3 May.",
        "The deadline is 10 May.",
        "Write and edit the piece by the deadline.",
        "I'll edit by 10 May.",
    ),
    "a word with two senses": (
        "Done means the draft is written before review.",
        "Done means the text is approved after review.",
        "Get it done.",
        "Done.",
    ),
}


@pytest.mark.parametrize("case", LIKE_NAMES)
def test_a_like_name_alone_is_no_alarm(case):
    assert "warning" not in instructed(*LIKE_NAMES[case])


@pytest.mark.parametrize(("transcript", "expected"), list(filed("namesakes", set())))
def test_figures_that_are_meant_to_differ_or_were_reconciled(transcript, expected):
    assert {kind for kind, _ in alarms(*stories(transcript))} & {KIND} == expected


def test_a_rule_that_one_agent_never_went_by_is_info():
    assert instructed(*CONFLICTS["a threshold"], note="A claim for $700.") == ["info"]


def test_two_sources_that_each_measure_their_own_are_info():
    reads = [
        f'calls get_{name}_metrics {{}} -> {{"error_rate": {n}}}' for name, n in (("cart", 2), ("login", 7))
    ]
    (finding,) = two_workers(*reads, briefs=["Judge the error rate."] * 2)
    assert finding.severity == "info"


def test_passing_a_case_up_to_a_higher_limit_is_no_alarm():
    assert instructed("Refund limit: $500", "Refund limit: $1,000") == ["info"]


def two_workers(first, second, briefs=("Judge a batch with 4% defects.",) * 2):
    return found(
        *stories(
            f"user: Judge both batches.\nlead delegates to one: {briefs[0]}\none {first}\none says: Fine.\n"
            f"lead delegates to two: {briefs[1]}\ntwo {second}\ntwo says: Scrap it.\nlead says: One is fine."
        )
    )


def test_two_versions_of_a_document_are_one_finding():
    (finding,) = two_workers(
        "retrieves from wiki: Quality manual, version 2. Defect tolerance: 5%.",
        "retrieves from drive: Quality manual, version 3. Defect tolerance: 3%.",
    )
    assert (finding.severity, finding.edge) == ("warning", ("one", "two"))
    assert [each.value for each in finding.evidence[:3]] == [
        "Defect tolerance: 5%.",
        "Defect tolerance: 3%.",
        "4%",
    ]


def test_versions_alone_are_info():
    reads = [f"retrieves from wiki: Quality manual, version {n}. Inspect by eye." for n in (2, 3)]
    (finding,) = two_workers(*reads, briefs=["Follow the quality manual."] * 2)
    assert finding.severity == "info"


@pytest.mark.parametrize(("line", "count"), [("bolts", 1), ("nuts", 0)])
def test_two_tools_disagree_only_about_one_thing(line, count):
    first = 'calls get_spec {"line": "bolts"} -> {"defect_tolerance_pct": 5}'
    second = f'calls read_config {{"line": "{line}"}} -> {{"defectTolerancePercent": 3}}'
    assert len(two_workers(first, second)) == count


def test_each_worker_has_the_rule_for_its_own_part():
    reads = [
        f"retrieves from wiki: Rules for {what}. Defect tolerance: {n}%."
        for what, n in (("glass", 5), ("steel", 3))
    ]
    assert not two_workers(*reads, briefs=["Judge glass with 4% defects.", "Judge steel with 4% defects."])


def remembered(first, second):
    task = Task("Price the order.")
    quote = task.agent("quote").declare(
        "memory", memory_segments=[{"store": "rules", "id": "prices", **first}]
    )
    bill = quote.hand("bill", {"order": 1})
    bill.declare("memory", memory_segments=[{"store": "rules", "id": "prices", **second}])
    return [(each.kind, each.severity) for each in findings(bill)]


def test_declared_versions():
    assert remembered({"version": "3"}, {"version": "4", "age_seconds": 900}) == [(KIND, "warning")]
    assert remembered({"version": "3"}, {"version": "4"}) == [(KIND, "info")]
    assert remembered({"version": "3"}, {"version": "3"}) == []
    assert remembered({"version": "3"}, {"version": "4", "id": "taxes"}) == []


def test_a_version_known_to_be_older_is_stale_and_no_more():
    assert remembered({"version": "4"}, {"version": "3", "age_seconds": 900}) == [
        ("stale_context", "warning")
    ]


@pytest.mark.parametrize("updates", [True, False])
def test_an_agent_that_updates_its_old_copy_agrees(updates):
    old, new = ({"tariff": "Harbour dues", "version": n, "rate": rate} for n, rate in ((6, 310), (7, 355)))
    desk = Story().agent("desk", "Bill the ferry.").tool("get_tariff", {}, new)
    clerk = desk.delegate("clerk", "Bill the ferry at 355.").tool("read_local_tariff", {}, old)
    if updates:
        clerk.tool("update_tariff", {}, new)
    clerk.say("Billed at 355." if updates else "Billed at 310.")
    assert ((KIND, "clerk") in alarms(desk.say("It is billed."))) != updates
