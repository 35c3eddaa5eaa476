"""A GGUF model on the embedded engine."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from weebill.kernel.episode import Usage
from weebill.kernel.grammar import Rule, Series
from weebill.kernel.model import Completion, Message, Request, ToolFrame, in_batches
from weebill.models import prefix_cache
from weebill.models.engine import Engine, RefusedError
from weebill.models.forced_text import Reply, write_in_stages
from weebill.models.grammars.gbnf import to_gbnf
from weebill.models.grammars.lark import LARK_HEADER, holds_json, to_lark
from weebill.models.grammars.matching import keeps_to
from weebill.models.templates import (
    defused,
    rest_of_header,
    restore,
    tool_frame,
    without_system,
    without_thinking,
)
from weebill.models.tuned import read_tuning
from weebill.models.vocabulary_cache import forget_last_vocabulary

DEFAULT_CONTEXT_SIZE = 4096
_SHARING_SLOTS = 4
# The largest 32-bit seed would mean "at random", and a batch counts up from the one that it is given.
_SEEDS = 0xFFFFFFFF - _SHARING_SLOTS
_UNLIKELY_START = "~"
_NOTHING_READ: dict[str, Any] = {"prompt_n": 0, "prompt_ms": 0}


class EmbeddedModel:
    """Runs several requests at once, each reusing the cached start of an earlier prompt.

    By default a few requests share one window's worth of memory. `jobs` gives that many a window each.
    """

    def __init__(self, file: Path, name: str, context_size: int, jobs: int, drafts: bool = False) -> None:
        self.file, self.name = file, name
        self.tuning = read_tuning(self.name)
        self._openings = prefix_cache.usable_folder()
        self._opened: set[tuple[Message, ...]] = set()
        self._opening, self._jobs = threading.Lock(), jobs
        slots = _SHARING_SLOTS if jobs == 1 else jobs
        # With several jobs, the other slots are busy with episodes of their own.
        self._batch_size = slots if jobs == 1 else 1
        # Several jobs fill each pass as it is, so there a wrong draft costs as much as a right one saves.
        self._drafts = drafts and jobs == 1
        forget_last_vocabulary()
        self.engine = Engine(file, context_size * jobs, slots, jobs == 1, self._openings, self._drafts)
        properties = self.engine.call("/props")
        self.context_size: int = properties["default_generation_settings"]["n_ctx"]
        ends = self.engine.call("/tokenize", {"content": properties["eos_token"]})["tokens"]
        self._end_token: int | None = ends[-1] if ends else None
        self._all_tokens = self._free_tokens = self.context_size * jobs
        self._freed = threading.Condition()
        # Each prompt repeats the earlier turns, so what is known about them is kept.
        self._tokenize = lru_cache(maxsize=512)(_Tokenizer(self.engine))
        # Where a vocabulary puts a space before a text, LLGuidance is shown each token without its own.
        self._hides_spaces = "".join(self._tokenize("a")) != "a"
        self._compiles: dict[int, bool] = {}

    def count_tokens(self, text: str) -> int:
        """The text's length in tokens."""
        return len(self._tokenize(text))

    def generate(self, request: Request) -> Completion:
        """Write the next turn."""
        return self._generate(request, 1)[0]

    def generate_many(self, request: Request, count: int) -> list[Completion]:
        """Several turns in batches that read the prompt once. Their seeds count up from the request's."""
        return in_batches(self._generate, request, count)

    def _generate(self, request: Request, most: int) -> list[Completion]:
        """As many turns as the window has room for, up to `most`."""
        tokens = self.prompt_tokens(request.messages, request.prefill)
        count = max(
            1, min(most, self._batch_size, (self.context_size - len(tokens)) // max(request.max_tokens, 1))
        )
        body: dict[str, Any] = {
            "prompt": tokens,
            "n_cmpl": count,
            "n_predict": request.max_tokens,
            "stop": request.stop,
            "samplers": ["temperature"],
            "temperature": request.temperature,
            "seed": request.seed % _SEEDS,
            "n_probs": int(request.logprobs),
            "response_fields": [
                "content",
                "stop_type",
                "stopping_word",
                "timings",
                "completion_probabilities",
            ],
        }
        try:
            with self._opening:  # Other jobs wait for it, or each would read it again.
                earlier = [self._open(request, tokens)]
            with self._room_for(min(len(tokens) + count * request.max_tokens, self.context_size)):
                if request.grammar is not None:
                    body["grammar"], probed = self._compiled(request.grammar, tokens, request.timeout)
                    earlier.append(probed)
                hear = request.on_text if count == 1 else None
                on_text = hear and (lambda text: hear(request.prefill + restore(text)))
                body["stream"] = bool(hear)
                if request.grammar and count == 1 and self._may_pause(request, body["grammar"]):
                    answered = self._write_in_stages(body, request.grammar, request.timeout, on_text)
                else:
                    answered = self.engine.call("/completion", body, request.timeout, on_text)
        except TimeoutError:
            return [Completion("", truncated=True)] * count
        replies = answered if isinstance(answered, list) else [answered]
        read = replies[0]["timings"]
        # The first turn is charged with the prompt, and with the time that the whole batch took.
        generating = max(reply["timings"]["predicted_ms"] for reply in replies)
        first = Usage(
            cached_tokens=max(read["cache_n"] - sum(each["prompt_n"] for each in earlier), 0),
            model_seconds=(sum(each["prompt_ms"] for each in (*earlier, read)) + generating) / 1000,
        )
        rated = 1 if self._drafts else None  # llama.cpp gives every drafted token a probability of 1.
        return [
            Completion(
                text=request.prefill + restore(reply["content"]),
                truncated=reply["stop_type"] == "limit",
                logprobs=tuple(
                    token["logprob"] for token in reply.get("completion_probabilities", [])[:rated]
                ),
                usage=Usage(prompt_tokens=len(tokens), completion_tokens=reply["timings"]["predicted_n"])
                + (Usage(cached_tokens=len(tokens)) if number else first),
                constraint_held=None
                if request.grammar is None
                else keeps_to(restore(reply["content"]), request.grammar),
            )
            for number, reply in enumerate(replies)
        ]

    def _may_pause(self, request: Request, grammar: str) -> bool:
        """A pause would restart the sampler, lose probabilities, split a stop, or give a job's slot away."""
        is_greedy = not (request.temperature or request.logprobs or request.stop)
        return is_greedy and self._jobs == 1 and grammar.startswith(LARK_HEADER)

    def _write_in_stages(
        self, body: dict[str, Any], rule: Rule, timeout: float | None, on_text: Callable[[str], object] | None
    ) -> Any:
        """The reply as if one request had written it."""
        started, stages = time.monotonic(), []

        def write(begun: str, rest: Rule, pauses: Sequence[str]) -> Reply:
            tokens = self.engine.call("/tokenize", {"content": begun, "parse_special": False})["tokens"]
            if len(tokens) >= body["n_predict"]:
                return write("", rule, ())
            stage = {
                "prompt": body["prompt"] + tokens,
                "n_predict": body["n_predict"] - len(tokens),
                "grammar": body["grammar"] if rest is rule else to_lark(rest, self._end_token),
                "stop": pauses,
            }
            left = None if timeout is None else max(started + timeout - time.monotonic(), 0.001)
            hear = on_text and (lambda text: on_text(begun + text))
            reply: Reply = self.engine.call("/completion", body | stage, left, hear)
            stages.append(reply["timings"])
            timings = {
                "predicted_n": len(tokens) + stages[-1]["predicted_n"],
                "predicted_ms": sum(each["prompt_ms"] + each["predicted_ms"] for each in stages),
                "prompt_ms": 0,
                "cache_n": stages[0]["cache_n"],
            }
            return reply | {"content": begun + reply["content"], "timings": timings}

        return write_in_stages(rule, write, self._tokenize)

    def prompt_tokens(self, messages: Sequence[Message], prefill: str = "") -> list[int]:
        """The chat in the model's own template, ready for the assistant's turn."""
        turns = [{"role": message.role, "content": self._defuse(message.content)} for message in messages]
        try:
            prompt = self._apply_template(turns)
        except RefusedError:
            prompt = self._apply_template(without_system(turns))
        begun = without_thinking(prompt + self._rest_of_header) + self._defuse(prefill)
        body = {"content": begun, "add_special": True}
        return list(self.engine.call("/tokenize", body)["tokens"])

    def close(self) -> None:
        """Free the model."""
        self.engine.close()

    def _open(self, request: Request, tokens: list[int]) -> dict[str, Any]:
        """At its first use, load the prompt's constant opening. Returns what had to be read for that."""
        constant, timings = request.messages[: request.constant], None
        if constant and self._openings and constant not in self._opened:
            self._opened.add(constant)
            other = self.prompt_tokens([*constant, Message("user", "?")])
            shared = [
                ours
                for ours, _ in takewhile(lambda pair: pair[0] == pair[1], zip(tokens, other, strict=False))
            ]
            if len(shared) >= prefix_cache.FEWEST_TOKENS:
                with self._room_for(self._all_tokens):
                    timings = prefix_cache.load_opening(
                        self.engine, self._openings, shared, self._jobs, request.timeout
                    )
        return timings or _NOTHING_READ

    def _compiled(self, rule: Rule, tokens: list[int], timeout: float | None) -> tuple[str, dict[str, Any]]:
        """The grammar for LLGuidance, or else for llama.cpp's own, slower sampler, and what had to be read.

        Given a schema that LLGuidance can't compile, llama.cpp samples freely and reports nothing. So a new
        grammar is tried on one token first. That costs little, since the prompt stays in the cache.
        """
        if self._hides_spaces:
            return to_gbnf(rule), _NOTHING_READ
        lark, read = to_lark(rule, self._end_token), _NOTHING_READ
        if holds_json(rule) and hash(lark) not in self._compiles:
            marked = to_lark(Series((_UNLIKELY_START, rule)))
            body = {"prompt": tokens, "n_predict": 1, "temperature": 0, "grammar": marked}
            reply = self.engine.call("/completion", body, timeout)
            self._compiles[hash(lark)], read = reply["content"].startswith(_UNLIKELY_START), reply["timings"]
        return lark if self._compiles.get(hash(lark), True) else to_gbnf(rule), read

    @cached_property
    def tool_frame(self) -> ToolFrame | None:
        try:
            return tool_frame(self._apply_template)
        except RefusedError:
            return None

    @cached_property
    def _rest_of_header(self) -> str:
        return rest_of_header(self._apply_template)

    def _apply_template(self, turns: list[dict[str, str]], tools: Sequence[Any] = ()) -> str:
        body = {"messages": turns, "tools": list(tools), "chat_template_kwargs": {"enable_thinking": False}}
        return str(self.engine.call("/apply-template", body)["prompt"])

    def _defuse(self, text: str) -> str:
        if "<" not in text and "[" not in text:
            return text
        suspects = set(self._tokenize(text, control=True)) - set(self._tokenize(text))
        return defused(
            text,
            [
                each
                for each in suspects
                if each and self._tokenize(each, control=True) != self._tokenize(each)
            ],
        )

    @contextmanager
    def _room_for(self, tokens: int) -> Iterator[None]:
        """Wait until the shared cache can hold a request: if it overflowed, every running one would fail."""
        with self._freed:
            self._freed.wait_for(lambda: self._free_tokens >= tokens)
            self._free_tokens -= tokens
        try:
            yield
        finally:
            with self._freed:
                self._free_tokens += tokens
                self._freed.notify_all()


class _Tokenizer:
    """Splits text into its tokens' texts. A token that is only part of a character has none."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def __call__(self, text: str, control: bool = False) -> tuple[str, ...]:
        body = {"content": text, "parse_special": control, "with_pieces": True}
        pieces = (token["piece"] for token in self._engine.call("/tokenize", body)["tokens"])
        return tuple(piece if isinstance(piece, str) else "" for piece in pieces)
