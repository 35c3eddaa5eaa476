"""The help desk of a made-up bike hire scheme. Its side effects only report what they would have done."""

from weebill import tool

RIDERS = [
    {"rider_id": "R-11", "name": "Mira Holt", "credit": 4},
    {"rider_id": "R-25", "name": "Jonas Berg", "credit": 18},
    {"rider_id": "R-38", "name": "Leila Haddad", "credit": 0},
    {"rider_id": "R-42", "name": "Owen Price", "credit": 31},
]
BIKES = [
    {"bike_id": "B-104", "station": "Quay", "battery": 82},
    {"bike_id": "B-117", "station": "Quay", "battery": 15},
    {"bike_id": "B-120", "station": "Mill", "battery": 64},
    {"bike_id": "B-133", "station": "Abbey", "battery": 9},
    {"bike_id": "B-146", "station": "Abbey", "battery": 47},
    {"bike_id": "B-159", "station": "Abbey", "battery": 93},
]
TRIPS = [
    {"trip_id": "T-7001", "rider_id": "R-11", "bike_id": "B-117", "minutes": 26},
    {"trip_id": "T-7002", "rider_id": "R-25", "bike_id": "B-120", "minutes": 12},
    {"trip_id": "T-7003", "rider_id": "R-38", "bike_id": "B-133", "minutes": 55},
    {"trip_id": "T-7004", "rider_id": "R-42", "bike_id": "B-104", "minutes": 38},
]


def matching(rows: list[dict], field: str, value: str) -> list[dict]:
    if found := [row for row in rows if row[field].lower() == value.lower()]:
        return found
    raise ValueError(f"nothing has the {field} {value}")


@tool
def find_rider(name: str) -> list[dict]:
    """Find riders by name, with the credit on their accounts."""
    return [rider for rider in RIDERS if name.lower() in rider["name"].lower()]


@tool
def last_trip(rider_id: str) -> dict:
    """A rider's latest trip, with its bike and its length in minutes."""
    return matching(TRIPS, "rider_id", rider_id)[-1]


@tool
def get_bike(bike_id: str) -> dict:
    """A bike's station, and the charge of its battery in percent."""
    return matching(BIKES, "bike_id", bike_id)[0]


@tool
def list_bikes(station: str) -> list[dict]:
    """The bikes that are parked at a station."""
    return matching(BIKES, "station", station)


@tool(side_effects=True)
def book_repair(bike_id: str) -> str:
    """Send a bike to the workshop for repair."""
    matching(BIKES, "bike_id", bike_id)
    return f"Booked a repair for {bike_id}."


@tool(side_effects=True)
def refund_trip(trip_id: str) -> str:
    """Refund the fare of a trip."""
    matching(TRIPS, "trip_id", trip_id)
    return f"Refunded {trip_id}."


@tool(side_effects=True)
def add_credit(rider_id: str, amount: int) -> str:
    """Add credit to a rider's account."""
    matching(RIDERS, "rider_id", rider_id)
    return f"Added {amount} to {rider_id}."
