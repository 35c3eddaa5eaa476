"""Real tuning, of a model that is small enough for it to take seconds."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
from signals import Signalman, Signals

from weebill import Agent, InputError, OutageError, evaluate, improve, train
from weebill.training import trainer

pytestmark = pytest.mark.model

TERSE = {"terse": True, "list_actions": False, "reiterate": False}
TUNING = {"minutes": 30, "epochs": 14, "learning_rate": 0.002}


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    return evaluate(Signals, out=tmp_path_factory.mktemp("run"), model=Signalman(), limit=16, **TERSE).folder


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("weebill.training.tuning._CPU_BATCH_TOKENS", 200)


def test_a_killed_run_carries_on_and_the_model_learns_what_it_could_not_do(
    stub, examples, tmp_path, monkeypatch, caplog
):
    out, steps, step = tmp_path / "tuned", [], trainer.Trainer._step

    def dying(self, batch):
        steps.append(self.progress.steps)
        if len(steps) == 3:
            self._save()
        if len(steps) == 5:
            raise KeyboardInterrupt
        step(self, batch)

    monkeypatch.setattr(trainer.Trainer, "_step", dying)
    with pytest.raises(KeyboardInterrupt):
        train(examples, model=stub, out=out, **TUNING)
    with pytest.raises(InputError, match="epochs was 14 and is now 2"):
        train(examples, model=stub, out=out, **TUNING | {"epochs": 2})
    moved = shutil.copytree(stub, tmp_path / "moved")
    train(examples, model=moved, out=out, export=tmp_path / "mixture.jsonl", **TUNING)
    assert steps[:7] == [0, 1, 2, 3, 4, 2, 3]

    # The model's folder alone sets the layout that it learnt.
    run = evaluate(Signals, out=tmp_path / "after", model=out)
    assert run.summary["metrics"]["success"]["mean"] == 1
    assert run.summary["trained_on"] == 16
    assert "trained on 16 of these 24" in caplog.text
    files = {file.name for file in out.iterdir()}
    assert {"config.json", "model.safetensors", "tokenizer.json", "model.gguf", "README.md"} <= files
    assert "checkpoint.pt" not in files
    assert str(tmp_path.parent) not in (out / "README.md").read_text()
    row = json.loads((tmp_path / "mixture.jsonl").read_text().splitlines()[0])
    assert (row["prompt"].endswith("The lamp is red\n>"), row["completion"]) == (True, " north")


def test_steps_that_are_too_long_are_counted_and_a_start_that_fails_binds_nothing(
    stub, tmp_path, monkeypatch
):
    (file := tmp_path / "a.csv").write_text(f"question,answer\nWho?,me\n{'Who else? ' * 100},you\n")
    options = {"model": stub, "out": tmp_path / "out", "strategy": "standard", "minutes": 9}
    monkeypatch.setattr("weebill.training.tuning.DEFAULT_CONTEXT_SIZE", 5)
    with pytest.raises(InputError, match="Every step is longer"):
        train(file, epochs=2, **options)
    monkeypatch.setattr("weebill.training.tuning.DEFAULT_CONTEXT_SIZE", 200)
    out = train(file, epochs=1, **options)
    assert json.loads((out / "weebill.json").read_text())["training"]["steps_too_long"] == 1


def test_two_processes_tune_one_adapter(stub, examples, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # Without a GPU, --multi_gpu is what starts several processes.
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    launch += ["--main_process_ip=127.0.0.1", f"--main_process_port={port}"]
    command = ["-m", "weebill", "train", examples, "--model", stub, "--out", tmp_path, "--minutes", 30]
    done = subprocess.run(
        [*launch, *map(str, [*command, "--lora", 2, "--epochs", 1])],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    facts = json.loads((tmp_path / "weebill.json").read_text())["training"]
    assert (facts["processes"], facts["lora_rank"], facts["epochs"]) == (2, 2, 1)
    assert (tmp_path / "adapter" / "adapter_model.safetensors").exists()


def test_a_round_of_improvement_resumes_and_promotes_only_a_better_model(stub, tmp_path):
    class Unreliable(Signalman):
        def generate(self, request):
            if self.asked == 5:
                self.asked += 1
                raise OutageError("The teacher is down.")
            return super().generate(request)

    teacher = Unreliable()
    options = {
        "out": tmp_path,
        "model": stub,
        "teacher": teacher,
        "holdout": 8,
        "trajectories": 1,
        **TERSE,
        **TUNING,
    }
    with pytest.raises(OutageError, match="same command carries on"):
        improve(Signals, rounds=1, **options)
    record = improve(Signals, rounds=1, **options)
    assert teacher.asked == 17
    before, after = record.rounds
    assert (before.score.mean < 0.6, after.score.mean, after.promoted, record.best) == (True, 1, True, 1)
    assert "trained_on" not in json.loads((tmp_path / after.run / "summary.json").read_text())
    assert (tmp_path / "improve.svg").exists()

    best = (tmp_path / after.model / "model.gguf").stat().st_mtime_ns
    record = improve(Signals, rounds=2, **options)
    assert (record.rounds[2].promoted, record.best, teacher.asked) == (False, 1, 17)
    assert (tmp_path / after.model / "model.gguf").stat().st_mtime_ns == best
    with Agent(tmp_path, environment=Signals) as agent:
        assert agent.run("blue 5").scores["success"] == 1
