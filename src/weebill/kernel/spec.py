"""Every option of an agent. A line here makes it a keyword of `Agent`, a flag, and a part of run.json.

`weebill --help` reads this file, so it imports nothing slow until a value has to be checked.
"""
# ruff: noqa: RUF009 (`_option` makes a field)

import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias

from weebill.kernel.errors import InputError

if TYPE_CHECKING:
    from pydantic import BaseModel, TypeAdapter

    from weebill.kernel.environment import EnvironmentSource
    from weebill.kernel.episode import Proposal, Step
    from weebill.kernel.model import Model

PROMPT_FORMAT = 2
"""The newest layouts and grammars of prompts. A change to one needs a new number, and keeps the old form."""

StrPath: TypeAlias = str | os.PathLike[str]
Thoughts = Literal["dense", "sparse", "none"]
Group = Literal["sources", "tools", "workspace", "model", "settings", "python"]


@dataclass(frozen=True)
class Option:
    help: str
    group: Group = "settings"
    """Commands take whole groups as flags. run.json records `settings`, and `python` has no flags."""
    flag: str | None = None
    metavar: str | None = None
    learnt: bool = False
    """It shapes a prompt or a reply, so a tuned model keeps the value that it was trained with."""
    read: Callable[[str, Any], Any] | None = None
    """Checks a value and gives it one form. Without it, Pydantic checks the type and the `limits`."""
    limits: Mapping[str, Any] = field(default_factory=dict)


def _option(default: Any, help: str, group: Group = "settings", **more: Any) -> Any:
    return field(default=default, metadata={"option": Option(help, group, **more)})


def listed(given: Any) -> tuple[Any, ...]:
    """One thing or several, as several."""
    is_one = isinstance(given, str) or callable(given) or not isinstance(given, Iterable)
    return () if given is None else (given,) if is_one else tuple(given)


def _paths(name: str, given: Any) -> tuple[str, ...]:
    for each in (paths := listed(given)):
        # An unset variable must not stand for the whole working folder.
        if not isinstance(each, str | os.PathLike) or each == "":
            raise InputError(f"{name} takes files and folders, not {each!r}.")
    return tuple(map(os.fspath, paths))


def _texts(name: str, given: Any) -> tuple[str, ...]:
    for each in (texts := listed(given)):
        if not isinstance(each, str) or not each.strip():
            raise InputError(f"{name} takes text, not {each!r}.")
    return texts


def _text(name: str, given: Any) -> str:
    if not isinstance(given, str):
        raise InputError(f"{name} must be text, not {type(given).__name__}.")
    return given


def _model(name: str, given: Any) -> "str | Model":
    from weebill.kernel.model import Model

    if not isinstance(given, str | os.PathLike | Model):
        raise InputError(f"{name} must be a name, a path or a weebill.Model, not {type(given).__name__}.")
    return given if isinstance(given, Model) else os.fspath(given)


def _model_class(name: str, given: Any) -> "type[BaseModel]":
    from pydantic import BaseModel

    if not (isinstance(given, type) and issubclass(given, BaseModel)):
        raise InputError(f"{name} must be a Pydantic model class, not {given!r}.")
    return given


def checked_callback(name: str, given: Any) -> Any:
    if given is not None and not callable(given):
        raise InputError(f"{name} must be a function, not {given!r}.")
    return given


def _checked_on_opening(name: str, given: Any) -> Any:
    return given


_POSITIVE, _SHARE = {"gt": 0}, {"ge": 0, "le": 1}


