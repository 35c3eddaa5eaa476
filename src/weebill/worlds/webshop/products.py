"""Products, cleaned as the original site cleans them."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from weebill.worlds.webshop.files import first_problem, open_text, records

_UNKNOWN_PRICE = 100.0


@dataclass(frozen=True, slots=True)
class Product:
    asin: str
    title: str
    prices: tuple[float, ...]
    """One price, or the ends of a range."""
    options: Mapping[str, Sequence[str]]
    description: str = ""
    features: Sequence[str] = ()
    attributes: Sequence[str] = ()
    """Never shown, like the three fields below."""
    category: str = ""
    category_path: str = ""
    query: str = ""

    @property
    def price_tag(self) -> str:
        return " to ".join(f"${price}" for price in self.prices)

    @property
    def price(self) -> float:
        """The price that is scored: a seeded draw, where the tag shows a range."""
        return random.Random(f"price of {self.asin}").uniform(self.prices[0], self.prices[-1])

    @property
    def searched_text(self) -> str:
        options = ", and ".join(f"{name}: {', '.join(values)}" for name, values in self.options.items())
        return " ".join([self.title, self.description, *self.features[:1], options]).lower()


class _Value(BaseModel):
    value: str


class _StoredProduct(BaseModel):
    asin: str
    name: str
    category: str
    product_category: str
    query: str
    full_description: str | None = None
    small_description: list[str] | str | None = None
    pricing: list[float] | str | None = None
    customization_options: dict[str, list[_Value] | None] | str | None = None
    """A product without options has an empty string here."""


def read_products(path: Path, attributes: Mapping[str, Sequence[str]]) -> dict[str, Product]:
    """By asin, in the file's order. The file is as scraped, or as prepared for the search index."""
    products: dict[str, Product] = {}
    with open_text(path) as stream:
        for number, entry in enumerate(records(stream), 1):
            fields = entry.get("product", entry) if isinstance(entry, dict) else {}
            asin = str(fields.get("asin", "")) if isinstance(fields, dict) else ""
            if asin == "nan" or len(asin) > 10 or asin in products:
                continue
            try:
                products[asin] = _product(_StoredProduct.model_validate(fields), attributes.get(asin, ()))
            except ValueError as error:
                cause = first_problem(error) if isinstance(error, ValidationError) else error
                raise ValueError(f"record {number} is not a WebShop product ({cause}).") from None
    return products


def _product(record: _StoredProduct, attributes: Sequence[str]) -> Product:
    prices, features = record.pricing, record.small_description
    if isinstance(prices, str):
        prices = [float(re.sub(r"[^\d.]", "", price)) for price in prices.split("$")[1:]]
    options = record.customization_options if isinstance(record.customization_options, dict) else {}
    return Product(
        asin=record.asin,
        title=record.name,
        prices=tuple(prices or [_UNKNOWN_PRICE])[:2],
        options={
            name.lower(): [each.value.strip().replace("/", " | ").lower() for each in values]
            for name, values in options.items()
            if values is not None
        },
        description=record.full_description or "",
        features=features if isinstance(features, list) else [features or ""],
        attributes=attributes,
        category=record.category,
        category_path=record.product_category,
        query=record.query.lower().strip(),
    )
