"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Docs = Annotated[
    list[str] | None, Option("--docs", metavar="PATH", help="A file or folder of documents. Repeatable.")
]
Tools = Annotated[
    list[Path] | None, Option("--tools", metavar="FILE.py", help="A file of @tool functions. Repeatable.")
]
Yes = Annotated[bool, Option("--yes", "-y", help="Approve every action that has side effects.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Don't show the steps.")]


@dataclass(frozen=True)
class AgentOptions:
    """Each field is the `Agent` argument of the same name."""

    model: Annotated[
        str | None,
        Option(
            help="A Hugging Face id, a folder or a .gguf file; :Q8_0 after it picks the quantisation. "
            "[default: $WEEBILL_MODEL, or HuggingFaceTB/SmolLM2-1.7B-Instruct]"
        ),
    ] = None
    revision: Annotated[str | None, Option(help="The model's commit, branch or tag on the hub.")] = None
    context_size: Annotated[
        int | None, Option(help="The model's window in tokens. [default: 4096, or 2048 to read documents]")
    ] = None
    strategy: Annotated[
        str,
        Option(
            help="guided, rag, react, focused, act, standard, cot, cot-sc, "
            "react-cot-sc, cot-sc-react or reflexion."
        ),
    ] = "guided"
    instructions: Annotated[str | None, Option(help="Text to add to the strategy's instructions.")] = None
    max_steps: Annotated[int | None, Option(help="Steps in an episode. [default: 7]")] = None
    max_tokens: Annotated[int | None, Option(help="Generated tokens in an episode. [default: 4096]")] = None
    max_seconds: Annotated[float | None, Option(help="Seconds for an episode. [default: 900]")] = None
    reply_tokens: Annotated[int | None, Option(help="Generated tokens in one step. [default: 384]")] = None
    temperature: Annotated[float | None, Option(help="0 always takes the likeliest token. [default: 0]")] = (
        None
    )
    seed: Annotated[int | None, Option(help="Makes sampling repeatable. [default: 0]")] = None
    samples: Annotated[int | None, Option(help="Chains of thought that vote in cot-sc. [default: 21]")] = None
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
