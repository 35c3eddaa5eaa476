"""When passages are embedded, and what is kept of them. A stand-in embedder makes the timing certain."""

import logging
import threading
from contextlib import closing

import numpy as np
import pytest

from weebill import Agent, OutageError, evaluate
from weebill.models.encoders import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER, Embedder
from weebill.search import storage
from weebill.search.documents import Documents
from weebill.search.index import DocumentIndex
from weebill.testing import ScriptedModel

FILES = {
    "leave.md": "Staff get 25 days of annual leave.",
    "parking.md": "Cars are parked behind the canteen.",
}
LARGE = {
    "log.csv": "Day,Entry\n"
    + "".join(f"{n},The pump ran well and was checked by the crew\n" for n in range(1500))
}


class Fake:
    """Its one skill is that a vacation is leave."""

    def __init__(self):
        self.texts, self.names, self.down = [], set(), None
        self.steps = threading.Semaphore(10**6)

    def embed(self, embedder, texts):
        if embedder.name == self.down:
            raise OutageError("The hub is down.")
        if threading.current_thread().name == "weebill-embedding":
            assert self.steps.acquire(timeout=60)
            self.texts += texts
            self.names.add(embedder.name)
        vectors = np.full((len(texts), 256), 0.01, np.float32)
        vectors[:, 0] = ["leave" in text or "vacation" in text for text in texts]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture
def fake(monkeypatch):
    fake = Fake()
    monkeypatch.setattr(Embedder, "__call__", lambda embedder, texts: fake.embed(embedder, texts))
    monkeypatch.setattr(Embedder, "knows", lambda embedder, word: False)
    return fake


def ask(documents, question="How long is my vacation?", seconds=900):
    """The file of the best passage, and the notices."""
    with documents.asking(question, lambda: seconds) as notices:
        return next((hit.source for hit in documents.source.search(question, 1)), None), notices


def prepared(docs, **options):
    with closing(Documents([docs], **options)) as documents:
        documents.prepare()
        return documents.index.storage.vectors


def test_a_small_folder_is_simply_ready(folder, fake, caplog):
    with closing(Documents([folder(FILES)])) as documents:
        assert ask(documents) == ("leave.md", [])
    assert (caplog.messages, fake.names) == ([], {DEFAULT_EMBEDDER})


def test_words_answer_while_a_large_folder_is_embedded_and_that_is_announced(folder, fake, caplog):
    fake.steps = threading.Semaphore(0)
    with closing(Documents([folder(FILES | LARGE)])) as documents:
        found, [notice] = ask(documents, "Where is the canteen?")
        assert (found, fake.texts) == ("parking.md", [])
        assert "0% ready" in notice
        assert ask(documents)[0] is None
        assert [each.message for each in caplog.records if each.levelno == logging.WARNING] == [notice]
        fake.steps.release(10**6)
        documents.prepare()
        assert ask(documents) == ("leave.md", [])


def test_a_question_waits_for_new_text_only_within_its_time(folder, fake):
    with closing(Documents([folder(FILES)])) as documents:
        fake.steps = threading.Semaphore(0)
        folder({"pay.md": "Salaries arrive on Fridays."})
        found, [notice] = ask(documents, seconds=0.01)
        assert (found, "66% ready" in notice) == ("leave.md", True)
        fake.steps.release()


def test_embedding_makes_way_for_a_question(folder, fake, monkeypatch):
    monkeypatch.setenv("WEEBILL_THREADS", "1")  # A step grows with the cores.
    fake.steps = threading.Semaphore(0)
    with closing(Documents([folder(LARGE)])) as documents:
        with documents.asking("pump", lambda: 900):
            fake.steps.release(10**6)
            threading.Event().wait(0.3)
            assert len(fake.texts) < 100
        documents.prepare()
        assert len(fake.texts) == 1500


def test_embedding_goes_on_from_where_it_stopped_even_in_the_middle_of_a_row(folder, fake):
    vectors = prepared(docs := folder(FILES | LARGE))
    [file] = vectors.glob("*.256")
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2 + 7])
    fake.texts.clear()
    prepared(docs)
    assert (len(fake.texts), file.read_bytes()) == (751, whole)


def test_two_agents_do_not_repeat_each_others_work(folder, fake):
    docs = folder(LARGE)
    with closing(Documents([docs])) as first, closing(Documents([docs])) as second:
        second.prepare()
        first.prepare()
    assert len(fake.texts) == 1500


def test_only_changed_text_is_embedded_again_even_after_a_rebuild(folder, fake, monkeypatch):
    prepared(docs := folder(FILES))
    fake.texts.clear()
    monkeypatch.setattr(storage, "FORMAT", -1)
    folder({"pay.md": "Salaries arrive on Fridays."})
    prepared(docs)
    assert fake.texts == ["pay: Salaries arrive on Fridays."]


