"""From what the user typed for `--model` to a GGUF file on disk."""

import hashlib
import os
import re
from pathlib import Path

from weebill.kernel.errors import InputError
from weebill.models.defaults import GENERAL_MODEL
from weebill.models.file_names import QUANTISATION, choose_gguf, label_of
from weebill.models.servers.address import names_a_server
from weebill.models.store import Entry
from weebill.models.tuned import (
    ADAPTER_FILE,
    GGUF_FILE,
    SHIPPED,
    TUNING_FILE,
    best_model,
    path_of,
    weights_of,
)

_QUANTISATION_SUFFIX = re.compile(rf"(?P<source>.+):(?P<quantisation>{QUANTISATION})", re.IGNORECASE)
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_HUB_ADDRESS = re.compile(
    rf"(?:https?://)?(?:www\.)?(?:hf|huggingface)\.co/(?P<repo>{_HUB_ID.pattern})(?:/|/tree/main/?|:latest"
    r"|(?::|/(?:blob|resolve)/main/)(?P<file>[\w./-]+\.gguf)(?:\?download=true)?|(?P<suffix>:[\w-]+))?"
)


def hub_name(name: str) -> str:
    """An address at the hub, as a browser, llama.cpp or Ollama has it, as `org/name:QUANTISATION`."""
    if not (found := _HUB_ADDRESS.fullmatch(name)) or os.path.exists(name):  # noqa: PTH110 (Path's can raise)
        return name
    named = f"{found['repo']}:{label_of(found['file'] or '')}"
    return named if _QUANTISATION_SUFFIX.fullmatch(named) else found["repo"] + (found["suffix"] or "")


def is_on_a_server(name: str) -> bool:
    """A path that exists wins."""
    name = hub_name(name)
    suffixed = _QUANTISATION_SUFFIX.fullmatch(name)
    paths = (name, suffixed["source"]) if suffixed else (name,)
    # pathlib would raise for a name that is too long, or for an unknown ~user.
    return names_a_server(name) and not any(map(os.path.exists, map(os.path.expanduser, paths)))


def locate(name: str, revision: str | None = None) -> Path:
    """The model's GGUF file. The network is used only when the cache doesn't have it."""
    source, quantisation = hub_name(name), None
    if not Path(source).exists() and (suffixed := _QUANTISATION_SUFFIX.fullmatch(source)):
        source, quantisation = suffixed["source"], suffixed["quantisation"].upper()
    source = best_model(source)
    if (base := weights_of(source, revision))[0] != source:
        return locate(":".join(filter(None, (base[0], quantisation))), base[1])
    path = path_of(source)
    if source and path.exists():
        if revision:
            raise InputError(f"A revision picks a commit on the hub, but {source} is a local path.")
        if (path / ADAPTER_FILE).is_file():
            return _from_adapter(path, source if source in SHIPPED else str(path.resolve()), quantisation)
        return _from_folder(path.resolve(), quantisation) if path.is_dir() else _checked(path)
    if not _HUB_ID.fullmatch(source) or source.lower().endswith(".gguf"):
        raise InputError(
            f"No model {name!r}: it is not a path here, nor a Hugging Face id such as {GENERAL_MODEL}."
        )
    entry = Entry.of(source, revision)
    if cached := entry.find(quantisation):
        return cached
    from weebill.models.fetch import fetch  # Slow to import, and needed only once.

    return fetch(entry, source, revision, quantisation)


def _checked(file: Path) -> Path:
    try:
        with file.open("rb") as opened:
            magic = opened.read(4)
    except OSError as error:
        raise InputError(f"Can't read {file}: {error.strerror}.") from error
    if magic != b"GGUF":
        raise InputError(
            f"{file} is not a GGUF file. For safetensors, name the folder that holds config.json."
        )
    return file


def _from_adapter(folder: Path, source: str, quantisation: str | None) -> Path:
    """It is known by its contents, so that another install of the same reader needs no new conversion."""
    try:
        contents = b"".join(file.read_bytes() for file in sorted(folder.glob("adapter_*")))
    except OSError as error:
        raise InputError(f"Can't read the adapter in {folder}: {error.strerror}.") from error
    entry, version = Entry.of(source), hashlib.sha256(contents).hexdigest()
    if cached := entry.find(quantisation, version):
        return cached
    from weebill.models.fetch import merge_adapter

    return merge_adapter(entry, folder, source, version, quantisation)


def _from_folder(folder: Path, quantisation: str | None) -> Path:
    from weebill.models.fetch import convert_folder

    if quantisation is None and (folder / TUNING_FILE).exists() and (folder / GGUF_FILE).exists():
        return _checked(folder / GGUF_FILE)
    files = sorted(file for file in folder.iterdir() if file.is_file())
    if not any(file.suffix == ".safetensors" for file in files):
        chosen, _ = choose_gguf(str(folder), [file.name for file in files], quantisation)
        return _checked(folder / chosen)
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    version = hashlib.sha256(ascii(stamps).encode()).hexdigest()
    entry = Entry.of(str(folder))
    return entry.find(quantisation, version) or convert_folder(
        entry, folder, str(folder), version, quantisation
    )
