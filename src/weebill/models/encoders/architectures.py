"""Reads a model's folder, and writes its graph. It reads one text at a time, so nothing is padded."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from onnx import TensorProto
from safetensors import safe_open

from weebill.models.encoders.graph import Config, Graph, Read, Weights
from weebill.models.encoders.t5 import T5

_IDS, _STATES = (TensorProto.INT64, 2), (TensorProto.FLOAT, 3)


def write_graph(folder: Path, file: Path) -> None:
    with _opened(folder, file) as (graph, config, read):
        if config["model_type"] == "t5":
            inputs = dict.fromkeys(("ids", "buckets", "written", "written_buckets"), _IDS)
            graph.save(file, inputs, [T5(graph, config, read).scoring()])
        else:
            inputs = dict.fromkeys(("ids", "places", "segments"), _IDS)
            graph.save(file, inputs, _Bert(graph, config, read).outputs())


def write_halves(folder: Path, reading: Path, writing: Path) -> None:
    """A T5 that writes reads its prompt once, and then takes a step for each token."""
    with _opened(folder, reading) as (graph, config, read):
        graph.save(reading, {"ids": _IDS, "buckets": _IDS}, [T5(graph, config, read).reading()])
    with _opened(folder, writing) as (graph, config, read):
        inputs = {"written": _IDS, "written_buckets": _IDS, "prompt": _STATES, "past": _STATES}
        graph.save(writing, inputs, T5(graph, config, read).writing())


@contextmanager
def _opened(folder: Path, file: Path) -> Iterator[tuple[Graph, Config, Read]]:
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

        yield Graph(data), config, read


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
        weight, bias = self._read(f"{name}.weight"), self._read(f"{name}.bias")
        # An embedder averages its tokens, and so loses little. Only the widened states have high peaks.
        is_quick = self._config["architectures"][0].endswith("Model") and weight.shape[1] <= weight.shape[0]
        return (self._graph.quick_linear if is_quick else self._graph.linear)(states, weight, bias)

    def _exact(self, name: str, states: str) -> str:
        product = self._graph.op("MatMul", states, self._read(f"{name}.weight").T)
        return self._graph.op("Add", product, self._read(f"{name}.bias"))

    def _normed(self, name: str, states: str, added: str) -> str:
        scale, shift = (self._read(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        summed = self._graph.op("Add", states, added)
        return self._graph.op(
            "LayerNormalization", summed, scale, shift, epsilon=self._config["layer_norm_eps"]
        )
