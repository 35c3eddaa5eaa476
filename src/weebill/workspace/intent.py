"""What the words of a task allow a rewrite to leave out."""

import re


def _verbs(stems: str) -> re.Pattern[str]:
    """As words of their own: not in `movie`, `dropdown` or `cart.remove`."""
    return re.compile(rf"(?<![\w.])(?:{stems})(?:e|e?s|p?ed|p?ing)?(?![\w(])", re.IGNORECASE)


_REMOVES = _verbs("remov|delet|drop|rid")
_SHRINKS = _verbs(
    "remov|delet|drop|rid|mov|rewrit|shorten|simplify|merg|inlin|extract"
    r"|replace (?:\w+ ){0,3}(?:everything|whole|content|text|section|paragraph|list|table|page|file)"
)
_TAKES_AWAY = _verbs("remov|delet|drop|rid|mov|rewrit|shorten|merg|inlin|extract|renam|replac")
_END_OF_OBJECT = re.compile(r"\b(?:in|from|to|with|into|by|for|so|because|but)\b|[.;?!](?:\s|$)")
_DEFINITIONS = re.compile(r"\b(import|function|method|class|constant|variable|unused|dead|duplicate)", re.I)
_ABOUT_LAYOUT = re.compile(r"\b(indent|(white)?spac|blank|empty line|(re)?format\b|tabs?\b)", re.I)


def takes_away(task: str) -> bool:
    return bool(_TAKES_AWAY.search(task))


def may_shrink(task: str) -> bool:
    return bool(_SHRINKS.search(task))


def removes_definitions(task: str) -> bool:
    """Whether it is about removing some kind of them, such as unused imports."""
    return bool(_REMOVES.search(task) and _DEFINITIONS.search(task))


def is_about_layout(task: str) -> bool:
    return bool(_ABOUT_LAYOUT.search(task))


def let_go(task: str) -> set[str]:
    """The words for what is to go. In "Remove the print from save", `save` is not among them."""
    words: set[str] = set()
    for verb in _TAKES_AWAY.finditer(task):
        after = set(re.findall(r"\w+", _END_OF_OBJECT.split(task[verb.end() :], maxsplit=1)[0]))
        points_back = after <= {"it", "them"}
        words |= set(re.findall(r"\w+", task[: verb.start()])) if points_back else after
    return words
