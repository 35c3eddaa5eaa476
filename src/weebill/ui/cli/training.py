"""`train` and `improve`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from weebill.ui.cli.options import Json, ToolsSpec

Out = Annotated[Path, Option(metavar="DIR", help="The folder to write. The same command carries on in it.")]
Data = Annotated[Path | None, Option(metavar="PATH", help="A benchmark's file or folder.")]


@dataclass(frozen=True)
class TuningOptions:
    lora: Annotated[
        int | None,
        Option(metavar="RANK", help="Tune an adapter; 0 tunes all weights. [default: 0 up to 500M, else 16]"),
    ] = None
    learning_rate: Annotated[float | None, Option(help="At its peak. [default: by the model's size]")] = None


@dataclass(frozen=True)
class DemonstrationOptions:
    strategy: Annotated[
        str | None, Option(help="What demonstrations show. [default: guided; react for chats]")
    ] = None
    thoughts: Annotated[Literal["dense", "sparse", "none"] | None, Option(help="Thoughts in them.")] = None
    reiterate: Annotated[bool | None, Option(help="Restate the task at each step.")] = None
    constrain: Annotated[bool | None, Option(help="The model will decode under a grammar.")] = None
    early_stop: Annotated[bool | None, Option(help="It will be stopped from repeating an action.")] = None
    terse: Annotated[bool | None, Option(help="In an environment, the shortest prompt. [default: on]")] = None
    compact: Annotated[bool, Option(help="In an environment, the shorter observations.")] = True
    max_steps: Annotated[int | None, Option(help="Steps in an episode.")] = None
    instructions: Annotated[str | None, Option(help="Text to add to the strategy's instructions.")] = None


def train(
    sources: Annotated[
        list[str],
        Argument(
            metavar="SOURCE...",
            help="Runs, files of chats or labelled questions, hotpotqa, fever, alfworld or webshop.",
        ),
    ],
    out: Out,
    minutes: Annotated[float, Option(metavar="N", help="The time for the whole command.")],
    model: Annotated[
        str | None,
        Option(help="The student: a Hugging Face id or a folder. [default: SmolLM2-135M-Instruct]"),
    ] = None,
    revision: Annotated[str | None, Option(help="The student's commit, branch or tag on the hub.")] = None,
    data: Data = None,
    docs: Annotated[
        list[str] | None, Option(metavar="PATH", help="Where the answers are. Repeatable.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Only N episodes or tasks of each source.")] = None,
    keep_all: Annotated[bool, Option("--keep-all", help="Learn from episodes that failed, too.")] = False,
    epochs: Annotated[int, Option(metavar="N", help="End after N passes, even with time left.")] = 10,
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write the mixture as JSON Lines too.")
    ] = None,
    seed: Annotated[int, Option(help="Fixes the choice and order of the data.")] = 0,
    *,
    tuning: TuningOptions,
    demonstrations: DemonstrationOptions,
    as_json: Json = False,
) -> None:
    """Tune a small model on trajectories, within a time budget."""
    import sys
    from contextlib import redirect_stdout

    from weebill.training.train import train as tune
    from weebill.ui.cli.training_report import show_tuning

    with redirect_stdout(sys.stderr):
        folder = tune(
            sources,
            out=out,
            minutes=minutes,
            model=model,
            revision=revision,
            data=data,
            docs=docs,
            limit=limit,
            keep_all=keep_all,
            epochs=epochs,
            export=export,
            seed=seed,
            **asdict(tuning),
            **asdict(demonstrations),
        )
    show_tuning(folder, as_json)


@dataclass(frozen=True)
class RoundOptions:
    """Each field is the `improve` argument of the same name."""

    teacher: Annotated[str | None, Option(metavar="MODEL", help="It grows round 1, or writes the tasks.")] = (
        None
    )
    ranker: Annotated[str | None, Option(metavar="MODEL", help="It picks each step's best candidate.")] = None
    limit: Annotated[int | None, Option(metavar="N", help="Learn from N tasks.")] = None
    trajectories: Annotated[int, Option(metavar="K", help="Episodes for each task in each round.")] = 2
    keep: Annotated[int, Option(metavar="N", help="Learn from the best N of each task.")] = 1
    labels: Annotated[bool, Option(help="Let scores decide what is learnt.")] = True
    minutes: Annotated[
        float, Option(metavar="N", help="For each round's tuning. With no TASKS, for all.")
    ] = 10
    epochs: Annotated[int, Option(metavar="N", help="End each tuning after N passes.")] = 3
    checkpoints: Annotated[int, Option(metavar="N", help="Verify N models from each tuning.")] = 1
    split: Annotated[str | None, Option(help="A benchmark's split. [default: train]")] = None
    compact: Annotated[bool | None, Option(help="An environment's shorter observations.")] = None
    jobs: Annotated[int, Option(metavar="N", help="Episodes at once on one loaded model.")] = 1
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Ray cluster, or `local`.")] = None
    scorer: Annotated[Path | None, Option(metavar="FILE.py", help="Your own reward.")] = None
    judge: Annotated[str | None, Option(metavar="MODEL", help="Score answers by this model's verdict.")] = (
        None
    )


def improve(
    out: Out,
    tasks: Annotated[
        str | None,
        Argument(metavar="[TASKS]", help="What `eval` takes. [default: made from the documents or tools]"),
    ] = None,
    rounds: Annotated[
        int | None, Option(metavar="N", help="How often to grow, tune and verify. [default: 1]")
    ] = None,
    data: Data = None,
    holdout: Annotated[
        str | None,
        Option(metavar="SHARE_OR_FILE", help="A share or number of TASKS, or other tasks. [default: 0.2]"),
    ] = None,
    student: Annotated[
        list[str] | None, Option(metavar="MODEL", help="Distil the final data into it. Repeatable.")
    ] = None,
    also: Annotated[
        list[str] | None, Option(metavar="SOURCE", help="Learn from this in every round too. Repeatable.")
    ] = None,
    try_temperature: Annotated[
        list[float] | None, Option(metavar="T", help="Verify at this temperature as well as 0. Repeatable.")
    ] = None,
    *,
    each_round: RoundOptions,
    tuning: TuningOptions,
    spec: ToolsSpec,
    as_json: Json = False,
) -> None:
    """Teach the agent your documents or tools, or improve a model on TASKS from its own trajectories."""
    import sys
    from contextlib import redirect_stdout, suppress

    from weebill.training.improve import improve as run_rounds
    from weebill.ui.cli.terminal import Activity
    from weebill.ui.cli.training_report import show_improvement

    held: float | str | None = holdout
    with suppress(ValueError):
        held = None if holdout is None else float(holdout)
    arguments = asdict(each_round) | asdict(tuning) | spec.chosen
    if tasks is None and spec.has_tools:
        arguments.setdefault("approve", Activity().ask_approval)
    with redirect_stdout(sys.stderr):
        record = run_rounds(
            tasks,
            out=out,
            rounds=rounds,
            data=data,
            holdout=held,
            students=student or (),
            also=also or (),
            temperatures=[0, *(try_temperature or ())],
            **{name: value for name, value in arguments.items() if value is not None},
        )
    show_improvement(record, out, as_json)
