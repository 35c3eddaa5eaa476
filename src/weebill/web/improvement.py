"""What is shown of an `improve` folder: each round's model and its score."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from weebill.core.errors import InputError
from weebill.evaluation.run_folder import too_new

IMPROVE_FILE = "improve.json"
_FORMAT = 1


class Score(BaseModel):
    mean: float
    low: float
    high: float


class Round(BaseModel):
    round: int
    model: str
    parameters: int | None = None
    score: Score | None = None
    n: int = 0
    promoted: bool = False
    run: str | None = None
    """The run that gave the score, relative to the folder."""


class _Versioned(BaseModel):
    format: int


class Improvement(_Versioned):
    metric: str
    best: int | None = None
    rounds: list[Round] = []
    students: list[Round] = []


def read_improvement(folder: Path) -> Improvement:
    file = folder / IMPROVE_FILE
    try:
        text = file.read_bytes()
        if (found := _Versioned.model_validate_json(text).format) > _FORMAT:
            raise too_new(file, found)
        return Improvement.model_validate_json(text)
    except OSError as error:
        raise InputError(f"Can't read {file}: {error.strerror}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{file} is damaged: {' '.join(map(str, (*first['loc'], first['msg'])))}.") from None
