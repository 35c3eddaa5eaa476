"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Embed = Annotated[
    bool | None,
    Option(help="Search documents by meaning as well. [default: if they hold up to 1 MB of text]"),
]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Don't show the steps.")]


@dataclass(frozen=True)
class SourceOptions:
    docs: Annotated[
        list[str] | None, Option("--docs", metavar="PATH", help="A file or folder of documents. Repeatable.")
    ] = None
    wikipedia: Annotated[
        bool, Option("--wikipedia", help="Search live Wikipedia, as $WEEBILL_CONTACT (your e-mail or site).")
    ] = False
    wiki: Annotated[
        str | None, Option(metavar="LANGUAGE_OR_URL", help="Search this Wikipedia, or any MediaWiki.")
    ] = None
    web: Annotated[
        bool,
        Option("--web", help="Search the web, through $SEARXNG_URL or with $BRAVE_API_KEY if one is set."),
    ] = False
    web_engine: Annotated[
        str | None, Option(metavar="NAME_OR_URL", help="Search the web with brave, ddgs, or this SearXNG.")
    ] = None

    def arguments(self) -> dict[str, Any]:
        """As `Agent` takes them."""
        return {
            "docs": self.docs,
            "wikipedia": self.wiki or self.wikipedia,
            "web": self.web_engine or self.web,
        }


@dataclass(frozen=True)
class ToolOptions:
    tools: Annotated[
        list[Path] | None, Option("--tools", metavar="FILE.py", help="A file of @tool functions. Repeatable.")
    ] = None
    mcp: Annotated[
        list[str] | None, Option("--mcp", metavar="COMMAND_OR_URL", help="An MCP server. Repeatable.")
    ] = None
    allow: Annotated[
        list[str] | None, Option(metavar="TOOL", help="An MCP tool that may run unasked. Repeatable.")
    ] = None
    yes: Annotated[bool, Option("--yes", "-y", help="Approve every action that has side effects.")] = False


@dataclass(frozen=True)
class WorkspaceOptions:
    workspace: Annotated[
        str | None, Option(metavar="DIR", help="A folder in which to read, edit and run commands.")
    ] = None
    check_command: Annotated[
        str | None, Option("--check", metavar="COMMAND", help="It must pass before the task counts as done.")
    ] = None


@dataclass(frozen=True)
class AgentOptions:
    """Each field is the `Agent` argument of the same name."""

    model: Annotated[
        str | None,
        Option(
            help="A Hugging Face id, a folder or a .gguf file (:Q8_0 after it picks the quantisation), "
            "ollama:NAME, openai:NAME or NAME@URL. "
            "[default: $WEEBILL_MODEL, or weebill:reader for plain questions on sources, "
            "or HuggingFaceTB/SmolLM2-1.7B-Instruct]"
        ),
    ] = None
    revision: Annotated[str | None, Option(help="The model's commit, branch or tag on the hub.")] = None
    context_size: Annotated[
        int | None, Option(help="The model's window in tokens. [default: 4096, or 2048 to read documents]")
    ] = None
    strategy: Annotated[
        str | None,
        Option(
            help="guided, research, rag, react, focused, act, standard, cot, cot-sc, "
            "react-cot-sc, cot-sc-react, reflexion, or your own FILE.py. "
            "[default: guided, or a tuned model's own]"
        ),
    ] = None
    instructions: Annotated[str | None, Option(help="Text to add to the strategy's instructions.")] = None
    max_steps: Annotated[
        int | None, Option(help="Steps in an episode, or searches in research. [default: 7]")
    ] = None
    max_tokens: Annotated[int | None, Option(help="Generated tokens in an episode. [default: 4096]")] = None
    max_seconds: Annotated[float | None, Option(help="Seconds for an episode. [default: 900]")] = None
    reply_tokens: Annotated[int | None, Option(help="Generated tokens in one step. [default: 384]")] = None
    temperature: Annotated[float | None, Option(help="0 always takes the likeliest token. [default: 0]")] = (
        None
    )
    seed: Annotated[int | None, Option(help="Makes sampling repeatable. [default: 0]")] = None
    samples: Annotated[
        int | None,
        Option(help="Chains of thought in cot-sc [default: 21], or candidates a step in research."),
    ] = None
    attempts: Annotated[int | None, Option(help="Tries that reflexion may make. [default: 3]")] = None
    thoughts: Annotated[
        Literal["dense", "sparse", "none"] | None,
        Option(help="A thought at every step, when the model chooses, or never."),
    ] = None
    reiterate: Annotated[bool | None, Option(help="Restate the question at each step.")] = None
    early_stop: Annotated[bool | None, Option(help="Ask for the answer when an action repeats in vain.")] = (
        None
    )
    list_actions: Annotated[bool | None, Option(help="List the valid actions at each step.")] = None
    constrain: Annotated[bool | None, Option(help="Decode under a grammar of the valid actions.")] = None
    force_answer: Annotated[bool | None, Option(help="Ask for the answer when a limit is reached.")] = None
    examples: Annotated[bool | None, Option(help="Open the prompt with worked examples.")] = None
    terse: Annotated[
        bool | None, Option(help="In an environment, the shortest prompt: for tuned models.")
    ] = None
    relevance_check: Annotated[bool | None, Option(help="In research, check that the draft answers.")] = None
    grounding_check: Annotated[
        bool | None, Option(help="In research, check the draft against its sources.")
    ] = None
    embed: Embed = None
    decline_above: Annotated[
        float | None, Option(metavar="P", help='The model says "not found" only if it is at least this sure.')
    ] = None
    rerank: Annotated[bool | None, Option(help="Have a small model reorder what guided or rag found.")] = None
