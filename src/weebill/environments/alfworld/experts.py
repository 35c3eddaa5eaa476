"""Reads expert episodes, for replay checks and training."""

from pathlib import Path

from weebill.core.errors import InputError
from weebill.environments.alfworld.files import entries

_EPISODE_FILE = "gt_traj.json"


def read_experts(data: Path) -> dict[str, list[str]]:
    """The commands that win each task, from a folder or archive. A world takes them in either grammar."""
    episodes = {}
    for entry in entries(Path(data).expanduser().resolve(), _EPISODE_FILE):
        try:
            episodes[entry.task] = [turn["value"].strip() for turn in entry.json() if turn["from"] == "gpt"]
        except (TypeError, KeyError, AttributeError):
            raise InputError(f'{entry.path} is not a list of turns with "from" and "value".') from None
    if not episodes:
        raise InputError(f"{data} has no expert episode: no file in it is called {_EPISODE_FILE}.")
    return episodes
