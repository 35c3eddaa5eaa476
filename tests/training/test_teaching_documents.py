"""`improve` on documents alone, with the real encoders."""

import json
import shutil

import numpy as np
import pytest
from common import ROOT

from weebill import Agent, InputError, improve
from weebill.answer.fitted import log_odds
from weebill.answer.memory import Memory
from weebill.evaluation.marks import Mark
from weebill.kernel.errors import OutageError
from weebill.kernel.model import Completion
from weebill.models.encoders import rate
from weebill.models.encoders.loading import loaded_from
from weebill.models.store import stored_models
from weebill.models.tuned import task_hash
from weebill.testing import ScriptedModel
from weebill.training.teaching.documents.fitting import added_weights, shift_for
from weebill.training.teaching.documents.trials import Result
from weebill.ui.web.kept.corrections import Corrections, setup_name

QUOTER = "weebill:quoter"
STORED = ROOT / "tests" / "fixtures" / "taught-documents-1"
ROOMS = ("Fjord", "Tundra", "Glacier", "Harbour", "Meadow", "Summit", "Orchard", "Lagoon")
DOCUMENTS = {f"{each}.md": f"To book the {each} room, write to the front desk." for each in ROOMS} | {
    "wheels.md": "The Blue Shed is where all of the staff keep their bicycles.",
    "cars.md": "Vehicles are left in the North Yard.",
}
RIDE, DESK, PETS = "Where do I leave my vehicle?", "Who books the Fjord room?", "Where are vehicles left?"


