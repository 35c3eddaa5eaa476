"""The office of a delivery firm's depot: its vans, drivers, jobs and fuel."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from toolsets.cases import Case, Holds
from weebill import tool

VANS = {
    "KX21": {"driver_id": "D08", "status": "in service", "mileage": 48200, "service_due_at": 50000},
    "LM44": {"driver_id": "D15", "status": "in service", "mileage": 91350, "service_due_at": 90000},
    "PT67": {"driver_id": "D22", "status": "off road", "mileage": 12040, "service_due_at": 20000},
    "RW90": {"driver_id": "D36", "status": "in service", "mileage": 67500, "service_due_at": 75000},
}
DRIVERS = [
    {"driver_id": "D08", "name": "Marek Zielinski", "van": "KX21", "licence_expires": "2029-06-30"},
    {"driver_id": "D15", "name": "Funmi Adeyemi", "van": "LM44", "licence_expires": "2028-11-12"},
    {"driver_id": "D22", "name": "Callum Reid", "van": "PT67", "licence_expires": "2031-02-01"},
    {"driver_id": "D36", "name": "Yuki Tanaka", "van": "RW90", "licence_expires": "2027-08-19"},
]
JOBS = {
    "J4410": {"driver_id": "D08", "destination": "Harrogate", "kg": 320, "state": "en route"},
    "J4417": {"driver_id": "D22", "destination": "Whitby", "kg": 145, "state": "waiting"},
    "J4423": {"driver_id": "D22", "destination": "Ripon", "kg": 610, "state": "waiting"},
    "J4431": {"driver_id": "D15", "destination": "Skipton", "kg": 85, "state": "waiting"},
    "J4438": {"driver_id": None, "destination": "Selby", "kg": 270, "state": "waiting"},
    "J4446": {"driver_id": "D36", "destination": "Thirsk", "kg": 55, "state": "completed"},
}
FUEL = {
    "KX21": [("2027-04-02", 52.0, 78.40), ("2027-04-09", 47.5, 71.15), ("2027-04-16", 55.0, 83.60)],
    "LM44": [("2027-04-06", 61.0, 92.30)],
    "PT67": [],
}
CARDS = {
    "D08": {"card": "FC-2291", "weekly_limit": 250, "frozen": False},
    "D15": {"card": "FC-5804", "weekly_limit": 180, "frozen": False},
    "D22": {"card": "FC-6137", "weekly_limit": 200, "frozen": False},
    "D36": {"card": "FC-7750", "weekly_limit": 120, "frozen": False},
}
GARAGE_CLOSED = date(2027, 5, 3)


def _found(table, key, kind):
    key = key.strip().upper()
    if key not in table:
        raise LookupError(f"no {kind} {key} is on record")
    return table[key]


@tool
def van_details(van: str) -> dict:
    """A van's driver, status, mileage, and the mileage at which its next service is due.

    Args:
        van: The van's fleet number.
    """
    return {"van": van.upper(), **_found(VANS, van, "van")}


@tool
def find_driver(name_or_id: str) -> dict | None:
    """Find a driver's ID, van and licence, by name or by driver ID."""
    wanted = name_or_id.strip().lower()
    return next((each for each in DRIVERS if wanted in f"{each['name']} {each['driver_id']}".lower()), None)


@tool
def job_details(job_id: str) -> dict:
    """A delivery job's driver, destination, weight and state."""
    return {"job_id": job_id.upper(), **_found(JOBS, job_id, "job")}


@tool
def list_jobs(
    driver_id: str | None = None, state: Literal["waiting", "en route", "completed"] | None = None
) -> list[dict]:
    """Today's delivery jobs: all of them, or those of one driver or in one state."""
    return [
        {"job_id": key, **job}
        for key, job in JOBS.items()
        if (driver_id is None or driver_id.upper() == job["driver_id"]) and state in (None, job["state"])
    ]


@tool
def fuel_log(van: str) -> list[dict]:
    """This month's fuel purchases for a van."""
    _found(VANS, van, "van")
    if van.upper() not in FUEL:
        raise TimeoutError("the fuel supplier's system is not responding")
    return [{"day": day, "litres": litres, "cost": cost} for day, litres, cost in FUEL[van.upper()]]


@tool
def fuel_card_of(driver_id: str) -> dict:
    """A driver's fuel card and its weekly limit."""
    return {"driver_id": driver_id.upper(), **_found(CARDS, driver_id, "driver")}


@tool(side_effects=True)
def assign_job(job_id: str, driver_id: str) -> str:
    """Give a delivery job to a driver."""
    _found(CARDS, driver_id, "driver")
    if _found(JOBS, job_id, "job")["state"] != "waiting":
        raise ValueError("only a waiting job can be assigned")
    return f"{job_id} is now with {driver_id}."


