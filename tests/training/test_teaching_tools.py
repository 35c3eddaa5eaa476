"""`improve` on tools alone. The embedder is real. The language model is scripted, so no score means much."""

import json
import shutil
from collections import Counter
from pathlib import Path
from typing import Literal

import pytest

from weebill import Agent, Completion, InputError, evaluate, improve, tool
from weebill.kernel.spec import AgentSpec
from weebill.models.tuned import weights_of
from weebill.testing import ScriptedModel
from weebill.tools.guide import guide_of
from weebill.tools.guide.offers import narrowed
from weebill.tools.guide.ways import Situation
from weebill.training.teaching.tools.bench import MOST_CALLS, Bench, opened
from weebill.training.teaching.tools.charting import chart
from weebill.training.teaching.tools.marked import marked_requests
from weebill.training.teaching.tools.survey import survey

pytestmark = pytest.mark.model

SAILORS = [{"sailor_id": "SA4", "name": "Ines Duarte"}, {"sailor_id": "SA9", "name": "Bram Visser"}]
BOATS = {
    "B-31": {"sailor_id": "SA4", "berth": "north quay", "state": "moored", "debt": 120},
    "B-47": {"sailor_id": "SA9", "berth": "long jetty", "state": "moored", "debt": 15},
    "B-52": {"sailor_id": "SA9", "berth": "dry dock", "state": "repairing", "debt": 60},
}
CALLS = Counter()


@tool
def find_sailor(query: str) -> dict | None:
    """Find a sailor by name or ID."""
    CALLS["find_sailor"] += 1
    return next((each for each in SAILORS if query in each.values()), None)


@tool
def list_boats(sailor_id: str | None = None) -> list[dict]:
    """List the boats in the harbour."""
    CALLS["list_boats"] += 1
    rows = [{"boat_id": key, **each} for key, each in BOATS.items()]
    return [each for each in rows if sailor_id in (None, each["sailor_id"])]


@tool
def boat_details(boat_id: str) -> dict:
    """A boat's sailor, berth, state and debt."""
    CALLS["boat_details"] += 1
    return {"boat_id": boat_id, **BOATS[boat_id]}


@tool(side_effects=True)
def impound_boat(boat_id: str) -> str:
    """Impound a boat."""
    CALLS["impound_boat"] += 1
    return "Impounded."


@tool(side_effects=True)
def charge_fee(boat_id: str, amount: int) -> str:
    """Charge a fee to a boat."""
    CALLS["charge_fee"] += 1
    return "Charged."


TOOLS = [find_sailor, list_boats, boat_details, impound_boat, charge_fee]


