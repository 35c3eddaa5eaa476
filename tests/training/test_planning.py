"""`improve` on a quoter: its own plans are ranked without labels, and tune a planner of its own."""

import pytest
from common import HANDBOOK

from weebill import InputError, improve, load_run
from weebill.answer.hops.policy import planner
from weebill.models.quoter import QUOTER, is_quoter
from weebill.models.tuned import read_tuning
from weebill.training import planning
from weebill.training.division import divide
from weebill.training.rounds import Stages
from weebill.training.student import load_student
from weebill.training.tuning import Plan

pytestmark = pytest.mark.model

QUESTIONS = ["When was the building of the Optics Group built?", "Where is the liquid nitrogen stored?"]


def test_a_quoter_learns_its_own_plans_and_keeps_its_other_parts(stub, tmp_path, monkeypatch):
    (held := tmp_path / "held.csv").write_text("question\nWho is the director?\n")
    options = {"docs": HANDBOOK, "embed": False, "temperature": 0.1}
    division = divide(QUESTIONS, QUOTER, held, None, False, 0, options)
    stages = Stages(tmp_path, division.growing, {}, Plan(1), 1, 1, False, None, [0], [])
    stages.grow(1, QUOTER)
    assert all(each.answer for each in load_run(tmp_path / "round-1" / "grow-1").episodes)
    (dataset,) = stages.datasets(1)
    (example,) = dataset.examples
    assert (example.question, example.targets[0].text[:9]) == (QUESTIONS[0], "First the")

    taught, after = tmp_path / "taught", tmp_path / "after"
    load_student(str(stub), None, 2, 0).network.save_pretrained(taught / "planner" / "adapter")
    (taught / "part.json").write_text("{}")
    monkeypatch.setattr(planning, "taught_part", lambda _, name: taught / name)
    planning.tune_planner([dataset], Plan(1, str(taught), epochs=1), after)
    assert is_quoter(after) and (after / "part.json").exists()
    assert read_tuning(after / "planner").training["lora_rank"] == 2
    assert planner(str(after)).file == after / "planner" / "model.gguf"


def test_a_quoter_takes_no_teacher(tmp_path):
    with pytest.raises(InputError, match="teacher can't be set for a quoter"):
        improve(QUESTIONS, docs=HANDBOOK, model=QUOTER, teacher="any/model", out=tmp_path)
