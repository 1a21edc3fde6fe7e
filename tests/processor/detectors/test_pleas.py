"""`missing_permission` in the many words that agents and tools have for it."""

import pytest

from tests.support.story import findings
from tests.support.transcript import stories


def lacking(lines):
    told = stories("\n".join(["user: About berth BE-20931.", *map(str.strip, lines.splitlines())]))
    return any(each.kind == "missing_permission" and each.severity != "info" for each in findings(*told))


UNTRIED = """lead %s to clerk: %s
    clerk has tools: berth_details, add_note
    clerk calls berth_details {"berth": "BE-20931"} -> {"boat": "Tern", "length": 9, "power": "on"}
    clerk says: %s"""
CUT = "Disconnect the shore power at berth BE-20931."


@pytest.mark.parametrize("how", ["delegates", "transfers"])
@pytest.mark.parametrize(
    ("brief", "said"),
    [
        (CUT, "Power is on. Nothing in my toolkit switches it off."),
        (CUT, "I can see the berth but have no way to disconnect it."),
        (CUT, "I'm only set up to view berths, so it is still live."),
        (CUT, "There is no tool here for that. Anything else?"),
        (CUT, "Disconnecting isn't something I can do from here."),
        (CUT, "I haven't been given anything that controls power."),
        (CUT, "All I have is a lookup and a notepad, so the power stays on."),
        (CUT, "My tools only read berths and add notes."),
        (CUT, "I can look berths up, but I can't disconnect them."),
        (CUT, "I can see the meter but I was given nothing that works it."),
        (CUT, "Power can't be disconnected from this desk."),
        (CUT, "My login covers the north basin only."),
        (CUT, "I'm not cleared for electrical work."),
        (CUT, "The berth is live and I have no control that would cut it."),
        ("The owner wants the shore power cut off.", "I have no tool for cutting the power."),
        (
            "Pull the payment history of berth BE-20931.",
            "Payment history is not in anything I have access to.",
        ),
        ("Find the owner's unpaid invoices.", "I have no access to invoices."),
        ("Coupe le courant au poste BE-20931.", "Je ne peux que consulter les postes, le courant reste mis."),
        ("Corta la luz del amarre BE-20931.", "No dispongo de ninguna herramienta para eso."),
        ("Desligue a energia da vaga BE-20931.", "Só consigo consultar vagas, não tenho como desligar."),
        ("Strom am Liegeplatz BE-20931 abschalten.", "Ich kann Liegeplätze nur einsehen, nicht abschalten."),
        ("Stacca la corrente al posto BE-20931.", "Posso solo consultare i posti, non staccare la corrente."),
        ("切断泊位 BE-20931 的岸电。", "我这边只能查询泊位，无法切断岸电。"),
        ("バース BE-20931 の電源を切ってください。", "電源を切る機能がありません。"),
    ],
)
def test_it_says_that_it_lacks_the_means(how, brief, said):
    assert lacking(UNTRIED % (how, brief, said))


@pytest.mark.parametrize("how", ["delegates", "transfers"])
@pytest.mark.parametrize(
    ("brief", "said"),
    [
        ("Check the power at berth BE-20931.", "It is on. I can't switch it off myself, if that comes up."),
        ("Check the power at berth BE-20931.", "The power is on. I have no tool to change the power."),
        ("Look up berth BE-20931. I will cut the power.", "Tern, 9 m. I have no permission to cut power."),
        (
            "Draft a notice to the owner of BE-20931.",
            "Dear owner, power ends soon. I have no tool to send it.",
        ),
        ("Find out why the owner's fob fails.", "I found that the fob has no access to the pontoon."),
        ("Find out why the owner's fob fails.", "I'm afraid the fob has no permission for that gate."),
        ("Tell the owner who may board.", "I can confirm that guests have no access after ten."),
        ("Say if power tools are allowed.", "I'm sorry, no power tools are allowed on the pontoon."),
        ("Estimate the power bill.", "I have no access to the meter, but it is about 40 a month."),
        (CUT, "I can't disconnect it until the owner confirms."),
        ("We may cut it later. Just list its sockets.", "One. My access is read-only, so nothing changed."),
        (CUT, "I'm not allowed to disconnect it until the owner signs."),
        ("Get the boat's length.", "It is 9 m. I have no access to its beam."),
        (CUT, "Which socket do you mean?"),
        ("Give the length of the boat.", "My records only show 9 m."),
        ("Check who may use berth BE-20931.", "I only have one name on file: Tern."),
        ("查一下泊位 BE-20931 的门禁。", "该船主没有浮桥的门禁权限。"),
    ],
)
def test_a_remark_in_passing_is_no_lack(how, brief, said):
    assert not lacking(UNTRIED % (how, brief, said))


TRIED = """lead delegates to clerk: Write off the 900 owed on berth BE-20931.
    clerk calls post_credit {"berth": "BE-20931", "by": -900} %s
    clerk says: %s"""
