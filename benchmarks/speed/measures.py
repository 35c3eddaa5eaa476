"""Each measure gives one row for each item. Commands are timed before this process loads a model."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing

from speed import bare, folders

from weebill import Agent
from weebill.search.index import DocumentIndex


def command(*arguments):
    """Its output, and its time and peak memory. A child's peak is never below its parent's size."""
    started = time.perf_counter()
    line = [sys.executable, "-m", "weebill", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {line}")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    cpu = usage.ru_utime + usage.ru_stime
    return output, {"seconds": time.perf_counter() - started, "cpu_seconds": cpu, "peak_mb": round(peak)}


def first_index(docs):
    """By words. Any vectors stay, since `embedding` times those."""
    storage = DocumentIndex([docs]).storage
    if storage.path.exists():
        storage.reset()
    output, cost = command("index", docs, "--no-embed", "--json")
    size = {"mb": folders.megabytes(docs), "index_mb": folders.megabytes(storage.data)}
    return {"measure": "first index", "passages": json.loads(output)["passages"], **size, **cost}


def cold_questions(docs, questions, embeds):
    """A new process for each. The models, the index and the system's file cache are ready."""
    for number, question in enumerate(questions):
        output, cost = command("ask", question, "--docs", docs, "--json", *["--no-embed"] * (not embeds))
        episode = json.loads(output)
        planned = episode["usage"]["prompt_tokens"] > 0
        yield {"measure": "cold ask", "item": number, "planned": planned, "value": episode["value"], **cost}


def warm_questions(docs, questions, embeds, warm_up):
    with Agent(docs=docs, embed=embeds) as agent:
        for question in warm_up:
            agent.run(question)
        for _ in range(5):
            started = time.perf_counter()
            agent.documents.index.refresh()
            yield {"measure": "refresh", "seconds": time.perf_counter() - started}
        for number, question in enumerate(questions):
            with bare.recorded_runs() as runs:
                started = time.perf_counter()
                episode = agent.run(question)
                seconds = time.perf_counter() - started
            yield {
                "measure": "warm question",
                "item": number,
                "planned": episode.usage.prompt_tokens > 0,
                "value": episode.value,
                "confidence": episode.confidence,
                "tokens": bare.tokens_in(runs),
                "seconds": seconds,
                "bare_seconds": bare.encoder_seconds(runs) + episode.usage.model_seconds,
            }


def bare_index(docs):
    with DocumentIndex.open([docs]) as index:
        return bare.tantivy_seconds([each.text for each in index.passages()])


def embedding(docs):
    """From a finished index by words, with the embedder loaded."""
    from weebill.models.encoders import Embedder
    from weebill.search.embedding import Embedding

    Embedder()([""])
    with DocumentIndex.open([docs]) as index:
        shutil.rmtree(index.storage.vectors, ignore_errors=True)
        with bare.recorded_runs() as runs, closing(Embedding(index, insists=True)) as work:
            started = time.perf_counter()
            work.finish()
            seconds = time.perf_counter() - started
    size = folders.megabytes(docs)
    return {
        "measure": "embedding 1 MB",
        "mb": size,
        "tokens": bare.tokens_in(runs),
        "seconds": seconds / size,
        "bare_seconds": bare.encoder_seconds(runs) / size,
    }
