"""Fill the model cache: download from the Hugging Face hub, and convert what is not yet GGUF."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path

from huggingface_hub import HfApi, hf_hub_download, scan_cache_dir, try_to_load_from_cache
from huggingface_hub.errors import (
    CacheNotFound,
    GatedRepoError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from tqdm import tqdm

from weebill.kernel.errors import InputError, OutageError, WeebillError
from weebill.models.adapters import Adapter
from weebill.models.architectures import Architecture
from weebill.models.convert import QUANTISATIONS, convert, default_quantisation
from weebill.models.file_names import choose_gguf, parts_of, whole_files
from weebill.models.locate import hub_name
from weebill.models.store import Entry, ModelRecord
from weebill.models.vocabulary import UnconvertibleError

_NEEDED = re.compile(r"(config|tokenizer|tokenizer_config)\.json|chat_template\.\w+|model[\w-]*\.safetensors")
_FOR_TRAINING = ["config.json", "tokenizer*.json", "chat_template.*", "model*.safetensors*"]
_ENCODER_FILES = ("config.json", "tokenizer.json", "model.safetensors")


def fetch(entry: Entry, repo: str, revision: str | None, quantisation: str | None) -> Path:
    """Bring a hub model into the cache."""
    # A second quantisation comes from the same commit as the first.
    pinned = record.version if (record := entry.record) else revision
    with _hub_errors(repo):
        commit, names = _listing(repo, pinned)
        if any(name.endswith(".safetensors") for name in names):
            _check_quantisation(quantisation)
            config = Path(hf_hub_download(repo, "config.json", revision=commit))
            with conversion_errors(repo):  # Before gigabytes are downloaded in vain.
                Architecture.of(json.loads(config.read_bytes()))
            # The weights come last, so that a download which was cut short can't pass for a whole model.
            for name in sorted(filter(_NEEDED.fullmatch, names), key=lambda name: name.startswith("model")):
                hf_hub_download(repo, name, revision=commit)
            return convert_folder(entry, config.parent, repo, commit, quantisation)
        chosen, label = choose_gguf(repo, names, quantisation)
        record = ModelRecord(source=repo, version=commit, default=None if quantisation else label)
        with entry.building() as scratch:
            if fetched_meanwhile := entry.find(quantisation, commit):
                return fetched_meanwhile
            first, *rest = (_gguf_file(repo, name, commit, scratch) for name in parts_of(chosen))
            return entry.publish(first, label, record, rest)


def fetch_encoder(repo: str) -> Path:
    """The folder of an encoder's own files."""
    with _hub_errors(repo):
        return _snapshot(repo, None, _ENCODER_FILES)


def safetensors_folder(name: str, revision: str | None) -> Path:
    """A model's own files, for training. One that could not be converted afterwards is refused."""
    name = hub_name(name)
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on "~$x")
    if not folder.exists() and re.fullmatch(r"[\w.-]+/[\w.-]+", name):
        with _hub_errors(name):
            folder = _snapshot(name, revision, _FOR_TRAINING)
    if not any(folder.glob("model*.safetensors")):
        raise InputError(
            f"Only safetensors weights can be tuned or adapted, and {name} is neither a Hugging Face id "
            "nor a folder of a whole model's."
        )
    with conversion_errors(name):
        Architecture.of(json.loads((folder / "config.json").read_bytes()))
    return folder


def merge_adapter(entry: Entry, folder: Path, source: str, version: str, quantisation: str | None) -> Path:
    """Fetch an adapter's base model, and convert the two into one."""
    _check_quantisation(quantisation)
    with conversion_errors(source):
        adapter = Adapter.read(folder)
    base = safetensors_folder(adapter.base, adapter.revision)
    return convert_folder(entry, base, source, version, quantisation, adapter)


