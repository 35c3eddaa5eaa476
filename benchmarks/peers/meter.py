"""The one meter: weebill's requests and the peers' all pass through `Engine.call`."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from weebill.models.engine import Engine, RefusedError

CHAT, COMPLETION = "/v1/chat/completions", "/completion"


@dataclass
class Reading:
    """As the engine counted. `prompt` includes `cached`."""

    calls: int = 0
    prompt: int = 0
    cached: int = 0
    generated: int = 0
    engine_seconds: float = 0.0

    def add(self, timings: dict[str, Any]) -> None:
        self.calls += 1
        self.prompt += timings["cache_n"] + timings["prompt_n"]
        self.cached += timings["cache_n"]
        self.generated += timings["predicted_n"]
        self.engine_seconds += (timings["prompt_ms"] + timings["predicted_ms"]) / 1000


class Meter:
    """Counts one question's requests, and refuses those that come after its limit.

    A request that is under way may end: a cancelled one reports no tokens, and delays the next question.
    """

    def __init__(self) -> None:
        self.start(math.inf)

    def start(self, seconds: float, most_calls: float = math.inf) -> None:
        self.reading, self.ran_out = Reading(), False
        self._deadline, self._most_calls = time.monotonic() + seconds, most_calls
        self._idle_since = time.monotonic()

    def overdue_seconds(self) -> float:
        """How long the engine has been idle since the time ran out."""
        return time.monotonic() - max(self._deadline, self._idle_since)

    @contextmanager
    def attached(self) -> Iterator[None]:
        unmetered = Engine.call

        def call(engine: Engine, route: str, *arguments: Any, **options: Any) -> Any:
            if route not in (CHAT, COMPLETION):
                return unmetered(engine, route, *arguments, **options)
            if time.monotonic() >= self._deadline or self.reading.calls >= self._most_calls:
                self.ran_out = True
                raise RefusedError("This question's time is up.")
            self._idle_since = math.inf
            try:
                answered = unmetered(engine, route, *arguments, **options)
            finally:
                self._idle_since = time.monotonic()
            for reply in answered if isinstance(answered, list) else [answered]:
                self.reading.add(reply["timings"])
            return answered

        with patch.object(Engine, "call", call):
            yield


@dataclass(frozen=True)
class Rates:
    """Seconds a token on the bare engine: an empty context, no template and no grammar."""

    reading: float
    generating: float

    @classmethod
    def measure(cls, file: Path) -> "Rates":
        engine = Engine(file, 512, 1, shared=False, saves=None)
        plain = {"cache_prompt": False, "ignore_eos": True, "samplers": ["temperature"], "temperature": 0}
        try:
            for read, generated in ((8, 2), (256, 33)):  # The first warms it up.
                body = plain | {"prompt": list(range(1000, 1000 + read)), "n_predict": generated}
                timings = engine.call(COMPLETION, body)["timings"]
        finally:
            engine.close()
        return cls(
            timings["prompt_ms"] / timings["prompt_n"] / 1000,
            # The first token comes with the prompt.
            timings["predicted_ms"] / (timings["predicted_n"] - 1) / 1000,
        )

    def cost(self, reading: Reading) -> float:
        return (reading.prompt - reading.cached) * self.reading + reading.generated * self.generating