def call(name, **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


class Rash:
    """As a writer it is no use, and as an agent it impounds the first boat that it is told of."""

    name, context_size = "rash", 4096

    def __init__(self, fails_after=None):
        self.fails_after, self.requests = fails_after, 0

    def generate(self, request):
        self.requests += 1
        if self.requests == self.fails_after:
            raise KeyboardInterrupt
        asked = request.messages[-1].content
        named = [each for each in BOATS if each in asked and "Done." not in asked]
        is_agent = "<tools>" in request.messages[0].content
        return Completion(call("impound_boat", boat_id=named[0]) if named and is_agent else "I can't.")

    def count_tokens(self, text):
        return len(text) // 4


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """It is killed once on the way."""
    folder, asked = tmp_path_factory.mktemp("taught") / "out", []
    options = {"out": folder, "tools": TOOLS, "limit": 64, "approve": lambda each: not asked.append(each)}
    CALLS.clear()
    with pytest.raises(KeyboardInterrupt):
        improve(model=Rash(fails_after=20), **options)
    record = improve(model=Rash(), **options)
    return folder, record, asked, Counter(CALLS)


def run(taught, request, *replies, tools=TOOLS):
    model = ScriptedModel(replies)
    model.name = str(taught[0] / "round-1" / "model")
    with Agent(model, tools=tools) as agent:
        return agent.run(request, approve=lambda action: True), model


def calls_of(episode):
    actions = (step.action for step in episode.steps if not step.error)
    return [(each.tool, *each.arguments.values()) for each in actions if each.tool != "finish"]


def test_it_asks_first_calls_nothing_twice_and_never_runs_a_side_effect(taught):
    folder, record, asked, calls = taught
    assert asked[0].arguments == dict.fromkeys(["find_sailor", "list_boats", "boat_details"], MOST_CALLS)
    assert "only simulated: impound_boat, charge_fee" in asked[0].preview
    kept = [json.loads(line)["action"]["tool"] for line in (folder / "calls.jsonl").read_text().splitlines()]
    assert calls == Counter(kept) and set(calls) == set(asked[0].arguments)
    assert "[impound_boat(" in (folder / "trial.jsonl").read_text()
    assert record.rounds[1].n >= 4 and record.gain is not None
    assert weights_of(str(folder / "round-1" / "model")) == ("rash", None)


@pytest.mark.parametrize("approve", [None, lambda proposal: False, lambda proposal: "n"])
def test_without_leave_no_tool_is_called(tmp_path, approve):
    CALLS.clear()
    with pytest.raises(InputError, match="nothing was called"):
        improve(out=tmp_path / "out", tools=TOOLS, model=Rash(), approve=approve)
    assert not CALLS and not (tmp_path / "out" / "plan.json").exists()


def test_code_walks_from_a_name_to_the_key_and_the_grammar_allows_no_other(taught):
    episode, model = run(taught, "impound Ines Duarte's boat", call("impound_boat", boat_id="B-31"), "Done.")
    assert calls_of(episode) == [
        ("find_sailor", "Ines Duarte"),
        ("list_boats", "SA4"),
        ("impound_boat", "B-31"),
    ]
    assert "{'enum': ['B-31']}" in str(model.requests[0].grammar)


def test_a_key_of_another_kind_is_held_back(taught):
    episode, _ = run(taught, "impound SA4", call("impound_boat", boat_id="SA4"), "Done.")
    assert (episode.effects, episode.end) == ([], "needs_input")
    assert episode.answer == "Which boat id should I use for impound_boat?"


def test_with_other_tools_the_model_is_on_its_own_and_the_user_is_told(taught):
    episode, _ = run(taught, "impound Ines Duarte's boat", "I can't.", tools=TOOLS[:-1])
    assert calls_of(episode) == [] and "learnt other tools" in episode.notices[0]


def test_one_named_key_does_not_fill_two_parameters(taught):
    @tool(side_effects=True)
    def tow(boat_id: str, behind_boat_id: str) -> None: ...

    atlas = guide_of(str(taught[0] / "round-1" / "model")).atlas
    boats = atlas.takes["impound_boat"]["boat_id"]
    atlas = atlas.model_copy(
        update={"takes": atlas.takes | {"tow": dict.fromkeys(["boat_id", "behind_boat_id"], boats)}}
    )
    tools = [each.spec for each in TOOLS]
    named = Situation(atlas, tools, "tow B-47 behind Ines Duarte's boat")
    assert [each.tool for each in named.way_to(tow.spec).next] == ["find_sailor"]
    assert narrowed(Situation(atlas, tools, "tow B-47"), tow.spec) == tow.spec


def test_marked_requests_become_tasks_and_their_look_ups_seed_the_survey(tmp_path):
    replies = [call("boat_details", boat_id="B-31"), call("impound_boat", boat_id="B-31"), "Done.", "No."]
    tasks = [{"id": "a", "question": "clamp B-31"}, {"id": "b", "question": "unclamp B-31"}]
    evaluate(tasks, model=ScriptedModel(replies), tools=TOOLS, approve=lambda action: True, out=tmp_path)
    marks = [{"format": 1, "id": "a", "verdict": "good"}, {"format": 1, "id": "b", "verdict": "bad"}]
    (tmp_path / "marks.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in marks))
    ((task, seen),) = marked_requests([str(tmp_path)], [each.spec for each in TOOLS])
    assert (task.request, task.goals) == ("clamp B-31", ["impound_boat"])
    with opened(AgentSpec().changed(tools=[boat_details])) as toolset:
        bench = Bench(toolset, tmp_path / "calls.jsonl")
        assert survey(bench, {}, [], lambda: True) == []
        assert "north quay" in survey(bench, {}, seen, lambda: True)[0].observation


def test_the_survey_sees_through_polite_misses_generic_answers_and_numbered_rows(tmp_path):
    def rooms() -> dict:
        return {"items": [{"id": 1, "code": "RM-7"}, {"id": 2, "code": "RM-8"}]}

    def guests(floor: Literal["up", "down"] = "up") -> list:
        return [{"id": 1, "name": "Ada Byron"}]

    def lock_of(room: str) -> str:
        return f"Its lock is LK{room[-1]}0." if room.startswith("RM") else f"I don't know {room}, sorry."

    def forecast(place: str) -> dict:
        return {"place": place, "sky": "grey"}

    @tool(side_effects=True)
    def check_out(guest_id: int, note: str) -> None: ...

    with opened(AgentSpec().changed(tools=[rooms, guests, lock_of, forecast, check_out])) as toolset:
        bench = Bench(toolset, tmp_path / "calls.jsonl")
        atlas = chart(bench.tools, survey(bench, {}, [], lambda: True))
    takes = {
        (name, parameter): [atlas.kinds[each].values for each in kinds]
        for name, own in atlas.takes.items()
        for parameter, kinds in own.items()
    }
    assert takes == {("lock_of", "room"): [["RM-7", "RM-8"]], ("check_out", "guest_id"): [["1"]]}
    assert ["LK70", "LK80"] in [each.values for each in atlas.kinds]
    assert [each.value for each in atlas.mentions("Ada is in rm7, not RM-12")] == ["Ada", "RM-7", "RM-12"]


def test_a_stored_guide_of_format_1_still_routes_and_a_damaged_one_is_named(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "guide-format-1", tmp_path / "model")
    guide = guide_of(str(folder))
    tools = guide.own_tools([each.spec for each in TOOLS])
    chances = guide.router.chances(Situation(guide.atlas, tools, "please impound B-47"), tools)
    assert tools[chances.index(max(chances))].name == "impound_boat"
    (folder / "guide.json").write_text("{}")
    with pytest.raises(InputError, match=r"guide\.json is damaged"):
        guide_of(str(folder))
