"""Put the questions to weebill or to a peer, in the same way."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from peers import chat, gateway
from peers.meter import CHAT, Meter, Rates
from peers.process import Outcome, Worker
from weebill import Agent, Episode
from weebill.answer.search_tools import PassageSearch, search
from weebill.evaluation.metrics import score
from weebill.evaluation.tasks import Item
from weebill.kernel.errors import OutageError
from weebill.search.index import DocumentIndex

# So long after its time is up, a peer that is not waiting for the model is caught in the model's code.
_GRACE_SECONDS = 5
# The meter keeps the time for every row.
_NO_LIMIT_SECONDS = 36_000
_ERROR_CHARACTERS = 200


@dataclass(frozen=True)
class Contestant:
    ask: Callable[[str], Outcome]
    is_alive: Callable[[], bool] = lambda: True
    rates: Rates | None = None


def open_weebill(
    resources: ExitStack, model: str, file: Path, strategy: str | None, corpus: Path
) -> Contestant:
    rates = Rates.measure(file)
    agent = Agent(model, docs=corpus, strategy=strategy, max_seconds=_NO_LIMIT_SECONDS)
    resources.enter_context(agent)

    def ask(question: str) -> Outcome:
        episode = agent.run(question)
        if episode.end == "error":
            return {"failure": "exception", "error": episode.error}
        return {"answer": episode.answer}

    return Contestant(ask, rates=rates)


def open_peer(
    resources: ExitStack, command: Sequence[str], file: Path, corpus: Path, folder: Path, meter: Meter
) -> Contestant:
    passages = PassageSearch(resources.enter_context(DocumentIndex.open([corpus])))
    routes: dict[str, gateway.Route] = {
        CHAT: partial(chat.complete, resources.enter_context(closing(chat.open_engine(file)))),
        "/search": lambda request: passages.step(search(request["query"])).observation,
    }
    url = resources.enter_context(gateway.serving(routes, folder / "requests.jsonl"))
    worker = Worker([*command, url], folder / "errors.log")
    resources.callback(worker.close)
    ask = partial(worker.ask, is_stuck=lambda: meter.overdue_seconds() > _GRACE_SECONDS)
    return Contestant(ask, lambda: worker.is_alive)


def play(
    open_row: Callable[[ExitStack], Contestant],
    meter: Meter,
    items: Sequence[Item],
    warm_up: str,
    seconds: float,
) -> Iterator[dict[str, Any]]:
    """A record for each item. A peer whose process has ended is started and warmed up again."""
    waiting = list(items)
    while waiting:
        meter.start(math.inf)
        with meter.attached(), ExitStack() as resources:
            row = open_row(resources)
            # A peer's first request reads its constant opening, as weebill's one episode does.
            meter.start(math.inf, most_calls=math.inf if row.rates else 1)
            outcome = row.ask(warm_up)
            if not meter.reading.calls or not row.is_alive():
                raise OutageError(f"The warm-up never reached the model: {outcome.get('error')}")
            print(f"Warmed up on {meter.reading.prompt} prompt tokens", file=sys.stderr)
            while waiting and row.is_alive():
                yield _measured(row, meter, waiting.pop(0), seconds)


def _measured(row: Contestant, meter: Meter, item: Item, limit: float) -> dict[str, Any]:
    meter.start(limit)
    started = time.monotonic()
    outcome = row.ask(item.question)
    seconds = time.monotonic() - started
    if meter.ran_out:
        outcome = {"failure": "time_limit"}
    answer, error = (outcome.get("answer") or "").strip() or None, outcome.get("error")
    scores = score("question", item, Episode(task=item.question, strategy="", model="", answer=answer))
    record = {
        "id": item.id,
        "answer": answer,
        "expected": item.answers,
        "failure": outcome.get("failure") or (None if answer else "no_answer"),
        **({"error": error[:_ERROR_CHARACTERS]} if error else {}),
        **{name: scores[name] for name in ("em", "f1", "contains")},
        **asdict(meter.reading),
        "seconds": seconds,
        **({"bare_seconds": row.rates.cost(meter.reading)} if row.rates else {}),
    }
    return {name: round(value, 3) if isinstance(value, float) else value for name, value in record.items()}
