"""Reading texts side by side."""

import threading

import pytest

from weebill.kernel import stopping
from weebill.models.encoders.threads import side_by_side


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setenv("WEEBILL_THREADS", "2")


def test_two_texts_are_read_at_once_and_the_results_keep_their_order():
    both = threading.Barrier(2, timeout=30)

    def read(text):
        both.wait()
        return text.upper()

    assert side_by_side(read, ["", "ccc", "a", "bb", "a"]) == ["", "CCC", "A", "BB", "A"]
    assert side_by_side(read, []) == []


def test_a_stop_reaches_the_other_thread_and_is_raised_to_the_caller():
    both, stop = threading.Barrier(2, timeout=30), threading.Event()
    stop.set()

    def read(text):
        both.wait()
        if threading.current_thread() is not caller:
            stopping.check()

    caller = threading.current_thread()
    with stopping.watching(stop), pytest.raises(stopping.StoppedError):
        side_by_side(read, ["a", "b"])
