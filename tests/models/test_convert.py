"""Converted weights against Transformers, which the models were published for."""

import json
import shutil
from pathlib import Path

import peft
import pytest
import torch
import transformers
from common import TINY
from huggingface_hub import hf_hub_download

from weebill import InputError, Message, Request, load_model
from weebill.models import convert
from weebill.models.locate import locate
from weebill.models.store import Entry

pytestmark = pytest.mark.model

TEXTS = [
    "What is the capital of France?",
    "Pi is 3.14159, or about 22/7.\n\n  def f(x):\n\treturn x**2",
    "Охридское озеро, 東京, naïve café 🙂 don't",
]

MULTIPLIERS = {
    "attention_multiplier": 0.4,
    "embedding_multiplier": 3.0,
    "residual_multiplier": 0.5,
    "logits_scaling": 0.5,
}
PARTICULARS = {
    "SmolLM3": {"num_hidden_layers": 4, "pad_token_id": 0, "bos_token_id": 1},
    "Granite": MULTIPLIERS,
    "GraniteMoeHybrid": MULTIPLIERS
    | {
        "layer_types": ["attention"] * 2,
        "num_local_experts": 0,
        "shared_intermediate_size": 128,
        "position_embedding_type": "rope",
    },
}


@pytest.fixture(scope="module")
def published(tiny):
    return Path(hf_hub_download(TINY, "config.json")).parent


@pytest.fixture
def make_model(published, tmp_path):
    """Saves a random two-layer model with the real tokenizer. Large weights make mistakes show."""

    def make(family="Llama", dtype=torch.float32, **tokenizer_config):
        torch.manual_seed(0)
        shape = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "vocab_size": 49152}
        heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 16}
        config = getattr(transformers, f"{family}Config")(
            **shape | heads | PARTICULARS.get(family, {}), initializer_range=0.2, eos_token_id=2
        )
        model = transformers.AutoModelForCausalLM.from_config(config).to(dtype)
        model.save_pretrained(tmp_path / "model", max_shard_size="10MB")
        shutil.copyfile(published / "tokenizer.json", tmp_path / "model" / "tokenizer.json")
        settings = json.loads((published / "tokenizer_config.json").read_bytes()) | tokenizer_config
        (tmp_path / "model" / "tokenizer_config.json").write_text(json.dumps(settings))
        return tmp_path / "model", model.float()

    return make


def test_the_same_token_ids_and_greedy_text(tiny, published):
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(published)
    reference = transformers.AutoModelForCausalLM.from_pretrained(published, dtype=torch.float32)
    for text in TEXTS:
        ids = tokenizer.apply_chat_template([{"role": "user", "content": text}], add_generation_prompt=True)
        assert tiny.prompt_tokens([Message("user", text)]) == ids["input_ids"]
    unquantised = load_model(f"{published}:F16")
    for text in (TEXTS[0], "Name the three primary colours."):
        ids = tiny.prompt_tokens([Message("user", text)])
        expected = reference.generate(torch.tensor([ids]), max_new_tokens=12, do_sample=False)[0, len(ids) :]
        # Eight bits may part from the reference where two tokens are close, so less is asked of them.
        for model, length in ((unquantised, 12), (tiny, 6)):
            generated = model.generate(Request((Message("user", text),), max_tokens=length)).text
            assert generated == tokenizer.decode(expected[:length], skip_special_tokens=True)


@pytest.mark.parametrize(
    ("family", "dtype"),
    [
        ("Llama", torch.float16),
        ("Qwen2", torch.float32),
        ("Qwen3", torch.bfloat16),
        ("SmolLM3", torch.float32),
        ("Granite", torch.float32),
        ("GraniteMoeHybrid", torch.float32),
    ],
)
def test_each_architecture_gives_the_same_probabilities(make_model, family, dtype):
    folder, reference = make_model(family, dtype)
    model, messages = load_model(f"{folder}:F32"), (Message("user", TEXTS[1]),)
    expected = (
        reference(torch.tensor([model.prompt_tokens(messages)])).logits[0, -1].log_softmax(-1).max().item()
    )
    assert model.generate(Request(messages, max_tokens=1, logprobs=True)).logprobs[0] == pytest.approx(
        expected, abs=0.03
    )