class Teacher(ScriptedModel):
    """It writes three questions on a room, and one that its text does not answer."""

    def __init__(self, fails_after=None):
        super().__init__([])
        self.fails_after = fails_after

    def generate(self, request):
        if len(self.requests) == self.fails_after:
            raise OutageError("The server is down.")
        self.requests.append(request)
        room = next((each for each in ROOMS if each in request.messages[0].content), "Atlas")
        openings = ("1. How do I book", "- How can we reserve", "How to get")
        return Completion("".join(f"{each} the {room} room?\n" for each in openings) + "Why is snow white?")


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A course that met an outage and carried on, with three marks."""
    root = tmp_path_factory.mktemp("taught")
    (docs := root / "docs").mkdir()
    for name, text in DOCUMENTS.items():
        (docs / name).write_text(text, encoding="utf-8")
    with Agent(QUOTER, docs=docs, decline_above=1) as agent:
        for question, mark in (
            (RIDE, {"verdict": "bad", "answer": "the Blue Shed"}),
            (DESK, {"verdict": "bad", "answer": "the mayor of Oslo"}),
        ):
            episode = agent.run(question)
            assert episode.answer and "Blue" not in episode.answer
            Corrections(root).mark(agent.spec, episode, Mark(id=episode.id, **mark))
        options = {"docs": docs, "out": root / "out", "also": root / setup_name(agent.spec)}
    with pytest.raises(OutageError):
        improve(teacher=Teacher(fails_after=5), **options)
    record = improve(teacher=(teacher := Teacher()), **options)
    return docs, root / "out", record, teacher


@pytest.mark.model
def test_it_carries_on_and_keeps_only_questions_that_their_text_answers(taught):
    _, out, record, teacher = taught
    assert len(teacher.requests) == 2 * len(DOCUMENTS) - 5
    written = (out / "questions.jsonl").read_text()
    assert "How do I book the Fjord room?" in written and "snow" not in written and "Atlas" not in written
    assert record.best == 1 and record.gain.mean >= 0
    assert out.stat().st_mode & 0o077 == 0


@pytest.mark.model
def test_a_correction_is_given_with_its_source_until_that_is_edited(taught, tmp_path):
    docs, out, record, _ = taught
    with Agent(out, docs=(docs := shutil.copytree(docs, tmp_path / "moved")), decline_above=1) as agent:
        corrected = agent.run(RIDE.lower())
        assert (corrected.answer, corrected.citations[0].source) == ("the Blue Shed", "wheels.md")
        assert "North Yard" in agent.run(PETS).answer
        # The documents don't name the mayor, so only the answer that was marked wrong is gone.
        assert agent.run(DESK).answer is None
        assert any(DESK in each for each in record.notes)
        (docs / "wheels.md").write_text("Bicycles are not allowed on the site.")
        assert agent.run(RIDE).answer is None


@pytest.mark.model
def test_documents_that_it_was_not_taught_get_the_same_answer(taught, folder):
    docs = folder({"leave.md": "Staff get 25 days of annual leave."})
    with Agent(taught[1], docs=docs) as new, Agent(QUOTER, docs=docs) as old:
        first, second = (each.run("How much leave do staff get?") for each in (new, old))
    assert first.answer and (first.answer, first.confidence) == (second.answer, second.confidence)


@pytest.mark.model
def test_format_1_opens_and_a_newer_or_damaged_one_is_refused(folder, tmp_path):
    with Agent(STORED, docs=folder(DOCUMENTS)) as agent:
        assert agent.run(RIDE).answer == "the Blue Shed"
    file = shutil.copytree(STORED, tmp_path / "model") / "memory.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 2}))
    with pytest.raises(InputError, match="newer version"):
        Memory.read(file.parent)
    file.write_text("{")
    with pytest.raises(InputError, match="damaged"):
        Memory.read(file.parent)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"docs": ()}, "Give one of the two"),
        ({"tools": ROOT / "examples" / "warehouse.py"}, "Give one of the two"),
        ({"model": "HuggingFaceTB/SmolLM2-135M-Instruct"}, "--teacher"),
        ({"rounds": 3}, "only when there are TASKS"),
        ({"minutes": 0}, "above 0"),
        ({}, "only 0 good questions"),
    ],
)
def test_what_cannot_be_taught_is_refused_with_its_cause(folder, tmp_path, options, message):
    docs = folder({"rooms.csv": "Room,Floor\nFjord,1\nTundra,2\n"})
    with pytest.raises(InputError, match=message):
        improve(**{"docs": docs, "out": tmp_path / "out", "embed": False} | options)


def test_the_fit_finds_a_features_worth_and_gives_noise_none():
    draw = np.random.default_rng(0)
    options = draw.normal(size=(600, 5, 3))
    best = (options @ [2, 1, 0] + draw.gumbel(size=(600, 5))).argmax(axis=1)
    choices = [(each, np.arange(5) == at) for each, at in zip(options, best, strict=True)]
    assert added_weights(choices) == pytest.approx([0.5, 0], abs=0.08)
    assert added_weights([(options[0], [False] * 5)]) is None


def test_the_threshold_moves_until_as_many_wrong_replies_are_given_as_before():
    old = [Result("a", each, False) for each in (0.9, 0.6, 0.2)]
    careful, rash = (
        [Result("a", 0.1, True), *(Result("a", each, False) for each in own)]
        for own in ((0.6, 0.4, 0.2, 0.1), (0.9, 0.8, 0.7, 0.6))
    )
    for new, sign in ((careful, 1), (rash, -1)):
        assert sign * (shift := shift_for(old, new, 0.5)) > 0
        assert sum(log_odds(each.confidence) + shift >= 0 for each in new if not each.is_right) == 2
    assert shift_for(old, careful[:2], 0.5) == 0


@pytest.mark.model
def test_the_tuned_reranker_has_changed_and_stays_in_the_private_folder(taught):
    question, right, wrong = "How to get the Fjord room?", DOCUMENTS["Fjord.md"], DOCUMENTS["Tundra.md"]
    tuned = loaded_from(taught[1] / "reranker" / "converted")
    new = [tuned.read(tuned.encode(question, each))[0].item() for each in (right, wrong)]
    assert new[0] > new[1] and new != pytest.approx(rate(question, [right, wrong]), abs=0.01)
    assert not [each for each in stored_models() if each.record and str(taught[1]) in each.record.source]


@pytest.mark.model
def test_a_querys_answer_that_was_marked_wrong_is_not_given_again(folder, tmp_path):
    docs, question = folder({"rooms.csv": "Room,Seats\nFjord,10\nTundra,4\n"}), "What is the total of seats?"
    with Agent(QUOTER, docs=docs) as agent:
        wrong = agent.run(question).answer
    assert "14" in wrong
    memory = Memory.read(model := shutil.copytree(STORED, tmp_path / "model"))
    memory.learnt.rejections = {task_hash(question): [task_hash(wrong)]}
    memory.write(model)
    with Agent(model, docs=docs) as agent:
        assert "14" not in (agent.run(question).answer or "")
