import json

import pytest
from common import HANDBOOK, ROOT, TWO_HOPS, play

from weebill import Action, InputError, Message, Request, evaluate, tool
from weebill.testing import ScriptedModel

SEARCHING = """
from weebill import Action

def strategy(episode, model):
    return None if episode.steps else Action(tool="search", arguments={"query": "%s"})
"""


def call(name, **arguments):
    return Action(tool=name, arguments=arguments)


def rephrasing(episode, model):
    if episode.steps:
        return None
    return call("search", query=model.generate(Request((Message("user", f"Rephrase: {episode.task}"),))).text)


def test_the_function_takes_some_steps_and_guided_the_rest():
    replies = ["Kestrel telescope maintained", "Answer: Banksia House"]
    episode, model = play(replies, TWO_HOPS, docs=HANDBOOK, strategy=rephrasing)
    assert episode.strategy == "guided+rephrasing"
    assert episode.steps[0].action == call("search", query=replies[0])
    assert episode.steps[0].usage.completion_tokens > 0
    assert "maintained by the Optics Group" in model.prompts[1]
    assert (episode.answer, episode.supported) == ("Banksia House", True)


def test_limits_and_approval_still_hold():
    orders = []

    @tool(side_effects=True)
    def order(count: int) -> None:
        orders.append(count)

    def greedy(episode, model):
        count = len(episode.steps)
        episode.steps.clear()
        return call("order", count=count)

    episode, _ = play([], tools=[order], strategy=greedy, max_steps=3, force_answer=False)
    assert (episode.end, len(episode.steps), orders) == ("step_limit", 3, [])


def test_it_plays_an_environment_and_the_model_sees_its_moves(tmp_path):
    def opening(episode, model):
        moves = ["go to kitchen", "take apple"][len(episode.steps) :]
        return call("do", command=moves[0]) if moves else None

    model = ScriptedModel(["Action: put apple in fridge"])
    run = evaluate(ROOT / "examples" / "rooms.py", limit=1, model=model, strategy=opening, out=tmp_path)
    assert run.summary["metrics"]["success"]["mean"] == 1
    assert "You take the apple." in model.prompts[0]


def test_a_file_is_recorded_and_may_not_change_within_a_run(tmp_path):
    file = tmp_path / "mine.py"
    tasks = [(TWO_HOPS, "Banksia House")] * 2

    def run(query, limit):
        file.write_text(SEARCHING % query)
        model = ScriptedModel(["Answer: Banksia House"])
        return evaluate(
            tasks, docs=HANDBOOK, model=model, strategy=str(file), limit=limit, out=tmp_path / "run"
        )

    (episode,) = run("Kestrel", 1).episodes
    assert episode.steps[0].action == call("search", query="Kestrel")
    assert json.loads((tmp_path / "run" / "run.json").read_bytes())["own_strategy"] == str(file)
    with pytest.raises(InputError, match="your own strategy"):
        run("telescope", 2)


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [
        (lambda episode: None, "two arguments"),
        (lambda episode, model: "search", "weebill.Action or None"),
        (lambda episode, model: call("fly"), "the tools are search, finish"),
        (lambda episode, model: call("search"), "without its argument 'query'"),
        (lambda episode, model: 1 / 0, r"line \d+: ZeroDivisionError"),
        ("absent.py", "Can't read the strategy file"),
    ],
)
def test_a_faulty_strategy_is_named(strategy, cause):
    with pytest.raises(InputError, match=cause):
        play([], docs=HANDBOOK, strategy=strategy)
