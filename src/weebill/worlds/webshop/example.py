"""The worked episode for prompts: a train goal on the 1,000-product catalogue, with model-written thoughts.

Product data: WebShop (Yao et al. 2022, MIT licence).
"""

from weebill.kernel.environment import Example
from weebill.worlds.webshop.pages import BUY, SEARCH_BOX, Pages, bought, clicked
from weebill.worlds.webshop.products import Product
from weebill.worlds.webshop.search import MOST_HITS

_WANTED = "winter warm women's coats, jackets & vests with long sleeve, faux fur"
_GOAL = f"Find me {_WANTED} with color: red, and size: large, and price lower than 90.00 dollars"
_COAT = Product(
    "B09KP78G37",
    "Women Faux Fur Lined Jacket Coat Winter Warm Thick Fleece Outwear Trench Zipper Plus Size Long Sleeve "
    "Plush Overcoat",
    (47.41, 59.07),
    {
        "color": ["black", "navy", "red", "yellow"],
        "size": ["small", "medium", "large", "x-large", "xx-large", "3x-large"],
    },
)
_OTHER_HITS = (
    Product(
        "B07ZXBGDXF",
        "Women's Coat, FORUU Winter Faux Fur Fleece Outwear Warm Lapel Biker Motor Aviator Jacket",
        (21.49, 24.99),
        {},
    ),
    Product(
        "B09S3BN15C",
        "Mens Linen Shirt,Men's Striped Shirts Casual Short Sleeve Button Down Shirts Regular Fit Hawaiian "
        "Shirts Beach Tees Tops",
        (3.78, 11.38),
        {},
    ),
)


def examples(pages: Pages, unless: str) -> tuple[Example, ...]:
    """None for a task that asks for the example's own product, whose asin is `unless`."""
    if unless == _COAT.asin:
        return ()
    moves = (
        (None, f"search[{_WANTED}]", pages.results([_COAT, *_OTHER_HITS], MOST_HITS)),
        (
            "The first is a warm faux fur coat with long sleeves, under 90 dollars.",
            f"click[{_COAT.asin}]",
            pages.item(_COAT, {}),
        ),
        ("I need the color red and the size large.", "click[red]", clicked("red")),
        (None, "click[large]", clicked("large")),
        (None, f"click[{BUY}]", bought(1.0)),
    )
    return (Example(_GOAL, SEARCH_BOX, moves),)
