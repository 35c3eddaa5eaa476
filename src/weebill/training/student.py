"""The model that is being tuned, in PyTorch."""

import os
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from weebill.kernel.errors import InputError
from weebill.models.adapters import Adapter
from weebill.models.cores import sleeping_threads, usable_cores
from weebill.models.fetch import conversion_errors, safetensors_folder
from weebill.models.tuned import ADAPTER_FILE, path_of
from weebill.training.sequences import Encoder

DEFAULT_STUDENT = "HuggingFaceTB/SmolLM2-135M-Instruct"

_LARGEST_FULLY_TUNED = 500_000_000
_DEFAULT_RANK = 16


def require_extra() -> None:
    if not all(map(find_spec, ("torch", "transformers", "peft", "accelerate"))):
        raise InputError("Training needs more packages. Install them with: pip install 'weebill[train]'")


@dataclass
class Student:
    network: Any
    encoder: Encoder
    parameters: int
    lora_rank: int

    @property
    def learning_rate(self) -> float:
        """A default that suits a short run."""
        return 1e-3 if self.lora_rank else min(3e-4, 3e-4 * (135e6 / self.parameters) ** 0.5)


def _whole_weights(name: str, revision: str | None) -> Path:
    """For an adapter, those of its base."""
    if (path_of(name) / ADAPTER_FILE).is_file():
        with conversion_errors(name):
            adapter = Adapter.read(path_of(name))
        name, revision = adapter.base, adapter.revision
    return safetensors_folder(name, revision)


def load_encoder(name: str, revision: str | None) -> Encoder:
    """Raises InputError for a model that can't be a student."""
    folder = _whole_weights(name, revision)
    with sleeping_threads():
        # The model's own class may split text by a rule of its own, and the engine goes by tokenizer.json.
        tokenizers = import_module("transformers").PreTrainedTokenizerFast
    return Encoder(tokenizers.from_pretrained(folder))


def load_student(name: str, revision: str | None, lora_rank: int | None, seed: int) -> Student:
    """A rank of 0 tunes all weights but the embeddings, and None chooses by the model's size.

    An adapter is tuned further, at its own rank.
    """
    folder = _whole_weights(name, revision)
    with sleeping_threads():
        torch, transformers = import_module("torch"), import_module("transformers")
    if cores := usable_cores():
        torch.set_num_threads(max(cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1))
    torch.manual_seed(seed)
    transformers.utils.logging.disable_progress_bar()
    encoder = load_encoder(name, revision)
    from weebill.training.packing import ATTENTION
    from weebill.training.precision import fastest_type

    network = transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=fastest_type(), attn_implementation=ATTENTION
    )
    parameters = network.num_parameters()
    if (path_of(name) / ADAPTER_FILE).is_file():
        network = import_module("peft").PeftModel.from_pretrained(network, path_of(name), is_trainable=True)
        if lora_rank not in (None, rank := network.peft_config["default"].r):
            raise InputError(f"{name} is an adapter of rank {rank}, so lora can't be {lora_rank}.")
        return Student(network, encoder, parameters, rank)
    if lora_rank is None:
        lora_rank = _DEFAULT_RANK if parameters > _LARGEST_FULLY_TUNED else 0
    if lora_rank:
        peft = import_module("peft")
        config = peft.LoraConfig(
            r=lora_rank, lora_alpha=2 * lora_rank, target_modules="all-linear", task_type="CAUSAL_LM"
        )
        network = peft.get_peft_model(network, config)
        # An adapter fits only the very weights that it was tuned on. A hub's folder is named by its commit.
        is_local = folder == Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on "~$x")
        config = network.peft_config["default"]
        config.base_model_name_or_path = str(folder.resolve()) if is_local else name
        config.revision = None if is_local else folder.name
    else:
        # A fifth of a small model's weights, which a short run has little to teach.
        network.get_input_embeddings().requires_grad_(False)
        network.get_output_embeddings().requires_grad_(False)
    return Student(network, encoder, parameters, lora_rank)
