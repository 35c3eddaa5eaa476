"""Telling English from other languages, for which the English encoders are no use."""

from contextlib import suppress
from functools import cache
from typing import Any

from weebill.models.store import Entry, ModelRecord

# Words that are often names as well (US, May, Will, Can) are left out.
_STOP_WORDS = """
    a about also am an and any are as at be been being both but by could did do does doing for from had has
    have having he her hers him his how i if in into is it its me my nor of on onto or our ours she should so
    some such than that the their theirs them then there these they this those to was we were what when where
    whether which while who whom whose why with would you your yours
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# Of 8,700 passages of English manuals, articles, tables and code, ten fell below this.
_LEAST_CHANCE = 0.005
_TELLING_CHARACTERS = 400
_SOURCE = "py3langid"
_TABLES = ("nb_ptc", "nb_pc", "nb_classes", "tk_nextmove", "tk_output", "tk_row")


def is_english(text: str) -> bool:
    """True as well for a text that is in no clear language, such as a name, a number or code."""
    sample = text[:_TELLING_CHARACTERS].encode(errors="ignore").decode()
    return bool(dict(_identifier().rank(sample))["en"] >= _LEAST_CHANCE)


@cache
def _identifier() -> Any:
    """Unpacking its model takes half a second, so the cache keeps the tables in files that can be mapped."""
    import numpy as np
    from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

    entry = Entry.of(_SOURCE)
    record = ModelRecord(source=_SOURCE, version=str((MODEL_DIR / MODEL_FILE).stat().st_size))
    if entry.record == record:
        with suppress(OSError, ValueError, EOFError):  # A damaged copy is made again.
            ptc, pc, classes, *automaton = (np.load(entry.folder / f"{name}.npy", "r") for name in _TABLES)
            moves, outputs, rows = (memoryview(each) for each in automaton)
            return LanguageIdentifier(
                ptc.view(np.ndarray),
                np.array(pc),
                classes.tolist(),
                moves,
                outputs,
                norm_probs=True,
                tk_row=rows,
            )
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    with suppress(OSError), entry.building() as scratch:
        for name in _TABLES:
            np.save(scratch / name, getattr(identifier, name))
        entry.publish_all(list(scratch.iterdir()), record)
    return identifier
