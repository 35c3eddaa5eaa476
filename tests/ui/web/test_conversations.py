"""Conversations are kept, are their owner's alone, and can be deleted for good."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from common import ROOT, room_for
from ui.web.served import GUEST, HOSTILE, events, holders, serving

from weebill import Episode, WeebillError
from weebill.evaluation.marks import Marks, read_marks
from weebill.evaluation.run_folder import load_run
from weebill.training.sources.runs import read_run
from weebill.ui.web import queue
from weebill.ui.web.kept.conversations import Conversations, Turn


def titles(client, q=""):
    return [each["title"] for each in client.get("/api/conversations", params={"q": q}).json()]


def test_conversations_survive_a_restart_and_are_searched_renamed_and_exported(model, tmp_path):
    with serving(model, data=tmp_path) as client:
        first = client.ask("Who is Díaz")
        client.ask("Is it 100% Oslo")
        client.ask(f"{HOSTILE} then Bergen", first["conversation"])
    with serving(model, data=tmp_path) as client:
        assert titles(client) == ["Who is Díaz", "Is it 100% Oslo"]
        named = {"id": first["conversation"]}
        assert client.post("/api/rename", params=named, json={"title": " "}).status_code == 400
        client.post("/api/rename", params=named, json={"title": "Élan\nvital"})
        for words, found in [
            ("DIAZ bergen elan", ["Élan vital"]),
            ("%", ["Is it 100% Oslo"]),
            ("diaz oslo", []),
        ]:
            assert titles(client, words) == found
        text = client.get("/api/export", params=named | {"kind": "md"}).text
        record = client.get("/api/export", params=named | {"kind": "json"}).json()
    assert text.startswith("# Élan vital\n\n## Who is Díaz\n")
    assert f"```\n## {HOSTILE} then Bergen\n```" in text
    assert [Episode(**each["episode"]).answer for each in record["turns"]] == ["Díaz", "Bergen"]


def test_the_key_alone_opens_nothing_of_the_owners_and_leaves_nothing_on_disk(model):
    with serving(model, key="sesame") as client:
        client.headers["Authorization"] = "Bearer sesame"
        own, guests = client.ask("order bolts"), client.ask("visitor Quillfeather", headers=GUEST)
        named = {"id": own["conversation"], "turn": own["episode"]["id"], "kind": "md"}
        body = {"title": "x", "task": "x", "conversation": named["id"], "approval": "1", "approved": False}
        for method, routes in [
            ("GET", "conversations conversation export follow"),
            ("POST", "ask stop decision correction undo rename"),
            ("DELETE", "conversation"),
        ]:
            for route in routes.split():
                reply = client.request(method, f"/api/{route}", params=named, json=body, headers=GUEST)
                assert reply.status_code in (403, 404), route
        assert client.opened(own).json()["turns"][0]["episode"]["end"] == "paused"
        assert client.opened(guests, headers=GUEST).json()["is_kept"] is False
        assert (titles(client), holders(client.data, "Quillfeather")) == (["order bolts"], [])


def test_a_question_goes_on_without_its_page_and_a_shutdown_is_not_taken_for_a_stop(
    client, model, monkeypatch
):
    monkeypatch.setattr(queue, "_CLOSING_SECONDS", 0)
    first, cut_short = client.begin("hold one"), client.begin("hold two")
    assert model.holding.acquire(timeout=60) and model.holding.acquire(timeout=60)
    too_soon = client.post("/api/ask", json={"task": "x", "conversation": first["conversation"]})
    assert too_soon.status_code == 409
    queued = client.begin("three")
    client.change("stop", queued)
    assert (client.settled(queued)["episode"]["pieces"], client.settled(queued)["notes"]) == (
        ["Stopped."],
        [],
    )
    with client.following(cut_short) as response:
        client.server.should_exit = True
        last = list(events(response))[-1]["turn"]
    assert last["notes"] == ["The server shut down before this was finished."]


def test_a_correction_is_learnt_and_followed_and_goes_with_its_conversation(client, model):
    kept, doomed = client.ask("Name the capital Bergen"), client.ask("Quillfeather leads Zanzibar")
    unmarked = client.ask("And later Tromsø", kept["conversation"])
    for turn, answer in ((kept, "Oslo"), (doomed, "Morwenna"), (unmarked, "Bodø")):
        client.change("correction", turn, verdict="bad", answer=answer)
    client.change("correction", unmarked, verdict=None, answer=None)
    assert client.change("correction", kept, verdict="bad").json()["marks"]["answer"] == "Oslo"
    generate, prompts = model.generate, []
    model.generate = lambda request: prompts.append(str(request.messages)) or generate(request)
    client.ask("Go on", doomed["conversation"])
    assert "Morwenna" in prompts[0]

    client.delete("/api/conversation", params={"id": doomed["conversation"]})
    for word in ("Quillfeather", "quillfeather", "Morwenna", "Bodø", doomed["episode"]["id"]):
        assert holders(client.data, word) == []
    (run,) = (client.data / "corrections").glob("agent-*")
    assert read_marks(run) == {kept["episode"]["id"]: Marks("bad", answer="Oslo")}
    (example,) = read_run(run, keep_all=False, limit=None).examples
    assert example.targets[-1].text.endswith("finish[Oslo]")


def test_no_deleted_word_stays_in_the_file_however_its_rows_have_moved(tmp_path):
    store, chance, turns = Conversations(tmp_path / "c.db"), random.Random(0), []
    for number in range(60):
        episode = Episode(task=f"secret{number % 6}x", strategy="", model="")
        store.add(turn := Turn(conversation=str(number % 6), episode=episode, setup=""))
        turns.append(turn)
        grown = chance.choice(turns)
        grown.episode.answer = f"{grown.episode.task} " * chance.randrange(600)
        store.update(grown)
    for gone in range(5):
        store.delete(str(gone))
        assert not store.update(turns[gone])
        assert not holders(tmp_path, f"secret{gone}x") and len(store.turns("5")) == 10


def test_a_full_disk_is_named_and_loses_nothing(client):
    first = client.ask("one")
    with room_for((client.data / "conversations.db").stat().st_size):
        reply = client.post("/api/ask", json={"task": "two " * 9000})
    assert "Can't use the conversations" in reply.json()["error"]["message"]
    assert (titles(client), client.ask("three", first["conversation"])["episode"]["answer"]) == (
        ["one"],
        "three",
    )


def test_format_1_opens_whole_and_its_approval_can_still_be_given(model, tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path / "cache"))
    data = shutil.copytree(ROOT / "tests" / "fixtures" / "conversations-format-1", tmp_path / "data")
    with serving(model, data=data) as client:
        (listed,) = client.get("/api/conversations", params={"q": "TROMSØ"}).json()
        asked, waiting = client.opened({"conversation": listed["id"]}).json()["turns"]
        assert (listed["title"], listed["is_waiting"]) == ("Supplies", True)
        assert (asked["episode"]["answer"], asked["marks"]["answer"]) == ("Tromsø", "Bodø")
        assert (client.decide(waiting)["episode"]["answer"], model.orders) == ("bolts", ["bolts"])


def test_a_newer_or_damaged_file_is_named_and_left_as_it_is(tmp_path):
    with closing(sqlite3.connect(tmp_path / "newer")) as database:
        database.execute("PRAGMA user_version = 2")
    (tmp_path / "damaged").write_text("Dear diary, " * 50)
    for name, words in (("newer", "newer version"), ("damaged", "not a database")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(WeebillError, match=words):
            Conversations(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_marked_answers_are_not_shown_among_the_runs_around_the_data_folder(model, tmp_path):
    with serving(model, data=tmp_path / "data", runs=tmp_path) as client:
        client.change("correction", client.ask("Who is Quillfeather"), verdict="good").raise_for_status()
        assert client.get("/api/runs", headers=GUEST).json()["runs"] == []


def test_a_marked_follow_up_is_stored_with_what_it_followed(client):
    first = client.ask("Who maintains Kestrel")
    second = client.ask("And their extension", first["conversation"])
    client.ask("Thanks", first["conversation"])
    client.change("correction", second, verdict="bad", answer="4410")
    (episode,) = load_run(next((client.data / "corrections").glob("*-*"))).episodes
    assert [(each.task, each.answer) for each in episode.history] == [("Who maintains Kestrel", "Kestrel")]
