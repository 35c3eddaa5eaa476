"""Copy a Hugging Face tokenizer and chat template into a GGUF file."""

import json
from pathlib import Path
from typing import Any

import gguf

_WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|"
_MARKS = r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"

# llama.cpp knows each way of splitting text by a name. A wrong name would change the token ids silently.
_PRE_TOKENIZERS: dict[tuple[str, ...], str] = {
    ("Digits", "ByteLevel"): "smollm",
    ("ByteLevel",): "gpt-2",
    (_WORDS + r"\p{N}" + _MARKS, "ByteLevel"): "qwen2",
    (_WORDS + r"\p{N}{1,3}" + _MARKS, "ByteLevel"): "llama-bpe",
}


class UnconvertibleError(Exception):
    """The model uses something that the converter doesn't know. The message names it."""


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    """Add the tokenizer in `folder`, padded to the `size` rows of the embedding."""
    file = folder / "tokenizer.json"
    if not file.is_file():
        raise UnconvertibleError("it has no tokenizer.json")
    tokenizer = json.loads(file.read_bytes())
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_pre_tokenizer_name(tokenizer))

    entries = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer.get("added_tokens", []):
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        entries[added["id"]] = (added["content"], kind)
    tokens = [entries.get(number, (f"[PAD{number}]", gguf.TokenType.UNUSED)) for number in range(size)]
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])

    special = gguf.SpecialVocab(folder, load_merges=True, n_vocab=size)
    special.add_special_token.setdefault("bos", False)
    special.add_to_gguf(writer, quiet=True)


def _pre_tokenizer_name(tokenizer: dict[str, Any]) -> str:
    outer = tokenizer.get("pre_tokenizer") or {"type": "none"}
    stages = tuple(
        stage.get("pattern", {}).get("Regex", stage["type"]) for stage in outer.get("pretokenizers", [outer])
    )
    if tokenizer["model"].get("type", "BPE") != "BPE" or stages not in _PRE_TOKENIZERS:
        raise UnconvertibleError("its tokenizer is of an unknown kind")
    name = _PRE_TOKENIZERS[stages]
    # The two split alike, but Llama's takes a word that is in the vocabulary whole, without merging.
    return "dbrx" if name == "llama-bpe" and not tokenizer["model"].get("ignore_merges") else name
