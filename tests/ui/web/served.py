"""A real server on loopback, and a model whose replies a test can hold back."""

import json
import re
import tempfile
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx

from weebill import Agent, Completion, OutageError, Usage, tool
from weebill.kernel.spec import AgentSpec
from weebill.ui.web.guards import Access
from weebill.ui.web.kept.folder import DataFolder
from weebill.ui.web.run_catalog import RunCatalog
from weebill.ui.web.server import Server, address_of, listen
from weebill.ui.web.site import ServedAgent, Site

GUEST, UPLOADS = {"X-Weebill-Code": ""}, object()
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
            if request.on_text:
                request.on_text("Action: finish[Let me see. Now")
            self.holding.release()
            assert self.release.wait(60)
        orders = task.startswith("order") and "Observation" not in asked.rpartition("Question: ")[2]
        text = f"Thought: I see.\nAction: {'order' if orders else 'finish'}[{task.split()[-1]}]"
        return Completion(text, usage=Usage(prompt_tokens=30, cached_tokens=20, completion_tokens=7))

    def count_tokens(self, text):
        return len(text) // 4


class Client(httpx.Client):
    """It is the server's owner, unless a call is given `headers=GUEST`."""

    def ask(self, task, conversation=None, **options):
        """The turn, once it has ended or waits for an approval."""
        return self.settled(self.begin(task, conversation, **options), **options)

    def begin(self, task, conversation=None, **options):
        asked = {"task": task, "conversation": conversation}
        return self.post("/api/ask", json=asked, **options).raise_for_status().json()

    def settled(self, turn, **options):
        with self.following(turn, **options) as response:
            states = (each["turn"] for each in events(response) if "turn" in each)
            return next(each for each in states if each["approval"] or each["episode"]["end"] != "running")

    def following(self, turn, **options):
        return self.stream("GET", "/api/follow", params={"turn": turn["episode"]["id"]}, **options)

    def change(self, route, turn, headers=None, **body):
        return self.post(f"/api/{route}", params={"turn": turn["episode"]["id"]}, json=body, headers=headers)

    def decide(self, turn, approved=True):
        self.change("decision", turn, approval=turn["approval"]["id"], approved=approved).raise_for_status()
        return self.settled(turn)

    def opened(self, turn, **options):
        return self.get("/api/conversation", params={"id": turn["conversation"]}, **options)

    def upload(self, name, content=b"Cats purr.", headers=None, **query):
        return self.put("/api/upload", params={"name": name, **query}, content=content, headers=headers)

    def teach(self, route, headers=None, **body):
        return self.post(f"/api/teaching/{route}", json=body, headers=headers)

    def lessons(self):
        return self.get("/api/teaching").json()["lessons"]

    def lesson(self, **wanted):
        """The latest, once it has these values."""
        wait_until(lambda: wanted.items() <= self.lessons()[0].items())
        return self.lessons()[0]

    def documents(self):
        """By name, once all have been read."""
        wait_until(lambda: not self.get("/api/documents").json()["is_reading"])
        return {each["name"]: each for each in self.get("/api/documents").json()["files"]}


@contextmanager
def serving(model=None, *, runs=None, key=None, hosts=(), jobs=2, queue=2, port=0, data=None, **options):
    """A client of the running server. `docs=UPLOADS` makes it take uploads."""
    options = {"strategy": "react", "tools": getattr(model, "tools", None)} | options
    with ExitStack() as resources:
        data = DataFolder(data or Path(resources.enter_context(tempfile.TemporaryDirectory())), AgentSpec())
        resources.enter_context(closing(data))
        if options.get("docs") is UPLOADS:
            options["docs"] = data.uploads.folder
        served = model and ServedAgent(Agent(model, **options), data, jobs, queue)
        server = Server(Site(served, RunCatalog(runs) if runs else None), Access(key, hosts))
        listener = listen("127.0.0.1", port)
        client = client_of(f"{address_of(listener)}/#/?code={data.code}")
        client.server, client.data = server, data.path
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield client
        finally:
            getattr(model, "release", threading.Event()).set()
            client.close()
            server.should_exit = True
            thread.join()


def client_of(link):
    """`link` is what `weebill serve` prints."""
    address, _, code = link.strip().partition("/#/?code=")
    headers = {"X-Weebill-Code": code}
    client = Client(base_url=address, headers=headers, trust_env=False, verify=False, timeout=60)
    client.link = link.strip()
    return client


def chat(text, **more):
    return {"model": "weebill", "messages": [{"role": "user", "content": text}], **more}


def events(response):
    return (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: {"))


def holders(folder, text):
    """The files that have the text somewhere in their bytes."""
    return [each for each in folder.rglob("*") if each.is_file() and text.encode() in each.read_bytes()]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for_load(client, running, waiting):
    wait_until(
        lambda: client.get("/health").json() == {"status": "ok", "running": running, "waiting": waiting}
    )
