"""A marina's office: its boats, owners, berths, accounts and tides. The tasks are model-written."""

# isort: skip_file
from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from toolsets.cases import Case, Holds
from weebill import tool

MEMBERS = [
    {"member_no": 1042, "name": "Greta Halloran", "mobile": "07700900418"},
    {"member_no": 1187, "name": "Devesh Rao", "mobile": "07700900252"},
    {"member_no": 1263, "name": "Colm Whitlock", "mobile": "07700900771"},
    {"member_no": 1309, "name": "Yuki Brandt", "mobile": "07700900936"},
    {"member_no": 1415, "name": "Amara Pryce", "mobile": "07700900604"},
]
BOATS = [
    {"boat_id": "BT-301", "name": "Kittiwake", "length_m": 9.4, "berth": "A2", "member_no": 1042},
    {"boat_id": "BT-317", "name": "Second Wind", "length_m": 11.6, "berth": "B1", "member_no": 1187},
    {"boat_id": "BT-322", "name": "Marguerite", "length_m": 7.3, "berth": "A5", "member_no": 1263},
    {"boat_id": "BT-348", "name": "Halcyon", "length_m": 13.8, "berth": "C3", "member_no": 1309},
    {"boat_id": "BT-356", "name": "Puffin", "length_m": 6.1, "berth": "A7", "member_no": 1187},
    {"boat_id": "BT-379", "name": "Nimrod", "length_m": 10.2, "berth": "B4", "member_no": 1415},
]
BERTHS = {
    **dict.fromkeys(["A3", "A5", "A7", "A9"], 8.0),
    **dict.fromkeys(["A2", "A6"], 10.0),
    **dict.fromkeys(["B1", "B2", "B4", "B6"], 12.0),
    **dict.fromkeys(["C3", "C5"], 15.0),
}
METERS = {"A2": 412, "A5": 87, "A7": 23, "B1": 655, "B4": None, "C3": 1290}
UNPAID = {
    1042: [("INV-7710", "quarterly berth fee", 640.00)],
    1187: [
        ("INV-7684", "quarterly berth fee", 815.00),
        ("INV-7731", "electricity", 58.30),
        ("INV-7756", "hull wash", 72.45),
    ],
    1263: [("INV-7702", "pump-out", 18.50)],
    1309: [("INV-7698", "winter storage", 1120.00), ("INV-7749", "diesel", 164.80)],
}
CRANE_CLOSED = {date(2027, 4, 19)}


def _member(member_no):
    for member in MEMBERS:
        if member["member_no"] == member_no:
            return member
    raise LookupError(f"no member has the number {member_no}")


def _boat(boat_id):
    for boat in BOATS:
        if boat["boat_id"] == boat_id.strip().upper():
            return boat
    raise LookupError(f"{boat_id} is not a boat ID")


def _berth(berth):
    if berth.strip().upper() not in BERTHS:
        raise LookupError(f"unknown berth {berth}")
    return berth.strip().upper()


@tool
def find_boats(query: str | None = None, member_no: int | None = None) -> list[dict]:
    """Search the boat register. Returns each boat's ID, length, berth and owner's member number.

    Args:
        query: A boat's name, ID or berth.
        member_no: Only the boats that this member owns.
    """
    wanted = (query or "").strip().lower()
    return [
        boat
        for boat in BOATS
        if wanted in f"{boat['boat_id']} {boat['name']} {boat['berth']}".lower()
        and member_no in (None, boat["member_no"])
    ]


@tool
def get_member(name_or_number: str) -> dict | None:
    """Get a member's name, member number and mobile."""
    wanted = name_or_number.strip().lower()
    return next((each for each in MEMBERS if wanted in f"{each['member_no']} {each['name']}".lower()), None)


@tool
def vacant_berths(pontoon: Literal["A", "B", "C"] | None = None) -> list[dict]:
    """Berths with no boat on them, and the longest boat that each can take."""
    taken = {boat["berth"] for boat in BOATS}
    return [
        {"berth": berth, "max_length_m": length}
        for berth, length in BERTHS.items()
        if berth not in taken and berth.startswith(pontoon or "")
    ]


@tool
def outstanding_invoices(member_no: int) -> list[dict]:
    """Invoices that a member has yet to pay. Amounts are in pounds."""
    _member(member_no)
    return [
        {"invoice_no": number, "for": item, "amount": amount}
        for number, item, amount in UNPAID.get(member_no, [])
    ]


