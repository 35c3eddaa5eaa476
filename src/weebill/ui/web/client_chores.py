"""What Open WebUI asks the chat's model for on its own: a title, tags, follow-ups, search queries.

Each request quotes the conversation, so an episode for it could carry out the user's order a second time.
"""

import json
import re

_LONGEST_TITLE = 60
_QUOTED_CHAT = re.compile(r"^###[^\n]*\n<chat_history>$", re.MULTILINE)
_WANTED_KEY = re.compile(r'\{\s*"(\w+)":\s*(["\[])')
_USER_LINE = re.compile(r"^USER: (.*)", re.MULTILINE)


def chore_reply(message: str) -> str | None:
    """The JSON for a message in the layout of those requests, made of the user's own words. Else None."""
    instructions, *quoted = _QUOTED_CHAT.split(message, maxsplit=1)
    if not quoted or not instructions.startswith("### Task:"):
        return None
    said = _USER_LINE.findall(quoted[0]) or [""]
    replies = {"title": said[0][:_LONGEST_TITLE], "queries": said[-1:], "prompt": said[-1]}
    wanted = _WANTED_KEY.findall(instructions)[:1]
    return json.dumps({key: replies.get(key, [] if opening == "[" else "") for key, opening in wanted})
