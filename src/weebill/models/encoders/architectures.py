"""The graphs of BERT, RoBERTa and T5. Each reads one text at a time, so nothing is padded or masked."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto
from safetensors import safe_open

from weebill.models.encoders.graph import Graph, Weights

Config = Mapping[str, Any]
Read = Callable[[str], Weights]

_IDS = (TensorProto.INT64, 2)


def write_graph(folder: Path, file: Path) -> None:
    """The matrices are written beside `file`, with the extension `.data`."""
    config = json.loads((folder / "config.json").read_bytes())
    if config["model_type"] not in ("bert", "roberta", "xlm-roberta", "t5"):
        raise ValueError(f"its architecture is {config['model_type']}")
    with (
        safe_open(folder / "model.safetensors", "np") as stored,
        file.with_suffix(".data").open("wb") as data,
    ):
        names = {re.sub(r"^(ro)?berta?\.", "", name): name for name in stored.keys()}  # noqa: SIM118

        def read(name: str) -> Weights:
            return np.asarray(stored.get_tensor(names[name]), dtype=np.float32)

        graph = Graph(data)
        if config["model_type"] == "t5":
            inputs = dict.fromkeys(("ids", "buckets", "written", "written_buckets"), _IDS)
            graph.save(file, inputs, [_T5(graph, config, read).log_probabilities()])
        else:
            inputs = dict.fromkeys(("ids", "places", "segments"), _IDS)
            graph.save(file, inputs, _Bert(graph, config, read).outputs())


class _Bert:
    def __init__(self, graph: Graph, config: Config, read: Read) -> None:
        self._graph, self._config, self._read = graph, config, read

    def outputs(self) -> list[str]:
        """A score for the text, or each token's state, or two scores for each token and its state midway."""
        graph, is_bert = self._graph, self._config["model_type"] == "bert"
        words = graph.rows(self._read("embeddings.word_embeddings.weight"), "ids")
        # RoBERTa counts places from 2, and has one segment.
        place_table = self._read("embeddings.position_embeddings.weight")[0 if is_bert else 2 :]
        segment_table = np.resize(
            self._read("embeddings.token_type_embeddings.weight"), (2, place_table.shape[1])
        )
        where = graph.op(
            "Add", graph.op("Gather", place_table, "places"), graph.op("Gather", segment_table, "segments")
        )
        states = self._normed("embeddings", words, where)
        head, layers = self._config["architectures"][0], self._config["num_hidden_layers"]
        classifies = head.endswith("ForSequenceClassification")
        for number in range(layers):
            if number == layers // 2:  # The later layers keep little but what the head needs.
                midway = states
            states = self._layer(f"encoder.layer.{number}", states, classifies and number == layers - 1)
        if classifies:
            pooler, last = (
                ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
            )
            return [self._exact(last, graph.op("Tanh", self._exact(pooler, states)))]
        return (
            [self._exact("qa_outputs", states), midway] if head.endswith("ForQuestionAnswering") else [states]
        )

    def _layer(self, name: str, states: str, first_only: bool) -> str:
        graph = self._graph
        keys, values = (self._linear(f"{name}.attention.self.{part}", states) for part in ("key", "value"))
        if first_only:
            states = graph.op("Gather", states, [0], axis=1)
        queries = self._linear(f"{name}.attention.self.query", states)
        heads = self._config["num_attention_heads"]
        attended = graph.fused("MultiHeadAttention", queries, keys, values, num_heads=heads)
        states = self._normed(
            f"{name}.attention.output", states, self._linear(f"{name}.attention.output.dense", attended)
        )
        widened = graph.fused("FastGelu", self._linear(f"{name}.intermediate.dense", states))
        return self._normed(f"{name}.output", states, self._linear(f"{name}.output.dense", widened))

    def _linear(self, name: str, states: str) -> str:
        return self._graph.linear(states, self._read(f"{name}.weight"), self._read(f"{name}.bias"))

    def _exact(self, name: str, states: str) -> str:
        product = self._graph.op("MatMul", states, self._read(f"{name}.weight").T)
        return self._graph.op("Add", product, self._read(f"{name}.bias"))

    def _normed(self, name: str, states: str, added: str) -> str:
        scale, shift = (self._read(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        summed = self._graph.op("Add", states, added)
        return self._graph.op(
            "LayerNormalization", summed, scale, shift, epsilon=self._config["layer_norm_eps"]
        )


class _T5:
    """It scores replies and writes none. Several replies are joined end to end, and kept apart by a mask."""

    def __init__(self, graph: Graph, config: Config, read: Read) -> None:
        self._graph, self._config, self._read = graph, config, read

    def log_probabilities(self) -> str:
        """Of each token that could follow each written one."""
        graph = self._graph
        both = graph.rows(self._read("shared.weight"), graph.op("Concat", "ids", "written", axis=1))
        length = graph.op("Shape", "ids", start=1)
        source = self._stack("encoder", graph.op("Slice", both, [0], length, [1]), "buckets", None)
        written = graph.op("Slice", both, length, [1 << 30], [1])
        states = self._stack("decoder", written, "written_buckets", source)
        return graph.op("LogSoftmax", graph.linear(states, self._read("lm_head.weight")))

    def _stack(self, side: str, states: str, buckets: str, source: str | None) -> str:
        graph = self._graph
        table = self._read(f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight")
        masked = np.vstack([table, np.full_like(table[:1], -1e9)])  # Bucket -1 can't be seen.
        bias = graph.op("Unsqueeze", graph.op("Gather", masked.T, buckets, axis=1), [0])
        for number in range(self._config["num_decoder_layers" if source else "num_layers"]):
            block = f"{side}.block.{number}.layer"
            normed = self._normed(f"{block}.0.layer_norm", states)
            states = graph.op(
                "Add", states, self._attention(f"{block}.0.SelfAttention", normed, normed, bias)
            )
            if source:
                normed = self._normed(f"{block}.1.layer_norm", states)
                states = graph.op(
                    "Add", states, self._attention(f"{block}.1.EncDecAttention", normed, source, "")
                )
            last = f"{block}.{2 if source else 1}"
            normed = self._normed(f"{last}.layer_norm", states)
            gate, up = (self._linear(f"{last}.DenseReluDense.wi_{part}", normed) for part in (0, 1))
            widened = graph.op("Mul", graph.fused("FastGelu", gate), up)
            states = graph.op("Add", states, self._linear(f"{last}.DenseReluDense.wo", widened))
        return self._normed(f"{side}.final_layer_norm", states)

    def _attention(self, name: str, states: str, over: str, bias: str) -> str:
        parts = (
            self._linear(f"{name}.q", states),
            self._linear(f"{name}.k", over),
            self._linear(f"{name}.v", over),
        )
        heads = self._config["num_heads"]
        attended = self._graph.fused("MultiHeadAttention", *parts, "", "", bias, num_heads=heads, scale=1.0)
        return self._linear(f"{name}.o", attended)

    def _linear(self, name: str, states: str) -> str:
        return self._graph.linear(states, self._read(f"{name}.weight"))

    def _normed(self, name: str, states: str) -> str:
        epsilon = self._config["layer_norm_epsilon"]
        return self._graph.op(
            "SimplifiedLayerNormalization", states, self._read(f"{name}.weight"), epsilon=epsilon
        )
