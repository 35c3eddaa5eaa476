import os
import secrets
import signal
import socket
import sys
import tempfile
import time
from pathlib import Path

import pytest
from evaluation import counting
from evaluation.counting import Counter, stored_ids, tasks

from weebill import InputError, OutageError, evaluate
from weebill.evaluation.cluster import private_ray
from weebill.evaluation.run_settings import document_files
from weebill.evaluation.shipping import pack, unpack
from weebill.evaluation.task_runner import TaskRunner
from weebill.kernel.spec import AgentSpec

TOOLS = """
import os
from weebill import tool

@tool
def where(anything: str) -> str:
    return f"{os.getpid()} {__file__}"
"""


@pytest.fixture
def two_nodes(tmp_path, monkeypatch):
    pytest.importorskip("ray")
    from ray.cluster_utils import Cluster

    # Not in tmp_path, which is too long for a socket's name.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, private_ray():
        for name in ("RAY_TMPDIR", "TMPDIR", "HOME"):
            monkeypatch.setenv(name, scratch)
        monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        cluster = Cluster()
        try:
            for _ in range(2):
                cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1", include_dashboard=False)
            yield cluster
        finally:
            cluster.shutdown()


def test_a_killed_worker_and_a_lost_node_lose_no_episode(two_nodes, tmp_path, monkeypatch):
    from ray import cloudpickle

    cloudpickle.register_pickle_by_value(counting)
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path / "cache"))
    tools, docs, killed = tmp_path / "tools.py", tmp_path / "numbers.txt", tmp_path / "killed"
    tools.write_text(TOOLS)
    docs.write_text("Numbers follow each other.")

    class Mortal(Counter):
        def reply(self, number, request):
            if number == 3 and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            actions = ["where[here]", "search[numbers]", f"finish[{number + 1}]"]
            action = actions[(self.asked.count(number) - 1) % 3]
            if action.startswith("finish") and killed.exists():
                (tmp_path / f"finisher-{os.getpid()}").touch()
                # Or one worker might do it all while the other is replaced.
                deadline = time.monotonic() + 60
                while len(list(tmp_path.glob("finisher-*"))) < 2 and time.monotonic() < deadline:
                    time.sleep(0.05)
            return f"Action: {action}"

    def on_progress(line):
        if line.startswith("1/"):  # The workers have their own copies.
            tools.unlink()
            docs.unlink()
        if line.startswith("8/"):
            two_nodes.remove_node(*two_nodes.worker_nodes, allow_graceful=False)

    options = {"tools": tools, "docs": docs, "strategy": "react", "on_progress": on_progress}
    run = evaluate(tasks(16), out=tmp_path / "run", model=Mortal(), ray=two_nodes.address, jobs=2, **options)

    assert killed.exists()
    assert stored_ids(run.folder) == [f"q{n}" for n in range(16)]
    assert (run.summary["errors"], run.summary["metrics"]["em"]["mean"]) == (0, 1)
    places = {each.steps[0].observation for each in run.episodes}
    assert 2 <= len(places) <= 4 and all("weebill-worker-" in place for place in places)
    assert {each.steps[1].evidence[0].source for each in run.episodes} == {"numbers.txt"}
    # Not even a killed worker leaves its copy of the documents.
    scratch, deadline = Path(os.environ["TMPDIR"]), time.monotonic() + 30
    assert all(str(scratch) in place for place in places)
    while list(scratch.glob("weebill-worker-*")) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not list(scratch.glob("weebill-worker-*"))


def test_shipped_files_keep_their_content_and_their_cited_names(tmp_path):
    names = ("a/notes.txt", "b/notes.txt", "b/deep/more.txt", "rule.py", "weights.gguf")
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"GGUF {name}")
    spec = AgentSpec().changed(model=tmp_path / "weights.gguf", docs=(tmp_path / "a", tmp_path / "b"))
    runner = TaskRunner(spec, "mine", scorer=tmp_path / "rule.py")
    (far := tmp_path / "far").mkdir()
    with pack(runner) as (sent, parts):
        arrived = unpack(sent, parts, far)

    def documents(runner):
        return {file.source: file.path.read_text() for file in document_files(runner.docs)}

    assert documents(arrived) == documents(runner)
    assert (Path(arrived.spec.model).read_text(), arrived.scorer.read_text()) == (
        "GGUF weights.gguf",
        "GGUF rule.py",
    )
    assert all(far in Path(each).parents for each in (arrived.spec.model, arrived.scorer, *arrived.docs))


def test_a_worker_gets_every_part_of_a_model(tmp_path):
    names = [f"m-0000{number}-of-00002.gguf" for number in (1, 2)]
    for name in names:
        (tmp_path / name).write_text("GGUF")
    (far := tmp_path / "far").mkdir()
    with pack(TaskRunner(AgentSpec().changed(model=tmp_path / names[0]), "mine")) as (sent, parts):
        first = Path(unpack(sent, parts, far).spec.model)
    assert (first.name, sorted(each.name for each in first.parent.iterdir())) == (names[0], names)


def test_a_missing_extra_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"pip install 'weebill\[ray\]'"):
        evaluate(tasks(1), out=tmp_path / "run", model=Counter(), ray="local")
    assert not (tmp_path / "run").exists()


def test_an_address_where_nothing_listens_fails_without_a_folder(tmp_path):
    pytest.importorskip("ray")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(OutageError, match="Can't reach"):
            evaluate(
                tasks(1), out=tmp_path / "run", model=Counter(), ray=f"127.0.0.1:{deaf.getsockname()[1]}"
            )
    assert not (tmp_path / "run").exists()
