import logging
import os
import signal

import pytest
from common import TINY

from weebill import load_model


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test touches the user's cache or data, and one that names no model gets the smallest."""
    os.environ["WEEBILL_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["WEEBILL_DATA"] = str(tmp_path_factory.mktemp("data"))
    os.environ["WEEBILL_MODEL"] = TINY
    if "PYTEST_XDIST_WORKER" in os.environ:  # The other core has tests of its own.
        os.environ["WEEBILL_THREADS"] = "1"


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_works():
    """A job that a shell starts in the background ignores Ctrl-C, and so would its children."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def log_as_it_was():
    """A command that runs in this process sets up the log, and a later test must not hear more for that."""
    log = logging.getLogger("weebill")
    level, handlers = log.level, log.handlers[:]
    yield
    log.setLevel(level)
    log.handlers[:] = handlers


@pytest.fixture(scope="session")
def tiny(private_cache):
    model = load_model(TINY)
    yield model
    model.close()


@pytest.fixture
def folder(tmp_path):
    """Writes documents, given as a dict from name to text, and returns their folder."""

    def write(files):
        root = tmp_path / "docs"
        root.mkdir(exist_ok=True)
        for name, text in files.items():
            (root / name).write_text(text, encoding="utf-8")
        return root

    return write
