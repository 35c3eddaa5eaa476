"""A real server on loopback, and a model whose replies a test can hold back."""

import json
import re
import threading
import time
from contextlib import contextmanager

import httpx

from weebill import Agent, Completion, OutageError, Usage, tool
from weebill.ui.web.app import Site
from weebill.ui.web.guards import Access
from weebill.ui.web.passages import Passages
from weebill.ui.web.queue import TaskQueue
from weebill.ui.web.run_catalog import RunCatalog
from weebill.ui.web.server import Server, address_of, listen

CODE = "operators-code"
HOSTILE = '<img src=x onerror="document.title=`owned`"></pre></title><script>document.title=`owned`</script>'


class Echo:
    """Answers with the question's last word. `order`, `hold` and `break` do as they say first."""

    name, context_size = "echo", 4096

    def __init__(self):
        self.holding, self.release = threading.Semaphore(0), threading.Event()
        self.tasks, self.orders = [], []

        @tool(side_effects=True)
        def order(item: str) -> str:
            """Order an item."""
            self.orders.append(item)
            return "Ordered."

        self.tools = [order]

    def generate(self, request):
        asked = "\n".join(each.content for each in request.messages[request.constant :])
        self.tasks.append(task := re.findall(r"Question: (.*)", asked)[-1])
        if task.startswith("break"):
            raise OutageError("The model is down.")
        if task.startswith("hold"):
            self.holding.release()
            assert self.release.wait(60)
        orders = task.startswith("order") and "Observation" not in asked.rpartition("Question: ")[2]
        text = f"Thought: I see.\nAction: {'order' if orders else 'finish'}[{task.split()[-1]}]"
        return Completion(text, usage=Usage(prompt_tokens=30, cached_tokens=20, completion_tokens=7))

    def count_tokens(self, text):
        return len(text) // 4


@contextmanager
def serving(model=None, *, runs=None, key=None, hosts=(), jobs=2, queue=2, **options):
    """A client of the running server."""
    options = {"strategy": "react", "tools": getattr(model, "tools", None)} | options
    agent = Agent(model, **options) if model else None
    site = Site(
        queue=agent and TaskQueue(agent, jobs, queue),
        catalog=RunCatalog(runs) if runs else None,
        passages=Passages(agent and agent.documents),
        approval_code=CODE,
        about={"model": "echo", "strategy": options["strategy"], "sources": ["handbook"], "tools": []},
    )
    server, listener = Server(site, Access(key, hosts)), listen("127.0.0.1", 0)
    client = httpx.Client(base_url=address_of(listener), trust_env=False, verify=False, timeout=60)
    client.server = server
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield client
    finally:
        getattr(model, "release", threading.Event()).set()
        client.close()
        server.should_exit = True
        thread.join()


def chat(text, **more):
    return {"model": "weebill", "messages": [{"role": "user", "content": text}], **more}


def events(response):
    return (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: {"))


def wait_for_load(client, running, waiting):
    deadline = time.monotonic() + 60
    while (found := client.get("/health").json()) != {"status": "ok", "running": running, "waiting": waiting}:
        assert time.monotonic() < deadline, found
        time.sleep(0.02)
