"""Reply → action. Forgiving about form, strict about meaning: no argument is ever guessed."""

from weebill.prompting.parsing.noise import DEFAULT_REASONING_TAGS
from weebill.prompting.parsing.reading import Reading
from weebill.prompting.parsing.reply import parse_reply

__all__ = ["DEFAULT_REASONING_TAGS", "Reading", "parse_reply"]
