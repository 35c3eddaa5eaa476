"""The page's teaching process with the real frame of `improve`, but a subject that learns nothing."""

import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from weebill import InputError
from weebill.kernel.episode import Proposal
from weebill.models.tuned import TUNING_FILE, Manner, Tuning
from weebill.training import teaching
from weebill.training.teaching.verdict import TAUGHT_MODEL, Attempt, conclude
from weebill.ui.web.teaching import process

GATE, LESSON = map(Path, sys.argv[1:])


def teach(course):
    marks = "".join(Path(each, "marks.jsonl").read_text() for each in course.also)
    texts = [file.read_text() for each in course.spec.docs for file in Path(each).iterdir()]
    first = course.stored("read", lambda: {"texts": texts, "marks": marks, "pid": os.getpid()})
    course.stage("Carrying on" if first["pid"] != os.getpid() else "Writing questions", 0.5)
    while not (GATE.exists() and (ending := GATE.read_text())):
        time.sleep(0.02)
    if ending == "ask, then refuse":
        assert course.spec.approve(Proposal(tool="survey", preview="It will call stock.")) is True
        raise InputError("There is too little text.")
    (model := course.folder / TAUGHT_MODEL).mkdir(parents=True)
    tuning = Tuning(base="weebill:quoter", manner=Manner(strategy="guided"))
    (model / TUNING_FILE).write_text(tuning.model_dump_json())
    before = [Attempt(f"<img src=x> {n}?", "Not found.", n < 2) for n in range(10)]
    after = [Attempt(each.task, "Purr.", True) for each in before] if ending == "better" else before
    return conclude(course, "weebill:quoter", before, after, 40)


teaching.documents = SimpleNamespace(fingerprint=lambda spec: "", teach=teach)
os.nice = lambda by: 0  # On a busy machine the tests would wait for it.
process.main(LESSON)
