"""A whole sentence is right too, if it holds the reference."""


def score(episode):
    return episode.scores["contains"]
