"""One small model on ONNX Runtime. It may be used from several threads at once."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from weebill.io import well_formed
from weebill.kernel import stopping
from weebill.models.cores import usable_cores

Matrix = NDArray[np.float32]

_LONGEST_TOKENS = 384
_BUCKETS, _FARTHEST = 32, 128  # T5's relative positions
_LONGEST_REPLY_TOKENS, _TOP_K, _END = 20, 10, 1
# Packing a T5's weights takes as long as it saves in so many runs, and one question seldom has more.
_UNPACKED_RUNS = 6


class Network:
    """A BERT. Texts are read one at a time, so that no score depends on what else was asked.

    It is too small to share a text between cores, so it reads each on one: see `side_by_side`.
    """

    def __init__(self, graph: Path, tokenizer: Path) -> None:
        self._session = self._open(graph)
        # A prompt ends with its question.
        is_prompted = any(each.name == "written" for each in self._session.get_inputs())
        self._tokenizer = _tokenizer(tokenizer.read_bytes(), cuts_the_start=is_prompted)

    def _open(self, graph: Path) -> onnxruntime.InferenceSession:
        return _session(graph, threads=1)

    def encode(self, text: str, second: str | None = None) -> Encoding:
        return self._tokenizer.encode(well_formed(text), second and well_formed(second))

    def read(self, encoding: Encoding) -> list[Matrix]:
        """What a BERT's head makes of the tokens."""
        return self._run(ids=[encoding.ids], places=[range(len(encoding))], segments=[encoding.type_ids])

    def _run(self, **inputs: object) -> list[Matrix]:
        stopping.check()
        arrays = {name: np.asarray(value, dtype=np.int64) for name, value in inputs.items()}
        return [result[0] for result in self._session.run(None, arrays)]


class WideNetwork(Network):
    """A larger BERT, which reads few texts, and each on all the cores."""

    def _open(self, graph: Path) -> onnxruntime.InferenceSession:
        return _session(graph)


class Scorer(Network):
    """A T5. It starts on its weights as they lie in their file, which takes no time and no copy."""

    def _open(self, graph: Path) -> onnxruntime.InferenceSession:
        self._graph, self._runs = graph, itertools.count()
        return _session(graph, is_packed=False)

    def score(self, prompt: str, replies: Sequence[str]) -> list[Matrix]:
        """The log probability that a T5 gives to each token of each reply, and to its ending there."""
        if next(self._runs) == _UNPACKED_RUNS:
            with suppress(Exception):  # Its files may have left the cache. The open session still serves.
                self._session = _session(self._graph)
        ids, wanted = self.encode(prompt).ids, [self.encode(each).ids for each in replies]
        owners = np.repeat(range(len(wanted)), [len(each) for each in wanted])
        earlier = _distances(len(owners))
        seen = (earlier >= 0) & (owners[:, None] == owners)
        (table,) = self._run(
            ids=[ids],
            buckets=_prompt_buckets(len(ids)),
            written=[[token for each in wanted for token in (0, *each[:-1])]],
            written_buckets=np.where(seen, _bucket(np.abs(earlier), _BUCKETS), -1),
        )
        scores = table[np.arange(len(owners)), np.concatenate(wanted)]
        return [scores[owners == number] for number in range(len(wanted))]


class Writer(WideNetwork):
    """A T5 that writes several short replies at once, for little more than the cost of one."""

    def __init__(self, reading: Path, writing: Path, tokenizer: Path) -> None:
        super().__init__(writing, tokenizer)
        self._reading = _session(reading)

    def sample(self, prompt: str, count: int, seed: int) -> list[str]:
        """Those that do not end in time are left out."""
        ids, random = self.encode(prompt).ids, np.random.default_rng(seed)
        (keyed,) = self._reading.run(None, {"ids": np.array([ids]), "buckets": _prompt_buckets(len(ids))})
        replies = [[0] for _ in range(count)]
        past, owners, places = keyed[:, :0], np.arange(0), np.arange(0)
        going = np.arange(count)
        for place in range(_LONGEST_REPLY_TOKENS):
            stopping.check()
            owners, places = np.append(owners, going), np.append(places, [place] * len(going))
            buckets = np.where(going[:, None] == owners, _bucket(place - places, _BUCKETS), -1)
            written = np.array([[replies[each][-1] for each in going]])
            inputs = {"written": written, "written_buckets": buckets, "prompt": keyed, "past": past}
            (scores,), fresh = self._session.run(None, inputs)
            past = np.concatenate([past, fresh], axis=1)
            for owner, row in zip(going, scores, strict=True):
                likely = np.argpartition(row, -_TOP_K)[-_TOP_K:]
                replies[owner].append(int(likely[np.argmax(row[likely] + random.gumbel(size=_TOP_K))]))
            if not len(going := going[[replies[each][-1] != _END for each in going]]):
                break
        return [self._tokenizer.decode(each) for each in replies if each[-1] == _END]


@lru_cache(maxsize=4)
def _tokenizer(description: bytes, cuts_the_start: bool) -> Tokenizer:
    """Models of one family share theirs, which is slower to load than their weights."""
    tokenizer = Tokenizer.from_buffer(description)
    tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text.
    tokenizer.no_padding()
    tokenizer.enable_truncation(_LONGEST_TOKENS, direction="left" if cuts_the_start else "right")
    return tokenizer


def _session(graph: Path, threads: int | None = None, is_packed: bool = True) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_cores() or 0
    # The graphs are written with their fused operators, so the search for more would only take time.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "0" if is_packed else "1")
    # Spinning threads burn the time that a busy machine's other work needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # It is kept for each length of text.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _prompt_buckets(length: int) -> NDArray[np.int64]:
    around = _distances(length)
    return _bucket(np.abs(around), _BUCKETS // 2) + (around < 0) * _BUCKETS // 2


def _distances(length: int) -> NDArray[np.int64]:
    return np.subtract.outer(np.arange(length), np.arange(length))


def _bucket(distances: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """Near distances have a bucket each, and far ones share theirs."""
    near = count // 2
    far = near + np.log(np.maximum(distances, near) / near) / np.log(_FARTHEST / near) * near
    return np.where(distances < near, distances, np.minimum(far + 1e-6, count - 1).astype(np.int64))
