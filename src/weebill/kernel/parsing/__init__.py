"""Reply → action. Forgiving about form, strict about meaning: no argument is ever guessed."""

from weebill.kernel.parsing.noise import DEFAULT_REASONING_TAGS
from weebill.kernel.parsing.reading import Reading
from weebill.kernel.parsing.reply import parse_reply

__all__ = ["DEFAULT_REASONING_TAGS", "Reading", "parse_reply"]
