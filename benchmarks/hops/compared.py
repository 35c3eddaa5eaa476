"""The ReAct paper's four ways to answer, each tuned on the same questions: `python -m hops.compared OUT`.

An observation is the few words that a hop's reader found, where the paper's is the opening of a page. That
makes a demonstration short. There is no grammar, no search for the whole question and no checker.
"""

import argparse
import json
import random
import re
from dataclasses import replace
from pathlib import Path

from answers.fitting import DATA

from hops.report import RESULTS, share
from hops.sets import DOCUMENTS, questions, remember
from hops.trajectories import hotpotqa
from hops.tune import BASE
from weebill import load_model
from weebill.answer.hops.facts import read_facts, search_for_hop
from weebill.answer.hops.transcript import NOTHING, Line, request
from weebill.evaluation.metrics import exact_match, f1
from weebill.evaluation.statistics import paired_difference
from weebill.models.tuned import Manner
from weebill.search.documents import Documents
from weebill.training.dataset import Dataset, Target, TrainingExample
from weebill.training.tuning import Plan, tune

WAYS = ("standard", "cot", "act", "react")
MOST_STEPS, SKIPPED = 5, 300


def targets(way, question, hops):
    answer = f"Answer: {hops[-1].result}"
    if way == "act":
        hops = [Line("Search", "", each.argument, each.result) for each in hops]
    if way == "standard":
        return (Target(request(question, []), answer),)
    if way == "cot":  # The model writes the results too.
        return (Target(request(question, []), request(question, hops).prefill + answer),)
    written = [*(each.written for each in hops), answer]
    return tuple(Target(request(question, hops[:at]), each) for at, each in enumerate(written))


def tuned(way, count, out):
    """On the shortest of the labelled bridge questions. The comparisons' facts are not labelled."""
    bridges = [each for each in hotpotqa(DATA, random.Random(0)) if not each[3][-1].argument]
    examples = [
        TrainingExample(name, key, question, targets(way, question, lines[:-1]))
        for name, key, question, lines in sorted(bridges, key=lambda each: len(each[2]))[:count]
    ]
    plan = Plan(600, BASE, lora=12, learning_rate=1.2e-3, epochs=1)
    tuning = tune([Dataset(way, "hotpotqa", Manner(strategy=way), examples)], plan, out / way)
    print(way, tuning.training, flush=True)
    return load_model(out / way, context_size=1024)


def answered(model, source, question):
    """Without a source, the first reply is the only one."""
    lines = []
    for _ in range(MOST_STEPS):
        asked = replace(request(question, lines), max_tokens=48 if source else 128)
        reply = model.generate(asked).text.removeprefix(asked.prefill)
        if "Answer:" in reply or not source:
            return reply.partition("Answer:")[2].partition("\n")[0].strip()
        thought, _, argument = reply.partition("\n")[0].partition(": ")
        found = {f"#{number}": each.result for number, each in enumerate(lines, 1)}
        query = re.sub(r"#\d", lambda mark, found=found: found.get(mark[0], ""), argument)
        facts = read_facts(search_for_hop(source, query), "") if query.strip() else []
        lines.append(Line(thought, "", argument, facts[0].text if facts else NOTHING))
    return ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--demonstrations", type=int, default=160)
    parser.add_argument("--limit", type=int, default=50)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    remember(given.out / "outputs.db")
    source, rows = Documents(DOCUMENTS["hotpotqa"], embed=False).source, {}
    items = [each for each in questions("hotpotqa", "dev")[SKIPPED:] if each["type"] == "bridge"]
    for way in WAYS:
        model, rows[way] = tuned(way, given.demonstrations, given.out), []
        for item in items[: given.limit]:
            answer = answered(model, source if way in ("act", "react") else None, item["question"])
            scores = {
                "em": exact_match(answer, *item["answers"]),
                "f1": round(f1(answer, *item["answers"]), 3),
            }
            rows[way].append({"row": way, "id": item["id"], "answer": answer} | scores)
    lines = [json.dumps(row, separators=(",", ":")) + "\n" for own in rows.values() for row in own]
    RESULTS.with_name("hops-compared.jsonl").write_text("".join(lines))
    for way, own in rows.items():
        gain = paired_difference(*([row["f1"] for row in each] for each in (own, rows["react"])))
        print(way, *(share([row[key] for row in own]) for key in ("em", "f1")), "ReAct's F1 above it:", gain)


if __name__ == "__main__":
    main()
