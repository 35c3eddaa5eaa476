"""Telling English from other languages, for which the English encoders are no use."""

from functools import cache
from typing import Any

# Of 8,700 passages of English manuals, articles, tables and code, ten fell below this.
_LEAST_CHANCE = 0.005
_TELLING_CHARACTERS = 400


def is_english(text: str) -> bool:
    """True as well for a text that is in no clear language, such as a name, a number or code."""
    sample = text[:_TELLING_CHARACTERS].encode(errors="ignore").decode()
    return bool(dict(_identifier().rank(sample))["en"] >= _LEAST_CHANCE)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # It takes half a second.

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
