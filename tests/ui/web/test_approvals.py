"""Actions on the page: a decision counts once, lasts through a restart, and can be undone in a workspace."""

import shutil

from ui.web.served import GUEST, holders, serving, wait_for_load, wait_until

from weebill.io import cache_root
from weebill.testing import ScriptedModel
from weebill.ui.web import live_turn
from weebill.workspace.undo import undo

WRITE = 'Action: write(path="{0}.txt", content="{0}")'


def writing(*texts):
    """A model that makes one new file for each task."""
    calls = map(WRITE.format, texts)
    return ScriptedModel([reply for call in calls for reply in (call, "Action: finish[Written.]")])


def test_approving_takes_the_owners_code_and_counts_once(client, model):
    turn = client.ask("order bolts", headers=GUEST)
    wait_for_load(client, running=0, waiting=0)
    assert turn["approval"]["values"] == [
        {"name": "item", "value": "bolts", "source": "your request", "is_the_models": False}
    ]
    decision = {"approval": turn["approval"]["id"], "approved": True}
    changes = [{"headers": GUEST}, {"approval": "2"}, {"approved": "no"}, {}, {}]
    statuses = [client.change("decision", turn, **decision | each).status_code for each in changes]
    assert statuses == [403, 409, 400, 200, 409]
    assert (client.settled(turn)["episode"]["ran"][0]["outcome"], model.orders) == ("done", ["bolts"])


def test_an_approval_waits_through_a_restart_but_not_for_other_tools(model, tmp_path):
    (other := tmp_path / "other.py").write_text(
        "from weebill import tool\n@tool(side_effects=True)\ndef order(item: str): ..."
    )
    with serving(model, data=tmp_path / "data") as client:
        bolts, nuts = client.ask("order bolts"), client.ask("order nuts")
    with serving(model, data=tmp_path / "data", tools=other) as client:
        refusal = client.change("decision", bolts, approval=bolts["approval"]["id"], approved=True)
        assert refusal.json()["error"]["code"] == "other_setup"
        assert client.change("stop", nuts).json()["episode"]["ran"][0]["outcome"] == "refused"
    with serving(model, data=tmp_path / "data") as client:
        assert client.change("decision", nuts, approval="1", approved=True).status_code == 409
        assert (client.decide(bolts)["episode"]["answer"], model.orders) == ("bolts", ["bolts"])


def test_an_approved_action_that_never_got_its_turn_still_waits(model):
    with serving(model, jobs=1) as client:
        turn = client.ask("order bolts")
        client.begin("hold on")
        client.change("decision", turn, approval=turn["approval"]["id"], approved=True)
        client.change("stop", turn)
        assert (client.settled(turn)["episode"]["end"], model.orders) == ("paused", [])


def test_in_a_workspace_an_approval_expires_only_while_another_request_waits(tmp_path, monkeypatch):
    monkeypatch.setattr(live_turn, "APPROVAL_SECONDS", 0)
    replies = [WRITE.format("one"), "Action: finish[Written.]", WRITE.format("two"), WRITE.format("three")]
    with serving(ScriptedModel(replies), workspace=tmp_path, jobs=1) as client:
        approval = (turn := client.ask("Write one."))["approval"]
        assert "+one" in approval["preview"] and approval["seconds"] is None
        assert client.get("/api/conversations").json()[0]["is_waiting"]
        assert client.decide(turn, approved=False)["episode"]["pieces"] == ["Nothing was carried out."]
        second, third = client.ask("Write two."), client.ask("Write three.")
        expired = client.settled(second)
        assert expired["episode"]["end"] == "stopped" and "Nobody decided on write" in expired["notes"][0]
        client.change("stop", third)
        wait_for_load(client, running=0, waiting=0)
        assert client.settled(third)["episode"]["pieces"] == ["Stopped."]
    assert not list(tmp_path.iterdir())


def test_after_a_kill_a_workspaces_approval_is_told_as_not_run_and_the_rest_can_be_undone(tmp_path):
    (work := tmp_path / "work").mkdir()
    model = ScriptedModel([WRITE.format("one"), WRITE.format("two")])
    with serving(model, workspace=work, data=tmp_path / "data") as client:
        turn = client.ask("Write both.")
        client.change("decision", turn, approval=turn["approval"]["id"], approved=True)
        wait_until(lambda: "+two" in str(client.settled(turn)["approval"]))
        as_a_kill_leaves_it = shutil.copytree(client.data, tmp_path / "killed")
    with serving(model, workspace=work, data=as_a_kill_leaves_it) as client:
        turn = client.settled(turn)
        assert [each["outcome"] for each in turn["episode"]["ran"]] == ["done", "refused"]
        assert turn["notes"] == [live_turn.SHUT_DOWN]
        assert client.change("undo", turn).json()["undone"]["removed"] == ["one.txt"]


def test_undo_takes_back_the_turn_that_it_stands_under_and_no_other(tmp_path):
    with serving(writing("one", "two"), workspace=tmp_path, approve=lambda action: True) as client:
        first, second = client.ask("Write a file."), client.ask("Write a file.")
        assert "A later run" in client.change("undo", first).json()["error"]["message"]
        assert client.change("undo", second).json()["undone"]["removed"] == ["two.txt"]
        assert client.change("undo", second).status_code == 400
        (tmp_path / "one.txt").write_text("The user's own.")
        partly = client.change("undo", first).json()
        assert (partly["undone"]["left"], partly["can_undo"]) == ({"one.txt": "it has changed since"}, True)
        assert client.change("undo", first, force=True).json()["can_undo"] is False
    assert not list(tmp_path.iterdir())


def test_a_deleted_conversation_leaves_its_run_to_be_undone_but_not_its_words(tmp_path):
    with serving(writing("one"), workspace=tmp_path, approve=lambda action: True) as client:
        turn = client.ask("Write to Quillfeather.")
        assert holders(cache_root() / "undo", "Quillfeather")
        client.delete("/api/conversation", params={"id": turn["conversation"]})
    assert (holders(cache_root() / "undo", "Quillfeather"), undo(tmp_path).removed) == ([], ["one.txt"])
