"""A passage as a few sentences at a time. One vector or one rating for all of it would blur its topics."""

from weebill.kernel.batches import batches_within
from weebill.search.sentences import split_sentences
from weebill.search.source import Passage

WINDOW_CHARACTERS = 400


def windows_of(passage: Passage) -> list[range]:
    """The positions of each window's sentences."""
    return [positions for positions, _ in window_texts(passage)]


def window_texts(passage: Passage) -> list[tuple[range, str]]:
    """Each window's positions, and its text after the title and the heading."""
    subject = ": ".join(filter(None, (passage.title, passage.heading)))
    sentences = enumerate(split_sentences(passage.text))
    return [
        (range(window[0][0], window[-1][0] + 1), f"{subject}: {' '.join(text for _, text in window)}")
        for window in batches_within(sentences, lambda sentence: len(sentence[1]), WINDOW_CHARACTERS)
    ]
