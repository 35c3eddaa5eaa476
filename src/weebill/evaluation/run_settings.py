"""What run.json records."""

import hashlib
import inspect
import json
import logging
import os
import platform
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from types import CodeType
from typing import Any

from weebill.agent import Agent
from weebill.equipment import texts
from weebill.evaluation.player import Code, Player
from weebill.evaluation.worlds import WorldRecipe
from weebill.kernel.errors import InputError
from weebill.models.cores import usable_cores
from weebill.models.embedded import DEFAULT_CONTEXT_SIZE
from weebill.models.locate import is_on_a_server
from weebill.models.servers.address import read_address
from weebill.models.tuned import ADAPTER_FILE, GGUF_FILE, TUNING_FILE, path_of
from weebill.search.contents import secret_reason
from weebill.search.discovery import DocumentFile, discover
from weebill.search.opening import open_online
from weebill.strategies import find_strategy
from weebill.testing import ScriptedModel
from weebill.tools.decorator import Tool

# One is the tasks' kind, and items must not share a workspace.
_NOT_OPTIONS = {"task_type", "environment", "workspace", "check_command"}
_PACKAGES = ("weebill", "xllamacpp", "tantivy", "pydantic")

log = logging.getLogger("weebill")


def describe_agent(player: Player, has_answers: bool) -> dict[str, Any]:
    """Raises InputError for whatever `Agent` would refuse, without loading the model."""
    recipe, options = player.recipe, player.recipe.options
    named = isinstance(recipe.model, str)
    scorers = [recipe.scorer] if recipe.scorer else []
    output_type = options.get("output_type")
    settings = _effective_settings(player)
    on_server = named and is_on_a_server(recipe.model_name)
    default_window = None if on_server else DEFAULT_CONTEXT_SIZE
    signal = "reward" if recipe.world else "gold answer" if has_answers else None
    return {
        "docs_hash": _documents_hash(document_files(recipe.docs)) if recipe.docs else None,
        "tools": list(map(_code_name, recipe.tools)),
        "tools_hash": _code_hash(recipe.tools),
        "online": _online_names(options),
        # A server's command may hold a key.
        "mcp_hash": _hash(servers) if (servers := texts("mcp", options.get("mcp"))) else None,
        "allow": sorted(texts("allow", options.get("allow"))),
        "environment_hash": _environment_hash(recipe.world),
        "approve": options.get("approve") is not None,
        "scorer": _code_name(recipe.scorer) if recipe.scorer else None,
        "scorer_hash": _code_hash(scorers),
        "model": recipe.model_name,
        "model_hash": _local_model_hash(recipe.model_name) if named else None,
        "server": read_address(recipe.model_name).url if on_server else None,
        "revision": recipe.revision,
        "context_size": getattr(recipe.model, "context_size", recipe.context_size or default_window),
        "strategy": recipe.strategy,
        "own_strategy": _code_name(recipe.own_strategy) if recipe.own_strategy else None,
        "own_strategy_hash": _code_hash([recipe.own_strategy] if recipe.own_strategy else []),
        "instructions": options.get("instructions"),
        "output_schema": output_type.model_json_schema() if output_type else None,
        "settings": settings,
        "signal": signal if find_strategy(recipe.strategy).uses_check else None,
    }


def _online_names(options: Mapping[str, Any]) -> list[str]:
    with ExitStack() as resources:
        return [each.name for each in open_online(options.get("wikipedia"), options.get("web"), resources)]


def _environment_hash(world: WorldRecipe | None) -> str | None:
    if world is None or isinstance(world.maker, str):
        return None
    return _code_hash(
        [world.maker if isinstance(world.maker, Path) or callable(world.maker) else type(world.maker)]
    )


def _effective_settings(player: Player) -> dict[str, Any]:
    if unknown := player.recipe.options.keys() - (inspect.signature(Agent).parameters.keys() - _NOT_OPTIONS):
        raise InputError(f"There is no option {', '.join(sorted(unknown))}.")

    def not_a_warning(record: logging.LogRecord) -> bool:
        return record.levelno < logging.WARNING

    log.addFilter(not_a_warning)  # The agent that plays warns of the same files.
    try:
        with player.agent(ScriptedModel([])) as agent:
            return agent.settings.model_dump(mode="json")
    finally:
        log.removeFilter(not_a_warning)


def document_files(docs: Sequence[Path]) -> list[DocumentFile]:
    """The files that an index of these paths would read, under the names that it would cite."""
    files, _ = discover(sorted({path.absolute() for path in docs}))
    return [file for file in files if not secret_reason(file)]


def _documents_hash(files: Sequence[DocumentFile]) -> str:
    return _hash(sorted(f"{file.source} {_file_hash(file.path)}" for file in files))


def _code_hash(sources: Sequence[Code]) -> str | None:
    if not sources:
        return None
    return _hash(_file_hash(each) if isinstance(each, Path) else _source_text(each) for each in sources)


def _code_name(source: Code) -> str:
    if isinstance(source, Tool):
        return source.spec.name
    return str(source) if isinstance(source, Path) else getattr(source, "__name__", type(source).__name__)


def _local_model_hash(name: str) -> str | None:
    """None for a model from the hub, which its name and revision identify."""
    for spelling in filter(None, (name, name.rpartition(":")[0])):
        path = path_of(spelling)
        if path.exists():
            files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
            if path / TUNING_FILE in files:  # Its card may be given a score later.
                files = [path / (ADAPTER_FILE if path / ADAPTER_FILE in files else GGUF_FILE)]
            return _hash([*map(_file_hash, files), name.removeprefix(spelling).upper()])
    return None


def provenance() -> dict[str, Any]:
    """When, with what and on what. It names neither the machine nor the user."""
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    hardware = {
        "system": platform.system(),
        "architecture": platform.machine(),
        "processor": _processor(),
        "cores": usable_cores() or os.cpu_count(),
    }
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return {"created": created, "versions": versions, "hardware": hardware}


def _processor() -> str:
    with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor()


def _source_text(function: Any) -> str:
    plain = function.function if isinstance(function, Tool) else function
    with suppress(OSError, TypeError):
        # A lambda's "source" is its whole line, with any other arguments of the call that it is in.
        if getattr(plain, "__name__", None) == "<lambda>":
            return _bytecode(plain.__code__)
        return inspect.getsource(plain)
    return _code_name(function)


def _bytecode(part: object) -> str:
    if isinstance(part, CodeType):
        return ascii((part.co_code, part.co_names, list(map(_bytecode, part.co_consts))))
    return ascii(sorted(map(ascii, part)) if isinstance(part, frozenset) else part)


def _file_hash(file: Path) -> str:
    try:
        with file.expanduser().open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def _hash(parts: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(list(parts)).encode()).hexdigest()
