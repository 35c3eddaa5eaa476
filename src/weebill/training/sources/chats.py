"""ReAct trajectories stored as chat messages, such as FireAct's, laid out afresh as `react` shows them."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from weebill.kernel.calls import Move
from weebill.kernel.episode import Action, Episode
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.finish import Finish
from weebill.kernel.parsing import parse_reply
from weebill.kernel.run import Run
from weebill.kernel.spec import AgentSpec
from weebill.kernel.toolset import Outcome, ToolSpec
from weebill.papers.encyclopedia import Encyclopedia
from weebill.papers.strategy import react
from weebill.strategies import resolve
from weebill.training.dataset import Dataset
from weebill.training.sources.chat_files import conversations
from weebill.training.sources.demonstrator import Demonstrator
from weebill.training.sources.options import DataOptions, manner_of

_LABEL = re.compile(r"\A\s*(?:Question|Observation)[ \d]*:\s*")
_FAILED = re.compile(r"reward = (?:False|0(?:\.0+)?)(?!\.?\d)")


def read(file: Path, options: DataOptions) -> Dataset:
    strategy, finish, model = options.strategy or "react", Finish(), Demonstrator()
    if strategy not in ("react", "focused", "act"):
        raise InputError(f"{file.name} can teach react, focused or act, but not {strategy}.")
    spec = resolve(
        AgentSpec().changed(model=model, strategy=strategy, **options.agent).changed(examples=False)
    )
    dataset = Dataset(file.name, file.name, manner_of(spec))
    for number, turns in enumerate(islice(conversations(file), options.limit), 1):
        question, *observations = (_LABEL.sub("", text, 1) for role, text in turns if role != "assistant")
        replies = [
            parse_reply(text, [*Encyclopedia.tools, finish.spec])
            for role, text in turns
            if role == "assistant"
        ]
        if observations and _FAILED.search(observations[-1]) and not options.keep_all:
            dataset.left_out["episodes that failed"] += 1
            continue
        moves: list[Move] = [
            (each.thought if spec.thoughts != "none" else None, each.action)
            for each in replies
            if each.action
        ]
        if spec.thoughts == "dense" and moves and not any(thought for thought, _ in moves):
            dataset.left_out["episodes without thoughts, which --strategy act takes"] += 1
            continue
        episode = Episode(id=str(number), task=question, strategy=strategy, model=model.name)
        model.show(moves)
        with suppress(OutageError, InputError):
            react(Run(episode, spec, model, tools=_RecordedSearches(observations)), None)
        if len(moves) < len(replies) or episode.answer is None:
            dataset.left_out["episodes with an unreadable action, no answer or too many steps"] += 1
        else:
            dataset.left_out += Counter({"steps after an answer": len(moves) - len(episode.steps)})
            dataset.add(episode)
    return dataset


class _RecordedSearches:
    tools = Encyclopedia.tools

    def __init__(self, observations: Sequence[str]) -> None:
        self._observations = iter(observations)

    def valid_actions(self) -> Sequence[ToolSpec]:
        return self.tools

    def step(self, action: Action) -> Outcome:
        if (observation := next(self._observations, None)) is None:
            raise OutageError("The trajectory has ended before the task.")
        return Outcome(observation)
