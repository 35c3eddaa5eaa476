"""What the engines need for the same work when nothing stands around them."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from weebill.models.cores import usable_cores


@contextmanager
def recorded_runs():
    """Gives a list, which gains each run that ONNX Runtime is asked for."""
    from onnxruntime import InferenceSession

    runs, run = [], InferenceSession.run

    def record(session, outputs, inputs):
        runs.append((session, inputs))
        return run(session, outputs, inputs)

    InferenceSession.run = record
    try:
        yield runs
    finally:
        InferenceSession.run = run


def tokens_in(runs):
    return sum(inputs["ids"].size for _, inputs in runs)


def encoder_seconds(runs):
    """The runs once more, on ready token ids. None waits for another's result, and no core stands idle."""
    narrow = [each for each in runs if each[0].get_session_options().intra_op_num_threads == 1]
    wide = [each for each in runs if each[0].get_session_options().intra_op_num_threads != 1]
    started = time.perf_counter()
    with ThreadPoolExecutor(usable_cores()) as pool:
        list(pool.map(_again, narrow))
    for each in wide:
        _again(each)
    return time.perf_counter() - started


def _again(run):
    session, inputs = run
    session.run(None, inputs)


def tantivy_seconds(texts):
    """Indexing and storing passages that have already been read from their files and cut."""
    import tantivy

    schema = tantivy.SchemaBuilder().add_text_field("text", stored=True, tokenizer_name="en_stem").build()
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        writer = tantivy.Index(schema, folder).writer()
        for text in texts:
            writer.add_document(tantivy.Document(text=text))
        writer.commit()
        writer.wait_merging_threads()
        return time.perf_counter() - started
