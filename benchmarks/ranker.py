"""How often the ranker of an `improve` folder chose a sound step, against chance and against perplexity.

python benchmarks/ranker.py FOLDER [--out FILE.jsonl]

The folder's tasks are HotpotQA train questions. Their labels, which the ranker never saw, say which
candidates are sound, and only the steps that have both kinds count:

- a search finds a supporting page that was not shown yet, and a stop comes when all were shown;
- a note cites a supporting page, or says that nothing is useful when no result is from one;
- a draft, or what a check leaves of it, holds the reference.
"""

import argparse
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from report import proportion, write_lines

from weebill import Episode, Step, load_run
from weebill.evaluation.statistics import paired_difference
from weebill.evaluation.tasks import Item, load_tasks
from weebill.kernel.answers import contains
from weebill.kernel.episode import Action
from weebill.research.replies import read_step
from weebill.research.snippets import Snippet, Snippets
from weebill.search.index import DocumentIndex


def is_sound(action: Action, earlier: Sequence[Step], item: Item, index: DocumentIndex) -> bool:
    snippets, wanted = Snippets(index, item.question), set(item.supporting_titles)
    found, draft = [], ""
    for step in earlier:
        if step.action and not step.error:
            draft = step.action.arguments.get("answer", draft)
            if step.action.tool == "search":
                found = snippets.search(step.action.arguments["query"])
    missing = wanted - titles(snippets.shown)
    match action.tool:
        case "search":
            return bool(missing & titles(snippets.search(action.arguments["query"])))
        case "stop":
            return not missing
        case "summarise":
            cited = [each for each in found if each.number in action.arguments["selected"]]
            return bool(wanted & titles(cited)) if cited else not wanted & titles(found)
    return any(contains(action.arguments.get("answer", draft), each) for each in item.answers)


def titles(snippets: Sequence[Snippet]) -> set[str | None]:
    return {quoted.title for each in snippets for quoted in each.quotes}


def decisive(episode: Episode, number: int, winner: int, item: Item, index: DocumentIndex) -> dict | None:
    step = episode.steps[number]
    shown = {
        each.tidied or each.reply: each
        for each in step.candidates
        if not each.error and each.supported is not False
    }
    sound = {
        reply: is_sound(action, episode.steps[:number], item, index)
        for reply in shown
        if (action := read_step(step.kind, reply, False, ()).action)
    }
    if len(set(sound.values())) < 2:
        return None
    chosen = step.candidates[winner]
    return {
        "chance": round(fmean(sound.values()), 3),
        "perplexity": int(sound[min(shown, key=lambda reply: shown[reply].perplexity)]),
        "ranker": int(sound[chosen.tidied or chosen.reply]),
    }


def rows(folder: Path, data: Path) -> Iterator[dict]:
    items = {each.id: each for each in load_tasks("hotpotqa", data, split="train").items}
    with DocumentIndex.open([data / "corpus.jsonl.gz"]) as index:
        for line in (folder / "rankings.jsonl").read_text().split("\n")[1:]:
            choice = json.loads(line)
            run, task, number = choice["step"].split()
            (episode,) = load_run(folder / run).episodes.with_ids([task])
            if scores := decisive(episode, int(number), choice["winner"], items[task], index):
                yield {"step": choice["step"], "kind": episode.steps[int(number)].kind} | scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    found = list(rows(options.folder, Path(os.environ["DATA"], "hotpotqa")))
    write_lines(options.out, found)
    chance = [each["chance"] for each in found]
    print(f"chance {fmean(chance):.1%}")
    for name in ("ranker", "perplexity"):
        picks = [each[name] for each in found]
        gain = paired_difference(chance, picks)
        print(f"{name} {proportion(picks)}: {gain.mean:+.1%} ({gain.low:.1%} to {gain.high:.1%})")


if __name__ == "__main__":
    main()
