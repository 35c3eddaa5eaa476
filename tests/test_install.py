"""The package as a user gets it: in a new environment, and run outside the checkout."""

import re
import subprocess
import sys
import tomllib
import zipfile

import pytest
from common import ROOT


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_extra_all_holds_every_other():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert set(extras.pop("all")) == {f"weebill[{name}]" for name in extras}


@pytest.mark.model
def test_a_wheel_and_a_git_url_install_and_answer_without_pytorch(tiny, tmp_path, folder):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert "weebill/py.typed" in zipfile.ZipFile(wheel).namelist()
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env"]
    run(*pip, "install", "--no-compile", "--only-binary", ":all:", wheel, cwd=tmp_path)
    assert "torch" not in run(*pip, "list", cwd=tmp_path)

    docs = folder({"gate.txt": "The gate code is 4812."})
    ask = [tmp_path / "env" / "bin" / "weebill", "ask", "What is the gate code?", "--docs", docs]
    assert '"The gate code is 4812."' in run(*ask, cwd=tmp_path)
    if (ROOT / ".git").exists():
        run(*pip, "install", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}", cwd=tmp_path)
        assert '"The gate code is 4812."' in run(*ask, cwd=tmp_path)


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, `(?:ab)*+` keeps what its last, failed try had read. `[ab]*+` is sound."""
    possessive_group = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]*\}+)\+")
    assert not [file.name for file in ROOT.glob("src/**/*.py") if possessive_group.search(file.read_text())]
