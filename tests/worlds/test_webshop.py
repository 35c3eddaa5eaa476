"""Shopping in a catalogue of six real products, and the reward."""

from dataclasses import replace

import pytest
from common import ROOT

from weebill import Environment, InputError
from weebill.worlds.webshop import WebShop
from weebill.worlds.webshop.goals import Goal
from weebill.worlds.webshop.products import Product
from weebill.worlds.webshop.reward import reward, similar

SHOP = ROOT / "tests" / "fixtures" / "webshop"
COAT, SANDAL, SAUCE = "B09KP78G37", "B07XDRVVYM", "B00HWHS3ZS"
SANDAL_TITLE = "Clarks Women's Un Adorn Sling Sandal"


def begin(words="color: navy combi, and size: 6 wide", compact=False):
    shop = WebShop(SHOP, "all", compact)
    return shop, shop.reset(next(task for task in shop.tasks() if words in shop.goal(task).text))


def play(shop, *commands):
    """What came of the last command. The others must work."""
    *earlier, last = map(shop.step, commands)
    assert not any(feedback.invalid for feedback in earlier)
    return last


def test_a_purchase_goes_through_reacts_pages():
    shop, start = begin()
    assert isinstance(shop, Environment)
    assert start.goal.startswith(
        "Find me women's sandals with arch support, rubber outsole, rubber sole with"
    )
    assert (start.observation, shop.valid_actions()) == ("[Search]", ["search[<query>]"])
    assert shop.step("search[SANDALS]").observation == (
        "\n[Back to Search] \nPage 1 (Total results: 1) \n[Next >] "
        f"\n[{SANDAL}] \n{SANDAL_TITLE} \n$34.99 to $99.95 "
    )
    assert shop.valid_actions() == [f"click[{SANDAL}]", "click[Back to Search]"]
    item = shop.step(f"click[{SANDAL}]").observation
    assert item == (
        "\n[Back to Search] \n[< Prev] \nsize [5][5.5][6][6 wide][6.5 wide][7]"
        f"\ncolor [taupe metallic combi][black combi][navy combi]\n{SANDAL_TITLE} \nPrice: $34.99 to $99.95 "
        "\nRating: N.A. \n[Description] \n[Features] \n[Reviews] \n[Buy Now] "
    )
    assert play(shop, "click[5]", "> click[6 Wide]").observation == "You have clicked 6 wide."
    assert (
        '\n[< Prev] \nHeel measures approximately 1.37" \nComfort' in shop.step("click[Features]").observation
    )
    assert shop.step("click[< Prev]").observation == item.replace("[6 wide]", "[[6 wide]]")
    end = play(shop, "click[navy combi]", "click[Buy Now]")
    assert (end.observation, end.reward, end.done) == ("Your score (min 0.0, max 1.0): 1.0", 1, True)
    assert shop.valid_actions() == [] and shop.step("click[5]").invalid


def test_compact_pages_keep_the_products_options_and_buttons():
    shop, start = begin(compact=True)
    line = f"{SANDAL_TITLE} $34.99 to $99.95"
    assert shop.step("search[sandal]").observation == f"[Back to Search]\n[{SANDAL}] {line}"
    item = shop.step(f"click[{SANDAL}]").observation
    assert item.startswith(line) and all(each.removeprefix("click") in item for each in shop.valid_actions())
    assert "Rating" not in item + str(start.examples)


def test_leaving_an_item_forgets_its_options():
    shop, start = begin()
    opening = "search[sandal]", f"click[{SANDAL}]"
    page = play(shop, *opening, "click[6 wide]", "click[Back to Search]").observation
    assert page == f"\nWebShop \nInstruction:  \n{start.goal} \n[Search] "
    end = play(shop, *opening, "click[navy combi]", "click[< Prev]", opening[1], "click[Buy Now]")
    assert end.reward == pytest.approx(4 / 6)


def test_only_three_results_are_shown_though_the_others_can_be_clicked():
    shop, _ = begin()
    page = shop.step("search[winter fur coat with long sleeves or applesauce or a sponge]").observation
    assert len(shop.valid_actions()) == 4 and "Total results: 5" in page
    unseen = next(asin for asin in (COAT, SAUCE, "B08SKT2TCH", "B09S3BN15C") if asin not in page)
    assert not shop.step(f"click[{unseen}]").invalid


