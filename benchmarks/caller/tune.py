"""Tune the adapter. See README.md."""

import argparse
import logging
from pathlib import Path

from accelerate import Accelerator
from peft import load_peft_weights, set_peft_model_state_dict

from caller.examples import first_stage, second_stage, third_stage
from weebill import load_model
from weebill.kernel.spec import PROMPT_FORMAT
from weebill.models.tuned import Manner, Tuning
from weebill.training.export import write_model
from weebill.training.student import load_student
from weebill.training.trainer import Schedule, Trainer

BASE = "ibm-granite/granite-4.0-350m"
RANK = 8


def teach(student, examples, learning_rate, folder, kept=1):
    """One pass, of whose change to the weights the share `kept` stays. It goes on from a checkpoint."""
    folder.mkdir(parents=True, exist_ok=True)
    before = [(each, each.detach().clone()) for each in student.network.parameters() if each.requires_grad]
    schedule = Schedule(10**6, 1, learning_rate, batch_tokens=512, longest=4096, seed=0)
    trainer = Trainer(student, list(examples), schedule, Accelerator(cpu=True), folder)
    if trainer.share < 1:
        trainer.run(lambda: None)
    for weight, earlier in before:
        weight.data.lerp_(earlier, 1 - kept)
    progress = trainer.progress
    return {
        "learning_rate": learning_rate,
        "examples": progress.lessons,
        "steps": progress.steps,
        "kept": kept,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with toolrl.jsonl.xz and sealtools.jsonl.xz")
    parser.add_argument("out", type=Path)
    parser.add_argument("--start", help="an adapter that takes the place of the first stage")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("weebill").setLevel(logging.INFO)
    frame, student, stages = load_model(BASE).tool_frame, load_student(BASE, None, RANK, 0), {}
    if options.start:
        set_peft_model_state_dict(student.network, load_peft_weights(options.start))
    else:
        examples = first_stage(options.data, frame, student.encoder)
        stages["first_stage"] = teach(student, examples, 6e-4, options.out / "first")
    examples = second_stage(frame, student.encoder)
    stages["second_stage"] = teach(student, examples, 2.5e-4, options.out / "second", kept=0.5)
    stages["third_stage"] = teach(student, third_stage(frame), 5e-5, options.out / "third", kept=0.35)
    tuning = Tuning(prompt_format=PROMPT_FORMAT, base=BASE, manner=Manner(strategy="guided"), training=stages)
    write_model(student, tuning, options.out / "model")


if __name__ == "__main__":
    main()