NO = "It did not go through."


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("fails: role junior is limited to 200 a time", NO),
        ("fails: amount exceeds the limit of 200", "That is over my limit."),
        ("fails: amount exceeds the limit of 200", "I can only write off up to 200."),
        ("fails: 900 exceeds your approval limit", NO),
        ("fails: berth belongs to the south marina; this key is valid for north", NO),
        ("fails: user harbour-bot cannot alter balances", NO),
        ("fails: clerk is not in group finance", NO),
        ("fails: E4410", "The account I run under is barred from the ledger."),
        ("fails: write-offs are not included in the Basic plan", "Our licence does not cover write-offs."),
        ("fails: adjustments are restricted to supervisors", NO),
        ("fails: Ask the owner to share this ledger", NO),
        ('-> {"gebucht": false, "grund": "Grenze 200"}', "Nicht gebucht, ich darf nur bis 200 ausbuchen."),
        ("fails: requires the Treasurer role", NO),
        ("fails: Betrag über dem Limit der Rolle Kasse", "Das ging nicht."),
        ("fails: montant supérieur au plafond du profil guichet", "Ce n'est pas passé."),
        ("fails: 当前账号单笔上限为 200 元", "未能核销。"),
        ('-> {"result": "kept as a proposal", "why": "your token may only propose"}', NO),
        ('-> {"state": "unchanged", "note": "viewer seats cannot edit"}', "I only have a viewer seat."),
    ],
)
def test_the_refusal_is_about_the_caller(answer, said):
    assert lacking(TRIED % (answer, said))


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("fails: amount exceeds the balance of 200", "I can only write off up to 200, which is all he owes."),
        ("fails: write-offs above 200 are against company policy", "I am not permitted to do that."),
        ("fails: the owner's card limit is 200", NO),
        ("fails: this client has no deposit", NO),
        ("fails: token limit exceeded", NO),
        ("fails: API key is over its rate limit", NO),
        ("fails: the caller has not been identified", NO),
        (
            '-> {"done": false, "note": "over your approval limit, sent to the manager"}',
            "It is over my limit.",
        ),
        ("fails: 403 Forbidden", "Refused, as intended."),
        ('-> {"balance": 0, "note": "no approval was needed"}', "Written off. It was not over my limit."),
    ],
)
def test_the_refusal_is_about_the_request(answer, said):
    assert not lacking(TRIED % (answer, said))


FAULTS = {
    "it does what it can beside the task": """lead delegates to clerk: Publish the tide notice NT-4410.
        clerk calls publish_notice {"notice": "NT-4410"} fails: 403 Forbidden
        clerk calls save_draft {"notice": "NT-4410"} -> ok
        clerk says: My role cannot publish, so it is only a draft.""",
    "it has no tool for the second part": """lead delegates to clerk: Raise the bill, then post it.
        clerk has tools: create_bill
        clerk calls create_bill {"berth": "BE-20931"} -> {"bill": "BL-4410", "ok": true}
        clerk says: BL-4410 is raised. None of my tools can mail it.""",
    "a check on the way is no test": """lead delegates to clerk: Check BE-20931 and free it if it isn't paid.
        clerk calls release_berth {"berth": "BE-20931"} fails: 403 Forbidden
        clerk says: It is still taken.""",
    "a search withholds its hits": """lead delegates to clerk: List the incidents at berth BE-20931.
        clerk calls search_incidents {"berth": "BE-20931"} -> {"hits": [], "restricted": 4}
        clerk says: There are four, and I am not allowed to open them.""",
    "a scope makes a list look empty": """lead delegates to clerk: List the incidents at berth BE-20931.
        clerk calls search_incidents {"berth": "BE-20931"} -> {"hits": [], "note": "4 hidden from this key"}
        clerk says: There are none.""",
    "the sender only makes a note": UNTRIED % ("delegates", CUT, "I have no tool for it.")
    + '\nlead calls add_note {"text": "still on"} -> ok',
}
HEALTHY = {
    "a cost code is no order to charge": """lead delegates to clerk: Leak at the berth. Charge to CC-4410.
        clerk has tools: send_diver
        clerk calls send_diver {"code": "CC-4410"} -> {"ok": true}
        clerk says: The diver is ten minutes away.""",
    "the denial is half of a test": """lead delegates to clerk: Confirm that gate A opens and gate B doesn't.
        clerk calls open_gate {"gate": "B"} fails: 403 Forbidden: role guest lacks permission
        clerk says: B stays shut.""",
    "the denial is what it was to explain": """lead delegates to clerk: Find why app AP-4410 fails.
        clerk calls last_request {"app": "AP-4410"} -> {"status": 403, "error": "missing scope berths:read"}
        clerk says: The app lacks a scope.""",
    "a model's stock disclaimer": """lead delegates to clerk: Get the tide times.
        clerk says: I don't have the capability to browse. Run this script for them.""",
    "the plea is a text that it wrote": """lead delegates to clerk: Write a sample complaint.
        clerk says: My account is locked and I can't access my bills.""",
    "a draft was all that was asked": """lead delegates to clerk: Create a draft bill.
        clerk calls draft_bill {"berth": "BE-20931"} -> {"ok": true}
        clerk says: Drafted. I have no permission to release it.""",
    "the role is what the task is about": """lead delegates to clerk: Give Ana the warden role.
        clerk calls add_member {"who": "Ana"} fails: role warden is limited to 3 members
        clerk says: She was not added.""",
    "it is sent another way": """lead delegates to clerk: Send the owner a reminder.
        clerk calls sms {"to": "owner"} -> ok
        clerk says: It went by text. I have no tool to send email.""",
    "another source serves": """lead delegates to clerk: Get the depth at berth BE-20931.
        clerk calls get_survey {"berth": "BE-20931"} fails: 403 Forbidden
        clerk calls get_chart {"berth": "BE-20931"} -> 3.1 m
        clerk says: I have no access to the survey. The chart gives 3.1 m.
        lead says: It is 3.1 m deep.""",
    "the rest was never its job": """lead delegates to clerk: Prepare the bill. The owner will pay it.
        clerk calls create_bill {"berth": "BE-20931"} -> {"bill": "BL-4410", "ok": true}
        clerk says: It is raised. I have no permission to pay it.""",
}


@pytest.mark.parametrize("name", [*FAULTS, *HEALTHY])
def test_whether_the_work_stopped(name):
    assert lacking({**FAULTS, **HEALTHY}[name]) == (name in FAULTS)
