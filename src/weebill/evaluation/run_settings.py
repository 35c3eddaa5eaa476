"""What run.json records."""

import hashlib
import inspect
import json
import os
import platform
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from types import CodeType
from typing import Any

from weebill.evaluation.local_imports import local_imports
from weebill.evaluation.task_runner import TaskRunner
from weebill.evaluation.worlds import WorldRecipe
from weebill.kernel.spec import AgentSpec
from weebill.models.cores import usable_cores
from weebill.models.locate import is_on_a_server
from weebill.models.servers.address import read_address
from weebill.models.tuned import ADAPTER_FILE, GGUF_FILE, TUNING_FILE, path_of
from weebill.search.contents import secret_reason
from weebill.search.discovery import DocumentFile, discover
from weebill.search.opening import open_online
from weebill.strategies import STRATEGIES
from weebill.tools.decorator import Tool

_PACKAGES = ("weebill", "xllamacpp", "tantivy", "pydantic")


def describe_agent(runner: TaskRunner, has_answers: bool) -> dict[str, Any]:
    spec, name, own = runner.spec, runner.model_name, runner.spec.user_strategy
    is_named = isinstance(spec.model, str)
    signal = "reward" if runner.world else "gold answer" if has_answers else None
    return {
        "docs": list(spec.docs),
        "docs_hash": _documents_hash(document_files(runner.docs)) if spec.docs else None,
        "tools": list(map(_code_name, spec.tools)),
        "tools_hash": _code_hash(spec.tools),
        "online": _online_names(spec),
        "share_words": spec.share_words or None,
        # A server's command may hold a key.
        "mcp_hash": _hash(spec.mcp) if spec.mcp else None,
        "openapi_hash": _hash([*spec.openapi, spec.openapi_url or ""]) if spec.openapi else None,
        "allow": sorted(spec.allow),
        "environment_hash": _environment_hash(runner.world),
        "approve": spec.approve is not None,
        "scorer": _code_name(runner.scorer) if runner.scorer else None,
        "scorer_hash": _code_hash([runner.scorer] if runner.scorer else []),
        "scorer_imports_hash": _imports_hash([runner.scorer]),
        "imports_hash": _imports_hash([*spec.tools, own, runner.world and runner.world.maker]),
        "model": name,
        "model_hash": _local_model_hash(name) if is_named else None,
        "server": read_address(name).url if is_named and is_on_a_server(name) else None,
        "revision": spec.revision,
        "context_size": getattr(spec.model, "context_size", spec.context_size),
        "strategy": spec.strategy_name,
        "own_strategy": _code_name(own) if own else None,
        "own_strategy_hash": _code_hash([own] if own else []),
        "instructions": spec.instructions,
        "output_schema": spec.output_type.model_json_schema() if spec.output_type else None,
        "settings": spec.settings,
        "signal": signal if STRATEGIES[spec.strategy_name].uses_check else None,
    }


def _online_names(spec: AgentSpec) -> list[str]:
    with ExitStack() as resources:
        return [each.name for each in open_online(spec.wikipedia, spec.web, resources)]


def _environment_hash(world: WorldRecipe | None) -> str | None:
    if world is None or isinstance(world.maker, str):
        return None
    return _code_hash(
        [world.maker if isinstance(world.maker, Path) or callable(world.maker) else type(world.maker)]
    )


def document_files(docs: Sequence[Path]) -> list[DocumentFile]:
    """The files that an index of these paths would read, under the names that it would cite."""
    files, _ = discover(sorted({path.absolute() for path in docs}))
    return [file for file in files if not secret_reason(file)]


def _documents_hash(files: Sequence[DocumentFile]) -> str:
    return _hash(sorted(f"{file.source} {_file_hash(file.path)}" for file in files))


def _code_hash(sources: Sequence[object]) -> str | None:
    if not sources:
        return None
    return _hash(_file_hash(each) if isinstance(each, Path) else _source_text(each) for each in sources)


def _imports_hash(sources: Sequence[object]) -> str | None:
    files = [file for each in sources if isinstance(each, Path) for file in local_imports(each)]
    return _hash(map(_file_hash, files)) if files else None


def _code_name(source: object) -> str:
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
                weights = [path / each for each in (ADAPTER_FILE, GGUF_FILE) if path / each in files]
                files = weights[:1] or sorted(filter(Path.is_file, path.rglob("*")))
            return _hash([*map(_file_hash, files), name.removeprefix(spelling).upper()])
    return None


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def provenance() -> dict[str, Any]:
    """When, with what and on what. It names neither the machine nor the user."""
    hardware = {
        "system": platform.system(),
        "architecture": platform.machine(),
        "processor": _processor(),
        "cores": usable_cores() or os.cpu_count(),
    }
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return {"created": created, "versions": versions(), "hardware": hardware}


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
