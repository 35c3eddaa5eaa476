"""However an episode ends, the terminal and the API say which side effects ran."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager

import httpx
import pytest
from common import WEEBILL
from models.fake_server import Fake, error
from ui.web.served import chat, client_of, events, serving

from weebill import OutageError
from weebill.testing import ScriptedModel

ORDER, STOCK = "Action: order[bolt]", "Action: stock[bolt]"
RAN, MAY_HAVE_RUN = 'order(item="bolt") ran.', 'order(item="bolt") may have run'
SHOP = """
import os, time
from weebill import tool

@tool(side_effects=True)
def order(item: str) -> str:
    with open(__file__ + ".orders", "a") as orders:
        print(item, file=orders)
    time.sleep(float(os.environ.get("WAIT", 0)))
    return "Ordered."

@tool
def stock(item: str) -> int:
    return 5
"""


class Shop:
    def __init__(self, folder):
        self.file = folder / "shop.py"
        self.file.write_text(SHOP)

    @property
    def orders(self):
        log = self.file.with_name("shop.py.orders")
        return log.read_text().split() if log.exists() else []

    def wait_for_an_order(self):
        deadline = time.monotonic() + 60
        while not self.orders:
            assert time.monotonic() < deadline
            time.sleep(0.02)

    @contextmanager
    def running(self, arguments, replies, wait=0, stdin=subprocess.DEVNULL):
        fake = Fake(list(replies))
        command = [*WEEBILL, *arguments, "--tools", self.file, "--model", fake.name, "--strategy", "act"]
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=os.environ | {"WAIT": str(wait)}, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()
                fake.shutdown()


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def test_without_a_terminal_the_answer_says_that_the_order_did_not_run(shop):
    with shop.running(["run", "Order a bolt."], [ORDER, "Action: finish[The order was placed.]"]) as process:
        assert process.communicate()[0] == 'order(item="bolt") did not run: it was not approved.\n'
    assert shop.orders == []


def test_at_a_terminal_the_user_is_asked_once_and_told_that_the_order_ran(shop):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\nn\n")
    replies = [ORDER, STOCK, ORDER, "Action: finish[The order failed.]"]
    with shop.running(["run", "Order a bolt."], replies, stdin=terminal) as process:
        result, steps = process.communicate()
    assert (steps.count("[y/N]"), shop.orders) == (1, ["bolt"])
    assert result.startswith(RAN) and "failed" not in result


@pytest.mark.parametrize(
    ("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_run_that_is_cut_short_names_the_order(shop, sent, status):
    with shop.running(["run", "Order a bolt.", "--yes", "--quiet"], [ORDER], wait=60) as process:
        shop.wait_for_an_order()
        process.send_signal(sent)
        result, steps = process.communicate()
    assert process.returncode == status and 'Starting order(item="bolt")' in steps
    assert sent == signal.SIGKILL or result.startswith(MAY_HAVE_RUN)


def test_the_api_names_the_order_after_a_failure_and_after_sigterm(shop):
    replies = [ORDER, error(400, "Broken."), ORDER]
    with shop.running(["serve", "--yes", "--port", "0"], replies, wait=0.1) as process:
        address = re.match(r"http://[\d.:]+", process.stdout.readline())[0]
        reply = httpx.post(f"{address}/v1/chat/completions", json=chat("Order."), trust_env=False, timeout=60)
    fault = reply.json()["error"]
    assert (reply.status_code, RAN in fault["message"], fault["effects"][0]["outcome"]) == (502, True, "done")

    shop.file.with_name("shop.py.orders").unlink()
    with shop.running(["serve", "--yes", "--port", "0"], [ORDER], wait=60) as process:
        address = re.match(r"http://[\d.:]+", process.stdout.readline())[0]
        asked = {"json": chat("Order.", stream=True), "trust_env": False, "timeout": 60}
        with httpx.stream("POST", f"{address}/v1/chat/completions", **asked) as response:
            shop.wait_for_an_order()
            process.terminate()
            fault = list(events(response))[-1]["error"]
    assert (fault["code"], MAY_HAVE_RUN in fault["message"]) == ("stopped", True)


def test_a_stop_on_the_page_names_the_order(model, client):
    def then_stop(item):
        client.change("stop", turn)
        return "Ordered."

    model.tools[0].function = then_stop
    episode = client.decide(turn := client.ask("order bolt"))["episode"]
    assert episode["pieces"] == ["Stopped."] and RAN in episode["ran"][0]["said"]


def test_after_a_kill_the_page_names_the_order(shop, tmp_path):
    arguments = ["serve", "--yes", "--port", "0", "--data-dir", tmp_path / "data"]
    with shop.running(arguments, [ORDER], wait=60) as process:
        turn = client_of(process.stdout.readline()).begin("Order.")
        shop.wait_for_an_order()
    with serving(ScriptedModel([]), data=tmp_path / "data") as client:
        (turn,) = client.opened(turn).json()["turns"]
    assert MAY_HAVE_RUN in turn["episode"]["ran"][0]["said"] and "shut down" in turn["notes"][0]


def test_the_api_keeps_paths_to_the_log(folder, caplog):
    docs = folder({"a.txt": "The door code is 1111."})
    with serving(ScriptedModel([]), docs=docs) as client:
        docs.rename(docs.with_name("moved"))
        replies = [
            client.post("/v1/chat/completions", json=chat("What is the code?")),
            client.post("/v1/episodes", json={"task": "What is the code?"}),
            client.post("/api/place", json={"citations": [{"source": "a.txt", "quote": "1111"}]}),
            client.opened(client.ask("What is the code?")),
        ]
    assert [reply.status_code for reply in replies] == [500, 500, 200, 200]
    assert not any(str(docs.parent) in reply.text for reply in replies)
    assert str(docs) in caplog.text


def test_an_outage_reveals_no_path_either(tmp_path):
    def stock(item: str) -> int:
        raise OutageError(f"{tmp_path}/stock.db is locked, so /stock/bolt failed.")

    with serving(ScriptedModel([STOCK]), tools=[stock]) as client:
        episode = client.post("/v1/episodes", json={"task": "How many bolts?"}).json()
    assert episode["error"] == "…/stock.db is locked, so /stock/bolt failed."
    assert str(tmp_path) not in json.dumps(episode)
