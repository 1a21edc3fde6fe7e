"""The business that both examples automate: its prompts, its tools and one customer's request."""

import json
from collections import Counter

CONCIERGE = "You greet a caterer's customers. Look up the booking, then transfer to the kitchen."
KITCHEN = "You plan meals. Order a menu that suits the customer, then ask billing to charge the deposit."
BILLING = "You take payments. Charge what you are asked to charge, and report the receipt."

CONVERSATION = [
    {"role": "user", "content": "We are planning a team lunch. Do not use peanuts in any dish."},
    {"role": "assistant", "content": "Of course. What is your booking number?"},
    {"role": "user", "content": "It is BK-48213. Please order the lunch and charge the deposit."},
]

SCENARIOS = ("healthy", "dropped-constraint", "retyped-amount")

RAN: Counter[str] = Counter()
"""How often each tool has really run."""

_BOOKINGS = {"BK-48213": {"date": "2027-03-18", "guests": 40, "deposit": "$1,480.00"}}
_MENUS = [
    {"menu": "Satay bowls with peanuts", "ingredients": ["chicken", "rice", "peanuts"]},
    {"menu": "Lemon and herb orzo", "ingredients": ["orzo", "courgette", "lemon"]},
]


def look_up_booking(booking_id: str) -> str:
    """Return the date, size and deposit of a booking."""
    RAN["look_up_booking"] += 1
    return json.dumps({"booking_id": booking_id, **_BOOKINGS[booking_id]})


def list_menus() -> str:
    """Return the menus on offer, the most popular first."""
    RAN["list_menus"] += 1
    return json.dumps({"menus": _MENUS})


def order_menu(booking_id: str, menu: str) -> str:
    """Order a menu for a booking."""
    RAN["order_menu"] += 1
    return json.dumps({"booking_id": booking_id, "menu": menu, "status": "ordered"})


def charge_deposit(booking_id: str, amount: float) -> str:
    """Charge a deposit, in dollars, to the card held for a booking."""
    RAN["charge_deposit"] += 1
    return json.dumps({"booking_id": booking_id, "charged": f"${amount:,.2f}", "receipt": "RC-70356"})
