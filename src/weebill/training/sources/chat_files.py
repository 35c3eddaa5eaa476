"""Files of chats, in the layouts of OpenAI and ShareGPT."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from weebill.evaluation.tasks.json_records import json_values
from weebill.kernel.errors import InputError
from weebill.search.readers.decoding import decode, open_bytes
from weebill.search.readers.page import UnreadableError

_LARGEST_FILE, _SAMPLE = 1 << 30, 1 << 16
_NAMES_A_SPEAKER = re.compile(rb'"(?:role|from)"\s*:\s*"(?:system|developer|user|human)"')
_ROLES = {"developer": "system", "human": "user", "gpt": "assistant"}


def holds_chats(file: Path) -> bool:
    # UTF-16 has a zero byte beside each of these characters.
    return bool(_NAMES_A_SPEAKER.search(_read(file, _SAMPLE).replace(b"\0", b"")))


def conversations(file: Path) -> Iterator[list[tuple[str, str]]]:
    """Each one's roles and texts after the system's, the user's first."""
    data = _read(file, _LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise InputError(f"{file} holds more than 1 GB. Split it.")
    try:
        values = list(json_values(decode(data)))
    except (InputError, UnreadableError) as error:
        raise InputError(f"{file}, {error}") from None
    for line, value in values:
        for record in value if isinstance(value, list) and not _is_one_chat(value) else [value]:
            try:
                yield _turns(record)
            except (KeyError, TypeError, IndexError, AttributeError):
                raise InputError(
                    f"{file}, line {line}: `messages` must list roles and contents, the user first."
                ) from None


def _is_one_chat(values: list[Any]) -> bool:
    return all(isinstance(each, dict) and each.keys() & {"role", "from"} for each in values)


def _turns(record: Any) -> list[tuple[str, str]]:
    messages = record if isinstance(record, list) else record.get("messages") or record["conversations"]
    turns = ((_role(each), _text(each)) for each in messages)
    grouped = groupby((each for each in turns if each[0] != "system"), lambda each: each[0])
    joined = [(role, "\n".join(text for _, text in same)) for role, same in grouped]
    if joined[0][0] != "user":
        raise KeyError
    return joined


def _role(message: Mapping[str, Any]) -> str:
    role: str = message.get("role") or message["from"]
    return _ROLES.get(role, role)


def _text(message: Mapping[str, Any]) -> str:
    content = message.get("content", message.get("value"))
    text = content if isinstance(content, str) else "".join(part["text"] for part in content or ())
    calls = [f"Action: {json.dumps(each['function'])}" for each in message.get("tool_calls") or ()]
    return "\n".join([text, *calls]).strip()


def _read(file: Path, size: int) -> bytes:
    try:
        with open_bytes(file) as opened:
            return opened.read(size)
    except (OSError, UnreadableError) as error:
        raise InputError(f"Can't read {file}: {error}.") from error
