"""What `improve` has learnt of one set of tools. It narrows the model's choices at each turn."""

import hashlib
import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, ValidationError

from weebill.kernel.errors import InputError
from weebill.kernel.toolset import FINISH, ToolSpec
from weebill.models.encoders import Embedder
from weebill.models.tuned import GUIDE_FILE, best_model, path_of
from weebill.tools.guide.atlas import Atlas
from weebill.tools.guide.router import Router
from weebill.tools.prompts import schema_of

FORMAT = 1


class Guide(BaseModel):
    """guide.json."""

    format: int = FORMAT
    tools: dict[str, str]
    """Each one's `outline`, in the router's order."""
    atlas: Atlas
    router: Router

    def own_tools(self, tools: Sequence[ToolSpec]) -> list[ToolSpec] | None:
        """These tools in its own order, or None if they are not the ones that it learnt."""
        given = {each.name: each for each in tools if each.name != FINISH}
        if {name: outline(each) for name, each in given.items()} != self.tools:
            return None
        return [given[name] for name in self.tools] if self.router.embedder == Embedder().name else None


def outline(tool: ToolSpec) -> str:
    """It changes with a tool's parameters, and not with the words that describe them."""
    required = schema_of(tool)["required"]
    told = json.dumps([tool.side_effects, [each.name for each in tool.parameters], required])
    return hashlib.sha256(told.encode()).hexdigest()[:16]


def guide_of(model: str) -> Guide | None:
    """`model` is a model's name."""
    file = path_of(best_model(model)) / GUIDE_FILE
    try:
        changed = file.stat().st_mtime_ns
    except (OSError, ValueError):
        return None
    return _read(file, changed)


@lru_cache(maxsize=4)
def _read(file: Path, changed: int) -> Guide:
    try:
        guide = Guide.model_validate_json(file.read_bytes())
    except OSError as error:
        raise InputError(f"Can't read {file}: {error.strerror}.") from error
    except ValidationError as error:
        raise InputError(
            f"{file} is damaged, or is from a newer weebill: {error.errors()[0]['msg']}."
        ) from None
    if guide.format > FORMAT:
        raise InputError(f"{file} is from a newer version of weebill. Upgrade to use it.")
    return guide