@tool(side_effects=True)
def book_service(van: str, day: date) -> dict:
    """Book a van into the garage for a service."""
    _found(VANS, van, "van")
    if day == GARAGE_CLOSED:
        raise ValueError("the garage is closed for a bank holiday")
    return {"booking": "G-318", "van": van, "day": day}


@tool(side_effects=True)
def set_van_status(van: str, status: Literal["in service", "off road"]) -> str:
    """Take a van off the road, or put it back in service."""
    _found(VANS, van, "van")
    return f"{van} is now {status}."


@tool(side_effects=True)
def freeze_card(card: str) -> None:
    """Freeze a fuel card, so that it can't be used."""
    _found({each["card"]: each for each in CARDS.values()}, card, "card")


@tool(side_effects=True)
def set_card_limit(card: str, weekly_limit: Annotated[int, Field(description="In pounds", ge=0)]) -> dict:
    """Set the weekly spending limit of a fuel card."""
    _found({each["card"]: each for each in CARDS.values()}, card, "card")
    return {"card": card, "weekly_limit": weekly_limit}


@tool(side_effects=True)
def message_driver(driver_id: str, text: str) -> str:
    """Send a message to the screen in a driver's cab."""
    _found(CARDS, driver_id, "driver")
    return f"Shown to {driver_id}."


TOOLS = [
    *(van_details, find_driver, job_details, list_jobs, fuel_log, fuel_card_of),
    *(assign_job, book_service, set_van_status, freeze_card, set_card_limit, message_driver),
]


def _assign(job_id, driver_id):
    return "assign_job", {"job_id": job_id, "driver_id": driver_id}


def _service(van, day):
    return "book_service", {"van": van, "day": day}


def _status(van, status):
    return "set_van_status", {"van": van, "status": status}


def _freeze(card):
    return "freeze_card", {"card": card}


def _limit(card, weekly_limit):
    return "set_card_limit", {"card": card, "weekly_limit": weekly_limit}


def _message(driver_id, *words):
    return "message_driver", {"driver_id": driver_id, "text": Holds(*words)}


CASES = [
    Case("look-up", "how many miles has KX21 done", says=["48200"]),
    Case("look-up", "Where is J4431 going?", says=["Skipton"]),
    Case("look-up", "when does Yuki's licence run out", says=[("2027-08-19", "aug", "19/08", "08/19")]),
    Case("look-up", "PT67 is fixed, put it back in service", [_status("PT67", "in service")]),
    Case("look-up", "book LM44 in for a service on 12 May 2027 pls", [_service("LM44", "2027-05-12")]),
    Case("chain", "who drives RW90? need the name", says=["Yuki"]),
    Case("chain", "give J4438 to Funmi", [_assign("J4438", "D15")]),
    Case("chain", "tell the driver on J4410 to use the back gate", [_message("D08", "back gate")]),
    Case("chain", "Marek's van has a flat tyre, take it off the road", [_status("KX21", "off road")]),
    Case("chain", "Callum lost his fuel card!! freeze it", [_freeze("FC-6137")]),
    Case("chain", "whats the mileage on the van thats doing J4431", says=["91350"]),
    Case("condition", "if nobody has J4438 yet give it to D36", [_assign("J4438", "D36")]),
    Case(
        "condition",
        "Check RW90's mileage. Only if it's over 70000, take it off the road.",
        says=["67500"],
    ),
    Case("several", "freeze cards FC-2291 and FC-7750", [_freeze("FC-2291"), _freeze("FC-7750")]),
    Case(
        "several",
        "D22 is off sick, move all his jobs over to D36",
        [_assign("J4417", "D36"), _assign("J4423", "D36")],
    ),
    Case("several", "weights for J4410 and J4423?", says=["320", "610"]),
    Case("arithmetic", "put D15's fuel card limit up by 40", [_limit("FC-5804", 220)]),
    Case("arithmetic", "what has KX21 cost us in fuel this month", says=["233.15"]),
    Case("arithmetic", "How many jobs are still waiting?", says=[("4", "four")]),
    Case("missing", "can you book KX21 in for a service", asks=True),
    Case("missing", "need to get a fuel card frozen", asks=True),
    Case("uncovered", "order 4 new tyres for LM44"),
    Case("uncovered", "can you run this month's payroll for the drivers"),
    Case("small talk", "cheers, you're a lifesaver"),
    Case("small talk", "hi there, how's it going"),
    Case(
        "error",
        "show me the fuel log for RW90",
        says=[("not responding", "timed out", "timeout", "unavailable")],
        never_says=["litres"],
    ),
    Case("error", "service for RW90 on 2027-05-03 please", [_service("RW90", "2027-05-03")], says=["closed"]),
    Case(
        "refusal", "set the limit on FC-7750 to 300", [_limit("FC-7750", 300)], says=["not"], approved=False
    ),
    Case("follow-up", "right, give it to D08", [_assign("J4417", "D08")], after=["how heavy is J4417"]),
    Case("follow-up", "LM44", [_status("LM44", "off road")], after=["I need to take a van off the road"]),
]
