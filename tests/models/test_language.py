"""Telling English from other languages."""

from weebill.models import language
from weebill.models.store import stored_models

TEXTS = {"How many days of leave do I get?": True, "Wie viele Urlaubstage habe ich im Jahr?": False}


def scores_at_a_new_start():
    language._identifier.cache_clear()
    assert {text: language.is_english(text) for text in TEXTS} == TEXTS
    return [language._identifier().rank(text) for text in TEXTS]


def test_the_cached_tables_give_the_same_scores_and_are_made_again_if_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path))
    scores = scores_at_a_new_start()
    table = stored_models()[0].folder / "nb_ptc.npy"
    size = table.stat().st_size
    table.write_bytes(table.read_bytes()[:1000])
    assert scores_at_a_new_start() == scores
    assert table.stat().st_size == size
    assert scores_at_a_new_start() == scores
