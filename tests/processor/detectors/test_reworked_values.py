"""A value that looks new or changed, and is the old one in another notation or is worked out from it."""

import pytest

from tests.support.story import alarms, analysed
from tests.support.transcript import stories


def relayed(asked, brief, arguments, *results):
    read = [f'desk calls get_records {{"page": {page}}} -> {each}' for page, each in enumerate(results)]
    lines = [f"user: {asked}", *read, f"desk says: {brief}", "desk passes to clerk", f"clerk gets: {brief}"]
    return stories("\n".join([*lines, f'clerk calls submit_entry {arguments} -> {{"ok": true}}']))


CENTS = '{"amount": 6325, "currency": "eur"}'
PUPILS = "[" + ", ".join(f'{{"exam": "{each}"}}' for each in ["pass"] * 5 + ["fail"] * 2) + "]"
HEALTHY = {
    "cents": ("Pay back the €63.25.", CENTS, CENTS),
    "shorthand": ("Insure the barge for $4.2mm.", "Insure the barge for $4,200,000.", '{"sum": 4200000}'),
    "like answers add up": (
        "Log how many files there are.",
        "Log 12,417 files.",
        '{"files": 12417}',
        *['{"files": 2000}'] * 5,
        '{"files": 2417}',
    ),
    "a rate is applied": ("Get two keys for each of Al, Bo, Cy and Di.", "Get 8 keys.", '{"keys": 8}'),
    "a list is counted": ("We had 12 chairs. Match the list.", "Get 3 chairs.", '{"n": 3}', "Al, Bo and Cy"),
    "a share of rows": ("What share passed?", "The pass share is 71.4%.", '{"share": "71.4%"}', PUPILS),
    "grams by the kilo": ("What do 350 g of tea cost?", "Charge €16.10.", '{"sum": 16.1}', '{"tea": 46}'),
    "a country code": ("She is in Aarhus, on 20 31 44 58.", "Ring +4520314458.", '{"tel": "+4520314458"}'),
    "a mask": ("Allow 172.20.8.0/21.", "Allow 172.20.8.0 255.255.248.0.", '{"mask": "255.255.248.0"}'),
    "dictated in pairs": (
        "Mi móvil es sesenta y uno, cuarenta y dos, treinta, noventa y cinco, siete.",
        "Llama al +34614230957.",
        '{"tel": "+34614230957"}',
    ),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_it_is_quiet(name):
    assert alarms(*relayed(*HEALTHY[name])) == []


@pytest.mark.parametrize(
    ("brief", "severity"),
    [("Pay the rent of $3,917.43.", "error"), ("Pay the rent of $3,917.43 with interest.", "warning")],
)
def test_an_unlike_sum_to_the_cent_is_an_error_unless_working_is_shown(brief, severity):
    [story] = relayed("Pay the rent of $2,864.10.", brief, '{"amount": 3917.43}')
    [report] = analysed([story.request()])
    assert [(each.kind, each.severity) for each in report.findings] == [("value_changed", severity)]
