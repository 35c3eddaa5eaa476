"""The folders of real files that are timed, and the questions on them."""

import gzip
import json
import os
import random
import shutil
import sysconfig
import tarfile
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1]
HANDBOOK = BENCHMARKS.parent / "examples" / "handbook"
PIECES, PIECE_BYTES = 4, 250_000


def data(name):
    return Path(os.environ["WEEBILL_SHARED"], "data", name)


def questions_in(file):
    """In an order that mixes their kinds, so that the first few are a fair sample."""
    items = [json.loads(line) for line in file.read_bytes().splitlines()]
    random.Random(0).shuffle(items)
    return items


def aws_questions():
    return questions_in(data("aws_docs/dev.jsonl"))


def gather(work):
    """AWS's guides are 2,757 files, so the largest folder is filled up with installed Python sources."""
    with tarfile.open(data("aws_docs/docs.tar.xz")) as archive:
        archive.extractall(work / "10000", filter="data")
    guides, asked = _shuffled(work / "10000", "*.md"), {each["source"] for each in aws_questions()}
    first = sorted(guides, key=lambda name: name.as_posix() not in asked)
    _copy(work / "10000", first[:1000], work / "1000")
    packages = Path(sysconfig.get_path("purelib"))
    sources = [name for name in _shuffled(packages, "*.py") if (packages / name).stat().st_size]
    _copy(packages, sources[: 10_000 - len(guides)], work / "10000" / "sources")

    pages = ((work / "10000" / name).read_bytes() for name in guides)
    _write_pieces(work / "guides", (page for page in pages if len(page) < PIECE_BYTES / 10))
    articles = {}
    for line in gzip.decompress(data("sleepqa/corpus.jsonl.gz").read_bytes()).splitlines():
        record = json.loads(line)
        articles.setdefault(record["title"], [f"# {record['title']}"]).append(record["text"])
    _write_pieces(work / "prose", ("\n\n".join(each).encode() for each in articles.values()))


def _shuffled(folder, pattern):
    names = sorted(each.relative_to(folder) for each in folder.rglob(pattern) if each.is_file())
    random.Random(0).shuffle(names)
    return names


def _copy(folder, names, target):
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / name, target / name)


def _write_pieces(target, pages):
    """One megabyte in several folders, whose times show the spread."""
    written = 0
    for number, page in enumerate(pages):
        if (piece := written // PIECE_BYTES) == PIECES:
            break
        (target / str(piece)).mkdir(parents=True, exist_ok=True)
        written += (target / str(piece) / f"{number}.md").write_bytes(page)


def megabytes(folder):
    return sum(each.stat().st_size for each in folder.rglob("*") if each.is_file()) / 1e6