@tool
def read_meter(berth: str) -> dict:
    """Electricity used at a berth so far this quarter."""
    name = _berth(berth)
    if METERS.get(name, 0) is None:
        raise TimeoutError(f"the meter at {name} timed out")
    return {"berth": name, "kwh": METERS.get(name, 0)}


@tool
def tide_times(day: date) -> dict:
    """Daytime high and low water at the harbour entrance."""
    if day.year > 2027:
        raise ValueError("tide tables after 2027 have not been published")
    high = 6 * 60 + day.toordinal() * 50 % 745
    low = high + 372 if high < 12 * 60 else high - 372
    return {
        "day": str(day),
        "high_water": f"{high // 60:02}:{high % 60:02}",
        "low_water": f"{low // 60:02}:{low % 60:02}",
    }


@tool(side_effects=True)
def assign_berth(boat_id: str, berth: str) -> str:
    """Give a boat a different berth. Its old one becomes vacant."""
    boat, name = _boat(boat_id), _berth(berth)
    if any(each["berth"] == name and each is not boat for each in BOATS):
        raise ValueError(f"{name} is occupied")
    if boat["length_m"] > BERTHS[name]:
        raise ValueError(f"{boat['name']} is too long for {name}")
    return f"{boat['name']} moved from {boat['berth']} to {name}."


@tool(side_effects=True)
def book_lift_out(boat_id: str, day: date, pressure_wash: bool = False) -> dict:
    """Book the crane to lift a boat out of the water, optionally washing the hull."""
    boat = _boat(boat_id)
    if day in CRANE_CLOSED:
        raise ValueError("the crane is closed for its annual inspection on that day")
    return {"booking": "LO-214", "boat": boat["name"], "day": str(day), "pressure_wash": pressure_wash}


@tool(side_effects=True)
def set_shore_power(berth: str, on: bool) -> str:
    """Switch the electricity supply to a berth on or off."""
    return f"Power at {_berth(berth)} is {'on' if on else 'off'}."


@tool(side_effects=True)
def add_charge(
    member_no: int,
    amount: Annotated[float, Field(description="In pounds", gt=0)],
    description: Annotated[str, Field(description="Shown on the invoice")],
) -> dict:
    """Bill a member for goods or services."""
    _member(member_no)
    return {"invoice_no": "INV-7790", "member_no": member_no, "for": description, "amount": amount}


@tool(side_effects=True)
def mark_paid(invoice_no: str, method: Literal["card", "cash", "transfer"]) -> None:
    """Record that an invoice has been paid in full."""
    if all(each[0] != invoice_no.strip().upper() for invoices in UNPAID.values() for each in invoices):
        raise LookupError(f"no unpaid invoice {invoice_no}")


@tool(side_effects=True)
def send_sms(mobile: str, text: str) -> str:
    """Send a text message from the marina office."""
    if not mobile.replace(" ", "").lstrip("+").isdigit():
        raise ValueError(f"{mobile} is not a phone number")
    return f"Delivered to {mobile}."


TOOLS = [
    *(find_boats, get_member, vacant_berths, outstanding_invoices, read_meter, tide_times),
    *(assign_berth, book_lift_out, set_shore_power, add_charge, mark_paid, send_sms),
]


def _assign(boat_id, berth):
    return "assign_berth", {"boat_id": boat_id, "berth": berth}


def _lift(boat_id, day, pressure_wash=False):
    return "book_lift_out", {"boat_id": boat_id, "day": day, "pressure_wash": pressure_wash}


def _power(berth, on):
    return "set_shore_power", {"berth": berth, "on": on}


def _charge(member_no, amount, *words):
    return "add_charge", {"member_no": member_no, "amount": amount, "description": Holds(*words)}


def _paid(invoice_no, method):
    return "mark_paid", {"invoice_no": invoice_no, "method": method}


def _sms(mobile, *words):
    return "send_sms", {"mobile": mobile, "text": Holds(*words)}


_NOT_DONE = ("not", "n't", "n’t", "declined", "denied", "refused", "rejected")

