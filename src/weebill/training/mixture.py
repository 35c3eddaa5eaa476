"""The training data as JSON Lines that TRL reads."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from weebill.evaluation.output_file import check_output, write_output
from weebill.training.dataset import TrainingExample
from weebill.training.sequences import Encoder

# Users' own data has the same two fields. The tab, which JSON ignores, tells an export from it.
_ROW_OPENING = '{\t"prompt": '


def check_export(file: Path) -> None:
    check_output(file, "export", _ROW_OPENING)


def write_mixture(examples: Iterable[TrainingExample], encoder: Encoder, file: Path) -> None:
    """A row for each step. TRL puts the loss on `completion`, and adds the end token itself."""
    rows = (
        f"{_ROW_OPENING}{json.dumps(encoder.prompt(target.request))}, "
        f'"completion": {json.dumps(encoder.text(target.text))}}}\n'
        for example in examples
        for target in example.targets
    )
    with suppress(OSError):  # Writing says what is wrong.
        file.parent.mkdir(parents=True, exist_ok=True)
    write_output(file, "export", _ROW_OPENING, rows)
