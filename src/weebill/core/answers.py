"""The form in which short answers are compared, for scoring and for voting."""

import re
import string

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


def normalise(answer: str) -> str:
    """HotpotQA's rule. Any change to it would make scores incomparable with published ones."""
    return " ".join(_ARTICLE.sub(" ", answer.lower().translate(_NO_PUNCTUATION)).split())
