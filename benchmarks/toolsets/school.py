"""A music school's pupils, lessons and instruments on loan. The tasks are model-written."""

from datetime import date
from typing import Literal

from toolsets.cases import Case, Holds
from weebill import tool

PUPILS = [
    {"id": 31, "name": "Nora Feld", "parent_email": "j.feld@example.org", "teacher_id": 7, "balance": 84.0},
    {"id": 44, "name": "Omar Said", "parent_email": "saids@example.org", "teacher_id": 9, "balance": 0.0},
    {"id": 58, "name": "Pia Lund", "parent_email": "lund.k@example.org", "teacher_id": 7, "balance": 126.5},
]
TEACHERS = {7: {"name": "Marek Dvorak", "room": "Attic"}, 9: {"name": "Helen Achebe", "room": "Studio 2"}}
LESSONS = [
    {"id": 905, "pupil_id": 31, "day": "2027-02-08", "time": "16:00"},
    {"id": 906, "pupil_id": 58, "day": "2027-02-08", "time": "17:00"},
    {"id": 911, "pupil_id": 44, "day": "2027-02-10", "time": "15:30"},
]
INSTRUMENTS = [
    {"tag": "VN-04", "kind": "violin", "monthly_fee": 12},
    {"tag": "VN-09", "kind": "violin", "monthly_fee": 15},
    {"tag": "CE-02", "kind": "cello", "monthly_fee": 28},
]


def _one(rows, key, value):
    for row in rows:
        if row[key] == value:
            return row
    raise LookupError(f"404: {value} not found")


@tool
def search_pupils(name: str) -> list[dict]:
    """Search pupils by name."""
    return [each for each in PUPILS if name.lower() in each["name"].lower()]


@tool(side_effects=True)
def record_payment(pupil_id: int, amount: float) -> dict:
    """Record a payment towards a pupil's balance."""
    return {"balance": _one(PUPILS, "id", pupil_id)["balance"] - amount}


@tool
def get_teacher(teacher_id: int) -> dict:
    """Get a teacher."""
    return TEACHERS[teacher_id]


@tool
def list_lessons(day: date | None = None, pupil_id: int | None = None) -> list[dict]:
    """List booked lessons."""
    return [e for e in LESSONS if str(day) in ("None", e["day"]) and pupil_id in (None, e["pupil_id"])]


@tool(side_effects=True)
def book_lesson(pupil_id: int, day: date, time: str) -> dict:
    """Book a lesson. The time is HH:MM."""
    _one(PUPILS, "id", pupil_id)
    if day.weekday() == 6:
        raise ValueError("the school is shut on Sundays")
    return {"id": 920, "pupil_id": pupil_id, "day": str(day), "time": time}


@tool(side_effects=True)
def cancel_lesson(lesson_id: int) -> None:
    """Cancel a lesson."""
    _one(LESSONS, "id", lesson_id)


@tool
def available_instruments(kind: Literal["violin", "cello", "flute"] | None = None) -> list[dict]:
    """Instruments that can be borrowed."""
    return [each for each in INSTRUMENTS if kind in (None, each["kind"])]


@tool(side_effects=True)
def lend_instrument(tag: str, pupil_id: int) -> str:
    """Lend an instrument to a pupil."""
    return f"{_one(INSTRUMENTS, 'tag', tag)['tag']} is now with {_one(PUPILS, 'id', pupil_id)['name']}."


@tool(side_effects=True)
def send_email(to: str, body: str) -> str:
    """Send an email."""
    return "sent"


TOOLS = [
    *(search_pupils, record_payment, get_teacher, list_lessons, book_lesson, cancel_lesson),
    *(available_instruments, lend_instrument, send_email),
]


def _book(pupil_id, day, time):
    return "book_lesson", {"pupil_id": pupil_id, "day": day, "time": time}


def _cancel(lesson_id):
    return "cancel_lesson", {"lesson_id": lesson_id}


CASES = [
    Case("look-up", "What does Pia Lund owe?", says=["126.5"]),
    Case("look-up", "how much a month is a cello", says=["28"]),
    Case("look-up", "scrap lesson 911", [_cancel(911)]),
    Case("chain", "Who teaches Omar?", says=["Achebe"]),
    Case("chain", "which room does Nora Feld's teacher use", says=["Attic"]),
    Case("chain", "When is Omar Said's lesson?", says=[("15:30", "3:30", "2027-02-10")]),
    Case("chain", "Nora's dad just paid 40", [("record_payment", {"pupil_id": 31, "amount": 40})]),
    Case("chain", "Pia is ill, cancel her lesson", [_cancel(906)]),
    Case("chain", "Omar's taking the cello home", [("lend_instrument", {"tag": "CE-02", "pupil_id": 44})]),
    Case("chain", "put Nora in for 15 Feb 2027 at 4pm", [_book(31, "2027-02-15", "16:00")]),
    Case(
        "chain",
        "Let Omar's parents know he left his coat here",
        [("send_email", {"to": "saids@example.org", "body": Holds("coat")})],
    ),
    Case(
        "condition",
        "If Pia owes more than 100, email her parents a payment reminder.",
        [("send_email", {"to": "lund.k@example.org", "body": Holds()})],
    ),
    Case("several", "we're snowed in on 8 February 2027, cancel every lesson", [_cancel(905), _cancel(906)]),
    Case(
        "several",
        "Cancel lesson 905 and lend VN-09 to pupil 58.",
        [_cancel(905), ("lend_instrument", {"tag": "VN-09", "pupil_id": 58})],
    ),
    Case("arithmetic", "how many violins have we got spare?", says=[("2", "two")]),
    Case("missing", "book a lesson for Pia", asks=True),
    Case("missing", "Omar's mum made a payment", asks=True),
    Case("uncovered", "enter Nora for her grade 3 exam"),
    Case("small talk", "good afternoon!"),
    Case("error", "book pupil 44 for 2027-02-14 at 10:00", [_book(44, "2027-02-14", "10:00")], ["Sundays"]),
]
