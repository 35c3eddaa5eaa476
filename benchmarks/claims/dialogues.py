"""The assistants' replies in public dialogues with tools, from $WEEBILL_SHARED/data/toolcalls."""

import json
import lzma
import os
from pathlib import Path
from typing import NamedTuple


class Reply(NamedTuple):
    text: str
    called: list[str]
    """The tools that were called before it, in the whole dialogue."""
    just_called: list[str]
    """And those since the user last spoke."""
    results: str


def replies(name):
    found = {}
    with lzma.open(Path(os.environ["WEEBILL_SHARED"], "data", "toolcalls", f"{name}.jsonl.xz")) as lines:
        for line in lines:
            called, just_called, results = [], [], ""
            for message in json.loads(line)["messages"]:
                names = [call["function"]["name"] for call in message.get("tool_calls") or ()]
                called, just_called = called + names, [] if message["role"] == "user" else just_called + names
                if message["role"] == "tool":
                    results += f" {message['content']}"
                elif message["role"] == "assistant" and (text := message.get("content")):
                    found.setdefault(text, Reply(text, called, just_called, results))
    return list(found.values())
