"""Three tools for a made-up bike hire scheme. The tasks in tasks.csv and test.csv are model-written."""

from weebill import tool

FREE = {"Quay": 7, "Mill": 12, "Abbey": 3, "Orchard": 19, "Foundry": 26, "Meadow": 14, "Canal": 31}
NEAREST = {
    "museum": "Abbey",
    "library": "Mill",
    "stadium": "Foundry",
    "hospital": "Orchard",
    "ferry": "Quay",
    "zoo": "Meadow",
    "theatre": "Canal",
    "market": "Mill",
    "castle": "Abbey",
    "university": "Meadow",
}


def known(name: str, names: dict) -> str:
    for each in names:
        if each.lower() in name.lower():
            return each
    raise ValueError(f"{name} is unknown; choose from {', '.join(names)}")


@tool
def nearest_station(place: str) -> str:
    """The name of the bike station closest to a place in town."""
    return NEAREST[known(place, NEAREST)]


@tool
def free_bikes(station: str) -> int:
    """How many bikes are free at a station."""
    return FREE[known(station, FREE)]


@tool
def fare(minutes: int) -> str:
    """The price of a ride."""
    return f"${1 + 0.15 * minutes:.2f}"
