"""What is recorded in an `improve` folder: each round's model and its score."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from weebill.evaluation.episode_file import too_new
from weebill.kernel.errors import InputError
from weebill.models.tuned import FORMAT, IMPROVEMENT_FILE

PROGRESS_FILE = "progress.json"


class Score(BaseModel):
    mean: float
    low: float
    high: float


class Round(BaseModel):
    """One model on the held-out tasks."""

    round: int
    model: str
    """Relative to the folder, except in round 0, which is the model that was given."""
    parameters: int | None = None
    score: Score
    n: int = 0
    promoted: bool = False
    run: str = ""
    """The run that gave the score, relative to the folder. Tasks that `improve` made itself have none."""
    temperature: float = 0.0
    episodes: int = 0
    """How many it was tuned on."""


class Change(BaseModel):
    """A held-out task that only one of the two models got right."""

    task: str
    before: str
    after: str
    is_better: bool


class Progress(BaseModel):
    stage: str
    done: float
    """From 0 to 1."""
    seconds: float


class _Versioned(BaseModel):
    format: int


class Improvement(_Versioned):
    metric: str
    best: int = 0
    """A round."""
    rounds: list[Round] = []
    students: list[Round] = []
    gain: Score | None = None
    """On tasks that `improve` made itself: the new model's score less the old one's, task by task."""
    changes: list[Change] = []
    notes: list[str] = []
    """Sentences on what was learnt, and on why it was not promoted."""


def read_progress(folder: Path) -> Progress | None:
    with suppress(OSError, ValidationError):
        return Progress.model_validate_json((folder / PROGRESS_FILE).read_bytes())
    return None


def read_improvement(folder: Path) -> Improvement:
    file = folder / IMPROVEMENT_FILE
    try:
        text = file.read_bytes()
        if (found := _Versioned.model_validate_json(text).format) > FORMAT:
            raise too_new(file, found)
        return Improvement.model_validate_json(text)
    except OSError as error:
        raise InputError(f"Can't read {file}: {error.strerror}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{file} is damaged: {' '.join(map(str, (*first['loc'], first['msg'])))}.") from None
