"""Teaching from the page: its process, the choice of a model, and what becomes of the text that it holds."""

import json
import shutil
import stat
import subprocess
from functools import partial

import pytest
from common import ROOT
from ui.web.served import GUEST, UPLOADS, holders, serving

from weebill import Agent
from weebill.models.store import Entry, ModelRecord
from weebill.testing import ScriptedModel
from weebill.ui.web.teaching import process

quoting = partial(serving, "weebill:quoter", docs=UPLOADS, strategy="guided", embed=False)


def agent_of(client):
    return client.get("/api/about").json()["agent"]


def test_teaching_is_stopped_carried_on_and_chosen_through_restarts(gate, tmp_path):
    with quoting(data=tmp_path / "data") as client:
        assert "nothing to learn" in client.teach("begin", minutes=1).text
        client.upload("cats.txt")
        assert client.teach("begin", minutes=0).status_code == 400
        client.teach("begin", minutes=1)
        lesson = client.lesson(stage="Writing questions", done=0.5)["id"]
        for route in ("begin", "stop", "resume", "use", "erase"):
            assert client.teach(route, GUEST, minutes=1, lesson=lesson).status_code == 403
        assert client.get("/api/teaching", headers=GUEST).status_code == 403
        assert client.teach("begin", minutes=1).status_code == 409
        with quoting(data=tmp_path / "data") as other:
            assert other.lessons()[0]["is_elsewhere"]
            assert "Another server" in other.post("/api/remove", json={"names": ["cats.txt"]}).text
    with quoting(data=tmp_path / "data") as client:
        assert client.lessons()[0]["state"] == "stopped"
        assert client.teach("use", lesson=lesson).status_code == 400
        client.teach("resume", lesson=lesson)
        client.lesson(stage="Carrying on")
        gate.write_text("better")
        assert client.lesson(state="better")["result"]["gain"]["mean"] == pytest.approx(0.8)
        assert not agent_of(client)["is_taught"]
        client.teach("use", lesson=lesson)
        assert stat.S_IMODE((client.data / "teaching").stat().st_mode) == 0o700
    with quoting(data=tmp_path / "data") as client:
        assert agent_of(client)["is_taught"]
        client.teach("use", lesson=None)
    with quoting(data=tmp_path / "data") as client:
        assert not agent_of(client)["is_taught"]


def test_a_plan_is_approved_a_failure_is_told_and_a_new_teaching_takes_its_place(gate, monkeypatch):
    gate.write_text("ask, then refuse")
    with quoting(approve=lambda action: True) as client:
        client.upload("cats.txt")
        client.teach("begin", minutes=1)
        asking = client.lesson(state="asking", plan="It will call stock.")
        client.teach("resume", lesson=asking["id"], approved=asking["plan"])
        assert client.lesson(state="failed")["failure"] == "There is too little text."
        monkeypatch.setattr(process, "COMMAND", ["sh", "-c", "kill -9 $$"])
        client.teach("begin", minutes=1)
        assert "lack of memory" in client.lesson(state="failed")["failure"]
        assert len(client.lessons()) == 1


def test_removing_a_document_ends_and_erases_the_teaching_that_may_have_read_it(gate):
    with quoting() as client:
        client.upload("cats.txt", b"Quillfeather purrs.")
        client.teach("begin", minutes=1)
        lesson = client.lesson(stage="Writing questions")["id"]
        client.upload("during.txt")
        assert client.post("/api/documents/taught", json={"names": ["during.txt"]}).json() == [lesson]
        client.post("/api/remove", json={"names": ["during.txt"], "keep_taught": True})
        source = str(client.data / "teaching" / lesson / "improve" / "round-1" / "model")
        with (converted := Entry.of(source)).building():
            converted.publish_all([], ModelRecord(source=source, version="1"))
        assert client.lessons()[0]["state"] == "running"
        client.post("/api/remove", json={"names": ["cats.txt"]})
        assert (client.lessons(), agent_of(client)["is_teaching"]) == ([], False)
        assert not holders(client.data, "Quillfeather") and not converted.folder.exists()


def test_the_process_ends_when_its_server_is_killed(gate, folder, tmp_path):
    arguments = {"out": str(tmp_path / "out"), "docs": [str(folder({"a.txt": "Cats purr."}))]}
    command = [*process.COMMAND, tmp_path]
    assert subprocess.run(command, input=f"{json.dumps(arguments)}\n", text=True, timeout=60).returncode == 1
    assert not (tmp_path / "failure.txt").exists()


def test_format_1_opens_and_a_newer_one_can_only_be_erased(tmp_path):
    with quoting(data=tmp_path / "data") as client:
        lessons = shutil.copytree(ROOT / "tests" / "fixtures" / "lesson-format-1", client.data / "teaching")
        (record,) = lessons.glob("*/lesson.json")
        setup = client.server._served.classroom.setup
        record.write_text(record.read_text().replace("SETUP", setup))
        assert client.lesson(state="better")["gone"] == {"files": 1, "marks": 1}
        record.write_text(record.read_text().replace('"format": 1', '"format": 2'))
        lesson = client.lesson(state="foreign")["id"]
        assert client.teach("use", lesson=lesson).status_code == 400
        assert client.teach("erase", lesson=lesson).json()["lessons"] == []


def test_an_agent_with_another_model_shares_its_tools(model):
    replies = ["Action: order[nuts]", "Action: finish[Done.]"]
    with Agent(model, tools=model.tools, strategy="react", approve=lambda action: True) as agent:
        with agent.with_model(ScriptedModel(replies)) as other:
            assert other.run("Order nuts.").answer == "Done."
        assert (agent.run("order bolts").answer, model.orders) == ("bolts", ["nuts", "bolts"])
