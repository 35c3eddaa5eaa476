"""Each kind of network is tuned, merged and exported, and the engine then does what was taught."""

import json
import shutil
from pathlib import Path

import pytest
from common import ROOT
from signals import Signalman, Signals

from weebill import evaluate, train
from weebill.training.mixture import check_export

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TOKENIZER = ROOT / "tests" / "fixtures" / "written-by-0.1.0" / "base"
SHAPE = {"hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 2, "num_key_value_heads": 1}
FAMILIES = {
    "smollm3": {"num_hidden_layers": 4},
    "granitemoehybrid": {
        "num_hidden_layers": 2,
        "layer_types": ["attention"] * 2,
        "num_local_experts": 0,
        "mamba_n_heads": 1,
        "shared_intermediate_size": 64,
        "position_embedding_type": "rope",
        "attention_multiplier": 0.2,
        "embedding_multiplier": 0.5,
        "residual_multiplier": 0.5,
        "logits_scaling": 0.25,
    },
}


@pytest.mark.parametrize(
    ("family", "lora"), [("granitemoehybrid", 0), ("granitemoehybrid", 8), ("smollm3", 8)]
)
def test_a_random_network_learns_and_its_files_are_private(tmp_path, monkeypatch, family, lora):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(TOKENIZER, "base")
    words = {"vocab_size": len(json.loads(Path("base/tokenizer.json").read_bytes())["model"]["vocab"])}
    words |= {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "tie_word_embeddings": True}
    config = transformers.AutoConfig.for_model(
        family, initializer_range=0.2, **SHAPE, **words, **FAMILIES[family]
    )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained("base")
    terse = {"terse": True, "list_actions": False, "reiterate": False, "limit": 2}
    run, export = evaluate(Signals, out="run", model=Signalman(), **terse).folder, tmp_path / "mixture.jsonl"
    out = tmp_path / "tuned"
    train(run, model="base", out=out, lora=lora, minutes=5, epochs=400, learning_rate=0.005, export=export)

    monkeypatch.chdir(out)  # An adapter finds its base from anywhere.
    for model in (out, *out.glob("adapter")):
        summary = evaluate(Signals, out=tmp_path / f"after-{model.name}", model=model, limit=2).summary
        assert summary["metrics"]["success"]["mean"] == 1
    assert (out / "adapter").exists() == bool(lora)
    assert not [
        each for each in (out, export, *filter(Path.is_file, out.rglob("*"))) if each.stat().st_mode & 0o77
    ]
    check_export(export)
    for tokenizer in (
        transformers.AutoTokenizer.from_pretrained(out).backend_tokenizer.to_str(),
        (out / "tokenizer.json").read_text(),
    ):
        assert "Digits" in str(json.loads(tokenizer)["pre_tokenizer"])
