"""Fill the model cache: download from the Hugging Face hub, and convert what is not yet GGUF."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path

from huggingface_hub import HfApi, hf_hub_download
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError, RevisionNotFoundError
from tqdm import tqdm

from weebill.kernel.errors import InputError, OutageError, WeebillError
from weebill.models.adapters import Adapter
from weebill.models.architectures import Architecture
from weebill.models.convert import QUANTISATIONS, convert, default_quantisation
from weebill.models.store import Entry, Record
from weebill.models.vocabulary import UnconvertibleError

_NEEDED = re.compile(r"(config|tokenizer|tokenizer_config)\.json|chat_template\.\w+|model[\w-]*\.safetensors")
_FOR_TRAINING = ["config.json", "tokenizer*.json", "chat_template.*", "model*.safetensors*"]
_ENCODER_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_LABEL = re.compile(r"(?<![A-Z0-9])(?:[IT]?Q\d\w*|B?F16|F32)(?![A-Z0-9])")
# Q4_0 comes first because llama.cpp has its fastest CPU kernels for it.
_PREFERRED = ("Q4_0", "Q4_K_M", "Q4_K_S", "Q5_K_M", "Q8_0")


def fetch(entry: Entry, repo: str, revision: str | None, quantisation: str | None) -> Path:
    """Bring a hub model into the cache."""
    # A second quantisation comes from the same commit as the first.
    pinned = record.version if (record := entry.record) else revision
    with _hub_errors(repo):
        info = HfApi().model_info(repo, revision=pinned)
        commit, names = str(info.sha), [file.rfilename for file in info.siblings or []]
        if any(name.endswith(".safetensors") for name in names):
            _check_quantisation(quantisation)
            config = Path(hf_hub_download(repo, "config.json", revision=commit))
            with _conversion_errors(repo):  # Before gigabytes are downloaded in vain.
                Architecture.of(json.loads(config.read_bytes()))
            for name in filter(_NEEDED.fullmatch, names):
                hf_hub_download(repo, name, revision=commit)
            return convert_folder(entry, config.parent, repo, commit, quantisation)
        chosen, label = choose_gguf(repo, names, quantisation)
        record = Record(source=repo, version=commit, default=None if quantisation else label)
        with entry.building() as scratch:
            file = entry.find(quantisation, commit)
            return file or entry.publish(
                Path(hf_hub_download(repo, chosen, revision=commit, local_dir=scratch)), label, record
            )


def fetch_encoder(repo: str) -> Path:
    """The folder of an encoder's own files."""
    with _hub_errors(repo):
        return _snapshot(repo, None, _ENCODER_FILES)


def safetensors_folder(name: str, revision: str | None) -> Path:
    """A model's own files, for training. One that could not be converted afterwards is refused."""
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on "~$x")
    if not folder.exists() and re.fullmatch(r"[\w.-]+/[\w.-]+", name):
        with _hub_errors(name):
            folder = _snapshot(name, revision, _FOR_TRAINING)
    if not any(folder.glob("model*.safetensors")):
        raise InputError(
            f"Only safetensors weights can be tuned or adapted, and {name} is neither a Hugging Face id "
            "nor a folder of a whole model's."
        )
    with _conversion_errors(name):
        Architecture.of(json.loads((folder / "config.json").read_bytes()))
    return folder


def merge_adapter(entry: Entry, folder: Path, source: str, version: str, quantisation: str | None) -> Path:
    """Fetch an adapter's base model, and convert the two into one."""
    _check_quantisation(quantisation)
    with _conversion_errors(source):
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
    with _conversion_errors(source), entry.building() as scratch:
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
        record = Record(source=source, version=version, default=default)
        return entry.publish(scratch / "model.gguf", quantisation, record)


def choose_gguf(source: str, names: Sequence[str], quantisation: str | None) -> tuple[str, str]:
    """The file to use among a repository's or folder's, and its quantisation."""
    labelled: dict[str, str] = {}
    for name in sorted(names, key=len):
        # Image projectors are no language models, and files in several parts are not supported.
        if name.lower().endswith(".gguf") and not re.search(r"mmproj|\d-of-\d", name):
            labelled.setdefault((_LABEL.findall(name.upper()) or ["MODEL"])[-1], name)
    if not labelled:
        raise InputError(f"{source} holds neither safetensors weights nor a model in one GGUF file.")
    for label in [quantisation] if quantisation else [*_PREFERRED, *labelled]:
        if label in labelled:
            return labelled[label], label
    raise InputError(f"{source} has no {quantisation} file. It has {', '.join(sorted(labelled))}.")


def _snapshot(repo: str, revision: str | None, patterns: Sequence[str]) -> Path:
    """The folder of these files in the hub's own cache, which serves without a network.

    They are fetched one by one: `snapshot_download` needs a listing that a mirror of the hub may lack.
    """
    try:
        info = HfApi().model_info(repo, revision=revision)
    except Exception:
        with suppress(FileNotFoundError):
            config = Path(hf_hub_download(repo, "config.json", revision=revision, local_files_only=True))
            if any(config.parent.glob("*.safetensors")):
                return config.parent
        raise
    folder = None
    for file in info.siblings or []:
        if any(fnmatch(file.rfilename, pattern) for pattern in patterns):
            # The first file settles the commit.
            commit = folder.name if folder else revision
            folder = Path(hf_hub_download(repo, file.rfilename, revision=commit)).parent
    if folder is None:
        raise InputError(f"{repo} holds no safetensors weights, and only those will do here.")
    return folder


def _check_quantisation(quantisation: str | None) -> None:
    if quantisation not in (None, *QUANTISATIONS):
        raise InputError(
            f"Safetensors can be converted to {', '.join(QUANTISATIONS)}. "
            f"For {quantisation}, name a GGUF build of the model."
        )


@contextmanager
def _conversion_errors(source: str) -> Iterator[None]:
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
