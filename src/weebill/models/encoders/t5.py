"""T5's graphs. Several replies to one prompt are joined end to end, and kept apart by a mask."""

from collections.abc import Callable

import numpy as np

from weebill.models.encoders.graph import Config, Graph, Read

# From an attention's name and its layer's number: its keys and its values.
Recall = Callable[[str, int], list[str]]


class T5:
    def __init__(self, graph: Graph, config: Config, read: Read) -> None:
        self._graph, self._config, self._read = graph, config, read
        self._fresh: list[str] = []

    def scoring(self) -> str:
        """The log probability of each token that could follow each written one."""
        graph = self._graph
        both = graph.rows(self._read("shared.weight"), graph.op("Concat", "ids", "written", axis=1))
        length = graph.op("Shape", "ids", start=1)
        source = self._stack(graph.op("Slice", both, [0], length, [1]))
        written = graph.op("Slice", both, length, [1 << 30], [1])
        return self._next_token(self._stack(written, lambda name, _: self._keyed(name, source)))

    def reading(self) -> str:
        """The prompt's keys and values, for each layer of the decoder in turn."""
        source = self._stack(self._graph.rows(self._read("shared.weight"), "ids"))
        layers = range(self._config["num_decoder_layers"])
        keyed = [self._keyed(f"decoder.block.{each}.layer.1.EncDecAttention", source) for each in layers]
        return self._graph.op("Concat", *(each for pair in keyed for each in pair), axis=0)

    def writing(self) -> list[str]:
        """One step: the log probabilities, and the keys and values that the next step adds to `past`."""
        written = self._graph.rows(self._read("shared.weight"), "written")
        states = self._stack(written, lambda _, layer: self._kept("prompt", layer), has_past=True)
        return [self._next_token(states), self._graph.op("Concat", *self._fresh, axis=0)]

    def _next_token(self, states: str) -> str:
        return self._graph.op("LogSoftmax", self._linear("lm_head", states))

    def _stack(self, states: str, prompt: Recall | None = None, has_past: bool = False) -> str:
        """The decoder if there is a prompt, and else the encoder."""
        graph = self._graph
        side, buckets = ("decoder", "written_buckets") if prompt else ("encoder", "buckets")
        table = self._read(f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight")
        masked = np.vstack([table, np.full_like(table[:1], -1e9)])  # Bucket -1 can't be seen.
        bias = graph.op("Unsqueeze", graph.op("Gather", masked.T, buckets, axis=1), [0])
        for number in range(self._config["num_decoder_layers" if prompt else "num_layers"]):
            block = f"{side}.block.{number}.layer"
            name, normed = f"{block}.0.SelfAttention", self._normed(f"{block}.0.layer_norm", states)
            keyed = self._keyed(name, normed)
            if has_past:
                self._fresh += keyed
                pairs = zip(self._kept("past", number), keyed, strict=True)
                keyed = [graph.op("Concat", *pair, axis=1) for pair in pairs]
            states = graph.op("Add", states, self._attention(name, normed, keyed, bias))
            if prompt:
                name, normed = f"{block}.1.EncDecAttention", self._normed(f"{block}.1.layer_norm", states)
                states = graph.op("Add", states, self._attention(name, normed, prompt(name, number), ""))
            last = f"{block}.{2 if prompt else 1}"
            normed = self._normed(f"{last}.layer_norm", states)
            gate, up = (self._linear(f"{last}.DenseReluDense.wi_{part}", normed) for part in (0, 1))
            widened = graph.op("Mul", graph.fused("FastGelu", gate), up)
            states = graph.op("Add", states, self._linear(f"{last}.DenseReluDense.wo", widened))
        return self._normed(f"{side}.final_layer_norm", states)

    def _keyed(self, name: str, states: str) -> list[str]:
        return [self._linear(f"{name}.{part}", states) for part in "kv"]

    def _kept(self, store: str, layer: int) -> list[str]:
        return [self._graph.op("Gather", store, [2 * layer + part], axis=0) for part in (0, 1)]

    def _attention(self, name: str, states: str, keyed: list[str], bias: str) -> str:
        queries, heads = self._linear(f"{name}.q", states), self._config["num_heads"]
        attended = self._graph.fused(
            "MultiHeadAttention", queries, *keyed, "", "", bias, num_heads=heads, scale=1.0
        )
        return self._linear(f"{name}.o", attended)

    def _linear(self, name: str, states: str) -> str:
        return self._graph.linear(states, self._read(f"{name}.weight"))

    def _normed(self, name: str, states: str) -> str:
        epsilon = self._config["layer_norm_epsilon"]
        return self._graph.op(
            "SimplifiedLayerNormalization", states, self._read(f"{name}.weight"), epsilon=epsilon
        )
