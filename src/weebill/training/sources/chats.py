"""ReAct trajectories stored as chat messages, such as FireAct's, laid out afresh as `react` shows them."""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from weebill.core.episode import Action, Episode
from weebill.core.errors import InputError, OutageError
from weebill.core.run import Run
from weebill.core.toolset import Outcome, ToolSpec
from weebill.environments.encyclopedia import Encyclopedia
from weebill.environments.finish import Finish
from weebill.evaluation.tasks.json_records import json_values
from weebill.prompting.parsing import parse_reply
from weebill.strategies import find_strategy
from weebill.strategies.job import Job
from weebill.strategies.task_types import QUESTION
from weebill.training.lessons import Course
from weebill.training.sources.demonstrator import Demonstrator, Move, Reading, manner_of

_LARGEST_FILE = 1 << 30
_NAMES_MESSAGES = re.compile(rb'"messages"\s*:\s*\[')
_LABEL = re.compile(r"\s*(?:Question|Observation)[ \d]*:\s*")
_FAILED = re.compile(r"reward = (?:False|0(?:\.0+)?)(?!\.?\d)")


def holds_chats(file: Path) -> bool:
    # UTF-16 has a zero byte beside each of these characters.
    return bool(_NAMES_MESSAGES.search(_read(file, 1 << 16).replace(b"\0", b"")))


def read(file: Path, reading: Reading) -> Course:
    strategy = find_strategy(reading.strategy or "react")
    if strategy.name not in ("react", "focused", "act"):
        raise InputError(f"{file.name} can teach react, focused or act, but not {strategy.name}.")
    options = {**reading.options, "examples": False}
    instructions = options.pop("instructions", None)
    settings, finish, model = strategy.settings.changed(**options), Finish(), Demonstrator()
    course = Course(file.name, file.name, manner_of(strategy.name, settings, instructions=instructions))
    for number, turns in enumerate(islice(_conversations(file), reading.limit), 1):
        question, *observations = (_LABEL.sub("", text, 1) for role, text in turns if role != "assistant")
        replies = [
            parse_reply(text, [*Encyclopedia.tools, finish.spec])
            for role, text in turns
            if role == "assistant"
        ]
        if observations and _FAILED.search(observations[-1]) and not reading.keep_all:
            course.left_out["episodes that failed"] += 1
            continue
        moves: list[Move] = [
            (each.thought if settings.thoughts != "none" else None, each.action)
            for each in replies
            if each.action
        ]
        episode = Episode(id=str(number), task=question, strategy=strategy.name, model=model.name)
        model.show(moves)
        searches = _RecordedSearches(observations)
        with suppress(OutageError, InputError):
            strategy.solve(Job(Run(episode, settings), model, finish, QUESTION, None, searches, instructions))
        if len(moves) < len(replies) or episode.answer is None:
            course.left_out["episodes with an unreadable action, no answer or too many steps"] += 1
        else:
            course.left_out += Counter({"steps after an answer": len(moves) - len(episode.steps)})
            course.add(episode)
    return course


def _conversations(file: Path) -> Iterator[list[tuple[str, str]]]:
    """Each one's turns after the system's."""
    data = _read(file, _LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise InputError(f"{file} holds more than 1 GB. Split it.")
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    try:
        values = list(json_values(text))
    except InputError as error:
        raise InputError(f"{file}, {error}") from None
    for line, value in values:
        for record in value if isinstance(value, list) else [value]:
            try:
                turns = [(each["role"], _text(each["content"])) for each in record["messages"]]
                grouped = groupby((each for each in turns if each[0] != "system"), lambda each: each[0])
                turns = [(role, "\n".join(text for _, text in same)) for role, same in grouped]
                if turns[0][0] != "user":
                    raise KeyError
            except (KeyError, TypeError, IndexError):
                raise InputError(
                    f"{file}, line {line}: `messages` must list roles and contents, the user first."
                ) from None
            yield turns


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content or ())


def _read(file: Path, size: int) -> bytes:
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as opened:
            return bytes(opened.read(size))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Can't read {file}: {error}.") from error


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
