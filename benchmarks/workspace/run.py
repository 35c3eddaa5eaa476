"""The pass rate on the workspace tasks. The same command goes on where an earlier run stopped.

    python benchmarks/workspace/run.py OUT.jsonl --model MODEL [--strategy NAME] [--only NAME_OR_KIND ...]
    python benchmarks/workspace/run.py --verify

Needs bubblewrap, which keeps the scoring scripts out of the agent's sight, and git, node, npm and chromium.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from weebill import Agent, load_model
from weebill.workspace import Workspace

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from report import proportion, write_lines  # noqa: E402

TASKS = tomllib.loads((HERE / "tasks.toml").read_text(encoding="utf-8"))
SECONDS = 300


@contextmanager
def laid_out(task: dict) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in task["files"].items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(text.encode())
        if "install" in task:
            subprocess.run(shlex.split(task["install"]), cwd=folder, check=True, stdout=subprocess.DEVNULL)
        workspace = Workspace(folder)
        if not workspace.run(f"test -e {shlex.quote(str(HERE / 'tasks.toml'))}", SECONDS).error:
            sys.exit(f"The agent could read the scoring scripts in {HERE}. Is bubblewrap installed?")
        yield workspace


def fault(task: dict, workspace: Workspace) -> str | None:
    """Why the workspace does not pass, if it doesn't."""
    runner = task.get("runner", "python3")
    script = [runner, "-e" if runner == "node" else "-c", task["score"]]
    outcome = workspace.run(shlex.join(script), SECONDS)
    return outcome.observation[-400:] if outcome.error else None


def verify(name: str) -> bool:
    task = TASKS[name]
    with laid_out(task) as workspace:
        problem = None if fault(task, workspace) else "It passes with nothing done."
        for command in (task["solution"], task.get("check", "true")):
            if (outcome := workspace.run(command, SECONDS)).error:
                problem = outcome.observation
        problem = problem or fault(task, workspace)
    print(f"{name}: {problem or 'fails before the solution, and passes after'}", flush=True)
    return problem is None


def attempt(name: str, model, setup: dict) -> dict:
    task = TASKS[name]
    check = task.get("check") if setup["checks"] else None
    options = {key: setup[key] for key in ("strategy", "seed", "max_steps", "max_seconds")}
    with laid_out(task) as workspace:
        with Agent(
            model, workspace=workspace.root, check_command=check, approve=lambda _: True, **options
        ) as agent:
            episode = agent.run(task["task"])
        problem = fault(task, workspace)
    result = {"id": name, "kind": task["kind"], "check_given": check is not None, "passed": problem is None}
    return result | {"fault": problem, "setup": setup, "episode": episode.model_dump(mode="json")}


def finished_rows(out: Path, setup: dict) -> dict[str, dict]:
    """An episode that an outage ended is done again."""
    lines = out.read_text(encoding="utf-8").split("\n")[:-1] if out.exists() else []
    rows = {row["id"]: row for row in map(json.loads, lines) if row["episode"]["end"] != "error"}
    if any(row["setup"] != setup for row in rows.values()):
        sys.exit(f"{out} holds a run with other settings.")
    return rows


def summarise(rows: list[dict]) -> None:
    scored = [row for row in rows if row["episode"]["end"] != "error"]
    groups = {"all": scored} | {
        row["kind"]: [r for r in scored if r["kind"] == row["kind"]] for row in scored
    }
    groups["with --check"] = [row for row in scored if row["check_given"]]
    groups["without --check"] = [row for row in scored if not row["check_given"]]
    for label, group in groups.items():
        if passes := [row["passed"] for row in group]:
            checked = sum(row["check_given"] for row in group)
            print(f"{label}: {sum(passes)} passed, {proportion(passes)}; {checked} had a --check")
    claimed = [row["id"] for row in scored if row["episode"]["answer"] and not row["passed"]]
    print(f"answered but failed: {', '.join(claimed) or 'none'}\nerrors: {len(rows) - len(scored)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path, nargs="?")
    parser.add_argument("--model")
    parser.add_argument("--strategy", default="guided")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--max-steps", type=int)
    parser.add_argument("--max-seconds", type=float, default=900)
    parser.add_argument("--no-checks", dest="checks", action="store_false", help="give no task its --check")
    parser.add_argument("--only", nargs="+", choices=sorted({*TASKS, *(t["kind"] for t in TASKS.values())}))
    parser.add_argument("--verify", action="store_true", help="try the reference solutions, with no model")
    given = parser.parse_args()
    names = [name for name, task in TASKS.items() if not given.only or {name, task["kind"]} & {*given.only}]
    if missing := [each for each in ("bwrap", "git", "node", "npm", "chromium") if not shutil.which(each)]:
        parser.error(f"install {', '.join(missing)}")
    if given.verify:
        sys.exit(False in [verify(name) for name in names])
    if not (given.out and given.model):
        parser.error("give a file for the results, and --model")

    setup = {
        key: getattr(given, key)
        for key in ("model", "strategy", "seed", "max_steps", "max_seconds", "checks")
    }
    rows = finished_rows(given.out, setup)
    given.out.parent.mkdir(parents=True, exist_ok=True)
    if left := [name for name in names if name not in rows]:
        with closing(load_model(given.model)) as model:
            for name in left:
                row = rows[name] = attempt(name, model, setup)
                draft = given.out.with_suffix(".part")
                write_lines(draft, rows.values())
                draft.replace(given.out)
                print(
                    f"{name}: {'passed' if row['passed'] else 'failed'} ({row['episode']['end']})", flush=True
                )
    summarise([rows[name] for name in names])


if __name__ == "__main__":
    main()
