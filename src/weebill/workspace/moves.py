"""The moves that make sense for a task in a workspace. The model plans only among these."""

import re

from weebill.workspace.matching import Matches, identifiers, is_test
from weebill.workspace.project import Project
from weebill.workspace.prompts import Move

_MOST_RENAMED_FILES = 6
_MOST_READ_FILES = 2


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w./-])({pattern})(?![\w(/-]|\.\w)", re.IGNORECASE)


_POLITE = re.compile(r"\W*(please\b\W*|(can|could|would|will) you\b\W*)*", re.IGNORECASE)
_ASKS = _words(
    "what|which|where|when|why|who|how|is|are|was|were|does|did|has|(do|should) (I|we|they)|can (I|it)"
)
_INQUIRES = _words("explain|describe|tell|summari[sz]e|list|read")
_NEW_BEHAVIOUR = re.compile(
    r"(read|list)\b[^?]*\b(instead|rather than|from the environment|from an env)", re.I
)
_REPORTS = _words("tell|report|what|which|how (many|much)|whether|show me|count|list|find")
_CHANGES = _words(
    "add|fix|change|make|update|edit|set|implement|write|create|replace|rename|remove|refactor|correct|should"
    "|must|turn|convert|handle|raise|return|use|rewrite|build"
)
_COMMANDS = _words(
    r"^(run|execute|copy|count|sort|zip|compress|unpack)|(then|and|by|to) run(ning)?|shell|bash|chmod|git"
    r"|executable|(director|folder)\w*|how many|(tests?|build) (pass|fail|work)\w*\?"
    r"|(delete|remove|rename|move|copy) (all |every |the )*(\S+ )?files?"
    r"|(delete|remove|rename|move|copy) \S*\.\w+"
)
_CREATES = _words(r"(create|write|add|make) (an?|a new|new) (\w+ )?(file|script|module|program)|^create")
_OPERATES = _words("run|execute|copy|delete|remove|rename|move|count|zip|compress|unpack")
_MAKES = _words("create|write|add")
_PASSES = _words("pass|passes|fails?|failing")
_MENDS_A_TEST = _words(r"(add|write|update|change|correct)( \w+){0,2} tests?")
_RENAMES = _words("rename")


def is_question(task: str) -> bool:
    plain = _POLITE.sub("", task, count=1)
    if (order := _NEW_BEHAVIOUR.match(plain)) and not _REPORTS.search(plain, order.end(1)):
        return False
    if _ASKS.match(plain) or _INQUIRES.match(plain):
        # A later sentence may ask for a change, and after an order such as "Read", so may a clause.
        joint = r"[?.]\s+" if _ASKS.match(plain) else r"[?.]\s+|,? (?:and|then) "
        # "When x is negative, return 0" only opens like a question.
        joint += "" if "?" in plain else "|, "
        return not any(_CHANGES.search(" ".join(each.split()[:2])) for each in re.split(joint, plain)[1:])
    return plain.rstrip().endswith("?") and not _CHANGES.search(plain)


def wants_a_report(task: str) -> bool:
    return is_question(task) or bool(_REPORTS.search(task))


def is_renaming(task: str) -> bool:
    return bool(_RENAMES.search(task) and identifiers(task))


def offered_moves(project: Project, task: str) -> tuple[list[Move], bool]:
    """The moves, and whether all of them are to be taken, so that the model need not be asked."""
    matches, plain = Matches(project, task), _POLITE.sub("", task, count=1)
    # A change to a file is safer as a diff than as a command, so one is offered only where it may be meant.
    commands = [Move("run")] if _COMMANDS.search(plain) else []
    if is_question(task):
        likeliest = matches.named or matches.holding_identifiers() or matches.ranked
        reads = [Move("read", name) for name in likeliest[:_MOST_READ_FILES]]
        return reads + commands, not commands
    if commands and (verb := _OPERATES.match(plain)) and not _CHANGES.search(plain, verb.end()):
        return commands, False
    if is_renaming(task) and not (commands or matches.named) and (holders := matches.holding_identifiers()):
        return [Move("edit", name) for name in holders[:_MOST_RENAMED_FILES]], True
    candidates = matches.candidates(may_guess=not (matches.new and _MAKES.match(plain)))
    candidates += matches.holding_identifiers() if is_renaming(task) else []
    # To change a test is no way to make it pass.
    if _PASSES.search(task) and not all(map(is_test, candidates)) and not _MENDS_A_TEST.search(task):
        candidates = [name for name in candidates if not is_test(name)]
    moves = [*(Move("create", name) for name in matches.new), *(Move("edit", name) for name in candidates)]
    if not candidates or (_CREATES.search(plain) and project.page not in candidates and not matches.named):
        moves += [] if matches.new else [Move("create")]
    if not (_CHANGES.search(task) or matches.named):
        commands = [Move("run")]
    moves = list(dict.fromkeys(moves + commands))
    return moves, len(moves) == 1 and bool(moves[0].target)


def suspects(project: Project, planned: list[str], failure: str, check: str) -> list[str]:
    """The files that may have made a check fail, the likeliest first. A check's own are not added."""
    blamed, own = Matches(project, failure), Matches(project, check).named
    traced = [name for name in reversed(blamed.named) if name in project.files]
    others = [
        name for name in traced or blamed.holding_identifiers() if not is_test(name) and name not in own
    ]
    return list(dict.fromkeys([*(name for name in traced if name in planned), *planned, *others[:1]]))
