"""Reply → action. Forgiving about form, strict about meaning: no argument is ever guessed."""

from weebill.kernel.parsing.noise import DEFAULT_REASONING_TAGS
from weebill.kernel.parsing.reply import parse_reply
from weebill.kernel.parsing.results import ParsedReply

__all__ = ["DEFAULT_REASONING_TAGS", "ParsedReply", "parse_reply"]
