"""The README's examples and examples/, run as written but on the smallest model."""

import re
import shlex
import shutil
import subprocess
import sys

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


def test_every_link_in_the_docs_leads_to_a_file():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\(([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
