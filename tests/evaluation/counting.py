"""A cheap stand-in for a model, and tasks for it. As a script, it is `weebill` with that model."""

import json
import os
import re
import signal

from weebill import Completion, OutageError, Usage


class Counter:
    """Answers "What follows N?" rightly, unless N is in `wrong`, `down` or `fatal`."""

    name = "counter"
    context_size = 4096

    def __init__(self, wrong=(), down=(), fatal=()):
        self.wrong, self.down, self.fatal = wrong, down, fatal
        self.asked = []

    def generate(self, request):
        number = int(re.findall(r"What follows (\d+)", " ".join(m.content for m in request.messages))[-1])
        self.asked.append(number)
        if number in self.fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        if number in self.down:
            raise OutageError("The model is down.")
        return Completion(self.reply(number, request), usage=Usage(prompt_tokens=10, completion_tokens=2))

    def reply(self, number, request):
        return f"Thought: I count.\nAction: finish[{'zero' if number in self.wrong else number + 1}]"

    def count_tokens(self, text):
        return len(text) // 4

    def close(self):
        pass


def tasks(count):
    return [{"id": f"q{n}", "question": f"What follows {n}?", "answer": n + 1} for n in range(count)]


def stored_ids(folder):
    """Fails on a line that is not valid JSON."""
    return [json.loads(line)["id"] for line in (folder / "episodes.jsonl").read_text().splitlines()]


if __name__ == "__main__":
    from weebill import agent
    from weebill.ui.cli import main

    agent.load_model = lambda *names, **options: Counter(**json.loads(os.environ["COUNTER"]))
    main()
