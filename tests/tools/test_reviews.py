"""What code does about the default caller's usual slips. The replies are scripted, and the encoders real."""

import pytest
from tools.test_calling import Held, call, ran

from weebill import Agent, tool
from weebill.models.tuned import CALLER

pytestmark = pytest.mark.model


def find_kiln(name: str) -> dict | None:
    """Find a kiln by its name."""
    return {"id": 3, "name": name, "temperature": 640, "potter_id": 12} if name == "Bertha" else None


def get_potter(potter_id: int) -> dict:
    return {"name": "Uku Saar"}


def list_firings(kiln_id: int | None = None) -> list:
    return [{"id": 77, "kiln_id": 3, "label": "raku firing"}]


@tool(side_effects=True)
def cancel_firing(firing_id: int) -> None:
    """Cancel a firing."""


@tool(side_effects=True)
def open_vent(kiln: str) -> None:
    """Open the vent of a kiln, to cool it."""


FOUND, VENT = call("find_kiln", name="Bertha"), call("open_vent", kiln="Bertha")


def play(task, *replies, name=CALLER):
    model = Held(replies)
    model.name = name
    tools = [find_kiln, get_potter, list_firings, cancel_firing, open_vent]
    return Agent(model, tools=tools, approve=lambda action: True).run(task), model


def test_a_change_that_does_not_suit_the_request_is_taken_off_the_offer_of_the_caller_alone():
    replies = (call("cancel_firing", firing_id=3), call("open_vent", kiln="3"), "Done.")
    episode, model = play("Open the vent on 3.", *replies)
    assert ran(episode) == ["open_vent"] and "cancel_firing" not in repr(model.requests[1].grammar)
    assert ran(play("Open the vent on 3.", *replies, name="larger")[0])[0] == "cancel_firing"


def test_no_change_is_made_on_a_comparison_that_is_false():
    episode, _ = play("Vent Bertha if its temperature exceeds 900.", FOUND, VENT)
    assert episode.effects == []
    assert episode.answer == "The temperature is 640, which is not more than 900, so I changed nothing."


@pytest.mark.parametrize(("denial", "changes"), [("not ", ["open_vent"]), ("", [])])
def test_a_true_comparison_that_the_model_denies_leads_to_the_change(denial, changes):
    verdict = f"The temperature of Bertha is 640, which is {denial}under 900, so I changed nothing."
    task = f"Vent Bertha {'if' if denial else 'unless'} it is under 900."
    assert [each.tool for each in play(task, FOUND, verdict, VENT, "Done.")[0].effects] == changes


def test_a_verdict_on_a_question_leads_to_no_change():
    verdict = "The temperature of Bertha is 640, which is not under 900, so I changed nothing."
    assert play("Is Bertha under 900?", FOUND, verdict, VENT, "Done.")[0].effects == []


@pytest.mark.parametrize(("task", "hops"), [("Who runs Bertha?", 1), ("The potter id of Bertha?", 0)])
def test_an_answer_that_is_only_a_key_is_followed_to_its_record(task, hops):
    episode, _ = play(task, FOUND, "The potter of Bertha is 12.", "It is Uku Saar.")
    assert ran(episode) == ["find_kiln", *["get_potter"] * hops]


def test_a_records_own_id_is_of_its_kind_and_leads_to_the_one_that_is_needed():
    guess, right = (call("cancel_firing", firing_id=each) for each in (3, 77))
    episode, _ = play("Cancel the firing in Bertha.", FOUND, guess, right, "Done.")
    assert ran(episode) == ["find_kiln", "list_firings", "cancel_firing"]
    assert [each.arguments for each in episode.effects] == [{"firing_id": 77}]


def test_a_plain_word_for_a_thing_leads_to_its_list_and_to_the_row_that_has_it():
    def list_batches() -> list:
        return [{"ref": "B-1", "stage": "bisque firing"}, {"ref": "B-2", "stage": "glaze firing"}]

    @tool(side_effects=True)
    def stop_batches(ref: str) -> None: ...

    model = Held([*(call("stop_batches", ref=each) for each in ("glaze", "B-1", "B-2")), "Done."])
    model.name = CALLER
    agent = Agent(model, tools=[list_batches, stop_batches], approve=lambda action: True)
    assert [each.arguments for each in agent.run("Stop the glaze firing.").effects] == [{"ref": "B-2"}]
    assert "'enum': ['B-2']" in repr(model.requests[2].grammar)


@pytest.mark.parametrize(("task", "is_shown"), [("Cancel the raku one.", True), ("Cancel a firing.", False)])
def test_a_question_for_an_id_waits_for_the_list_which_is_shown_only_if_it_helps(task, is_shown):
    episode, model = play(task, *["Could you give me the firing ID?"] * 2)
    assert (episode.end, "raku firing" in model.prompts[1]) == ("needs_input", is_shown)


def test_an_answer_with_nothing_of_the_result_is_followed_by_it():
    episode, _ = play("Show the kiln Bertha.", FOUND, "The kiln is Bertha.")
    assert episode.answer.startswith('The kiln is Bertha.\nfind_kiln(name="Bertha") gave: {"id":3')


def test_a_part_of_the_request_that_was_skipped_is_named():
    assert play("Open the vent of Bertha.", VENT, "Done.")[0].notices == []
    episode, _ = play("Cancel 77, then open the vent of Bertha.", VENT, "Done.")
    assert episode.notices == ["The request may also have asked for cancel_firing, which was not called."]


def test_a_look_up_is_not_repeated():
    episode, _ = play("How hot is Bertha?", FOUND, FOUND, "It is at 640.")
    assert (ran(episode), episode.end) == (["find_kiln"], "finished")
