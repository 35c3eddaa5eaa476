"""Keep llama.cpp from applying a grammar with the vocabulary of a model that has been closed.

It keeps LLGuidance's tokenizer for the last vocabulary, which it knows only by its address in memory. The
next model is often loaded at that address, and then writes nonsense. So before a process loads another
model, an empty one that is never freed takes the place in that cache.
"""

from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from weebill.models.engine import Engine

_WIDTH = 32
_loads = count()


def forget_last_vocabulary() -> None:
    """Call it before each model is loaded."""
    if next(_loads):
        grammar = "%llguidance {}\nstart: /.+/"
        _empty_engine().call("/completion", {"prompt": [1], "n_predict": 1, "grammar": grammar})


@cache
def _empty_engine() -> Engine:
    import gguf  # Slow to import, and most processes load one model.
    import numpy as np

    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    with TemporaryDirectory() as folder:
        writer = gguf.GGUFWriter(file := Path(folder) / "empty.gguf", "llama")
        writer.add_context_length(_WIDTH)
        writer.add_embedding_length(_WIDTH)
        writer.add_feed_forward_length(_WIDTH)
        writer.add_block_count(1)
        writer.add_head_count(1)
        writer.add_layer_norm_rms_eps(1e-5)
        writer.add_tokenizer_model("llama")
        writer.add_token_list(tokens)
        writer.add_token_types([gguf.TokenType.CONTROL] * 3 + [gguf.TokenType.BYTE] * 256)
        writer.add_tensor("token_embd.weight", np.zeros((len(tokens), _WIDTH), np.float32))
        for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
            writer.add_tensor(f"{name}.weight", np.zeros(_WIDTH, np.float32))
        for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
            writer.add_tensor(f"blk.0.{name}.weight", np.zeros((_WIDTH, _WIDTH), np.float32))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return Engine(file, _WIDTH, slots=1, shared=True, saves=None)
