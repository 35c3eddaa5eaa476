"""The original's score for a purchase, quirks included. Only the choice of a title's nouns differs."""

import re
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher

from weebill.worlds.webshop.goals import Goal
from weebill.worlds.webshop.products import Product
from weebill.worlds.webshop.search import STOP_WORDS

_COLOUR_LIST = """
    alabaster apricot aqua ash asphalt azure banana beige black blue blush bordeaux bronze brown burgundy
    camel camo caramel champagne charcoal cheetah chestnut chocolate christmas coffee cognac copper coral
    cranberry cream crystal dark denim eggplant elephant espresso fuchsia gold granite grape graphite grass
    gray green grey heather indigo ivory ivy khaki lavender lemon leopard light lilac lime magenta maroon
    mauve merlot midnight mint mocha multicolor mushroom mustard natural navy nude olive orange peach pewter
    pink plum purple rainbow red rose royal rust sand sapphire seashell silver skull slate steel stone
    stonewash sunflower tan taupe teal tiger turquoise violet walnut wheat white wine yellow
"""
_COLOURS = _COLOUR_LIST.split()
_LATIN_1 = dict.fromkeys(range(128, 256))
_TITLE_WORD = re.compile(r"[^\W\d_]\w*")


def reward(goal: Goal, bought: Product, chosen: Iterable[str]) -> float:
    """From 0 to 1. `chosen` holds the option values that were clicked."""
    values = [_colour_in(value) or value for value in chosen]
    met = [
        *(_has_attribute(bought, attribute) for attribute in goal.attributes),
        *(any(similar(value, _wanted(*option)) for value in values) for option in goal.options),
        bought.price <= goal.price_cap,
    ]
    return type_factor(goal.product, bought) * (sum(met) / len(met))


def type_factor(wanted: Product, bought: Product) -> float:
    """How far the two are the same kind of thing."""
    nouns = title_nouns(wanted.title)
    overlap = len(set(nouns) & set(title_nouns(bought.title))) / len(nouns) if nouns else 0.2
    if overlap < 0.1:
        return 0.1 if overlap else 0.0
    same_shelf = wanted.query == bought.query or len(_categories(wanted) & _categories(bought)) >= 2
    return 1.0 if same_shelf or overlap > 0.2 else 0.5


def title_nouns(title: str) -> list[str]:
    """Stands in for spaCy's tagger, which calls most words of a product title nouns."""
    words = _TITLE_WORD.findall(title.lower())
    return [word for word in words if len(word) > 1 and word not in STOP_WORDS]


def similar(first: str, second: str) -> bool:
    """A token-set ratio above 85."""
    ours, theirs = _words(first), _words(second)
    if not ours or not theirs:
        return False
    if ours <= theirs or theirs <= ours:
        return True
    shared = sorted(ours & theirs)
    both, one, other = (" ".join(shared + sorted(rest)) for rest in ((), ours - theirs, theirs - ours))
    return _close(both, one) or _close(both, other) or _close(one, other)


def _close(first: str, second: str) -> bool:
    # No more can match than the shorter text, which settles most pairs without the slow comparison.
    possible = 2 * min(len(first), len(second)) > 0.85 * (len(first) + len(second))
    return possible and round(100 * SequenceMatcher(None, first, second).ratio()) > 85


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.translate(_LATIN_1).lower()))


def _categories(product: Product) -> set[str]:
    return {name.strip() for name in product.category_path.split("›")}


def _has_attribute(product: Product, attribute: str) -> bool:
    texts = product.title, " ".join(product.features), product.description
    return any(attribute in text.lower() for text in texts) or any(
        similar(own, attribute) for own in product.attributes
    )


def _wanted(name: str | None, value: str) -> str:
    """The original treats a name and its value as if the pair were a text, so "in" there means "equal"."""
    option = value if name is None else (name, value)
    return _colour_in(option) or str(option)


def _colour_in(option: Collection[str]) -> str | None:
    return next((colour for colour in _COLOURS if colour in option), None)
