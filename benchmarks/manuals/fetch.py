"""Downloads the three user manuals that the questions in this folder are about.

    python benchmarks/manuals/fetch.py OUT

pip fetches the source distributions from the package index that it is configured to use. Nothing is
installed. pip reads each one's metadata with hatchling or setuptools, which runs none of the packages' own
code: they have no `setup.py` and no build hooks.
"""

import argparse
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path, PurePosixPath
from typing import NamedTuple


class Manual(NamedTuple):
    project: str
    version: str
    sha256: str
    folder: str
    """Where the documents are in the source distribution."""
    pages: str
    """The chosen ones, as patterns with spaces between them."""


MANUALS = (
    Manual(
        "beets",
        "2.14.1",
        "b25dc7bf8ed093d8b6e043e88013736902c1082c958b81a598af5db5275539a5",
        "docs",
        "faq.rst guides/*.rst reference/*.rst plugins/*.rst",
    ),
    Manual(
        "khal",
        "0.14.1",
        "2b51679d80662b2d65e757c509813bd72b496043d789839bfd970f0026da687d",
        "doc/source",
        "index.rst install.rst configure.rst usage.rst standards.rst faq.rst feedback.rst",
    ),
    Manual(
        "ocrmypdf",
        "17.13.0",
        "151c35d810eb628fbc5cb9bbe80b834ecf094737efa0e7a2e9e1fac3c730ed49",
        "docs",
        "introduction.md installation.md languages.md jbig2.md cookbook.md optimizer.md docker.md "
        "advanced.md batch.md cloud.md performance.md pdfsecurity.md errors.md",
    ),
)


def download(folder: Path) -> None:
    """pip refuses an archive with another sha256 before it unpacks it."""
    requirements = folder / "requirements.txt"
    requirements.write_text("".join(f"{m.project}=={m.version} --hash=sha256:{m.sha256}\n" for m in MANUALS))
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--ignore-requires-python"]
    command += ["--no-binary", ",".join(manual.project for manual in MANUALS), "--require-hashes"]
    if subprocess.run([*command, "--requirement", requirements, "--dest", folder]).returncode:
        sys.exit("pip could not download the manuals.")


def unpack(manual: Manual, downloads: Path, out: Path) -> list[Path]:
    name = f"{manual.project}-{manual.version}"
    root = PurePosixPath("/", name, manual.folder)
    written = []
    with tarfile.open(downloads / f"{name}.tar.gz") as archive:
        for member in archive:
            path = PurePosixPath("/", member.name)
            chosen = any(path.match(f"{root}/{pattern}") for pattern in manual.pages.split())
            if chosen and (content := archive.extractfile(member)):
                target = out / manual.project / path.relative_to(root)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content.read())
                written.append(target)
    return written


def main() -> None:
    parser = argparse.ArgumentParser(description="Download the manuals into OUT, a folder for each project.")
    parser.add_argument("out", metavar="OUT", type=Path)
    out = parser.parse_args().out
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make the folder {out}: {error.strerror}")
    with tempfile.TemporaryDirectory() as downloads:
        download(Path(downloads))
        for manual in MANUALS:
            files = unpack(manual, Path(downloads), out)
            size = sum(file.stat().st_size for file in files)
            print(f"{out / manual.project}: {len(files)} files, {size / 1000:.0f} KB")


if __name__ == "__main__":
    main()
