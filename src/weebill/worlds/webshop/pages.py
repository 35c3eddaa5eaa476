"""Each page as text: exactly as the ReAct paper's agent saw it, or compact."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from weebill.worlds.webshop.products import Product

BACK, PREVIOUS, NEXT, BUY = "Back to Search", "< Prev", "Next >", "Buy Now"
DETAILS = ("Description", "Features", "Reviews")
SEARCH_BOX = "[Search]"
SHOWN_RESULTS = 3


@dataclass(frozen=True)
class Pages:
    compact: bool

    @property
    def details(self) -> Sequence[str]:
        """The buttons that lead to an item's sub-pages. No product has reviews."""
        return DETAILS[:2] if self.compact else DETAILS

    def start(self, goal: str) -> str:
        return SEARCH_BOX if self.compact else self._page("WebShop", "Instruction: ", goal, SEARCH_BOX)

    def results(self, hits: Sequence[Product], total: int) -> str:
        shown = [(f"[{hit.asin}]", hit.title, hit.price_tag) for hit in hits[:SHOWN_RESULTS]]
        if self.compact:
            return self._page(_buttons([BACK]), *(map(" ".join, shown) if shown else ["No results."]))
        heading = _buttons([BACK]), f"Page 1 (Total results: {total})", _buttons([NEXT])
        return self._page(*heading, *(piece for pieces in shown for piece in pieces))

    def item(self, product: Product, chosen: Mapping[str, str]) -> str:
        options = [
            f"{name} " + _buttons(f"[{value}]" if chosen.get(name) == value else value for value in values)
            for name, values in product.options.items()
        ]
        if self.compact:
            buttons = _buttons([BACK, PREVIOUS, *self.details, BUY])
            return self._page(f"{product.title} {product.price_tag}", *options, buttons)
        facts = product.title, f"Price: {product.price_tag}", "Rating: N.A."
        return (
            self._page(f"[{BACK}]", f"[{PREVIOUS}]")
            + "".join(f"\n{line}" for line in options)
            + self._page(*facts, *(f"[{button}]" for button in (*self.details, BUY)))
        )

    def detail(self, product: Product, button: str) -> str:
        texts = {"Description": [product.description], "Features": product.features}.get(button, [])
        return self._page(f"[{BACK}]", f"[{PREVIOUS}]", *filter(None, (text.strip() for text in texts)))

    def _page(self, *pieces: str) -> str:
        return "\n".join(pieces) if self.compact else "".join(f"\n{piece} " for piece in pieces)


def clicked(value: str) -> str:
    return f"You have clicked {value}."


def bought(reward: float) -> str:
    return f"Your score (min 0.0, max 1.0): {reward}"


def _buttons(labels: Iterable[str]) -> str:
    return "".join(f"[{label}]" for label in labels)
