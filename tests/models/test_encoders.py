"""The real encoders, in 8 bits."""

import threading

import numpy as np
import pytest

from weebill import InputError
from weebill.models import encoders
from weebill.models.encoders import loading, network
from weebill.models.fetch import fetch_encoder

pytestmark = pytest.mark.model

QUESTION = "How much vacation do employees have?"
TEXTS = ["Staff get 25 days of annual leave.", "Cars are parked behind the canteen.", "Café 東京 " * 30]


def reference(name, kind, *texts, **options):
    import torch
    import transformers

    folder = fetch_encoder(name)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    inputs = tokenizer(*texts, return_tensors="pt", return_token_type_ids="Classification" in kind)
    if "reply" in options:
        inputs["labels"] = tokenizer(options["reply"], return_tensors="pt").input_ids
    with torch.no_grad():
        return getattr(transformers, kind).from_pretrained(folder)(**inputs)


def test_the_embedder_and_the_reranker_agree_with_transformers():
    vectors, odds = encoders.Embedder()(TEXTS), encoders.rate(QUESTION, TEXTS)
    for text, vector, rating in zip(TEXTS, vectors, odds, strict=True):
        mean = reference(encoders.DEFAULT_EMBEDDER, "AutoModel", text)[0][0].mean(0).numpy()
        assert vector @ mean / np.linalg.norm(mean) > 0.99
        pair = reference(encoders.DEFAULT_RERANKER, "AutoModelForSequenceClassification", QUESTION, text)
        assert rating == pytest.approx(pair.logits.item(), abs=0.3)


def test_the_verifier_agrees_with_transformers_and_keeps_replies_apart():
    prompt = f"{TEXTS[0]} {TEXTS[1]}\nWhere do cars go?"
    other, scores = encoders.score_replies(prompt, ["25 days", "behind the canteen"])
    loss = reference(
        encoders.DEFAULT_VERIFIER, "AutoModelForSeq2SeqLM", prompt, reply="behind the canteen"
    ).loss
    assert np.mean(scores) == pytest.approx(-loss.item(), abs=0.1)
    assert sum(other) < sum(scores)


def test_the_verifier_scores_alike_before_and_after_it_packs_its_weights():
    scorer = loading._opened(encoders.DEFAULT_VERIFIER, network.Scorer, "int8.onnx")
    first, *_, last = (scorer.score("Is ice cold?", ["yes"]) for _ in range(network._UNPACKED_RUNS + 1))
    assert first[0] == pytest.approx(last[0], abs=1e-4)


def test_the_span_reader_finds_an_answer_or_says_that_there_is_none():
    found = encoders.find_span("How many days of leave do staff get?", TEXTS[0])
    assert "25" in TEXTS[0][found.start : found.end]
    assert found.odds > 0 > encoders.find_span("Who founded the company?", TEXTS[0]).odds


def test_a_statement_follows_from_its_paraphrase_and_not_from_its_opposite():
    premise = "Dogs are not allowed in the laboratory."
    assert encoders.infer(premise, "Dogs may not enter the laboratory.").entailment > 0
    assert encoders.infer(premise, "Dogs are allowed in the laboratory.").contradiction > 0


def test_loading_ahead_takes_what_is_stored_and_fetches_nothing(monkeypatch):
    encoders.rate(QUESTION, TEXTS[:1])
    monkeypatch.setenv("WEEBILL_THREADS", "2")
    monkeypatch.setenv("WEEBILL_VERIFIER", "nobody/not-stored")
    monkeypatch.setattr(loading, "_kept", lambda name, kind: asked.append(name))
    asked = []
    encoders.load_ahead()
    for thread in (each for each in threading.enumerate() if each.name == "weebill-loading"):
        thread.join()
    assert encoders.DEFAULT_RERANKER in asked
    assert "nobody/not-stored" not in asked


def test_a_folder_that_holds_no_encoder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no BERT model"):
        encoders.Embedder(str(tmp_path))(TEXTS)


def test_the_writer_keeps_its_replies_apart_and_repeats_them_for_a_seed():
    writer = encoders.question_writer()
    prompt = f"{TEXTS[0]} {TEXTS[1]}\nWhere are cars parked?"
    replies = writer.sample(prompt, 6, seed=1)
    assert sum("behind the canteen" in each.lower() for each in replies) >= 4
    assert replies == writer.sample(prompt, 6, seed=1)
