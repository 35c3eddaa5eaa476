"""Tools for `weebill run`, or run this file to drive them from Python."""

from weebill import Agent, tool

STOCK = {"bolt": 40, "nut": 125, "washer": 0, "hinge": 12}
PRICES = {"bolt": 0.25, "nut": 0.1, "washer": 0.05, "hinge": 3.5}


def known(item: str) -> str:
    name = item.lower().removesuffix("s")
    if name not in STOCK:
        raise ValueError(f"we have no {item}, only {', '.join(STOCK)}")
    return name


@tool
def stock(item: str) -> int:
    """Units of an item in the warehouse."""
    return STOCK[known(item)]


@tool
def quote(item: str, quantity: int) -> str:
    """The price of a quantity of an item."""
    return f"${PRICES[known(item)] * quantity:.2f}"


@tool(side_effects=True)
def reorder(item: str, quantity: int) -> str:
    """Order more of an item from the supplier."""
    STOCK[known(item)] += quantity
    return f"Ordered {quantity}."


if __name__ == "__main__":
    with Agent(tools=[stock, quote, reorder]) as agent:
        episode = agent.run("How many bolts are left?")
    for step in episode.steps:
        print(step.action, "->", step.observation)
    print(episode.answer)
