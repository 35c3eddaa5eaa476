"""Expert episodes, for replay checks and training."""

from dataclasses import dataclass
from pathlib import Path

from weebill.kernel.errors import InputError
from weebill.worlds.alfworld.files import entries

_EPISODE_FILE = "gt_traj.json"


@dataclass(frozen=True)
class Log:
    """One game, as it was played."""

    goal: str
    room: str
    moves: tuple[tuple[str, str], ...]
    """Each a command and what the game said."""


def expert_episodes(data: Path) -> dict[str, Log]:
    """By task id, from a folder or archive."""
    episodes = {}
    for entry in entries(Path(data).expanduser().resolve(), _EPISODE_FILE):
        stored = entry.json()
        try:
            opening, *turns = (turn["value"].strip() for turn in stored)
            room, goal = opening.split("Your task is to:")
            moves = tuple(zip(turns[::2], turns[1::2], strict=True))
        except (TypeError, KeyError, AttributeError, ValueError):
            raise InputError(
                f'{entry.path} is not a list of turns with "from" and "value": the task, then each command '
                "and its result."
            ) from None
        episodes[entry.task] = Log(goal.strip(), room.strip().splitlines()[-1], moves)
    if not episodes:
        raise InputError(f"{data} has no expert episode: no file in it is called {_EPISODE_FILE}.")
    return episodes


def read_experts(data: Path) -> dict[str, list[str]]:
    """The commands that win each task. A world takes them in either grammar."""
    return {task: [command for command, _ in each.moves] for task, each in expert_episodes(data).items()}
