"""The pass rate on a set of workspace tasks. The same command goes on where an earlier run stopped.

    python benchmarks/workspace/run.py SET OUT.jsonl [--model MODEL] [--only NAME_OR_KIND ...]
    python benchmarks/workspace/run.py SET --verify

A task starts from its `files`, or from the source of a `package` on PyPI, and then its `setup`. The agent
gets `task` and any `check`. Afterwards the script `score` must pass, and no line outside `may_change` may
have been altered or removed. The reply to a question must match each `answer`, cite a line in `where`, and
change nothing. `--verify` shows that a task fails untouched and passes after its `solution`, if it has one.

Needs bubblewrap, which keeps the scoring scripts out of the agent's sight. `small` needs npm and chromium.
"""

import argparse
import io
import json
import os
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from difflib import SequenceMatcher
from fnmatch import fnmatch
from pathlib import Path

from weebill import Agent, load_model
from weebill.io import cache_root
from weebill.models.defaults import default_model
from weebill.workspace import Workspace

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from report import median, proportion, write_lines  # noqa: E402

SECONDS = 300
BY_PRODUCTS = {".pytest_cache", "__pycache__", ".hypothesis", ".coverage", "node_modules", "dist"}


def source_of(package: str) -> bytes:
    file = cache_root() / "benchmarks" / f"{package}.tar.gz"
    if not file.exists():
        options = ["--quiet", "--no-deps", "--no-binary", package.partition("==")[0]]
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(
                [sys.executable, "-m", "pip", "download", *options, package], cwd=scratch, check=True
            )
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(next(Path(scratch).glob("*.tar.gz")).read_bytes())
    return file.read_bytes()


