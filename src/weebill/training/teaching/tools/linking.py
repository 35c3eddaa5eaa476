"""A parameter whose name matches no field, such as `to`, is linked to what the writer fills it with."""

from collections.abc import Sequence

from weebill.kernel.toolset import ToolSpec
from weebill.tools.guide.atlas import Atlas, type_of
from weebill.tools.relevance import words_in
from weebill.tools.tallies import names_an_id
from weebill.training.teaching.tools.charting import Hit
from weebill.training.teaching.tools.writer import Writer

_LONGEST_RECORD, _MOST_RECORDS = 300, 5


def links(tool: ToolSpec, atlas: Atlas, hits: Sequence[Hit], writer: Writer) -> dict[str, list[int]]:
    """It must take the same kind of key from two different sets of records."""
    names = [
        e.name for e in tool.parameters if e.required and type_of(e) == "string" and not names_an_id(e.name)
    ]
    # A writer that has no right value at hand takes a wrong one, so the tool must speak of the kind.
    told = set(words_in(f"{tool.name} {tool.description} {[each.schema for each in tool.parameters]}"))
    keys = {n for n, kind in enumerate(atlas.kinds) if kind.is_key and told & set(kind.noun.split())}
    # Beside a key that is linked already, text is most likely the model's to compose.
    if not (tool.side_effects and names and keys) or atlas.takes.get(tool.name):
        return {}
    found = dict.fromkeys(names, keys)
    for place in (0, -1):
        arguments = writer.call(tool, _records(atlas, hits, keys, place))
        found = {name: kinds & _meant(atlas, str(arguments.get(name))) for name, kinds in found.items()}
        if not any(found.values()):
            break
    return {name: sorted(kinds) for name, kinds in found.items() if kinds}


def _meant(atlas: Atlas, value: str) -> set[int]:
    """A small model gives a person's name where their address belongs."""
    kinds = set(atlas.kinds_of(value))
    if any(atlas.kinds[each].form == "name" for each in kinds):
        return {n for n, kind in enumerate(atlas.kinds) if all("@" in each for each in kind.values)}
    return kinds


def _records(atlas: Atlas, hits: Sequence[Hit], keys: set[int], place: int) -> list[str]:
    """A few short results that between them show every kind of key."""
    records: list[str] = []
    shown: set[int] = set()
    short = [each for each in hits if len(each.observation) <= _LONGEST_RECORD and not each.is_generic]
    for hit in short[:: place or 1]:
        if (own := keys & {kind for kind, _ in atlas.values_in(hit.tool, hit.observation)}) - shown:
            records, shown = [*records, hit.observation], shown | own
    return records[:_MOST_RECORDS]
