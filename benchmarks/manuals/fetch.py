"""Downloads the user manuals that the questions in this folder, or with --training in ../reader, are about.

    python benchmarks/manuals/fetch.py OUT [--training]

pip fetches the source distributions from the package index that it is configured to use. Nothing is
installed, but to read their metadata pip runs the `setup.py` of three of the training manuals' projects.
"""

import argparse
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Sequence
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

TRAINING_MANUALS = (
    Manual(
        "coverage",
        "7.18.1",
        "27d352937b4b1de611490c8f40576798ca006c8838a7e322d6dd3c03519f6139",
        "doc",
        "branch.rst config.rst contexts.rst excluding.rst faq.rst howitworks.rst index.rst install.rst "
        "messages.rst source.rst subprocess.rst trouble.rst commands/*.rst",
    ),
    Manual(
        "gunicorn",
        "27.0.1",
        "b1514965361c8b7e8107a80aa2a92636878df1ccfac6dd204a676426e04d9e3e",
        "docs/content",
        "asgi.md configure.md deploy.md design.md faq.md install.md run.md signals.md uwsgi.md "
        "guides/docker.md reference/settings.md",
    ),
    Manual(
        "mopidy",
        "4.0.5",
        "8ee57d41dc90923ddbf10d289bbbba8fd589da09f59e9f2c2162d5dc3b4e1328",
        "docs",
        "guides/*.md usage/*.md installation/*.md reference/architecture.md reference/command.md "
        "reference/http*.md",
    ),
    Manual(
        "streamlink",
        "8.6.3",
        "d3602a2629b62d935a7ddc2f31dcea7797b3780654dcccbd5c3dd5b5f7e380c8",
        "docs",
        "index.rst install.rst players.rst developing.rst migrations.rst cli/*.rst cli/plugins/*.rst",
    ),
    Manual(
        "supervisor",
        "4.3.0",
        "4a2bf149adf42997e1bb44b70c43b613275ec9852c3edacca86a9166b27e945e",
        "docs",
        "configuration.rst events.rst faq.rst installing.rst introduction.rst logging.rst running.rst "
        "subprocess.rst",
    ),
)


def download(manuals: Sequence[Manual], folder: Path) -> None:
    """pip refuses an archive with another sha256 before it unpacks it."""
    requirements = folder / "requirements.txt"
    requirements.write_text("".join(f"{m.project}=={m.version} --hash=sha256:{m.sha256}\n" for m in manuals))
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--ignore-requires-python"]
    command += ["--no-binary", ",".join(manual.project for manual in manuals), "--require-hashes"]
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
    parser.add_argument("--training", action="store_true", help="the manuals that the reader learns from")
    options = parser.parse_args()
    out, manuals = options.out, TRAINING_MANUALS if options.training else MANUALS
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make the folder {out}: {error.strerror}")
    with tempfile.TemporaryDirectory() as downloads:
        download(manuals, Path(downloads))
        for manual in manuals:
            files = unpack(manual, Path(downloads), out)
            size = sum(file.stat().st_size for file in files)
            print(f"{out / manual.project}: {len(files)} files, {size / 1000:.0f} KB")


if __name__ == "__main__":
    main()