def convert_folder(
    entry: Entry,
    folder: Path,
    source: str,
    version: str,
    quantisation: str | None,
    adapter: Adapter | None = None,
) -> Path:
    """Convert safetensors into the cache, unless another process has just done so."""
    _check_quantisation(quantisation)
    with conversion_errors(source), entry.building() as scratch:
        default = default_quantisation(folder)
        quantisation = quantisation or default
        if made_meanwhile := entry.find(quantisation, version):
            return made_meanwhile
        label = f"Converting {Path(source).name} to {quantisation}"
        with tqdm(desc=label, unit=" weights", unit_scale=True, mininterval=1) as bar:

            def show(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            convert(folder, scratch / "model.gguf", quantisation, show, adapter)
        record = ModelRecord(source=source, version=version, default=default)
        return entry.publish(scratch / "model.gguf", quantisation, record)


def _gguf_file(repo: str, name: str, commit: str, scratch: Path) -> Path:
    """A download does not go through the hub's own cache, which would keep a second copy."""
    if isinstance(cached := try_to_load_from_cache(repo, name, revision=commit), str):
        return Path(shutil.copyfile(cached, scratch / Path(name).name))
    return Path(hf_hub_download(repo, name, revision=commit, local_dir=scratch))


def _snapshot(repo: str, revision: str | None, patterns: Sequence[str]) -> Path:
    """The folder of these files in the hub's own cache.

    They are fetched one by one: `snapshot_download` needs a listing that a mirror of the hub may lack.
    """
    commit, names = _listing(repo, revision)
    wanted = [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]
    if not wanted:
        raise InputError(f"{repo} holds no safetensors weights, and only those will do here.")
    files = [hf_hub_download(repo, name, revision=commit) for name in wanted]
    return Path(files[0].removesuffix(wanted[0]))


def _listing(repo: str, revision: str | None) -> tuple[str, list[str]]:
    """The commit and the names of its files. Without the hub, those in its cache, if they make a model."""
    try:
        info = HfApi().model_info(repo, revision=revision)
    except Exception:
        for commit, names in _cached_listings(repo, revision):
            weights = {Path(name).suffix for name in names} & {".safetensors", ".gguf", ".onnx"}
            if weights == {".gguf"} or (weights and {"config.json", "tokenizer.json"} <= set(names)):
                return commit, names
        raise
    return str(info.sha), [file.rfilename for file in info.siblings or []]


def _cached_listings(repo: str, revision: str | None) -> Iterator[tuple[str, list[str]]]:
    """The newest first. Files that were fetched by their commit have no branch's name in the cache."""
    with suppress(CacheNotFound):
        found = [each for held in scan_cache_dir().repos if held.repo_id == repo for each in held.revisions]
        for each in sorted(found, key=lambda each: ("main" in each.refs, each.last_modified), reverse=True):
            if revision is None or revision in each.refs or each.commit_hash.startswith(revision):
                names = [file.file_path.relative_to(each.snapshot_path).as_posix() for file in each.files]
                yield each.commit_hash, whole_files(sorted(names))


def _check_quantisation(quantisation: str | None) -> None:
    if quantisation not in (None, *QUANTISATIONS):
        raise InputError(
            f"Safetensors can be converted to {', '.join(QUANTISATIONS)}. "
            f"For {quantisation}, name a GGUF build of the model."
        )


@contextmanager
def conversion_errors(source: str) -> Iterator[None]:
    try:
        yield
    except UnconvertibleError as error:
        raise InputError(
            f"{source} can't be converted: {error}. Use a GGUF build of it instead, as a .gguf file or a "
            f"GGUF repository; look for one at https://huggingface.co/models?library=gguf"
        ) from error
    except (FileNotFoundError, KeyError, ValueError) as error:
        raise InputError(f"The files of {source} are incomplete or damaged: {error}") from error
    except OSError as error:
        raise OutageError(f"Converting {source} failed: {error}") from error


@contextmanager
def _hub_errors(repo: str) -> Iterator[None]:
    try:
        yield
    except WeebillError:
        raise
    except GatedRepoError as error:
        raise InputError(f"{repo} is gated. Accept its terms on the hub, then set HF_TOKEN.") from error
    except RevisionNotFoundError as error:
        raise InputError(f"{repo} has no such revision.") from error
    except RepositoryNotFoundError as error:
        raise InputError(
            f"No model {repo!r}: it is not a path here, and not on the hub (a private one needs HF_TOKEN)."
        ) from error
    except Exception as error:  # The hub's client lets its HTTP library's many errors through.
        reason = str(error).strip().partition("\n")[0]
        raise OutageError(f"{repo} is not in the cache, and downloading it failed: {reason}") from error
