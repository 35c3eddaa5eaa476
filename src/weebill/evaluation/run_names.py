"""Short names that tell run folders apart."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path


def run_names(folders: Sequence[Path]) -> list[str]:
    """Each folder's name, after as many of its parents as it takes. A repeated folder is numbered."""
    paths = [folder.resolve().parts for folder in folders]
    seen: Counter[str] = Counter()
    names = []
    for parts in paths:
        depth = 1
        while any(other != parts and other[-depth:] == parts[-depth:] for other in paths):
            depth += 1
        name = Path(*parts[-depth:]).as_posix()
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
