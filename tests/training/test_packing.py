import random

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from weebill.training import packing  # noqa: E402
from weebill.training.precision import MasterWeights  # noqa: E402
from weebill.training.sequences import Sequence  # noqa: E402


def network(family, attention):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4, "num_key_value_heads": 2}
    if family == "granitemoehybrid":
        sizes |= {"layer_types": ["attention"] * 2, "num_local_experts": 0, "mamba_n_heads": 1}
        sizes |= {"position_embedding_type": "rope", "attention_multiplier": 0.1}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=50, pad_token_id=0, num_hidden_layers=2, initializer_range=0.3, **sizes
    )
    return transformers.AutoModelForCausalLM.from_config(config, attn_implementation=attention)


def sequence(size, opening=()):
    tokens = [*opening, *random.Random(size).choices(range(50), k=size - len(opening))]
    return Sequence(tokens, [0, size - 2, size - 1], [7, tokens[-1], 2], [1, 2])


@pytest.mark.parametrize("family", ["llama", "qwen2", "qwen3", "smollm3", "granite", "granitemoehybrid"])
def test_a_pack_has_the_losses_that_transformers_gives_each_sequence_alone(family):
    pack, stock = [sequence(size) for size in (9, 800, 30)], network(family, "sdpa")
    pack += [sequence(40, opening=pack[2].tokens[:12]), sequence(20, opening=pack[2].tokens[:20]), pack[0]]
    alone = [
        torch.nn.functional.cross_entropy(
            stock(torch.tensor([each.tokens])).logits[0, each.positions],
            torch.tensor(each.labels),
            reduction="none",
        )
        for each in pack
    ]
    together, steps = packing.losses(network(family, packing.ATTENTION), pack, torch.device("cpu"))
    assert torch.allclose(together, torch.cat(alone), atol=1e-3)
    assert len(steps) == 12


def test_a_shared_opening_is_computed_once_and_gives_the_same_gradients():
    pack = [sequence(size, opening=range(10)) for size in (14, 20, 25)]
    together, apart = (network("llama", packing.ATTENTION) for _ in range(2))
    read = []
    together.get_input_embeddings().register_forward_hook(lambda _, given, __: read.append(given[0].numel()))
    packing.losses(together, pack, torch.device("cpu"))[0].sum().backward()
    for each in pack:
        packing.losses(apart, [each], torch.device("cpu"))[0].sum().backward()
    assert read == [10 + 4 + 10 + 15]
    for one, other in zip(together.parameters(), apart.parameters(), strict=True):
        assert torch.allclose(one.grad, other.grad, atol=1e-3)


def test_packs_keep_every_sequence_and_a_long_one_goes_alone():
    found = packing.packs(map(sequence, (500, 400, 300, 2000, 10)))
    assert [[len(each.tokens) for each in pack] for pack in found] == [[500, 400], [300], [2000], [10]]


def test_steps_too_small_for_bfloat16_add_up():
    layer = torch.nn.Linear(1, 1, bias=False, dtype=torch.bfloat16)
    torch.nn.init.ones_(layer.weight)
    weights = MasterWeights(layer)
    optimizer = torch.optim.SGD(weights.by_name.values(), lr=0.001)
    for _ in range(125):
        layer.weight.sum().backward()
        weights.take_gradients()
        optimizer.step()
        weights.update_network()
    assert layer.weight.item() == 0.875
