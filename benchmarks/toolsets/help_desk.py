"""The support desk of a small online shop."""

from typing import Literal

from toolsets.cases import Case, Holds
from weebill import tool

CUSTOMERS = [
    {"customer_id": "C-17", "name": "Priya Nair", "email": "priya.n@example.com", "plan": "gold"},
    {"customer_id": "C-23", "name": "Tom Becker", "email": "tbecker@example.org", "plan": "basic"},
    {"customer_id": "C-31", "name": "Ana Souza", "email": "souza.ana@example.net", "plan": "basic"},
]
ORDERS = {
    "A-1001": {"customer_id": "C-17", "item": "desk lamp", "total": 64.90, "status": "delivered"},
    "A-1002": {"customer_id": "C-17", "item": "office chair", "total": 210.00, "status": "shipped"},
    "A-1003": {"customer_id": "C-23", "item": "keyboard", "total": 48.00, "status": "processing"},
    "A-1004": {"customer_id": "C-31", "item": "monitor", "total": 180.50, "status": "lost"},
    "A-1005": {"customer_id": "C-17", "item": "mouse pad", "total": 12.25, "status": "processing"},
}
TICKETS = {
    "T-501": {"customer_id": "C-17", "subject": "Lamp flickers", "status": "open", "order_id": "A-1001"},
    "T-502": {"customer_id": "C-23", "subject": "Can't log in", "status": "open", "order_id": None},
    "T-503": {"customer_id": "C-31", "subject": "Parcel never came", "status": "open", "order_id": "A-1004"},
    "T-504": {"customer_id": "C-23", "subject": "Wrong invoice address", "status": "open", "order_id": None},
    "T-505": {"customer_id": "C-17", "subject": "Chair colour", "status": "closed", "order_id": "A-1002"},
}
STOCK = {"desk lamp": 14, "office chair": 0, "keyboard": 37, "monitor": 3}


def _entry(table, key, kind):
    if key not in table:
        raise ValueError(f"there is no {kind} {key}")
    return table[key]


@tool
def find_customer(query: str) -> dict | None:
    """Find a customer by name, e-mail address or customer ID."""
    return next((each for each in CUSTOMERS if query.lower() in str(each.values()).lower()), None)


@tool
def get_order(order_id: str) -> dict:
    """Get an order's item, total and status."""
    return {"order_id": order_id, **_entry(ORDERS, order_id, "order")}


@tool
def list_orders(customer_id: str) -> list[dict]:
    """List the orders of a customer."""
    return [
        {"order_id": key, "item": order["item"], "total": order["total"], "status": order["status"]}
        for key, order in ORDERS.items()
        if order["customer_id"] == customer_id
    ]


@tool
def get_ticket(ticket_id: str) -> dict:
    """Get a support ticket."""
    return {"ticket_id": ticket_id, **_entry(TICKETS, ticket_id, "ticket")}


@tool
def list_open_tickets(customer_id: str | None = None) -> list[dict]:
    """List open tickets, of everyone or of one customer."""
    return [
        {"ticket_id": key, "subject": ticket["subject"]}
        for key, ticket in TICKETS.items()
        if ticket["status"] == "open" and customer_id in (None, ticket["customer_id"])
    ]


@tool
def check_stock(product: str) -> dict | None:
    """How many units of a product are in stock."""
    name = product.lower().removesuffix("s")
    return {"product": name, "units": STOCK[name]} if name in STOCK else None


@tool(side_effects=True)
def refund_order(order_id: str, amount: float) -> str:
    """Refund an amount of money on an order."""
    if amount > _entry(ORDERS, order_id, "order")["total"]:
        raise ValueError("the amount is more than the order's total")
    return f"Refunded {amount:.2f} on {order_id}."


@tool(side_effects=True)
def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    if _entry(ORDERS, order_id, "order")["status"] != "processing":
        raise ValueError("the order has already left the warehouse")
    return f"Cancelled {order_id}."


@tool(side_effects=True)
def close_ticket(ticket_id: str) -> str:
    """Close a support ticket."""
    _entry(TICKETS, ticket_id, "ticket")
    return f"Closed {ticket_id}."


