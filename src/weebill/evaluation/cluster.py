"""Play items on a Ray cluster: one worker on each node, holding one model and one index."""

import logging
import os
import socket
import subprocess
import sys
import tempfile
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from weebill.evaluation.runner import Keep
from weebill.evaluation.shipping import pack, unpack
from weebill.evaluation.task_runner import TaskRunner
from weebill.evaluation.tasks import Item
from weebill.kernel.episode import Episode
from weebill.kernel.errors import InputError, OutageError, WeebillError
from weebill.models.cores import usable_cores

LOCAL = "local"

_MOST_DEATHS = 3
"""In a row on one node before it is left alone, and under one item before that counts as an outage."""
_SECONDS_TO_TIDY, _SECONDS_TO_CONNECT = 2, 10
_SWEEP = (
    "import os, shutil, sys; os.fork() and sys.exit(); sys.stdin.read(); shutil.rmtree(sys.argv[1], True)"
)
"""Removes a worker's files when its pipe closes. It forks, since Ray ends a worker's children."""

log = logging.getLogger("weebill")


class Worker:
    """The Ray actor."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def load(self, runner: TaskRunner, parts: list[Any] | None, cores: int) -> None:
        os.environ.setdefault("WEEBILL_THREADS", str(min(cores, usable_cores() or cores)))
        if parts is not None:
            self._folder = tempfile.TemporaryDirectory(prefix="weebill-worker-")
            self._sweeper = subprocess.Popen(
                [sys.executable, "-I", "-c", _SWEEP, self._folder.name],
                stdin=subprocess.PIPE,
                start_new_session=True,
            )
            # The index holds the documents' text too, so it goes when they go.
            os.environ["WEEBILL_CACHE"] = str(Path(self._folder.name, "cache"))
            runner = unpack(runner, map(_import_ray().get, parts), Path(self._folder.name))
        self._runner = runner
        self._runner.load(ExitStack())  # It is all freed when the process ends.

    def play(self, item: Item) -> Episode:
        return self._runner.play(item).model_copy(update={"output": None})

    def tidy(self) -> None:
        if self._folder:
            self._folder.cleanup()


@dataclass(eq=False)
class _Node:
    """A machine, and what its worker is doing."""

    id: str
    cores: int
    worker: Any = None
    loading: Any = None
    playing: dict[Any, Item] = field(default_factory=dict)
    deaths: int = 0


class Cluster:
    """A pool of workers. One that dies is replaced if its node lives, and its items are played again."""

    def __init__(self, address: str, runner: TaskRunner) -> None:
        self._ray = _import_ray()
        self._address, self._runner = address, runner
        self._sent = replace(runner)  # Without the functions that it has read from files.
        self._parts: list[Any] | None = None
        self._nodes: list[_Node] = []
        self._again: deque[Item] = deque()
        self._deaths_under: Counter[str] = Counter()
        try:
            self._ray.cloudpickle.dumps(self._sent)
        except Exception as error:
            raise InputError(
                f"Ray can't send this model, tool, strategy or scorer to its workers: {error}."
            ) from error

    @contextmanager
    def started(self) -> Iterator[None]:
        """Enters once a worker has loaded. The others join in when they have."""
        ray = self._ray
        with ExitStack() as stack:
            own_machine = self._address == LOCAL and not ray.is_initialized()
            if not own_machine:
                self._sent, parts = stack.enter_context(pack(self._runner))
            if not ray.is_initialized():
                stack.callback(ray.shutdown)
                self._connect()
            if not own_machine:
                self._parts = [ray.put(part) for part in parts]
            stack.callback(self._stop_workers)
            for node in ray.nodes():
                if node["Alive"] and (cores := int(node["Resources"].get("CPU", 0))):
                    self._nodes.append(_Node(node["NodeID"], cores))
                    self._start_worker(self._nodes[-1])
            log.info("Starting a worker on each of %d Ray nodes, when its CPUs are free", len(self._nodes))
            while all(node.loading is not None for node in self._nodes):
                self._next_episode()
            yield

    def play(self, items: Iterator[Item], keep: Keep) -> None:
        upcoming = next(items, None)
        while upcoming or self._again or any(node.playing for node in self._nodes):
            for node in self._nodes:
                while node.loading is None and len(node.playing) < self._runner.spec.jobs:
                    if self._again:
                        item = self._again.popleft()
                    elif upcoming:
                        item, upcoming = upcoming, next(items, None)
                    else:
                        break
                    node.playing[node.worker.play.remote(item)] = item
            if episode := self._next_episode():
                keep(episode)

    def _next_episode(self) -> Episode | None:
        """Wait for one thing to happen: a worker loads or dies, or an episode ends."""
        ray = self._ray
        owners = {
            call: node for node in self._nodes for call in (node.loading, *node.playing) if call is not None
        }
        if not owners:
            raise OutageError("The Ray cluster has no working node left. The same command carries on.")
        (call,), _ = ray.wait(list(owners))
        node = owners[call]
        try:
            result = ray.get(call)
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, WeebillError):
                raise error.cause from None
            raise WeebillError(f"A Ray worker failed: {error.cause!r}") from error
        except ray.exceptions.RayError as error:
            return self._after_death(node, call, error)
        if isinstance(result, Episode):
            del node.playing[call]
            node.deaths = 0
            return result
        node.loading = None
        return None

    def _after_death(self, node: _Node, call: Any, error: Exception) -> Episode | None:
        log.warning("A Ray worker was lost. No episode is lost with it.")
        item = node.playing.pop(call, None)
        self._again += node.playing.values()
        node.playing.clear()
        self._ray.kill(node.worker)
        node.deaths += 1
        outage = None
        if item:
            self._deaths_under[item.id] += 1
            if self._deaths_under[item.id] < _MOST_DEATHS:
                self._again.append(item)
            else:
                node.deaths = 0  # The item is to blame, not the node.
                cause = f"{_MOST_DEATHS} Ray workers died on this item ({type(error).__name__})."
                outage = self._runner.unplayed(item, "error", cause)
        alive = any(each["NodeID"] == node.id and each["Alive"] for each in self._ray.nodes())
        if alive and node.deaths < _MOST_DEATHS:
            self._start_worker(node)
        else:
            self._nodes.remove(node)
        return outage

    def _start_worker(self, node: _Node) -> None:
        strategies = import_module("ray.util.scheduling_strategies")
        actor = self._ray.remote(Worker).options(
            num_cpus=node.cores,
            max_concurrency=self._runner.spec.jobs + 1,  # One more, to tidy up in the middle of a batch.
            scheduling_strategy=strategies.NodeAffinitySchedulingStrategy(node.id, soft=False),
        )
        node.worker = actor.remote()
        node.loading = node.worker.load.remote(self._sent, self._parts, node.cores)

    def _stop_workers(self) -> None:
        if calls := [node.worker.tidy.remote() for node in self._nodes]:
            self._ray.wait(calls, num_returns=len(calls), timeout=_SECONDS_TO_TIDY)
        for node in self._nodes:
            self._ray.kill(node.worker)

    def _connect(self) -> None:
        try:
            if self._address == LOCAL:
                with private_ray():
                    self._ray.init(LOCAL, include_dashboard=False, logging_level=logging.ERROR)
            else:
                # Ray would keep trying a wrong address for minutes.
                place = urlsplit(f"//{self._address.rpartition('://')[2]}")
                if place.port:
                    socket.create_connection((place.hostname, place.port), _SECONDS_TO_CONNECT).close()
                self._ray.init(self._address, logging_level=logging.ERROR)
        except ValueError as error:
            raise InputError(f"{self._address!r} is not the address of a Ray cluster: {error}") from error
        except (OSError, RuntimeError, self._ray.exceptions.RayError) as error:
            raise OutageError(f"Can't reach the Ray cluster at {self._address}: {error}") from error


@contextmanager
def private_ray() -> Iterator[None]:
    """Ray nodes that are started within this use the loopback address and contact no other host."""
    switches = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        patch.dict(os.environ, switches),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # It asks cloud metadata addresses where it is, even with the dashboard and usage statistics off.
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def _import_ray() -> Any:
    try:
        import_module("ray.cloudpickle")
        return import_module("ray")
    except ImportError as error:
        raise InputError("--ray needs Ray. Install it with: pip install 'weebill[ray]'") from error
