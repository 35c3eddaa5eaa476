"""Run folders written directly, so that a test controls every score."""

import json

from typer.testing import CliRunner

from weebill.ui.cli import app


def episode(number, **fields):
    usage = {"prompt_tokens": 90, "completion_tokens": 10, "seconds": 2.0}
    usual = {"id": f"q{number}", "task": f"Question {number}?", "strategy": "rag", "model": "tiny"}
    return {**usual, "answer": "Oslo", "expected": ["Oslo"], "end": "finished", "usage": usage, **fields}


def write_run(folder, episodes, **settings):
    folder.mkdir(parents=True)
    (folder / "run.json").write_text(
        json.dumps({"format": 1, "strategy": "rag", "model": "tiny", **settings})
    )
    (folder / "episodes.jsonl").write_text("".join(json.dumps(each) + "\n" for each in episodes))
    return folder


def weebill(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))
