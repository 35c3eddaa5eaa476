"""Lessons as tokens, exactly as the engine will see them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from weebill.kernel.errors import InputError
from weebill.kernel.model import Request, ToolFrame
from weebill.models.templates import defused, rest_of_header, tool_frame, without_system, without_thinking
from weebill.tools.prompts import PLAIN_FRAME
from weebill.training.dataset import TrainingExample

_PROBE = "A reply"


@dataclass
class Sequence:
    """After the token at each of `positions`, the model should give the label of the same index."""

    tokens: list[int]
    positions: list[int]
    labels: list[int]
    lengths: list[int]
    """How many of the labels belong to each step."""


class Encoder:
    """Takes a Transformers tokenizer."""

    def __init__(self, tokenizer: Any) -> None:
        if not tokenizer.chat_template or tokenizer.eos_token_id is None:
            raise InputError("The student needs a chat template and an end token. Use an instruct model.")
        self.tokenizer = tokenizer
        self._controls = [each.content for each in tokenizer.added_tokens_decoder.values() if each.special]
        self._rest_of_header = rest_of_header(self._apply_template)
        self.end = self._end_of_turn()

    def prompt(self, request: Request) -> str:
        turns = [{"role": each.role, "content": self.text(each.content)} for each in request.messages]
        try:
            prompt = self._apply_template(turns)
        except Exception:  # A template raises what it likes at a system turn that it doesn't take.
            prompt = self._apply_template(without_system(turns))
        return without_thinking(prompt + self._rest_of_header) + self.text(request.prefill)

    def frame(self) -> ToolFrame:
        """The words around a list of tools."""
        try:
            return tool_frame(lambda turns, tools: self._apply_template(turns, tools=tools)) or PLAIN_FRAME
        except Exception:  # As above.
            return PLAIN_FRAME

    def text(self, text: str) -> str:
        return defused(text, self._controls)

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def sequences(self, example: TrainingExample, longest: int) -> Iterator[Sequence]:
        """Steps share a sequence while each prompt extends the last. A step that is too long is left out."""
        current: Sequence | None = None
        for target in example.targets:
            prompt, reply = self.tokens(self.prompt(target.request)), self.tokens(self.text(target.text))
            if len(prompt) + len(reply) > longest:
                continue
            if current is None or prompt[: len(current.tokens)] != current.tokens or prompt == current.tokens:
                if current:
                    yield current
                current = Sequence([], [], [], [])
            current.tokens = prompt + reply
            # The end token is always the last label, even where the next prompt goes on with a new line.
            current.positions += range(len(prompt) - 1, len(current.tokens))
            current.labels += [*reply, self.end]
            current.lengths.append(len(reply) + 1)
        if current:
            yield current

    def _end_of_turn(self) -> int:
        """The template's own, which need not be the token that ends a whole text."""
        turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": _PROBE}]
        following = self._apply_template(turns, is_open=False).rpartition(_PROBE)[2].lstrip()
        ends = [each for each in self._controls if following.startswith(each)]
        return self.tokens(max(ends, key=len))[0] if ends else int(self.tokenizer.eos_token_id)

    def _apply_template(self, turns: list[dict[str, str]], is_open: bool = True, **more: Any) -> str:
        apply = self.tokenizer.apply_chat_template
        return str(apply(turns, tokenize=False, add_generation_prompt=is_open, enable_thinking=False, **more))
