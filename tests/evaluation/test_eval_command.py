import json
import os
import signal
import subprocess
import sys

import pytest
from evaluation import counting
from evaluation.counting import stored_ids, tasks

ALL_IDS = [f"q{n}" for n in range(6)]


@pytest.fixture
def weebill_eval(tmp_path):
    (tmp_path / "tasks.json").write_text(json.dumps(tasks(6)))

    def call(*options, preexec_fn=None, **model):
        command = [sys.executable, "-P", counting.__file__, "eval", "tasks.json", "--out", "run"]
        return subprocess.run(
            [*command, "--strategy", "react", *options],
            cwd=tmp_path,
            env=os.environ | {"COUNTER": json.dumps(model), "WEEBILL_CACHE": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
            preexec_fn=preexec_fn,
        )

    return call


def test_an_outage_gives_status_1_until_it_is_redone(weebill_eval, tmp_path):
    (tmp_path / "rule.py").write_text("def score(episode):\n    print('noise')\n    return True")
    first = weebill_eval("--json", "--scorer", "rule.py", down=[2])
    assert (first.returncode, json.loads(first.stdout)["errors"]) == (1, 1)
    assert "6/6  em 1.000" in first.stderr and "The model is down." in first.stderr
    second = weebill_eval("--scorer", "rule.py")
    assert second.returncode == 0
    assert "95% interval" in second.stdout and "6 scored, 0 errors" in second.stdout


def test_a_killed_run_carries_on(weebill_eval, tmp_path):
    assert weebill_eval(fatal=[3]).returncode == -signal.SIGKILL
    assert stored_ids(tmp_path / "run") == ALL_IDS[:3]
    assert weebill_eval("--jobs", "2", fatal=[0, 1, 2]).returncode == 0
    assert stored_ids(tmp_path / "run") == ALL_IDS


def test_a_run_that_ran_out_of_room_carries_on(weebill_eval, tmp_path):
    resource = pytest.importorskip("resource")
    full = weebill_eval(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2500, 2500)))
    assert full.returncode == 1 and "Can't write" in full.stderr and "Traceback" not in full.stderr
    assert weebill_eval(fatal=[0]).returncode == 0
    assert stored_ids(tmp_path / "run") == ALL_IDS


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_does_not_wait_for_an_episode(weebill_eval, tmp_path, jobs):
    (tmp_path / "rule.py").write_text(
        "import os, signal, threading\n"
        "def score(episode):\n"
        "    if episode.id == 'q4' and not os.path.exists('pressed'):\n"
        "        os.mkdir('pressed')\n"
        "        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)\n"
        "        threading.Event().wait()\n"
        "    return 1"
    )
    options = ("--scorer", "rule.py", "--jobs", jobs)
    heeded = weebill_eval(*options, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert heeded.returncode == 130
    assert weebill_eval(*options).returncode == 0
    assert stored_ids(tmp_path / "run") == ALL_IDS
