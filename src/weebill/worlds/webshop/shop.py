"""The shop as an Environment: where the shopper is, and what each command does there."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from weebill.kernel.environment import Feedback, Start
from weebill.kernel.errors import InputError
from weebill.worlds.webshop import pages
from weebill.worlds.webshop.catalogue import Catalogue, shared_catalogue
from weebill.worlds.webshop.example import examples
from weebill.worlds.webshop.files import find_files
from weebill.worlds.webshop.goals import SPLITS, Goal
from weebill.worlds.webshop.products import Product
from weebill.worlds.webshop.reward import reward

# Raise it when pages, ranking, prices, splits or the reward change, so that no run is resumed across that.
_RULES_VERSION = 1
_COMMAND = re.compile(r"[\s>]*(search|click)\s*\[(.*)\]\s*", re.IGNORECASE | re.DOTALL)
_PAGE_LENGTH = 10


@dataclass
class _Visit:
    goal: Goal
    query: str | None = None
    hits: Sequence[Product] = ()
    item: Product | None = None
    chosen: dict[str, str] = field(default_factory=dict)
    detail: str | None = None
    reward: float | None = None


class WebShop:
    """`data` is a folder of WebShop's files. `split` is train, dev, test (the default) or all."""

    instructions = (
        "You are in an online shop. Buy the product that best fits the request. "
        "search[words] works on the search page. click[label] presses a button that is shown in brackets. "
        "Open a product, click each option that the request names, then click[Buy Now]."
    )
    max_steps = 14

    def __init__(self, data: Path | None = None, split: str | None = None, compact: bool = False) -> None:
        if split not in (None, *SPLITS):
            raise InputError(f"WebShop has no split {split!r}. Choose one of: {', '.join(SPLITS)}.")
        self._files = find_files(data)
        self._split = split or "test"
        self._pages = pages.Pages(compact)
        self._current: _Visit | None = None

    def tasks(self) -> list[str]:
        if tasks := self._catalogue.splits[self._split]:
            return list(tasks)
        raise InputError(f"This shop is too small to have any {self._split} goal. Use --split all.")

    def goal(self, task: str) -> Goal:
        """The product and options that a task asks for: for building demonstrations, never for an agent."""
        goals = self._catalogue.goals
        if task not in goals:
            raise InputError(f"This shop has no task {task!r}, only goal-0 to goal-{len(goals) - 1}.")
        return goals[task]

    def group(self, task: str) -> str:
        return self.goal(task).product.category

    def describe(self) -> dict[str, Any]:
        return {
            "name": "webshop",
            "rules": _RULES_VERSION,
            "sha256": self._catalogue.sha256,
            "products": len(self._catalogue.products),
            "goals": "human" if self._files.human_goals else "synthetic",
            "split": self._split,
            "tasks": len(self.tasks()),
            "results_shown": pages.SHOWN_RESULTS,
            "compact": self._pages.compact,
        }

    def reset(self, task: str) -> Start:
        goal = self.goal(task)
        self._current = _Visit(goal)
        return Start(goal.text, pages.SEARCH_BOX, examples(self._pages, unless=goal.product.asin))

    def valid_actions(self) -> list[str]:
        visit = self._visit
        if visit.reward is not None:
            return []
        if visit.query is None:
            return ["search[<query>]"]
        labels = self._labels(pages.SHOWN_RESULTS, self._pages.details)
        return [f"click[{label}]" for label in dict.fromkeys(labels)]

    def step(self, action: str) -> Feedback:
        if self._visit.reward is not None:
            return Feedback("The purchase is already made.", self._visit.reward, done=True, invalid=True)
        command = _COMMAND.fullmatch(action)
        if not command:
            return _refusal("The commands are search[words] and click[label].")
        carry_out = self._search if command[1].lower() == "search" else self._click
        return carry_out(command[2].strip())

    def state(self) -> Hashable:
        """The page, and which options are set. Not their values, or a shopper could swap two for ever."""
        visit = self._visit
        return visit.query, visit.item.asin if visit.item else None, visit.detail, tuple(sorted(visit.chosen))

    def close(self) -> None:
        self._current = None

    @cached_property
    def _catalogue(self) -> Catalogue:
        return shared_catalogue(self._files)

    @property
    def _visit(self) -> _Visit:
        if self._current is None:
            raise InputError("No task has begun. Call reset first.")
        return self._current

    def _search(self, query: str) -> Feedback:
        visit = self._visit
        if visit.query is not None:
            return _refusal(f"This page has no search box. First click[{pages.BACK}].")
        if not query:
            return _refusal("The search has no words.")
        visit.query, visit.hits = " ".join(query.lower().split()), self._catalogue.search(query)
        return Feedback(self._page())

    def _labels(self, results: int, details: Sequence[str]) -> list[str]:
        visit = self._visit
        if visit.item is None:
            return [*(hit.asin for hit in visit.hits[:results]), pages.BACK]
        if visit.detail:
            return [pages.PREVIOUS, pages.BACK]
        values = [value for values in visit.item.options.values() for value in values if value]
        return [*values, pages.BUY, *details, pages.PREVIOUS, pages.BACK]

    def _click(self, text: str) -> Feedback:
        visit = self._visit
        if visit.query is None:
            return _refusal("There is nothing to click yet. Use search[words].")
        # As in ReAct, the whole first page of results can be clicked, though only its top is shown.
        labels = self._labels(_PAGE_LENGTH, pages.DETAILS)
        in_any_case = {label.strip().lower(): label for label in labels}
        label = text if text in labels else in_any_case.get(text.lower())
        if label is None:
            paging = visit.item is None and text.lower() in (pages.NEXT.lower(), pages.PREVIOUS.lower())
            return _refusal("There is only one page of results." if paging else "No such button is here.")

        if label == pages.BACK:
            self._current = _Visit(visit.goal)
        elif visit.item is None:
            visit.item = self._catalogue.products[label]
        elif visit.detail:
            visit.detail = None
        elif label == pages.PREVIOUS:
            visit.item, visit.chosen = None, {}
        elif label in pages.DETAILS:
            visit.detail = label
        elif label == pages.BUY:
            visit.reward = reward(visit.goal, visit.item, visit.chosen.values())
            return Feedback(pages.bought(visit.reward), visit.reward, done=True)
        else:
            # A value that two options share sets the later one, as on the original site.
            *_, name = (name for name, values in visit.item.options.items() if label in values)
            visit.chosen[name] = label
            return Feedback(pages.clicked(label))
        return Feedback(self._page())

    def _page(self) -> str:
        visit = self._visit
        if visit.query is None:
            return self._pages.start(visit.goal.text)
        if visit.item is None:
            return self._pages.results(visit.hits, len(visit.hits))
        if visit.detail:
            return self._pages.detail(visit.item, visit.detail)
        return self._pages.item(visit.item, visit.chosen)


def _refusal(reason: str) -> Feedback:
    return Feedback(f"Invalid action! {reason}", invalid=True)
