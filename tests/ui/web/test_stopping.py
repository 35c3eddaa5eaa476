import threading

import pytest
from ui.web.served import Echo

from weebill import Agent, InputError, Message, Request
from weebill.kernel import stopping
from weebill.kernel.grammar import Series, Text


def test_a_tasks_own_callbacks_take_the_place_of_the_agents():
    model, theirs, ours = Echo(), [], []
    agent = Agent(model, tools=model.tools, strategy="react", on_step=theirs.append)
    assert agent.run("order nuts", on_step=ours.append, approve=lambda action: True).steps == ours
    assert agent.run("order bolts").steps == theirs
    assert model.orders == ["nuts"]
    with pytest.raises(InputError, match="Event"):
        agent.run("hi", stop=True)


def test_an_action_that_was_chosen_as_the_stop_came_is_not_run():
    model, stop = Echo(), threading.Event()
    generate = model.generate
    model.generate = lambda request: stop.set() or generate(request)
    agent = Agent(model, tools=model.tools, strategy="react", approve=lambda action: True)
    episode = agent.run("order nuts", stop=stop)
    assert (episode.end, episode.answer, len(episode.steps), model.orders) == ("stopped", None, 1, [])
    assert agent.run("order bolts").end == "finished"


@pytest.mark.model
def test_a_stop_cancels_the_engines_work_and_leaves_it_usable(tiny):
    messages, stop = (Message("user", "Count."),), threading.Event()
    endless = Request(messages, grammar=Series((Text(20), "\n") * 1000), max_tokens=3500)
    threading.Timer(0.5, stop.set).start()
    with stopping.watching(stop), pytest.raises(stopping.StoppedError):
        tiny.generate(endless)
    with stopping.watching(threading.Event()):
        assert tiny.generate(Request(messages, max_tokens=2)).text
        assert tiny.generate(Request(messages, max_tokens=200, timeout=0.01)).truncated
