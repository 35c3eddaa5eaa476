"""Open the sources that an agent searches."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from weebill.kernel.run import Run
from weebill.search.online.private_words import guarded
from weebill.search.source import Source


def open_online(wikipedia: bool | str | None, web: bool | str | None, resources: ExitStack) -> list[Any]:
    if not (wikipedia or web):
        return []
    from weebill.search.online import open_web, open_wikipedia

    sources: list[Source] = []
    for where, open_source in ((wikipedia, open_wikipedia), (web, open_web)):
        if where:
            sources.append(source := open_source(where))
            resources.callback(source.close)
    return sources


def episode_source(documents: Source | None, online: Sequence[Source], run: Run) -> Source | None:
    """All the sources as one. Every query passes through it, so none takes a private word online."""
    sources = [*filter(None, [documents]), *guarded(online, documents, run)]
    if len(sources) < 2:
        return next(iter(sources), None)
    from weebill.search.merged import MergedSource

    return MergedSource(sources)
