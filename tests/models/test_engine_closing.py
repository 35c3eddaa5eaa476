import subprocess
import sys

from models.toy_model import write_toy_model


def test_a_model_that_is_closed_at_once_lets_the_process_end(tmp_path):
    """The engine's loop starts in a thread of its own, which a low priority holds back."""
    code = "import os, sys, weebill; os.nice(10)\nfor _ in range(60): weebill.load_model(sys.argv[1]).close()"
    subprocess.run(
        [sys.executable, "-c", code, write_toy_model(tmp_path / "toy.gguf")], check=True, timeout=120
    )
