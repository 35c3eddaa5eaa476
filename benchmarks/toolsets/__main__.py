"""Run the default agent on tool sets. See README.md."""

import argparse
import json
import resource
import time
from importlib import import_module
from pathlib import Path
from statistics import median

from toolsets.cases import faults
from weebill import Agent, improve
from weebill.evaluation.statistics import interval


def played(agent, case, tools, faults=faults):
    history, proposed = [], []
    for request in case.after:
        history.append(agent.run(request, history, approve=lambda action: True))
    started = time.process_time()
    episode = agent.run(
        case.request, history, approve=lambda action: proposed.append(action) or case.approved
    )
    return {
        "kind": case.kind,
        "request": case.request,
        "calls": [
            [step.action.tool, step.action.arguments, *filter(None, [step.error])]
            for step in episode.steps
            if step.action and step.action.tool != "finish"
        ],
        "answer": episode.answer,
        "draft": episode.draft,
        "end": episode.end,
        "faults": faults(case, episode, proposed, tools),
        "cpu_seconds": round(time.process_time() - started, 2),
    }


def taught(options, name, tools):
    """It sees the tools, and none of the requests."""
    folder, started = options.teach / name, time.process_time()
    record = improve(
        out=folder, tools=tools, model=options.model, minutes=options.minutes, approve=lambda action: True
    )
    before, after = (f"{each.score.mean:.0%}" for each in record.rounds)
    print(
        f"{name}: taught in {time.process_time() - started:.0f} CPU s, from {before} to {after} on "
        f"{record.rounds[1].n} tasks of its own. {' '.join(record.notes)}"
    )
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--teach", type=Path, help="teach it each set first, in a folder under this one")
    parser.add_argument("--minutes", type=float, default=60, help="for the teaching of each set")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    with options.out.open("w") as out:
        for name in options.sets:
            module, rows = import_module(f"toolsets.{name}"), []
            model = taught(options, name, module.TOOLS) if options.teach else options.model
            about = {"set": name} | ({"taught": True} if options.teach else {})
            with Agent(model, tools=module.TOOLS) as agent:
                for case in module.CASES:
                    rows.append(played(agent, case, module.TOOLS, getattr(module, "faults", faults)))
                    print(json.dumps(about | rows[-1], ensure_ascii=False), file=out, flush=True)
            right = [float(not row["faults"]) for row in rows]
            wrong = sum(any(fault.startswith("wrong effect") for fault in row["faults"]) for row in rows)
            print(
                f"{name}: {sum(right):.0f} of {len(rows)} right ({interval(right).low:.0%} to "
                f"{interval(right).high:.0%}), {wrong} with a wrong side effect, "
                f"median {median(row['cpu_seconds'] for row in rows):.1f} CPU s"
            )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
