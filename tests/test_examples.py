"""The README's examples and examples/, run as written but on the smallest model."""

import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from common import ROOT, weebill

README = (ROOT / "README.md").read_text(encoding="utf-8")
SHELL = "".join(re.findall(r"```sh\n(.*?)```", README, re.DOTALL))


@pytest.fixture
def clone(tiny, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


@pytest.mark.model
@pytest.mark.parametrize("line", re.findall(r"^weebill (.*)$", SHELL, re.MULTILINE))
def test_a_command_in_the_readme(clone, line):
    done = weebill(*shlex.split(line, comments=True), stdin="How long are raw images kept?\n", cwd=clone)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip()


@pytest.mark.model
@pytest.mark.parametrize(
    "code",
    [
        *(
            pytest.param(block, id="README")
            for block in re.findall(r"```python\n(.*?)```", README, re.DOTALL)
        ),
        *(pytest.param(file.read_text(), id=file.name) for file in sorted((ROOT / "examples").glob("*.py"))),
    ],
)
def test_a_program(clone, code):
    done = subprocess.run([sys.executable, "-c", code], cwd=clone, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip()


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """The names that GitHub gives a page's headings. It numbers the repeats."""
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    names = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}


def test_every_link_in_the_docs_leads_to_a_file_and_a_heading():
    patterns = ("*.md", "docs/*.md", "benchmarks/**/README.md", "src/**/README.md")
    broken = []
    for page in (page for pattern in patterns for page in ROOT.glob(pattern)):
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)} links to {path}#{anchor}")
    assert not broken
