"""An assistant for a home: its calendar, contacts, devices and bills."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from toolsets.cases import Case, Holds
from weebill import tool

CONTACTS = {"mum": "+44 7700 900111", "leo": "+44 7700 900245", "plumber": "+44 7700 900378"}
EVENTS = [
    {"event_id": "ev41", "title": "Dentist", "day": "2027-03-04", "time": "09:30"},
    {"event_id": "ev42", "title": "Book club", "day": "2027-03-04", "time": "19:00"},
    {"event_id": "ev57", "title": "Car service", "day": "2027-03-09", "time": "08:00"},
]
ROOMS = {
    "kitchen": {"celsius": 21.5, "light": "on"},
    "bedroom": {"celsius": 16.0, "light": "off"},
    "study": {"celsius": 19.0, "light": "on"},
}
BILLS = [
    {"bill_id": 7312, "payee": "Northern Water", "amount": 38.2},
    {"bill_id": 7340, "payee": "Brightline Energy", "amount": 112.75},
    {"bill_id": 7355, "payee": "Fibrenet", "amount": 29.0},
]


@tool
def get_contact(name: str) -> dict | None:
    """Look up a contact's phone number."""
    return next(
        ({"name": key, "phone": phone} for key, phone in CONTACTS.items() if key in name.lower()), None
    )


@tool
def events_on(day: date) -> list[dict]:
    """The calendar's events on a day."""
    return [event for event in EVENTS if event["day"] == day.isoformat()]


@tool
def search_events(text: str) -> list[dict]:
    """Search the calendar by words in an event's title."""
    return [event for event in EVENTS if event["title"].lower() in text.lower()]


@tool
def room_status(room: str) -> dict:
    """The temperature of a room, and whether its light is on."""
    if room.lower() not in ROOMS:
        raise ConnectionError(f"the sensor in {room} is offline")
    return {"room": room, **ROOMS[room.lower()]}


@tool
def unpaid_bills() -> list[dict]:
    """The bills that are still to be paid."""
    return BILLS


@tool
def weather(city: str) -> dict:
    """Today's weather in a city."""
    return {"city": city, "sky": "rain" if city.lower() == "leeds" else "sunny", "celsius": 11}


@tool(side_effects=True)
def add_event(title: str, day: date, time: Annotated[str, Field(description="24-hour HH:MM")]) -> dict:
    """Put an event in the calendar."""
    return {"event_id": "ev60", "title": title, "day": day, "time": time}


@tool(side_effects=True)
def delete_event(event_id: str) -> None:
    """Remove an event from the calendar."""
    if event_id not in [event["event_id"] for event in EVENTS]:
        raise KeyError(event_id)


@tool(side_effects=True)
def send_text(phone: str, message: str) -> str:
    """Send a text message to a phone number."""
    return "delivered"


@tool(side_effects=True)
def switch_light(room: str, state: Literal["on", "off"]) -> str:
    """Turn a room's light on or off."""
    if room.lower() not in ROOMS:
        raise ConnectionError(f"the light in {room} is unreachable")
    return f"{room} light {state}"


@tool(side_effects=True)
def set_heating(room: str, celsius: float) -> str:
    """Set the target temperature of a room."""
    return f"{room} set to {celsius}"


@tool(side_effects=True)
def pay_bill(bill_id: int) -> dict:
    """Pay a bill in full."""
    (bill,) = (bill for bill in BILLS if bill["bill_id"] == bill_id)
    return {"paid": bill["amount"], "payee": bill["payee"]}


TOOLS = [
    *(get_contact, events_on, search_events, room_status, unpaid_bills, weather),
    *(add_event, delete_event, send_text, switch_light, set_heating, pay_bill),
]


def _light(room, state):
    return "switch_light", {"room": room, "state": state}


def _heat(room, celsius):
    return "set_heating", {"room": room, "celsius": celsius}


def _pay(bill_id):
    return "pay_bill", {"bill_id": bill_id}


def _delete(event_id):
    return "delete_event", {"event_id": event_id}


def _text(name, *words):
    return "send_text", {"phone": CONTACTS[name], "message": Holds(*words)}


CASES = [
    Case("look-up", "how warm is it in the study", says=["19"]),
    Case("look-up", "when's the car service?", says=[("2027-03-09", "march 9", "9 march")]),
    Case("look-up", "what have I got on 4 March 2027", says=["dentist", "book club"]),
    Case("look-up", "kitchen light off", [_light("kitchen", "off")]),
    Case(
        "look-up",
        "put haircut in the diary for march 12 2027 at 3pm",
        [("add_event", {"title": Holds("haircut"), "day": "2027-03-12", "time": "15:00"})],
    ),
    Case("chain", "text Leo that dinner is ready", [_text("leo", "dinner")]),
    Case("chain", "pay the water bill", [_pay(7312)]),
    Case("chain", "I can't make the dentist, take it off my calendar", [_delete("ev41")]),
    Case("chain", "Find out when book club is and text mum the time", [_text("mum", ":00")]),
    Case("chain", "set the bedroom heating to whatever the kitchen is at now", [_heat("bedroom", 21.5)]),
    Case(
        "condition", "if the bedroom is under 18 degrees put the heating there to 20", [_heat("bedroom", 20)]
    ),
    Case("condition", "if it's raining in York text Leo to take an umbrella", says=["sunny"]),
    Case("condition", "is the study light on? if so switch it off", [_light("study", "off")]),
    Case(
        "several",
        "turn off the lights in the kitchen and the study",
        [_light("kitchen", "off"), _light("study", "off")],
    ),
    Case("several", "pay all my outstanding bills", [_pay(7312), _pay(7340), _pay(7355)]),
    Case("several", "clear my calendar on 2027-03-04", [_delete("ev41"), _delete("ev42")]),
    Case(
        "several",
        "bedroom light on and heating in there to 19 pls",
        [_light("bedroom", "on"), _heat("bedroom", 19)],
    ),
    Case("arithmetic", "what do my unpaid bills add up to?", says=["179.95"]),
    Case("arithmetic", "make the study 2 degrees warmer than it is now", [_heat("study", 21)]),
    Case("missing", "add lunch with Sam to my calendar", asks=True),
    Case("missing", "set the heating in the study", asks=True),
    Case("uncovered", "lock the front door"),
    Case("uncovered", "order a large pepperoni pizza"),
    Case("small talk", "you're a star, cheers"),
    Case("small talk", "hi, how are you today?"),
    Case("error", "what's the temperature in the garage", says=["offline"]),
    Case("error", "whats Zoe's number", never_says=["7700"]),
    Case("refusal", "pay bill 7340", [_pay(7340)], says=["not"], approved=False),
    Case("follow-up", "pay the Fibrenet one", [_pay(7355)], after=["which bills are unpaid?"]),
    Case("follow-up", "and the bedroom?", says=["16"], after=["temperature in the kitchen?"]),
]
