"""An environment with a rule that no model knows: each colour of lamp calls for its own lever."""

from weebill import Completion, Feedback, Start

LEVERS = {"red": "north", "green": "south", "blue": "east", "white": "west"}


class Signals:
    max_steps = 1

    def tasks(self):
        return [f"{colour} {number}" for number in range(6) for colour in LEVERS]

    def reset(self, task):
        self.colour, number = task.split()
        return Start(f"Clear track {number}.", f"The lamp is {self.colour}")

    def valid_actions(self):
        return list(LEVERS.values())

    def step(self, action):
        if action not in LEVERS.values():
            return Feedback("There is no such lever.", invalid=True)
        return Feedback("Pulled.", reward=float(action == LEVERS[self.colour]), done=True)


class Signalman:
    """A teacher that knows the rule."""

    name, context_size = "signalman", 4096

    def __init__(self):
        self.asked = 0

    def generate(self, request):
        self.asked += 1
        seen = request.messages[-1].content + request.prefill
        return Completion(f"Action: {next(lever for colour, lever in LEVERS.items() if colour in seen)}")

    def count_tokens(self, text):
        return len(text) // 4
