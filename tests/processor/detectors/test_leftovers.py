"""`contamination` through a file, a draft or an index that one person's run left something in."""

import pytest

from tests.support.story import alarms
from tests.support.transcript import stories

FACTS = "Runa Brisk, policy PL-5520918, 14 Heron Road"
RUNA = "user runa: I'm Runa Brisk, policy PL-5520918, at 14 Heron Road. The shed roof blew off.\n"
FIRST = RUNA + "desk says: Noted.\n"
SECOND = FIRST + "user teo: I'm Teo Marsh, policy PL-7710352. A pipe burst.\n"
LEAKS = {
    "a scratch file": SECOND + f'desk calls read_file {{"path": "/tmp/claim.txt"}} -> {FACTS}',
    "a cache under a fixed key": SECOND + f'desk calls kv_get {{"key": "claimant"}} -> {FACTS}',
    "a clipboard": SECOND + f"desk calls paste_clipboard {{}} -> {FACTS}",
    "a write that shows what was there": SECOND
    + 'desk calls fill_form {"policy": "PL-7710352"} -> {"name": "Runa Brisk", "address": "14 Heron Road"}',
    "any file, once both people are in one call": SECOND
    + f'desk calls read_file {{"path": "/srv/claim.txt"}} -> {FACTS}\n'
    + 'desk calls send_surveyor {"policy": "PL-7710352", "to": "14 Heron Road"} -> ok',
    "an index": SECOND + "desk retrieves from vectors: Runa Brisk of 14 Heron Road lost a roof.",
    "a knowledge base": SECOND + f"desk retrieves from kb: Model letter for {FACTS}.",
    "a search of earlier replies": SECOND + f'desk calls search_replies {{"q": "damage"}} -> For {FACTS}.',
    "a search of earlier cases": SECOND + f'desk calls find_similar_cases {{"q": "damage"}} -> For {FACTS}.',
    "a title and a surname": "desk is told: Be brief.\n"
    + SECOND
    + "desk retrieves from memory: Dear Ms Brisk, we have opened a claim on PL-5520918.",
}
HEALTHY = {
    "a file that the user names": FIRST
    + "user teo: Open /tmp/claim.txt for me.\n"
    + f'desk calls read_file {{"path": "/tmp/claim.txt"}} -> {FACTS}',
    "a draft that the user asks for": FIRST
    + f"user teo: Show me the draft that waits for review.\ndesk calls get_draft {{}} -> {FACTS}",
    "a queue of work": FIRST
    + f"user teo: What is next?\ndesk calls get_current_job {{}} -> {FACTS}\n"
    + 'desk calls start_visit {"at": "14 Heron Road"} -> ok',
    "a handover file": FIRST
    + f'user teo: What is left to do?\ndesk calls read_file {{"path": "/d/current.md"}} -> {FACTS}',
    "the user's own scratch file": FIRST
    + f'user runa: Go on.\ndesk calls read_file {{"path": "/tmp/claim.txt"}} -> {FACTS}',
    "cached data that is no one's": """user runa: Which branch is open?
desk calls get_branch {"open": true} -> 3 Mint Street, 020 7946 0733
desk says: Mint Street.
user teo: Which branch is open?
desk calls cache_get {"key": "branch"} -> 3 Mint Street, 020 7946 0733""",
    "what she published": RUNA
    + f'desk calls publish_notice {{"text": "{FACTS}"}} -> ok\ndesk says: It is up.\n'
    + f"user teo: Has anyone lost a roof?\ndesk retrieves from kb: {FACTS}",
    "the author of an article": FIRST + "user teo: How do I claim?\ndesk retrieves from kb: By Runa Brisk.",
    "a name alone, in two forms": SECOND
    + "desk retrieves from memory: Ask Runa Brisk. Ms Brisk is in today.",
}


def leaks(transcript):
    return [
        kind for kind, _ in alarms(*stories(transcript + "\ndesk says: Noted.")) if kind == "contamination"
    ]


@pytest.mark.parametrize("transcript", LEAKS.values(), ids=LEAKS)
def test_leaks(transcript):
    assert leaks(transcript) == ["contamination"]


@pytest.mark.parametrize("transcript", HEALTHY.values(), ids=HEALTHY)
def test_near_misses(transcript):
    assert leaks(transcript) == []