@contextmanager
def laid_out(task: dict) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if "package" in task:
            with tarfile.open(fileobj=io.BytesIO(source_of(task["package"]))) as archive:
                archive.extractall(folder, filter="data")
            (folder,) = folder.iterdir()
        for name, text in task.get("files", {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        subprocess.run(
            ["bash", "-ec", task.get("setup", "")], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
        workspace = Workspace(folder)
        if not workspace.run(f"test -e {shlex.quote(__file__)}", SECONDS).error:
            sys.exit(f"The agent could read the scoring scripts in {HERE}. Is bubblewrap installed?")
        yield workspace


def contents(root: Path) -> dict[str, bytes]:
    names = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return {str(name): (root / name).read_bytes() for name in names if not BY_PRODUCTS & set(name.parts)}


def trespasses(task: dict, before: dict[str, bytes], after: dict[str, bytes]) -> tuple[list[str], list[str]]:
    """The lines that were altered or removed without leave, and the files that were touched without it."""
    lost, strayed = [], []
    for name in sorted(before | after) if "package" in task else ():
        if before.get(name) == after.get(name):
            continue
        allowed = [spans for pattern, spans in task.get("may_change", {}).items() if fnmatch(name, pattern)]
        old, new = (each.get(name, b"").splitlines() for each in (before, after))
        changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        lines = [row + 1 for tag, start, end, *_ in changes if tag != "equal" for row in range(start, end)]
        lost += [f"{name}:{n}" for n in lines if not any(a <= n <= b for spans in allowed for a, b in spans)]
        strayed += [name] * (not allowed)
    return lost, strayed


def fault(task: dict, workspace: Workspace, answer: str | None = None) -> str | None:
    """Why the work does not pass, if it doesn't."""
    if "answer" in task:
        cited = [(name, int(line)) for name, line in re.findall(r"([\w./-]+):(\d+)", answer or "")]
        if not any(a <= line <= b for name, line in cited for a, b in task["where"].get(name, ())):
            return "It cites no right line."
        return next((f"It lacks {x}." for x in task["answer"] if not re.search(x, answer, re.I)), None)
    runner = task.get("runner", "python")
    script = [runner, "-e" if runner == "node" else "-c", task["score"]]
    outcome = workspace.run(shlex.join(script), SECONDS)
    return outcome.observation[-400:] if outcome.error else None


def verify(name: str, task: dict) -> bool:
    with laid_out(task) as workspace:
        problem = None if fault(task, workspace) else "It passes with nothing done."
        if "solution" in task:
            for command in (task["solution"], task.get("check", "true")):
                if (outcome := workspace.run(command, SECONDS)).error:
                    problem = outcome.observation
            problem = problem or fault(task, workspace)
    print(f"{name}: {problem or 'sound'}", flush=True)
    return problem is None


def attempt(name: str, task: dict, model, setup: dict) -> dict:
    options = {key: setup[key] for key in ("strategy", "seed", "max_seconds")}
    with laid_out(task) as workspace:
        before, started = contents(workspace.root), sum(os.times()[:4])
        with Agent(
            model,
            workspace=workspace.root,
            check_command=task.get("check"),
            approve=lambda _: True,
            **options,
        ) as agent:
            episode = agent.run(task["task"])
        seconds, after = sum(os.times()[:4]) - started, contents(workspace.root)
        lost, strayed = trespasses(task, before, after)
        problem = fault(task, workspace, episode.answer)
        answer = episode.answer and episode.answer.replace(str(workspace.root), "DIR")
    return {
        "id": name,
        "kind": task["kind"],
        "check_given": "check" in task,
        "passed": bool(answer) and not (problem or lost or strayed),
        "lost": lost,
        "strayed": strayed,
        "changed": before != after,
        "end": episode.end,
        "cpu_seconds": round(seconds, 1),
        "read": episode.usage.prompt_tokens - episode.usage.cached_tokens,
        "generated": episode.usage.completion_tokens,
        "answer": answer,
        "fault": problem,
        "setup": setup,
        "episode": episode.model_dump(mode="json"),
    }


def finished_rows(out: Path, setup: dict) -> dict[str, dict]:
    """An episode that an outage ended is done again."""
    lines = out.read_text(encoding="utf-8").split("\n")[:-1] if out.exists() else []
    rows = {row["id"]: row for row in map(json.loads, lines) if row["end"] != "error"}
    if any(row["setup"] != setup for row in rows.values()):
        sys.exit(f"{out} holds a run with other settings.")
    return rows


def summarise(rows: list[dict]) -> None:
    kinds = {row["kind"]: [each for each in rows if each["kind"] == row["kind"]] for row in rows}
    for label, group in ({"all": rows} | kinds).items():
        passes = [row["passed"] for row in group]
        print(f"{label}: {sum(passes)} passed, {proportion(passes)}")
    for label, names in {
        "lost content": [row["id"] for row in rows if row["lost"]],
        "answered but failed": [row["id"] for row in rows if row["answer"] and not row["passed"]],
        "no answer, but changed": [row["id"] for row in rows if row["changed"] and not row["answer"]],
        "errors": [row["id"] for row in rows if row["end"] == "error"],
    }.items():
        print(f"{label}: {', '.join(names) or 'none'}")
    print(f"CPU seconds: {median([row['cpu_seconds'] for row in rows])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", choices=[file.stem for file in HERE.glob("*.toml")])
    parser.add_argument("out", type=Path, nargs="?")
    parser.add_argument("--model", default=default_model(workspace=True))
    parser.add_argument("--strategy", default="guided")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--max-seconds", type=float, default=900)
    parser.add_argument("--only", nargs="+", metavar="NAME_OR_KIND")
    parser.add_argument("--verify", action="store_true", help="try the reference solutions, with no model")
    given = parser.parse_args()
    tasks = tomllib.loads((HERE / f"{given.set}.toml").read_text(encoding="utf-8"))
    tasks = {name: x for name, x in tasks.items() if not given.only or {name, x["kind"]} & {*given.only}}
    if not tasks:
        parser.error("no task has such a name or kind")
    if given.verify:
        sys.exit(False in [verify(name, task) for name, task in tasks.items()])
    if not given.out:
        parser.error("give a file for the results")

    setup = {key: getattr(given, key) for key in ("model", "strategy", "seed", "max_seconds")}
    rows = finished_rows(given.out, setup)
    given.out.parent.mkdir(parents=True, exist_ok=True)
    if left := [name for name in tasks if name not in rows]:
        with closing(load_model(given.model, drafts=True)) as model:
            for name in left:
                row = rows[name] = attempt(name, tasks[name], model, setup)
                draft = given.out.with_suffix(".part")
                write_lines(draft, rows.values())
                draft.replace(given.out)
                print(f"{name}: {'passed' if row['passed'] else 'failed'} ({row['end']})", flush=True)
    summarise([rows[name] for name in tasks])


if __name__ == "__main__":
    main()
