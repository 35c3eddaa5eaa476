"""Reading WebShop's files, and checks against what the original site produced."""

import gzip
import json
import lzma
import os
import re
import shutil
from pathlib import Path

import pytest
from common import ROOT

from weebill import InputError
from weebill.worlds.webshop import WebShop, files
from weebill.worlds.webshop.pages import Pages
from weebill.worlds.webshop.products import Product
from weebill.worlds.webshop.reward import reward

SHOP = ROOT / "tests" / "fixtures" / "webshop"
PRODUCTS = json.loads((SHOP / "items_shuffle_1000.json").read_bytes())
REAL = Path(os.environ.get("WEEBILL_SHARED", ""), "data", "webshop")
needs_data = pytest.mark.skipif("WEEBILL_SHARED" not in os.environ, reason="needs the real data")


def unpacked(name):
    return lzma.decompress((REAL / name).read_bytes()).decode()


@pytest.fixture
def data(tmp_path):
    """A folder that has the attributes, but no products yet."""
    shutil.copy(SHOP / "items_ins_v2_1000.json", tmp_path)
    return tmp_path


def test_every_layout_of_the_same_products_is_the_same_shop(data, monkeypatch):
    monkeypatch.setattr(files, "_CHUNK", 500)
    dropped = [PRODUCTS[0] | {"name": "again"}, {"asin": "nan"}, {"asin": "B0123456789"}]
    scraped = data / "items_shuffle_1000.json"
    scraped.write_text(json.dumps(PRODUCTS + dropped, indent=1, ensure_ascii=False), "utf-16", newline="\r\n")
    prepared = data / "documents_1k.jsonl.gz"
    prices = ([float(price) for price in re.findall(r"[\d.]+", each["pricing"])] for each in PRODUCTS)
    lines = (json.dumps({"product": each | {"pricing": next(prices)}}) for each in PRODUCTS)
    prepared.write_bytes(gzip.compress("\n".join(lines).encode("utf-8-sig")))
    expected = WebShop(SHOP, "all").describe()
    assert (expected["products"], expected["results_shown"]) == (6, 3)
    assert WebShop(data, "all").describe() == WebShop(prepared, "all").describe() == expected

    scraped.write_text(json.dumps([PRODUCTS[0] | {"pricing": "$1,047.41"}, *PRODUCTS[1:]]))
    shop = WebShop(data, "all")
    assert shop.describe()["sha256"] != expected["sha256"]
    costly = next(goal for goal in map(shop.goal, shop.tasks()) if goal.product.price > 1000)
    assert "price" not in costly.text and costly.price_cap > costly.product.price


def test_the_full_catalogue_has_the_crowds_goals(data):
    request = {
        "instruction": "i want sauce.",
        "instruction_attributes": ["fat free"],
        "instruction_options": ["4"],
    }
    requests = {PRODUCTS[-1]["asin"]: [request, request | {"instruction_attributes": []}]}
    (data / "items_human_ins.json").write_text(json.dumps(requests))
    shutil.copy(SHOP / "items_shuffle_1000.json", data)
    assert WebShop(data, "all").describe()["goals"] == "synthetic"
    (data / "items_shuffle_1000.json").rename(data / "items_shuffle.json")
    shop = WebShop(data, "all")
    (goal,) = map(shop.goal, shop.tasks())
    assert re.fullmatch(r"i want sauce, and price lower than [345]0\.00 dollars", goal.text)
    assert goal.options == [(None, "4")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "no file of WebShop products"),
        ("", "no instruction for any product"),
        (json.dumps(PRODUCTS)[:-50], "items_shuffle_1000.json: record 6 is not valid JSON"),
        ('[{"asin": "A"}]', r"record 1 is not a WebShop product \(name: Field required"),
        (json.dumps([PRODUCTS[0] | {"pricing": "$?"}]), "record 1 is not a WebShop product"),
        ("<html>", "record 1 is not valid JSON"),
    ],
    ids=["absent", "empty", "cut", "fields", "price", "html"],
)
def test_bad_products_are_named(data, text, message):
    if text is not None:
        (data / "items_shuffle_1000.json").write_text(text)
    with pytest.raises(InputError, match=message):
        WebShop(data).tasks()


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="needs --data"):
        WebShop(None)
    with pytest.raises(InputError, match="no split 'valid'"):
        WebShop(SHOP, "valid")


@needs_data
def test_the_goals_are_numbered_and_worded_as_on_the_original_site():
    shop = WebShop(REAL, "all")
    assert len(shop.tasks()) == 6910
    records = [json.loads(line) for line in unpacked("webshop_fncall_eval.jsonl.xz").splitlines()]
    assert len({record["item_id"] for record in records}) == 200
    for record in records:
        real = record["conversations"][2]["value"].split(" [SEP] ")[2]
        ours = shop.reset("goal-" + re.search(r"\d+", record["item_id"])[0]).goal
        assert ours.split(", and price lower")[0] == real.split(", and price lower")[0]


@needs_data
def test_the_reward_has_the_originals_quirk_for_as_many_goals():
    shop = WebShop(REAL, "all")
    goals = map(shop.goal, shop.tasks())
    assert sum(reward(goal, goal.product, dict(goal.options).values()) < 1 for goal in goals) == 458


@needs_data
def test_the_splits_share_no_product():
    shops = WebShop(REAL, "train"), WebShop(REAL, "dev"), WebShop(REAL)
    assert [len(shop.tasks()) for shop in shops] == [5793, 444, 673]
    products = [{shop.goal(task).product.asin for task in shop.tasks()} for shop in shops]
    assert sum(map(len, products)) == len(set.union(*products)) == 415


@needs_data
@pytest.mark.parametrize("compact", [False, True])
def test_the_example_is_a_real_train_episode(compact):
    shop = WebShop(REAL, "train", compact)
    (example,) = shop.reset(shop.tasks()[0]).examples
    task = next(task for task in shop.tasks() if shop.goal(task).text == example.goal)
    assert shop.reset(task).observation == example.observation
    for _thought, command, observation in example.moves:
        assert shop.step(command).observation == observation


@needs_data
def test_pages_have_the_shape_of_those_in_reacts_log():
    log, pages = unpacked("react_webshop_episodes.txt.xz"), Pages(compact=False)

    def product(asin, title, price, options):
        return Product(asin, title, tuple(map(float, re.findall(r"[\d.]+", price))), options)

    results = re.findall(r"search\[.*\]\nObservation: ((?:\n.+)+)", log)
    assert len(results) > 400
    for page in results:
        hits = [product(*hit, {}) for hit in re.findall(r"\n\[(\w{10})\] \n(.*) \n(\$.*) ", page)]
        assert pages.results(hits, int(re.search(r"results: (\d+)", page)[1])) == page
    items = re.findall(r"click\[\w{10}\]\nObservation: (\n\[Back.*(?:\n.+)+)", log)
    assert len(items) > 400
    for page in items:
        title, price = re.search(r"\n(.*) \nPrice: (.*)", page).groups()
        options = {name: values.split("][") for name, values in re.findall(r"\n(.+?) \[(.*)\](?=\n)", page)}
        assert pages.item(product("", title, price, options), {}) == page
