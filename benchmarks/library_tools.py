"""Tools for library_tasks.jsonl. The library is made up, and no prompt was developed on it."""

from typing import Literal

from weebill import tool

BOOKS = {
    "dune": {"shelf": "F12", "copies": 3, "pages": 412, "branch": "Harbour"},
    "emma": {"shelf": "C7", "copies": 0, "pages": 474, "branch": "Hillside"},
    "beloved": {"shelf": "M2", "copies": 5, "pages": 324, "branch": "Market"},
    "solaris": {"shelf": "F31", "copies": 2, "pages": 204, "branch": "Hillside"},
}
CLOSING = {"harbour": "18:30", "hillside": "17:00", "market": "20:15"}


def entry(table: dict, name: str):
    key = name.lower().removesuffix(" branch")
    if key not in table:
        raise ValueError(f"{name} is unknown; choose from {', '.join(table)}")
    return table[key]


@tool
def copies_available(title: str) -> int:
    """How many copies of a book can be borrowed now."""
    return entry(BOOKS, title)["copies"]


@tool
def find_book(title: str) -> dict:
    """The branch and shelf where a book is kept, and its number of pages."""
    return {key: entry(BOOKS, title)[key] for key in ("branch", "shelf", "pages")}


@tool
def closing_time(branch: str) -> str:
    """When a branch closes."""
    return entry(CLOSING, branch)


@tool
def late_fee(days: int, kind: Literal["book", "film"] = "book") -> str:
    """The fee for returning something late."""
    return f"${days * (0.35 if kind == 'book' else 1.2):.2f}"


@tool
def multiply(a: float, b: float) -> float:
    """Multiply two numbers."""
    return a * b


TOOLS = [copies_available, find_book, closing_time, late_fee, multiply]
