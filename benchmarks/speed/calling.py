"""Tool tasks of the `help_desk` set, beside llama.cpp alone on as many tokens."""

import subprocess
import sys
import time
from contextlib import closing
from itertools import count

from toolsets import help_desk

from weebill import Agent
from weebill.models.embedded import DEFAULT_CONTEXT_SIZE
from weebill.models.engine import Engine
from weebill.models.locate import locate
from weebill.models.tuned import CALLER


class BareEngine:
    """It has no template, grammar or drafts. Its speed depends only on how many tokens there are."""

    def __init__(self):
        started = time.perf_counter()
        self.engine = Engine(locate(CALLER), DEFAULT_CONTEXT_SIZE, 1, shared=False, saves=None)
        self.load_seconds = time.perf_counter() - started
        self._held, self._fillers = [], count(1000)

    def seconds_for(self, usage):
        """After as many cached tokens, it reads as many and writes as many."""
        if (missing := usage.cached_tokens - len(self._held)) > 0:
            self._complete(len(self._held), missing, 1)
        started = time.perf_counter()
        self._complete(
            usage.cached_tokens, usage.prompt_tokens - usage.cached_tokens, usage.completion_tokens
        )
        return time.perf_counter() - started

    def _complete(self, cached, read, written):
        prompt = self._held[:cached] + [next(self._fillers)] * read
        body = {"prompt": prompt, "n_predict": written, "ignore_eos": True, "return_tokens": True}
        reply = self.engine.call("/completion", body | {"samplers": ["temperature"], "temperature": 0})
        self._held = prompt + reply["tokens"][:-1]


def tool_tasks(warm=8, cold=4):
    """A row for each task. The first `cold` are run again by a command each, whose bare engine loads too."""
    requests = [case.request for case in help_desk.CASES if not case.after]
    requests, bare_seconds = requests[:: max(len(requests) // warm, 1)][:warm], []
    with Agent(CALLER, tools=[help_desk.__file__], approve=lambda action: True) as agent:
        agent.run("Hello.")  # It has the tools' descriptions read and stored.
        with closing((bare := BareEngine()).engine):
            for number, request in enumerate(requests):
                started = time.perf_counter()
                episode = agent.run(request)
                seconds, usage = time.perf_counter() - started, episode.usage
                replies = [step.usage for step in episode.steps if step.usage.completion_tokens]
                bare_seconds.append(sum(map(bare.seconds_for, replies)))
                yield {
                    "measure": "warm tool task",
                    "item": number,
                    "read": usage.prompt_tokens - usage.cached_tokens,
                    "written": usage.completion_tokens,
                    "seconds": seconds,
                    "model_seconds": usage.model_seconds,
                    "bare_seconds": bare_seconds[-1],
                }
    for number, request in enumerate(requests[:cold]):
        line = ["weebill", "run", request, "--model", CALLER, "--tools", help_desk.__file__, "--yes"]
        started = time.perf_counter()
        done = subprocess.run([sys.executable, "-m", *line], capture_output=True, text=True, check=False)
        if not done.stdout:
            raise SystemExit(done.stderr)
        yield {
            "measure": "tool task in a new process",
            "item": number,
            "seconds": time.perf_counter() - started,
            "bare_seconds": bare.load_seconds + bare_seconds[number],
        }
