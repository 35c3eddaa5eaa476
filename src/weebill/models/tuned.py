"""What a tuned model's folder says of itself. It becomes the agent's defaults when the model is loaded."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from weebill.kernel.answers import normalise
from weebill.kernel.errors import InputError
from weebill.kernel.spec import PROMPT_FORMAT, AgentSpec

FORMAT = 1
TUNING_FILE, IMPROVEMENT_FILE, GGUF_FILE = "weebill.json", "improve.json", "model.gguf"
ADAPTER_FILE = "adapter_model.safetensors"
GUIDE_FILE = "guide.json"
"""A folder with one has no weights: it uses those of its `base`."""
READER, CALLER, PLANNER = "weebill:reader", "weebill:caller", "weebill:planner"
SHIPPED = {
    name: Path(__file__).with_name(name.removeprefix("weebill:")) for name in (READER, CALLER, PLANNER)
}
"""The adapters in the package."""


class Manner(BaseModel, frozen=True):
    """What weebill.json keeps of the agent whose episodes were learnt."""

    strategy: str
    in_environment: bool = False
    settings: dict[str, Any] = {}
    instructions: str | None = None
    compact: bool = False


class Tuning(BaseModel):
    """weebill.json."""

    format: int = FORMAT
    prompt_format: int = PROMPT_FORMAT
    base: str
    manner: Manner
    task_ids: dict[str, list[str]] = {}
    """By the name of their set."""
    task_hashes: list[str] = []
    """Of the questions, which may come back in another file under other ids."""
    data: dict[str, Any] = {}
    training: dict[str, Any] = {}
    scores: dict[str, Any] = {}


def task_hash(question: str) -> str:
    return hashlib.sha256(normalise(question).encode(errors="replace")).hexdigest()[:16]


def read_tuning(model: object) -> Tuning | None:
    """For what `--model` takes, or a loaded model. None if weebill did not tune it."""
    if not isinstance(model, str | os.PathLike):
        tuning = getattr(model, "tuning", None)
        return tuning if isinstance(tuning, Tuning) else None
    name = best_model(os.fspath(model))
    if os.path.basename(name) == GGUF_FILE:  # noqa: PTH119
        name = os.path.dirname(name) or "."  # noqa: PTH120
    for spelling in filter(None, (name, best_model(name.rpartition(":")[0]))):
        file = path_of(spelling) / TUNING_FILE
        if (stored := _read(file)) is not None:
            try:
                return Tuning.model_validate(stored)
            except ValidationError as error:
                raise InputError(f"{file} is damaged: {error.errors()[0]['msg']}.") from None
    return None


def path_of(name: str) -> Path:
    """Where the model is, if it is a local one."""
    return SHIPPED.get(name) or Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib raises on "~$x")


def weights_of(name: str, revision: str | None = None) -> tuple[str, str | None]:
    """The model and the commit that a guide was made for. Any other model stands for itself."""
    if os.path.isfile(path_of(name) / GUIDE_FILE) and (tuning := read_tuning(name)):  # noqa: PTH113 (can raise)
        return tuning.base, revision or tuning.data.get("revision")
    return name, revision


def manner_for(spec: AgentSpec, in_environment: bool) -> Manner:
    """A tuned model's own, if it is used for the kind of job and with the strategy that it learnt."""
    learnt = tuning.manner if (tuning := read_tuning(spec.model)) else None
    is_its_job = learnt and learnt.in_environment == in_environment
    if learnt and is_its_job and (spec.strategy is None or spec.strategy_name == learnt.strategy):
        return learnt
    return Manner(strategy=spec.strategy_name, in_environment=in_environment)


def best_model(name: str) -> str:
    """An `improve` folder stands for its best model."""
    folder = path_of(name)
    stored = _read(folder / IMPROVEMENT_FILE) if name else None
    if stored is None:
        return name
    best = next((each for each in stored.get("rounds", ()) if each["round"] == stored.get("best")), None)
    if best is None:
        raise InputError(f"{name} has no model yet. Run the same `weebill improve` command to carry on.")
    return str(folder / best["model"]) if best["round"] else str(best["model"])


def _read(file: Path) -> dict[str, Any] | None:
    try:
        text = file.read_bytes()
    except (OSError, ValueError):
        return None
    try:
        stored = dict(json.loads(text))
        too_new = stored["format"] > FORMAT or stored.get("prompt_format", 1) > PROMPT_FORMAT
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{file} is damaged: {error}.") from None
    if too_new:
        raise InputError(f"{file} is from a newer version of weebill. Upgrade to use it.")
    return stored