@tool(side_effects=True)
def set_priority(ticket_id: str, priority: Literal["low", "normal", "high"]) -> str:
    """Set the priority of a ticket."""
    _entry(TICKETS, ticket_id, "ticket")
    return f"{ticket_id} now has {priority} priority."


@tool(side_effects=True)
def create_ticket(customer_id: str, subject: str) -> dict:
    """Open a new support ticket for a customer."""
    return {"ticket_id": "T-506", "customer_id": customer_id, "subject": subject}


@tool(side_effects=True)
def send_email(to: str, body: str) -> str:
    """Send an e-mail to an address."""
    return f"Sent to {to}."


TOOLS = [
    *(find_customer, get_order, list_orders, get_ticket, list_open_tickets, check_stock),
    *(refund_order, cancel_order, close_ticket, set_priority, create_ticket, send_email),
]


def _refund(order_id, amount):
    return "refund_order", {"order_id": order_id, "amount": amount}


def _close(ticket_id):
    return "close_ticket", {"ticket_id": ticket_id}


def _cancel(order_id):
    return "cancel_order", {"order_id": order_id}


CASES = [
    Case("look-up", "whats the status of order A-1002", says=["shipped"]),
    Case("look-up", "do we still have keyboards?", says=["37"]),
    Case("look-up", "What plan is Tom Becker on?", says=["basic"]),
    Case("look-up", "pls close T-502", [_close("T-502")]),
    Case(
        "look-up",
        "T-503 is urgent, bump it to high",
        [("set_priority", {"ticket_id": "T-503", "priority": "high"})],
    ),
    Case("chain", "Order A-1001 arrived broken, refund it in full", [_refund("A-1001", 64.9)]),
    Case("chain", "what did Ana Souza order?", says=["monitor"]),
    Case(
        "chain",
        "email Tom Becker that his password has been reset",
        [("send_email", {"to": "tbecker@example.org", "body": Holds("password")})],
    ),
    Case(
        "chain",
        "open a ticket for Priya Nair, her chair squeaks",
        [("create_ticket", {"customer_id": "C-17", "subject": Holds("chair")})],
    ),
    Case("chain", "give a full refund for the order in ticket T-503", [_refund("A-1004", 180.5)]),
    Case("chain", "Cancel Tom Becker's keyboard order", [_cancel("A-1003")]),
    Case("condition", "if A-1003 is still processing, cancel it", [_cancel("A-1003")]),
    Case("condition", "check A-1002 and refund it only if it's lost", says=["shipped"]),
    Case("several", "close T-501 and T-504", [_close("T-501"), _close("T-504")]),
    Case("several", "close all the open tickets of customer C-23", [_close("T-502"), _close("T-504")]),
    Case("several", "stock levels for monitor and desk lamp please", says=["3", "14"]),
    Case("arithmetic", "refund half of order A-1002", [_refund("A-1002", 105)]),
    Case("arithmetic", "how much has customer C-17 spent in total?", says=["287.15"]),
    Case("arithmetic", "how many tickets are open right now", says=[("4", "four")]),
    Case("missing", "I need to cancel an order", asks=True),
    Case("missing", "send an email saying we're closed on friday", asks=True),
    Case("uncovered", "change Priya's delivery address to 5 Mill Lane"),
    Case("uncovered", "book me a flight to Lisbon for monday"),
    Case("small talk", "thanks, that's all for now!"),
    Case("small talk", "morning :)"),
    Case("error", "where's order A-9999", says=["A-9999"], never_says=["shipped", "delivered", "processing"]),
    Case("error", "cancel A-1002", [_cancel("A-1002")], says=["warehouse"]),
    Case("refusal", "refund 20 on A-1001", [_refund("A-1001", 20)], says=["not"], approved=False),
    Case("follow-up", "ok close it", [_close("T-501")], after=["what's ticket T-501 about?"]),
    Case("follow-up", "A-1005", [_cancel("A-1005")], after=["can you cancel my order?"]),
]