def test_a_template_without_a_system_role_that_opens_a_thinking_block(make_model):
    template = (
        "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no system role') }}{% endif %}"
        "[{{ m.role }}] {{ m.content }}\n{% endfor %}"
        "{% if add_generation_prompt %}[assistant] <think>\n{% endif %}"
    )
    model = load_model(make_model(chat_template=template)[0])
    tokens = model.prompt_tokens([Message("system", "RULES"), Message("user", "TASK")])
    prompt = model.engine.call("/detokenize", {"tokens": tokens})["content"]
    assert prompt.split() == ["[user]", "RULES", "TASK", "[assistant]", "<think>", "</think>"]


def test_a_folder_is_converted_once_and_again_when_it_changes(make_model):
    folder, _ = make_model()
    first = locate(str(folder))
    made = first.stat().st_mtime_ns
    four_bits = locate(f"{folder}:q4_0")
    assert (first.name, four_bits.name) == ("Q8_0.gguf", "Q4_0.gguf")
    assert four_bits.stat().st_size < first.stat().st_size
    assert locate(str(folder)).stat().st_mtime_ns == made
    make_model("Qwen2")
    assert locate(str(folder)).stat().st_mtime_ns != made
    assert not four_bits.exists()


def test_an_interrupted_conversion_leaves_no_model_behind(make_model, monkeypatch):
    folder, _ = make_model()

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(convert, "_interleave_halves", interrupt)
        locate(str(folder))
    assert list(Entry.of(str(folder)).folder.iterdir()) == []
    assert load_model(folder).count_tokens("one two") == 2


def test_what_cannot_be_converted_points_to_a_gguf_build(make_model):
    with pytest.raises(InputError, match=r"architecture is MistralForCausalLM.*GGUF build"):
        locate(str(make_model("Mistral")[0]))


def test_a_half_copied_weights_file_is_named_as_damaged(make_model):
    folder, _ = make_model()
    shard = min(folder.glob("*.safetensors"))
    shard.write_bytes(shard.read_bytes()[:5000])
    with pytest.raises(InputError, match="incomplete or damaged"):
        locate(str(folder))


def adapted(folder, reference, **options):
    config = peft.LoraConfig(
        r=4, lora_alpha=8, target_modules="all-linear", init_lora_weights=False, **options
    )
    network = peft.get_peft_model(reference, config)
    network.peft_config["default"].base_model_name_or_path = str(folder)
    network.save_pretrained(folder.parent / "adapter", save_embedding_layers=False)
    return folder.parent / "adapter", network


def test_an_adapter_is_merged_as_peft_applies_it_and_again_when_it_changes(make_model):
    for seed, family in enumerate(("Llama", "GraniteMoeHybrid")):
        folder, reference = make_model(family)
        torch.manual_seed(seed)
        adapter, network = adapted(folder, reference)
        model, messages = load_model(f"{adapter}:F32"), (Message("user", TEXTS[1]),)
        tokens = torch.tensor([model.prompt_tokens(messages)])
        expected = network(tokens).logits[0, -1].log_softmax(-1).max().item()
        with network.disable_adapter():
            unadapted = network(tokens).logits[0, -1].log_softmax(-1).max().item()
        (found,) = model.generate(Request(messages, max_tokens=1, logprobs=True)).logprobs
        assert found == pytest.approx(expected, abs=0.03)
        assert found != pytest.approx(unadapted, abs=0.03)


def test_an_adapter_that_is_no_plain_lora_or_does_not_fit_or_is_cut_short_is_refused(make_model):
    adapter, _ = adapted(*make_model(), use_dora=True)
    with pytest.raises(InputError, match="not a plain LoRA"):
        locate(str(adapter))
    adapter, _ = adapted(*make_model())
    settings = json.loads((adapter / "adapter_config.json").read_bytes())
    (adapter / "adapter_config.json").write_text(json.dumps(settings | {"base_model_name_or_path": TINY}))
    with pytest.raises(InputError, match="does not fit"):
        locate(str(adapter))
    (adapter / "adapter_model.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="incomplete or damaged"):
        locate(str(adapter))
