"""The public benchmarks: where their files are, and the ReAct paper's sample of them."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from weebill.evaluation.tasks import layouts
from weebill.evaluation.tasks.files import Reshape, read_items
from weebill.evaluation.tasks.items import Item, Kind
from weebill.io import DRAFT_PREFIX, cache_root
from weebill.kernel.errors import InputError

_HOTPOTQA = "http://curtis.ml.cmu.edu/datasets/hotpot"
# The authors' host is often down. This copy has the same bytes, so the paper's 500 keep their positions.
_ARCHIVE = "https://web.archive.org/web/20250512032701id_/"
_FEVER = "https://fever.ai/download/fever"
_BAMBOOGLE = "https://docs.google.com/spreadsheets/d/1jwcsA5kE4TObr9YHn9Gc-wQHYjTbLhDGx6tmIzMhl_U"
_BAMTWOOGLE = (
    "https://raw.githubusercontent.com/google-research-datasets/BamTwoogle/"
    "fd75eaf1ff92c9b05c19708239a16d127bf10d18"
)
_EXTENSIONS = (".jsonl", ".json", ".csv", ".tsv", ".jsonl.gz", ".json.gz", ".xlsx")

# The authors drew from HotpotQA's range for FEVER too, although its file is longer.
_PAPER_SEED, _PAPER_RANGE, _PAPER_COUNT = 233, 7405, 500


@dataclass(frozen=True)
class Split:
    urls: Sequence[str]
    """They are tried in turn."""
    file_name: str
    other_stems: tuple[str, ...] = ()
    """What else the file may be called in a folder."""


@dataclass(frozen=True)
class Benchmark:
    name: str
    kind: Kind
    splits: Mapping[str, Split]
    reshape: Reshape = iter
    paper_size: int | None = None
    """How many items the file has that the ReAct paper drew from."""

    def load(self, data: Path | None, split: str, paper_subset: bool) -> list[Item]:
        if split not in self.splits:
            raise InputError(f"{self.name} has no split {split!r}. Choose from: {', '.join(self.splits)}.")
        if paper_subset and (self.paper_size is None or split != "dev"):
            raise InputError("The paper's 500 items are from the dev splits of hotpotqa and fever only.")
        path = self._downloaded(self.splits[split]) if data is None else self._locate(data, split)
        items = self._read(path)
        if paper_subset and len(items) != self.paper_size:
            raise InputError(
                f"The paper's 500 are positions in the official {self.splits[split].file_name}, which has "
                f"{self.paper_size:,} items, and {path} has {len(items):,}. Leave out --data to download it."
            )
        return _paper_sample(items) if paper_subset else items

    def _read(self, path: Path) -> list[Item]:
        kind, items = read_items(path, self.reshape)
        if kind != self.kind:
            raise InputError(f"{path} holds {kind}s, and {self.name} is made of {self.kind}s.")
        return items

    def _downloaded(self, split: Split) -> Path:
        path = cache_root() / "data" / self.name / split.file_name
        if not path.exists():
            from weebill.evaluation.tasks.download import download  # httpx is slow to import.

            download(split.urls, path, self._read)
        return path

    def _locate(self, data: Path, split: str) -> Path:
        if not data.is_dir():
            return data
        official = self.splits[split].file_name
        stems = (Path(official).stem, *self.splits[split].other_stems)
        # BamTwoogle complements Bamboogle, and may share its folder.
        folders = [data / self.name, data, *([data / "bamboogle"] if self.name == "bamtwoogle" else [])]
        for path in (folder / f"{stem}{end}" for folder in folders for stem in stems for end in _EXTENSIONS):
            if path.is_file():
                return path
        raise InputError(
            f"{data} has no {split} file of {self.name}, such as {official}. Give the file itself as --data."
        )


def _paper_sample(items: Sequence[Item]) -> list[Item]:
    positions = list(range(_PAPER_RANGE))
    random.Random(_PAPER_SEED).shuffle(positions)
    return [items[position] for position in positions[:_PAPER_COUNT]]


def _hosted(folder: str, file_name: str, *other_stems: str) -> Split:
    url = f"{folder}/{file_name}"
    return Split([_ARCHIVE + url, url] if folder == _HOTPOTQA else [url], file_name, other_stems)


_ALL = (
    Benchmark(
        "hotpotqa",
        "question",
        {
            "dev": _hosted(
                _HOTPOTQA,
                "hotpot_dev_distractor_v1.json",
                "hotpot_dev_fullwiki_v1",
                "hotpot_dev_v1_simplified",
                "dev",
                "validation",
            ),
            "train": _hosted(_HOTPOTQA, "hotpot_train_v1.1.json", "hotpot_train_v1.1_simplified", "train"),
        },
        layouts.hotpotqa,
        paper_size=7405,
    ),
    Benchmark(
        "fever",
        "claim",
        {
            "dev": _hosted(_FEVER, "paper_dev.jsonl", "dev", "validation", "shared_task_dev", "labelled_dev"),
            "train": _hosted(_FEVER, "train.jsonl"),
            "test": _hosted(_FEVER, "paper_test.jsonl", "test"),
        },
        layouts.fever,
        paper_size=9999,
    ),
    # These two have one file each, which serves as either split.
    Benchmark(
        "bamboogle",
        "question",
        dict.fromkeys(
            ("dev", "test"), Split([f"{_BAMBOOGLE}/export?format=csv&gid=0"], "bamboogle.csv", ("test",))
        ),
    ),
    Benchmark(
        "bamtwoogle",
        "question",
        dict.fromkeys(("dev", "test"), _hosted(_BAMTWOOGLE, "bamtwoogle.csv")),
        layouts.bamtwoogle,
    ),
)
CATALOGUE = {benchmark.name: benchmark for benchmark in _ALL}


def downloaded_files() -> list[Path]:
    """Those in the cache, whole or not. Their folders may hold files of the user's too."""
    patterns = {
        f"{each.name}/{name}"
        for each in _ALL
        for name in (f"{DRAFT_PREFIX}*", *(split.file_name for split in each.splits.values()))
    }
    return sorted(file for pattern in patterns for file in (cache_root() / "data").glob(pattern))
