"""A tuned model's folder: Hugging Face files, a GGUF, a card, and weebill.json."""

import copy
import json
import shutil
from collections.abc import Collection
from pathlib import Path

from weebill.io import atomic_write, make_private, move_into_place
from weebill.models.convert import convert, default_quantisation
from weebill.models.quoter import QUOTER
from weebill.models.tuned import GGUF_FILE, TUNING_FILE, Tuning
from weebill.training.student import Student


def write_model(student: Student, tuning: Tuning, folder: Path) -> None:
    """The student is left as it is, so that it can train on."""
    import torch

    make_private(folder)
    network = copy.deepcopy(student.network).cpu()
    if student.lora_rank:
        network = network.to(torch.bfloat16)
        network.save_pretrained(folder / "adapter")
        (folder / "adapter" / "README.md").unlink(missing_ok=True)  # An empty form.
        network = copy.deepcopy(student.network).cpu().float().merge_and_unload()
    network.to(torch.bfloat16).save_pretrained(folder)
    student.encoder.tokenizer.save_pretrained(folder)
    convert(folder, folder / GGUF_FILE, default_quantisation(folder), lambda done, total: None)
    for file in filter(Path.is_file, [*folder.iterdir(), *folder.glob("adapter/*")]):
        move_into_place(file, file)  # The libraries neither sync their files nor keep them private.
    write_description(tuning, folder)


def copy_quoter(quoter: str, folder: Path, without: Collection[str]) -> None:
    """Begin a quoter's folder with all that another was taught, but for the parts that are taught anew."""
    make_private(folder)
    for part in () if quoter == QUOTER else Path(quoter).expanduser().iterdir():
        if part.name in without:
            continue
        if part.is_dir():
            shutil.copytree(part, folder / part.name, dirs_exist_ok=True)
        else:
            shutil.copy(part, folder)


def write_description(tuning: Tuning, folder: Path) -> None:
    """weebill.json comes last, because it is what makes the folder a finished model."""
    atomic_write(folder / "README.md", _card(tuning))
    if (folder / "adapter").is_dir():  # So that it is a model by itself.
        atomic_write(folder / "adapter" / TUNING_FILE, tuning.model_dump_json(indent=1))
    atomic_write(folder / TUNING_FILE, tuning.model_dump_json(indent=1))


def _card(tuning: Tuning) -> str:
    sections = {
        "Data": tuning.data,
        "Training": tuning.training,
        "The agent's defaults": tuning.manner.model_dump(),
        "Scores": tuning.scores,
    }
    return "\n".join(
        [
            "---\nlibrary_name: transformers\ntags: [weebill, agent]\n---\n",
            f"# A weebill `{tuning.manner.strategy}` agent\n",
            f"Tuned from {json.dumps(tuning.base)}, whose licence applies, as do those of the data.",
            f"Use the folder as weebill's `--model`, load it with Transformers, or run `{GGUF_FILE}`.",
            "`held_out` scores the next step of episodes that were kept out of training, not whole tasks.\n",
            *(
                f"## {name}\n\n```json\n{json.dumps(part, indent=1)}\n```\n"
                for name, part in sections.items()
            ),
        ]
    )
