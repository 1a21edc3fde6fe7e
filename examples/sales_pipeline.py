"""A sales pipeline with no framework: enrich a lead, draft outreach, follow up.

Run it as `healthy` or `faulty`. The faulty run has one fault at each of its four hops, and raises nothing.
"""

import argparse
import json
import sys
from dataclasses import asdict, dataclass
from functools import partial

from pydantic import BaseModel
from tracing import exporting

from seamline import sdk


class Lead(BaseModel):
    id: str
    company: str
    domain: str
    region: str
    consent: bool


class Profile(BaseModel):
    id: str
    company: str
    seats: int


@dataclass
class Draft:
    id: str
    subject: str
    body: str


CONTRACTS = [
    sdk.Contract("intake -> enrich", schema=Lead),
    sdk.Contract("enrich -> outreach", schema=Profile),
    sdk.Contract("outreach -> follow_up", commitment=("task", "state")),
]


@sdk.tool(side_effect=False)
def look_up_company(company):
    print("looking up the company", file=sys.stderr)
    return {"company": company, "seats": 240, "industry": "logistics"}


@sdk.tool(side_effect=True)
def save_draft(lead, subject, crm_is_up):
    print("saving the draft", file=sys.stderr)
    if not crm_is_up:
        raise ConnectionError("the CRM answered 503")
    return {"draft": "D-58213"}


@sdk.tool(side_effect=True, customer_facing=True, checkpoint="review")
def send_email(lead, subject):
    print("sending the email", file=sys.stderr)
    return {"message": "M-77120"}


def over_the_queue(message, faulty):
    """The queue's own schema is a release behind the sender's."""
    known = ("id", "company") if faulty else message
    return json.loads(json.dumps({name: message[name] for name in known}))


def enrich(lead, faulty):
    seats = look_up_company(lead["company"])["seats"]
    profile = {"id": lead["id"], "company": lead["company"], "seats": f"{seats}" if faulty else seats}
    return sdk.send("outreach", profile, reason="The lead is qualified"), profile


def outreach(profile, faulty):
    draft = Draft(profile["id"], f"{profile['seats']} seats at {profile['company']}", "Shall we talk?")
    try:
        evidence = [save_draft(draft.id, draft.subject, crm_is_up=not faulty)["draft"]]
    except ConnectionError:
        evidence = []
    saved = sdk.Commitment("Save the draft in the CRM", state="done", evidence=evidence)
    return sdk.send("follow_up", draft, commitment=saved), asdict(draft)


def follow_up(draft, faulty):
    sdk.checkpoint("review", "skipped" if faulty else "approved", reviewer="sales lead")
    return sdk.send("mailer", draft, scope=sdk.Scope(tools=["send_email"])), draft


def mailer(draft, faulty):
    return None, send_email(draft["id"], draft["subject"])


AGENTS = {"enrich": enrich, "outreach": outreach, "follow_up": follow_up, "mailer": mailer}


def go_on(state, handoff, faulty=False):
    """Each agent returns its handoff, and what goes with it."""
    while handoff:
        with sdk.agent(handoff.recipient, handoff, state):
            handoff, state = AGENTS[handoff.recipient](state, faulty)
    return state


def run(faulty):
    with sdk.agent("intake"):
        lead = Lead(id="L-204", company="Tarn Freight", domain="tarn.example", region="EU", consent=True)
        handoff = sdk.send("enrich", lead, reason="A form was filled in")
    return go_on(over_the_queue(lead.model_dump(), faulty), handoff, faulty)


def faulty_pipeline():
    """The entry for `seamline fork`, at any hop."""
    sdk.configure(contracts=CONTRACTS)
    return partial(go_on, faulty=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=("healthy", "faulty"))
    scenario = parser.parse_args().scenario
    with exporting("sales") as provider:
        sdk.configure(contracts=CONTRACTS, tracer_provider=provider)
        with sdk.task("outreach", goal="Qualify the new lead, and send it a first email."):
            print(run(scenario == "faulty"))