def test_a_refused_command_says_why_and_changes_nothing():
    shop, _ = begin()
    for command, reason in [
        ("buy it", "The commands are search[words] and click[label]."),
        ("search[ ]", "The search has no words."),
        ("click[Search]", "There is nothing to click yet. Use search[words]."),
        ('search[title:"sandal" AND (-[x]* \ud800]', None),
        ("search[coat]", "This page has no search box. First click[Back to Search]."),
        ("click[Next >]", "There is only one page of results."),
        ("click[Buy Now]", "No such button is here."),
        (f"click[{SAUCE}]", "No such button is here."),
        (f"click[{SANDAL}]", None),
    ]:
        before, feedback = shop.state(), shop.step(command)
        assert feedback.invalid == bool(reason) == (shop.state() == before)
        assert not reason or feedback.observation == f"Invalid action! {reason}"


def test_a_search_without_hits_can_be_left():
    shop, _ = begin()
    assert "Total results: 0" in shop.step("search[the xylophone]").observation
    assert shop.valid_actions() == ["click[Back to Search]"]


def test_a_shopper_who_never_repeats_a_command_in_a_state_has_to_buy_in_the_end():
    shop, _ = begin()
    play(shop, "search[sandal]", f"click[{SANDAL}]")
    tried, leaving = set(), ("click[Back to Search]", "click[Buy Now]")
    while untried := [
        command
        for command in shop.valid_actions()
        if (shop.state(), command) not in tried and command not in leaving
    ]:
        tried.add((shop.state(), untried[0]))
        shop.step(untried[0])
    assert len(tried) < 60


def test_the_example_is_left_out_for_its_own_product():
    assert len(begin()[1].examples) == 1
    assert not begin("women's coats")[1].examples


def test_a_task_that_is_not_there_is_an_error_that_gives_the_range():
    with pytest.raises(InputError, match="no task 'goal-400', only goal-0 to goal-70"):
        WebShop(SHOP).reset("goal-400")


RUG = Product(
    "A",
    "Acme wool rug for hall",
    (30,),
    {},
    "It is Hand Made.",
    [],
    ["easy clean"],
    "",
    "Home › Rugs",
    "rugs",
)
ELSEWHERE = {"query": "mats", "category_path": "Home › Mats"}
LONG_TITLE = "rug " + " ".join(f"word{letter}" for letter in "abcdefghij")


@pytest.mark.parametrize(
    ("wanted", "bought", "chosen", "expected"),
    [
        ({}, {}, ["red", "2x3"], 1),
        ({}, {}, ["wine red"], 4 / 5),
        ({}, {}, ["dark red"], 3 / 5),
        ({}, {"prices": (40,)}, [], 3 / 5),
        ({}, {"prices": (40.01,)}, [], 2 / 5),
        ({}, {"description": "", "attributes": ["very easy clean"]}, [], 2 / 5),
        ({}, {"title": "Lamp for two"}, [], 0),
        ({}, {"title": "wool mat", **ELSEWHERE}, [], 3 / 5),
        ({"title": "Acme soft wool hall rug"}, {"title": "wool mat", **ELSEWHERE}, [], 0.5 * 3 / 5),
        ({"title": "Acme soft wool hall rug"}, {"title": "wool mat", "query": "mats"}, [], 3 / 5),
        ({"title": LONG_TITLE}, {}, [], 0.1 * 3 / 5),
        ({"title": "2 x 3"}, {}, [], 3 / 5),
    ],
)
def test_the_reward(wanted, bought, chosen, expected):
    goal = Goal(
        "", replace(RUG, **wanted), ["hand made", "easy clean"], [("color", "red"), ("size", "2x3")], 40
    )
    assert reward(goal, replace(RUG, **bought), chosen) == pytest.approx(expected)


def test_a_synthetic_option_that_hides_a_colour_fails_against_itself_as_in_the_original():
    assert reward(Goal("", RUG, [], [("shape", "rectangular")], 40), RUG, ["rectangular"]) == 0.5
    assert reward(Goal("", RUG, [], [(None, "rectangular")], 40), RUG, ["rectangular"]) == 1


def test_similar_texts():
    assert similar("x-large", "large") and similar("long sleeves", "Long Sleeve") and similar("café", "caf")
    assert not similar("long sleeve", "short sleeve") and not similar("#", "#")
