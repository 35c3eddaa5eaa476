"""Test an agent without a real model, and an environment without an agent."""

import math
import threading
from collections.abc import Iterable

from weebill.kernel.episode import Usage
from weebill.kernel.errors import OutageError
from weebill.kernel.model import Completion, Request
from weebill.worlds.checker import check_environment

__all__ = ["ScriptedModel", "check_environment"]


class ScriptedModel:
    """Gives the replies in order, exactly as written: it follows no grammar, prefill or stop string.

    When they run out it fails as a broken server would, and the episode ends as `error`.
    """

    name = "scripted"

    def __init__(self, replies: Iterable[str], context_size: int = 4096) -> None:
        self.context_size = context_size
        self.prompts: list[str] = []
        """The text of each prompt that it saw."""
        self.requests: list[Request] = []
        self._replies = iter([replies] if isinstance(replies, str) else replies)
        self._lock = threading.Lock()

    def generate(self, request: Request) -> Completion:
        """The next reply."""
        prompt = "\n".join([*(message.content for message in request.messages), request.prefill]).rstrip()
        with self._lock:
            self.prompts.append(prompt)
            self.requests.append(request)
            reply = next(self._replies, None)
        if reply is None:
            raise OutageError("The scripted model has no replies left.")
        usage = Usage(prompt_tokens=self.count_tokens(prompt), completion_tokens=self.count_tokens(reply))
        return Completion(reply, usage=usage)

    def count_tokens(self, text: str) -> int:
        """One token for every four characters."""
        return math.ceil(len(text) / 4)
