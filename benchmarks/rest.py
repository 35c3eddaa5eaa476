"""The experiment of "ReST meets ReAct" on the default agent: `python -m rest OUT`. It can be resumed.

The planner learns from its own plans for HotpotQA train questions that neither it nor the checker has seen.
No label decides what is learnt. The labels then score the ranker, and each round's model answers Bamboogle.
The teacher is what makes the training data: several sampled trajectories, of which the ranker picks one.
"""

import argparse
import json
import logging
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from answers.fitting import DATA, records
from hops.sets import DOCUMENTS, questions, remember
from report import proportion, write_lines

import weebill
from weebill.evaluation.statistics import paired_difference
from weebill.training.selection import Trajectory, ranked, select

UNSEEN, TRAJECTORIES, ROUNDS = slice(250, 400), 3, 2
QUOTER, AGENT = "weebill:quoter", {"embed": False, "decline_above": 1}


def written(items, file):
    file.write_text("".join(json.dumps(each) + "\n" for each in items), encoding="utf-8")
    return file


def improve(out, count, held_out):
    fitted = {each["question"] for each in records(DATA / "hotpotqa_evidence/train.jsonl")}
    unseen = [each for each in questions("hotpotqa", "train")[UNSEEN] if each["question"] not in fitted]
    weebill.improve(
        written(unseen[:count], out / "tasks.jsonl"),
        holdout=written(unseen[-held_out:], out / "held-out.jsonl"),
        out=out / "improved",
        model=QUOTER,
        docs=DOCUMENTS["hotpotqa"],
        labels=False,
        trajectories=TRAJECTORIES,
        rounds=ROUNDS,
        minutes=60,
        **AGENT,
    )


def bamboogle(out, name, model, limit, **options):
    tasks = written(questions("bamboogle", "dev"), out / "bamboogle.jsonl")
    docs = DOCUMENTS["bamboogle"]
    return weebill.evaluate(tasks, docs=docs, model=model, out=out / name, limit=limit, **AGENT, **options)


def choices(runs):
    """For each task, whether each way of choosing among its trajectories gets it right."""
    right, by_task = {}, defaultdict(list)
    for number, run in enumerate(runs):
        for episode in run.episodes:
            by_task[episode.id].append(each := Trajectory.of(number, episode, labels=False))
            right[each] = episode.scores["right"]
    for task, own in by_task.items():
        answers = [each.answer for each in own]
        shares = [answers.count(each.answer) * (each.answer is not None) for each in own]
        kept = select(own, 1, 1)
        yield {
            "id": task,
            "chance": round(fmean(right[each] for each in own), 3),
            "agreement": round(
                fmean(right[a] for a, b in zip(own, shares, strict=True) if b == max(shares)), 3
            ),
            "checker": right[max(own, key=lambda each: each.confidence * (each.answer is not None))],
            "ranker": right[ranked(own)[0]],
            "kept": right[kept[0]] if kept else None,
        }


def gain(before, after):
    found = paired_difference(before, after)
    return f"{found.mean:+.1%} ({found.low:.1%} to {found.high:.1%})"


def report_ranker(name, rows):
    mixed = [each for each in rows if 0 < each["chance"] < 1]
    chance, kept = [each["chance"] for each in mixed], [e["kept"] for e in rows if e["kept"] is not None]
    print(f"{name}: {fmean(each['chance'] for each in rows):.1%} right, of those kept {proportion(kept)}")
    print(f"  {len(mixed)} of {len(rows)} tasks have right and wrong ones. Chance {fmean(chance):.1%}")
    for way in ("agreement", "checker", "ranker"):
        picks = [each[way] for each in mixed]
        print(f"  {way} {fmean(picks):.1%}: {gain(chance, picks)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--tasks", type=int, default=40)
    parser.add_argument("--held-out", type=int, default=10)
    parser.add_argument("--questions", type=int, default=125, help="how many of Bamboogle's")
    parser.add_argument("--teacher", type=int, default=125, help="how many of them the teacher answers")
    parser.add_argument("--remember", type=Path, help="keeps the models' outputs")
    given = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("weebill").setLevel(logging.INFO)
    (out := given.out).mkdir(parents=True, exist_ok=True)
    if given.remember:
        remember(given.remember)

    improve(out, given.tasks, given.held_out)
    grown = list(choices(map(weebill.load_run, sorted(out.glob("improved/round-*/grow-*")))))
    report_ranker("HotpotQA", grown)
    rows, scores = [{"row": "grown"} | each for each in grown], []
    for number in range(ROUNDS + 1):
        model = out / f"improved/round-{number}/model" if number else QUOTER
        episodes = bamboogle(out, f"round-{number}", model, given.questions).episodes
        scores.append({each.id: each.scores["right"] for each in episodes})
        rows += [{"row": f"round {number}", "id": key, "right": each} for key, each in scores[-1].items()]
        first, last = ([each[key] for key in scores[0]] for each in (scores[0], scores[-1]))
        print(f"Bamboogle, round {number}: {proportion(last)}, {gain(first, last)}", flush=True)
    if given.teacher:
        sampled = [
            bamboogle(out, f"teacher-{seed}", QUOTER, given.teacher, temperature=0.7, seed=seed)
            for seed in range(TRAJECTORIES)
        ]
        report_ranker("Bamboogle", taught := list(choices(sampled)))
        report_ranker("Both", grown + taught)
        teacher, student = [each["ranker"] for each in taught], [scores[-1][each["id"]] for each in taught]
        print(f"Teacher {proportion(teacher)}, student {proportion(student)}: {gain(teacher, student)}")
        rows += [{"row": "teacher"} | each for each in taught]
    write_lines(out / "rest.jsonl", rows)


if __name__ == "__main__":
    main()