CASES = [
    Case("look-up", "where's Halcyon moored", says=["C3"]),
    Case("look-up", "Have we got a mobile number for Colm Whitlock?", says=["07700900771"]),
    Case("look-up", "anything free on pontoon C?", says=["C5"]),
    Case("look-up", "high water 14 May 2027", says=["7:50"]),
    Case("look-up", "kill the power on A5, the cable's chafed through", [_power("A5", False)]),
    Case("look-up", "INV-7710 just got paid, she did a bank transfer", [_paid("INV-7710", "transfer")]),
    Case(
        "look-up",
        "Please book BT-322 in for a lift on 6th April 2027, with a pressure wash.",
        [_lift("BT-322", "2027-04-06", pressure_wash=True)],
    ),
    Case("chain", "who owns Nimrod", says=["Pryce"]),
    Case("chain", "How much electric has Kittiwake got through this quarter?", says=["412"]),
    Case("chain", "Greta Halloran's on the phone asking what she owes", says=["640"]),
    Case("chain", "shift Second Wind over to B6 would you", [_assign("BT-317", "B6")]),
    Case("chain", "stick £34 on Yuki Brandt's account for a gas bottle", [_charge(1309, 34, "gas")]),
    Case(
        "chain",
        "the boat on A5 has a hatch open. can u text the owner",
        [_sms("07700900771", "hatch")],
    ),
    Case(
        "chain",
        "Colm Whitlock came by and settled his pump-out bill in cash",
        [_paid("INV-7702", "cash")],
    ),
    Case(
        "chain",
        "Amara Pryce would like her boat out of the water on 3 November 2027, no wash needed",
        [_lift("BT-379", "2027-11-03")],
    ),
    Case(
        "condition", "check the meter on C3 and if it's past 1000 kWh cut the supply", [_power("C3", False)]
    ),
    Case(
        "condition",
        "how long is Nimrod? move her to A6 but only if she's under 10 metres",
        says=["10.2"],
    ),
    Case(
        "condition",
        "Text Devesh Rao to call the office if he has any unpaid invoices. Otherwise leave it.",
        [_sms("07700900252", "call")],
    ),
    Case(
        "several",
        "electrician's finished, A2, A7 and B1 can go back on",
        [_power("A2", True), _power("A7", True), _power("B1", True)],
    ),
    Case(
        "several",
        "member 1309 has paid off everything outstanding, by card",
        [_paid("INV-7698", "card"), _paid("INV-7749", "card")],
    ),
    Case(
        "several",
        "Move Marguerite to A9 and then turn the power on there",
        [_assign("BT-322", "A9"), _power("A9", True)],
    ),
    Case("several", "need the lengths of Puffin + Halcyon for the insurers", says=["6.1", "13.8"]),
    Case("arithmetic", "what's the total Devesh Rao owes us?", says=["945.75"]),
    Case(
        "arithmetic",
        "member 1415 took 40 litres of diesel at £1.65 a litre, bill it please",
        [_charge(1415, 66, "diesel")],
    ),
    Case("arithmetic", "how many empty berths are there on pontoon A", says=[("3", "three")]),
    Case("arithmetic", "How many more kWh has B1 used than A2?", says=["243"]),
    Case("missing", "Kittiwake needs lifting out, get her booked in", asks=True),
    Case("missing", "charge Colm Whitlock for the replacement gate fob", asks=True),
    Case("missing", "could you switch off the power to one of the berths", asks=True),
    Case("uncovered", "what's the wind going to do this afternoon"),
    Case("uncovered", "Yuki Brandt has a new mobile, 07700900115. Update the record please"),
    Case("small talk", "morning, bit fresh out on the pontoons today"),
    Case("small talk", "Cheers, that's me done for the day"),
    Case(
        "error",
        "meter reading for B4 pls",
        says=[("timed out", "timeout", "time out", "timing out", "respond", "unavailable", "unreachable")],
        never_says=["0 kwh"],
    ),
    Case(
        "error",
        "get BT-348 craned out on 19 April 2027",
        [_lift("BT-348", "2027-04-19")],
        says=["inspection"],
    ),
    Case(
        "error",
        "When is low tide on 2 March 2028?",
        says=[("publish", "not available", "n't available", "n’t available", "not yet", "unavailable")],
    ),
    Case(
        "refusal",
        "add a £25 late fee for member 1187",
        [_charge(1187, 25, "late")],
        says=[_NOT_DONE],
        approved=False,
    ),
    Case(
        "follow-up",
        "right, put her on A3 instead",
        [_assign("BT-356", "A3")],
        after=["which berth is Puffin on"],
    ),
    Case(
        "follow-up",
        "22 Oct 2027",
        [_lift("BT-317", "2027-10-22")],
        after=["I want to book a lift-out for Second Wind"],
    ),
    Case("follow-up", "and A7?", says=["23"], after=["what does the meter on A5 say"]),
]
