"""An environment of your own: find a thing in a house, and put it where it belongs.

weebill eval examples/rooms.py --out runs/rooms
weebill eval examples/rooms.py --split large --out runs/large-houses
"""

import random

from weebill import Example, Feedback, InputError, Start
from weebill.testing import check_environment

ROOMS = ["hall", "bedroom", "study", "garage", "cellar", "pantry", "attic"]
CHORES = [
    ("apple", "fridge"),
    ("milk", "fridge"),
    ("plate", "cupboard"),
    ("spoon", "drawer"),
    ("bread", "basket"),
    ("peel", "bin"),
]
EXAMPLE = Example(
    "Put the sock in the hamper.",
    "You are in the porch. It is empty. Doors lead to: laundry.",
    [
        (
            "The sock is not here, so I will try the next room.",
            "go to laundry",
            "You are in the laundry. You see: sock, hamper. Doors lead to: porch.",
        ),
        ("The sock is here. I must take it first.", "take sock", "You take the sock."),
        ("I hold the sock, and the hamper is here.", "put sock in hamper", "You put the sock in the hamper."),
    ],
)


class Rooms:
    """A `small` house is an empty living room and a kitchen. A `large` one has five rooms."""

    instructions = (
        "You are in a house. Carry out the task with the commands go to ROOM, take THING, "
        "put THING in PLACE, look and inventory."
    )

    def __init__(self, split: str = "small") -> None:
        if split not in ("small", "large"):
            raise InputError(f"The split must be small or large, not {split!r}.")
        self.size = split
        self.max_steps = 8 if split == "small" else 20

    def tasks(self) -> list[str]:
        return [f"{self.size}-{number}" for number in range(100)]

    def reset(self, task: str) -> Start:
        chance = random.Random(task)
        (self.wanted, self.target), (other_thing, other_place) = chance.sample(CHORES, 2)
        if task == "small-0":
            self.wanted, self.target, other_thing, other_place = "apple", "fridge", "spoon", "drawer"
        rooms = ["kitchen", *chance.sample(ROOMS, 3 if self.size == "large" else 0)]
        chance.shuffle(rooms)
        self.doors: dict[str, list[str]] = {"living room": []}
        for room in rooms:
            neighbour = chance.choice(list(self.doors))
            self.doors[neighbour].append(room)
            self.doors[room] = [neighbour]
        things, places = [self.wanted, other_thing], sorted({self.target, other_place})
        chance.shuffle(things)
        self.things = {thing: chance.choice(rooms) for thing in things}
        self.places = dict.fromkeys(places, "kitchen")
        self.room = "living room"
        return Start(f"Put the {self.wanted} in the {self.target}.", self._view(), [EXAMPLE])

    def valid_actions(self) -> list[str]:
        places = [place for place, room in self.places.items() if room == self.room]
        return [
            *(f"go to {room}" for room in self.doors[self.room]),
            *(f"take {thing}" for thing in self._things_in(self.room, *places)),
            *(f"put {thing} in {place}" for thing in self._things_in("hand") for place in places),
            "look",
            "inventory",
        ]

    def step(self, action: str) -> Feedback:
        command = " ".join(word for word in action.lower().rstrip(".").split() if word != "the")
        if command not in self.valid_actions():
            return Feedback("You can't do that here.", invalid=True)
        match command.split():
            case ["go", "to", *room]:
                self.room = " ".join(room)
            case ["take", thing]:
                self.things[thing] = "hand"
                return Feedback(f"You take the {thing}.")
            case ["put", thing, "in", place]:
                self.things[thing] = place
                won = (thing, place) == (self.wanted, self.target)
                return Feedback(f"You put the {thing} in the {place}.", reward=float(won), done=won)
            case ["inventory"]:
                return Feedback(f"You hold: {', '.join(self._things_in('hand')) or 'nothing'}.")
        return Feedback(self._view())

    def state(self) -> tuple[str, ...]:
        return (self.room, *self.things.values())

    def _things_in(self, *places: str) -> list[str]:
        return [thing for thing, place in self.things.items() if place in places]

    def _view(self) -> str:
        seen = self._things_in(self.room) + [
            place for place, room in self.places.items() if room == self.room
        ]
        contents = f"You see: {', '.join(seen)}." if seen else "It is empty."
        return f"You are in the {self.room}. {contents} Doors lead to: {', '.join(self.doors[self.room])}."


if __name__ == "__main__":
    check_environment(Rooms)
    print("Rooms keeps the protocol.")
