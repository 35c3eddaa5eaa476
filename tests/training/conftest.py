import pytest
from common import TINY


@pytest.fixture(scope="session")
def stub(tmp_path_factory):
    """The 135M model cut to two layers: it tunes in seconds, and can do nothing until it has."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = tmp_path_factory.mktemp("stub")
    network = AutoModelForCausalLM.from_pretrained(TINY)
    network.model.layers, network.config.num_hidden_layers = network.model.layers[:2], 2
    network.save_pretrained(folder)
    AutoTokenizer.from_pretrained(TINY).save_pretrained(folder)
    return folder