@dataclass(frozen=True)
class AgentSpec:
    """Make one with `AgentSpec().changed(...)`. `strategies.resolve` fills in what the user left open."""

    docs: tuple[str, ...] = _option(
        (), "A file or folder of documents.", "sources", metavar="PATH", read=_paths
    )
    wikipedia: bool | str = _option(
        False, "Search live Wikipedia, as $WEEBILL_CONTACT (your e-mail or site).", "sources"
    )
    web: bool | str = _option(
        False, "Search the web, through $SEARXNG_URL or with $BRAVE_API_KEY if one is set.", "sources"
    )
    share_words: bool = _option(False, "Let online searches hold words that only your files have.", "sources")

    tools: tuple[StrPath | Callable[..., Any], ...] = _option(
        (), "A file of @tool functions.", "tools", metavar="FILE.py", read=lambda _, given: listed(given)
    )
    mcp: tuple[str, ...] = _option((), "An MCP server.", "tools", metavar="COMMAND_OR_URL", read=_texts)
    allow: tuple[str, ...] = _option(
        (), "An MCP tool that may run unasked.", "tools", metavar="TOOL", read=_texts
    )
    openapi: tuple[str, ...] = _option(
        (), "An OpenAPI document's file or URL.", "tools", metavar="SPEC", read=_paths
    )
    openapi_url: str | None = _option(
        None, "Where its service is. [default: the document's first server]", "tools", metavar="URL"
    )
    openapi_header: tuple[str, ...] = _option(
        (), "A header for its service. $NAME is looked up.", "tools", metavar="'NAME: VALUE'", read=_texts
    )

    workspace: StrPath | None = _option(
        None, "A folder in which to read, edit and run commands.", "workspace", metavar="DIR"
    )
    check_command: str | None = _option(
        None, "It must pass before the task counts as done.", "workspace", flag="--check", metavar="COMMAND"
    )

    model: "str | Model | None" = _option(
        None,
        "A Hugging Face id, a folder or a .gguf file (:Q8_0 after it picks the quantisation), "
        "ollama:NAME, openai:NAME or NAME@URL. "
        "[default: $WEEBILL_MODEL, or weebill:quoter for questions and claims on sources, "
        "weebill:caller for tools, "
        "or HuggingFaceTB/SmolLM2-1.7B-Instruct]",
        "model",
        read=_model,
    )
    revision: str | None = _option(None, "The model's commit, branch or tag on the hub.", "model")
    context_size: int | None = _option(
        None, "The model's window in tokens. [default: 4096, or 2048 to read documents]", "model"
    )
    strategy: StrPath | Callable[..., Any] | None = _option(
        None,
        "guided, research, rag, react, focused, act, standard, cot, cot-sc, react-cot-sc, cot-sc-react, "
        "reflexion, or your own FILE.py. [default: guided, or a tuned model's own]",
        "model",
        read=_checked_on_opening,
    )
    instructions: str | None = _option(
        None, "Text to add to the strategy's instructions.", "model", read=_text
    )

    environment: "EnvironmentSource | None" = _option(
        None, "A world to act in. A task is then one of its ids.", "python", read=_checked_on_opening
    )
    task_type: Literal["question", "claim"] = _option(
        "question", "A claim is answered with SUPPORTS, REFUTES or NOT ENOUGH INFO.", "python"
    )
    output_type: "type[BaseModel] | None" = _option(
        None, "The answer must be valid for this Pydantic model.", "python", read=_model_class
    )
    on_step: "Callable[[Step], object] | None" = _option(
        None, "Called with each step, once it has its observation.", "python", read=checked_callback
    )
    approve: "Callable[[Proposal], bool | Awaitable[bool]] | None" = _option(
        None, "Decides on each side effect. Without it, all are refused.", "python", read=checked_callback
    )
    jobs: int = _option(1, "The threads for which the model keeps a window each.", "python", limits=_POSITIVE)

    max_steps: int = _option(
        7, "Steps in an episode, or searches in research. [default: 7]", learnt=True, limits=_POSITIVE
    )
    max_tokens: int = _option(4096, "Generated tokens in an episode. [default: 4096]", limits=_POSITIVE)
    max_seconds: float = _option(900.0, "Seconds for an episode. [default: 900]", limits=_POSITIVE)
    reply_tokens: int = _option(384, "Generated tokens in one step. [default: 384]", limits=_POSITIVE)
    temperature: float = _option(
        0.0, "0 always takes the likeliest token. [default: 0]", limits={"ge": 0, "allow_inf_nan": False}
    )
    seed: int = _option(0, "Makes sampling repeatable. [default: 0]")
    samples: int = _option(
        1, "Chains of thought in cot-sc [default: 21], or candidates a step in research.", limits=_POSITIVE
    )
    attempts: int = _option(1, "Tries that reflexion may make. [default: 3]", limits=_POSITIVE)
    thoughts: Thoughts = _option(
        "dense", "A thought at every step, when the model chooses, or never.", learnt=True
    )
    reiterate: bool = _option(False, "Restate the question at each step.", learnt=True)
    early_stop: bool = _option(False, "Ask for the answer when an action repeats in vain.", learnt=True)
    list_actions: bool = _option(False, "List the valid actions at each step.", learnt=True)
    constrain: bool = _option(False, "Decode under a grammar of the valid actions.", learnt=True)
    force_answer: bool = _option(False, "Ask for the answer when a limit is reached.", learnt=True)
    examples: bool = _option(True, "Open the prompt with worked examples.")
    terse: bool = _option(False, "In an environment, the shortest prompt: for tuned models.", learnt=True)
    relevance_check: bool = _option(True, "In research, check that the draft answers.", learnt=True)
    grounding_check: bool = _option(True, "In research, check the draft against its sources.", learnt=True)
    embed: bool | None = _option(
        None,
        "Wait until the documents are embedded, or search by words alone. [default: embed in the background]",
        learnt=True,
    )
    decline_above: float = _option(
        0.0,
        'Say "not found" only if at least this sure that the answer would be wrong. 1 always guesses.',
        metavar="P",
        learnt=True,
        limits=_SHARE,
    )
    min_confidence: float = _option(
        0.5,
        "The least confidence at which guided answers from sources. [default: 0.5]",
        metavar="P",
        limits=_SHARE,
    )
    rerank: bool = _option(
        False, "Have a small model reorder what rag found. guided always does.", learnt=True
    )
    prompt_format: int = _option(
        PROMPT_FORMAT,
        "The version of the prompts. [default: the newest, or a tuned model's own]",
        learnt=True,
        limits={"ge": 1, "le": PROMPT_FORMAT},
    )

    _chosen: frozenset[str] = frozenset()

    def changed(self, **options: Any) -> Self:
        """A copy with those that are not None. Raises InputError for a wrong name or value."""
        if unknown := options.keys() - OPTIONS.keys():
            raise InputError(f"There is no option {', '.join(sorted(unknown))}.")
        given = {name: _checked(name, value) for name, value in options.items() if value is not None}
        return replace(self, **given, _chosen=self._chosen.union(given))

    def with_stored(self, settings: Mapping[str, Any]) -> Self:
        """The same for what a file holds. It may set limits and switches, but never name a tool or a path."""
        if others := settings.keys() - self.settings.keys():
            raise InputError(f"There is no limit or switch {', '.join(sorted(others))}.")
        return self.changed(**settings)

    @property
    def chosen(self) -> dict[str, Any]:
        """The options that were given, as keywords."""
        return {name: getattr(self, name) for name in OPTIONS if name in self._chosen}

    @property
    def settings(self) -> dict[str, Any]:
        """The limits and switches."""
        return {name: getattr(self, name) for name, each in OPTIONS.items() if each.group == "settings"}

    @property
    def least_confidence(self) -> float:
        """An answer that is less sure is declined."""
        return min(self.min_confidence, 1 - self.decline_above)

    @property
    def has_source(self) -> bool:
        return bool(self.docs or self.wikipedia or self.web)

    @property
    def has_tools(self) -> bool:
        return bool(self.tools or self.mcp or self.openapi or self.workspace is not None)

    @property
    def user_strategy(self) -> StrPath | Callable[..., Any] | None:
        """`strategy`, if it is a function or a Python file."""
        given = self.strategy
        return (
            given if callable(given) or isinstance(given, os.PathLike) or str(given).endswith(".py") else None
        )

    @property
    def strategy_name(self) -> str:
        """A user's strategy leaves to `guided` the steps that it does not take."""
        return "guided" if self.strategy is None or self.user_strategy else str(self.strategy)


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(AgentSpec)[:-1]}
TYPES: dict[str, Any] = {each.name: each.type for each in fields(AgentSpec)}


def _checked(name: str, value: Any) -> Any:
    from pydantic import ValidationError

    if read := OPTIONS[name].read:
        return read(name, value)
    try:
        return _adapter(name).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{name} can't be {value!r}. {error.errors()[0]['msg']}.") from None


@cache
def _adapter(name: str) -> "TypeAdapter[Any]":
    from pydantic import Field, TypeAdapter

    limited: Any = Annotated[TYPES[name], Field(**OPTIONS[name].limits)]
    return TypeAdapter(limited)
