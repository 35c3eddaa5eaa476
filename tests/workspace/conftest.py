import os

import pytest

from weebill.workspace import Workspace


@pytest.fixture
def sandboxed(root):
    if not Workspace(root).sandbox.works:
        pytest.skip("needs a working bubblewrap")


@pytest.fixture(params=["as it is", "without bubblewrap"])
def either_way(request, tmp_path, monkeypatch):
    if request.param == "without bubblewrap":
        (broken := tmp_path / "bin" / "bwrap").parent.mkdir()
        broken.write_text("#!/bin/sh\nexit 1\n")
        broken.chmod(0o755)
        monkeypatch.setenv("PATH", f"{broken.parent}:{os.environ['PATH']}")