def test_a_refresh_erases_the_vectors_of_deleted_text_even_with_no_embedder(folder, fake):
    [file] = prepared(docs := folder(FILES)).glob("*.256")
    both = file.read_bytes()
    (docs / "leave.md").unlink()
    prepared(docs, embed=False)
    assert file.read_bytes() == both[len(both) // 2 :] or file.read_bytes() == both[: len(both) // 2]
    with closing(Documents([docs])) as documents:
        assert documents.source.search("canteen", 9)[0].similarity > 0


def test_text_that_is_deleted_while_it_is_embedded_leaves_no_vector(folder, fake):
    fake.steps = threading.Semaphore(0)
    with closing(Documents([docs := folder(LARGE)])) as documents:
        (docs / "log.csv").unlink()
        DocumentIndex.open([docs])  # As another process would.
        fake.steps.release(10**6)
        documents.prepare()
        assert not any(file.stat().st_size for file in documents.index.storage.vectors.glob("*.256"))


def test_there_is_no_size_at_which_meaning_is_switched_off(folder, fake):
    docs = folder(FILES | {"log.txt": "\n\n".join(f"The pump ran well on day {n}." for n in range(40_000))})
    assert (docs / "log.txt").stat().st_size > 1_100_000
    prepared(docs)
    with closing(Documents([docs])) as documents:
        assert ask(documents) == ("leave.md", [])


def test_without_the_embedder_words_serve_with_one_warning_unless_it_was_asked_for(folder, fake, caplog):
    fake.down = DEFAULT_EMBEDDER
    with closing(Documents([docs := folder(FILES)])) as documents:
        documents.prepare()
        for _ in range(2):
            found, [notice] = ask(documents, "canteen")
            assert (found, "is off" in notice) == ("parking.md", True)
    assert [each.endswith("The hub is down.") for each in caplog.messages] == [True]
    with pytest.raises(OutageError, match="hub is down") as _kept:
        Documents([docs], embed=True)
    with DocumentIndex([docs]).storage.turn_to_embed() as take_turn:
        assert take_turn(), "The failure left the lock held."


def test_embed_waits_for_everything_and_no_embed_for_nothing(folder, fake):
    with closing(Documents([docs := folder(FILES | LARGE)], embed=False)) as documents:
        assert (ask(documents), fake.texts) == ((None, []), [])
    Documents([docs], embed=True).close()
    assert len(fake.texts) == 1502


def test_only_another_language_calls_for_the_multilingual_embedder(folder, fake):
    quoting = LARGE["log.csv"][:500] + "\n9,Une seule vie pour marcher dans le sable avec les enfants\n"
    with closing(Documents([folder(FILES | {"songs.csv": quoting})])) as documents:
        ask(documents, "Who is Jürgen Müller?")
        assert fake.names == {DEFAULT_EMBEDDER}
        fake.texts.clear()
        folder({"urlaub.md": "Der Parkplatz ist hinter der Kantine."})
        ask(documents)
        assert (len(fake.texts), MULTILINGUAL_EMBEDDER in fake.names) == (1, True)


def test_a_foreign_question_with_no_network_does_not_trouble_later_starts(folder, fake):
    fake.down = MULTILINGUAL_EMBEDDER
    with closing(Documents([docs := folder(FILES)])) as documents:
        assert "is off" in ask(documents, "¿Cuántos días de vacaciones tengo?")[1][0]
        assert ask(documents)[0] == "leave.md"
    with closing(Documents([docs])) as documents:
        assert ask(documents) == ("leave.md", [])


def test_the_time_limit_holds_while_a_large_folder_is_embedded(folder, fake):
    fake.steps = threading.Semaphore(0)  # A question that waited would reach its limit.
    with Agent(ScriptedModel(["Answer: yes"]), docs=folder(LARGE), strategy="rag", max_seconds=50) as agent:
        episode = agent.run("Did the pump run well?")
        assert (episode.end, fake.texts, "0% ready" in episode.notices[0]) == ("finished", [], True)
        fake.steps.release(10**6)


def test_an_evaluation_waits_for_all_the_embedding(folder, fake, tmp_path, caplog):
    (tasks := tmp_path / "tasks.jsonl").write_text('{"question": "How long is my vacation?", "answer": "25"}')
    model = ScriptedModel(["Answer: 25"])
    evaluate(tasks, model=model, docs=folder(FILES | LARGE), out=tmp_path / "run", strategy="rag")
    assert (FILES["leave.md"] in model.prompts[0], len(fake.texts)) == (True, 1502)
    assert "% ready" not in caplog.text
