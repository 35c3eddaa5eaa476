"""The episode: the only record of a run. Prompts, reports and training data are views of it."""

from collections.abc import Iterable
from typing import Any, Literal, Self
from uuid import uuid4

from pydantic import BaseModel, Field, computed_field, model_validator

FORMAT = 1

Role = Literal["system", "user", "assistant"]
EffectOutcome = Literal["done", "failed", "refused", "unknown"]


class Action(BaseModel):
    """A call of one tool."""

    tool: str
    arguments: dict[str, Any] = {}


class Proposal(Action):
    """An action with side effects, as it is put up for approval."""

    preview: str | None = None
    """What it would do, such as a command or a diff, where the arguments don't show that well."""
    sources: dict[str, str] = Field(default_factory=dict)
    """Where each argument's value came from, as far as the strategy knows."""
    earlier: str | None = None
    """For a repeat, what came of the same call before."""


class Effect(Action):
    """A call with side effects that was proposed, and what came of it."""

    outcome: EffectOutcome
    repeat: bool = False
    """The same call had been proposed before. If this one is `refused`, it was held back."""


class Citation(BaseModel, frozen=True):
    """Text quoted word for word from a source."""

    source: str
    location: str | None = None
    url: str | None = None
    quote: str
    title: str | None = None
    heading: str | None = None


def in_context(citation: Citation) -> str:
    """The quote after its title and heading, which may name what it speaks of."""
    return " ".join(filter(None, (citation.title, citation.heading, citation.quote)))


class Usage(BaseModel):
    """`prompt_tokens` includes `cached_tokens`; `seconds` includes `model_seconds`."""

    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0
    model_seconds: float = 0.0

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in self})


class Prompt(BaseModel):
    """What the model was shown for a step, as far as it differs from the prompt before."""

    kept: int = 0
    """How many messages of the earlier prompt it begins with."""
    kept_characters: int = 0
    """And how much of the next one, which the first of `messages` continues."""
    messages: list[tuple[Role, str]] = []
    constant: int = 0
    """How many of all its messages are instructions and worked examples."""
    prefill: str = ""
    """How the reply was begun for the model."""


class Candidate(BaseModel):
    """One of several replies that were drawn for a step."""

    reply: str
    perplexity: float | None = None
    """None if the model gives no probabilities."""
    error: str | None = None
    """Why it could not be read."""
    tidied: str | None = None
    supported: bool | None = None
    """Both as in `Step`."""


class Step(BaseModel):
    """One turn: what the model wrote, what that was read as, and what came of it."""

    kind: str = "action"
    """`action`, `thought`, `answer` (forced), `sample`, `vote`, `lesson`, `summary`, `draft` or `check`."""
    check: str | None = None
    """Which check it is: `relevance` or `grounding`."""
    attempt: int = 1
    thought: str | None = None
    action: Action | None = None
    observation: str | None = None
    prompt: Prompt | None = None
    reply: str | None = None
    """The model's text, untouched. None when the strategy took the step without asking the model."""
    same_reply: bool = False
    """The model wrote this call together with that of the step before, which keeps the reply."""
    tidied: str | None = None
    """The reply in the form that the prompt asks for, if the model wrote it otherwise."""
    error: str | None = None
    unsourced: list[str] = []
    """The arguments for which the call was held back, since nothing known backs their values."""
    repairs: list[str] = []
    """What had to be forgiven in order to read the reply."""
    supported: bool | None = None
    """In `research`, whether the results that a note or an answer cites back all of it."""
    constraint_held: bool | None = None
    """Whether a model server's reply kept to the grammar that was asked for."""
    approved: bool | None = None
    """The decision on an action with side effects."""
    effect: EffectOutcome | None = None
    repeat: bool = False
    """Both as in `Effect`, for an action with side effects."""
    evidence: list[Citation] = []
    """The source text that the observation shows."""
    offered: list[str] = []
    """The valid actions, if the prompt listed them."""
    candidates: list[Candidate] = []
    """Every reply that was drawn, `reply` among them, if there were several."""
    reward: float | None = None
    """An environment's score for the attempt so far."""
    usage: Usage = Field(default_factory=Usage)

    @model_validator(mode="after")
    def _with_effect(self) -> Self:
        """Release 0.1 stored only the decision and the error."""
        if self.approved is not None and "effect" not in self.model_fields_set:
            told = self.observation or ""
            is_unknown = told.startswith("The action did not complete") or told.endswith(
                "may still take effect."
            )
            ran: EffectOutcome = "done" if not self.error else "unknown" if is_unknown else "failed"
            self.effect = ran if self.approved else "refused"
        return self


class Episode(BaseModel):
    """One task, from the question to the answer."""

    format: int = FORMAT
    id: str = Field(default_factory=lambda: uuid4().hex)
    task: str
    strategy: str
    model: str
    briefing: str | None = None
    """What was shown with the task: an environment's first observation, or a workspace's map."""
    draft: str | None = None
    """The model's answer, before the checks of `research` or the ledger replaced it."""
    answer: str | None = None
    """When `end` is `needs_input`, it is a question to the user."""
    value: str | None = None
    """The few words that were asked for, where `answer` is the sentence around them."""
    end: str = "running"
    error: str | None = None
    """What broke, when `end` is `error`."""
    citations: list[Citation] = []
    supported: bool | None = None
    """Whether retrieved text backs the answer. None without documents, or without an answer."""
    confidence: float | None = None
    """From 0 to 1: the calibrated chance that an answer from sources is right."""
    closest: list[Citation] = []
    """The nearest passages, when there is no answer."""
    notices: list[str] = []
    """What the search could not see: what was left out of the documents, or is not embedded yet."""
    unsupported: list[str] = []
    """The sentences that `research` took out of its answer, because no source backs them."""
    undoable: bool = False
    """Whether it changed files in a workspace, which `weebill undo` can take back."""
    steps: list[Step] = []
    usage: Usage = Field(default_factory=Usage)
    attempts: list[str | None] = []
    """Each attempt's answer, when there were several."""
    scores: dict[str, float] = {}
    expected: list[str] = []
    """The accepted answers. Like the scores and what follows, an evaluation adds them afterwards."""
    diagnosis: str | None = None
    verdicts: list[bool] = []
    """A judge's, one for each repeat."""
    pending: Proposal | None = None
    history: list["Episode"] = []
    """While `end` is `paused`, the action that waits for approval, and the conversation before the task."""
    output: Any = Field(default=None, exclude=True)
    """The answer as an instance of the agent's `output_type`. It is stored as JSON text in `answer`."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def effects(self) -> list[Effect]:
        """The ledger: each call with side effects that was proposed, in order."""
        return effects_of(self.steps)


def effects_of(steps: Iterable[Step]) -> list[Effect]:
    return [
        Effect(
            tool=step.action.tool, arguments=step.action.arguments, outcome=step.effect, repeat=step.repeat
        )
        for step in steps
        if step.action and step.effect
    ]


def reward_of(episode: Episode, attempt: int | None = None) -> float:
    """The environment's last score in an attempt, by default the last one."""
    attempt = attempt or max((step.attempt for step in episode.steps), default=1)
    rewards = [step.reward for step in episode.steps if step.attempt == attempt and step.reward is not None]
    return rewards[-1] if rewards else 0.0
