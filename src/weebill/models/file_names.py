"""What the names of a model's files say: which is the model, how it is quantised, and what its parts are."""

import re
from collections.abc import Sequence
from pathlib import Path

from weebill.kernel.errors import InputError

QUANTISATION = r"(?:UD-)?(?:[IT]?Q\d|B?F(?:16|32)|(?:MX|NV)FP\d)\w*"

_LABEL = re.compile(rf"(?<![A-Z0-9]){QUANTISATION}")
_PART = re.compile(r"-(\d{5})-of-(\d{5})(?=\.\w+$)")
# Image projectors and the draft models of speculative decoding, by the names that llama.cpp skips.
_COMPANION = re.compile(r"mmproj|(?:mtp|eagle3|dflash|dspark)-")
_NO_LABEL = "MODEL"
# Q4_0 comes first because llama.cpp has its fastest CPU kernels for it.
_PREFERRED = ("Q4_0", "Q4_K_M", "Q4_K_S", "UD-Q4_K_XL", "Q5_K_M", "Q8_0")
_FEWEST_GOOD_BITS = 4


def choose_gguf(source: str, names: Sequence[str], quantisation: str | None) -> tuple[str, str]:
    """The file to use among a repository's or folder's, or its first part, and its quantisation."""
    labelled: dict[str, str] = {}
    for name in sorted(whole_files(names), key=lambda name: (len(name), name)):
        if _is_model(Path(name).name, label := label_of(name)):
            labelled.setdefault(label, name)
    if not labelled:
        raise InputError(f"{source} holds neither safetensors weights nor a whole model in GGUF files.")
    ranked = sorted(labelled, key=_rank)
    if quantisation is None:
        return labelled[ranked[0]], ranked[0]
    for label in (quantisation, f"UD-{quantisation}", f"{quantisation}_MOE"):
        if label in labelled:
            return labelled[label], quantisation
    raise InputError(f"{source} has no {quantisation} file. It has {', '.join(sorted(labelled))}.")


def label_of(name: str) -> str:
    return str((_LABEL.findall(name.upper()) or [_NO_LABEL])[-1])


def part_suffix(name: str) -> str:
    """Such as `-00001-of-00002`, by which llama.cpp finds the other parts. Empty for a model in one file."""
    return found[0] if (found := _PART.search(name)) else ""


def parts_of(name: str) -> list[str]:
    """The names of all the files that this one is a part of, in order."""
    if not (found := _PART.search(name)):
        return [name]
    return [_PART.sub(f"-{number:05}-of-{found[2]}", name) for number in range(1, int(found[2]) + 1)]


def whole_files(names: Sequence[str]) -> list[str]:
    """Without the parts of a model that lacks one."""
    present = set(names)
    return [name for name in names if present.issuperset(parts_of(name))]


def _is_model(name: str, label: str) -> bool:
    # A model's name may say that it was quantised with an importance matrix. The matrix has no quantisation.
    is_matrix = "imatrix" in name.lower() and label == _NO_LABEL
    return name.lower().endswith(".gguf") and not is_matrix and not _COMPANION.search(name)


def _rank(label: str) -> tuple[int, bool, int]:
    """After the preferred ones, the smallest with enough bits, and only then the largest with fewer."""
    bits = int(digits[0]) if (digits := re.search(r"\d+", label)) else 16
    place = _PREFERRED.index(label) if label in _PREFERRED else len(_PREFERRED)
    return place, bits < _FEWEST_GOOD_BITS, abs(bits - _FEWEST_GOOD_BITS)
