"""The products, goals and search index of one set of files, loaded once for all shops in the process."""

import hashlib
import json
import threading
from functools import lru_cache

from pydantic import TypeAdapter

from weebill.kernel.errors import InputError
from weebill.worlds.webshop.files import Files, open_text
from weebill.worlds.webshop.goals import Annotation, divided, human_goals, numbered, synthetic_goals
from weebill.worlds.webshop.products import Product, read_products
from weebill.worlds.webshop.search import SearchIndex

_LOADING = threading.Lock()


class Catalogue:
    def __init__(self, files: Files) -> None:
        with open_text(files.attributes) as stream:
            notes = TypeAdapter(dict[str, Annotation]).validate_python(json.load(stream))
        self.products = read_products(files.products, {asin: note.attributes for asin, note in notes.items()})
        if files.human_goals:
            with open_text(files.human_goals) as stream:
                requests = TypeAdapter(dict[str, list[Annotation]]).validate_python(json.load(stream))
            self.goals = numbered(human_goals(self.products.values(), requests))
        else:
            self.goals = numbered(synthetic_goals(self.products.values(), notes))
        if not self.goals:
            source = files.human_goals or files.attributes
            raise InputError(f"{source} has no instruction for any product in {files.products.name}.")
        self.splits = divided(self.goals)
        self.sha256 = self._digest()
        self._index: SearchIndex | None = None

    def search(self, query: str) -> list[Product]:
        with _LOADING:
            if self._index is None:
                self._index = SearchIndex(self.products.values())
        return self._index.search(query)

    def _digest(self) -> str:
        """Of the content, so the same products give the same hash in either file layout."""
        digest = hashlib.sha256()
        for product in self.products.values():
            digest.update(json.dumps([getattr(product, field) for field in product.__slots__]).encode())
        for goal in self.goals.values():
            digest.update(json.dumps([goal.text, goal.product.asin, goal.attributes, goal.options]).encode())
        return digest.hexdigest()


def shared_catalogue(files: Files) -> Catalogue:
    versions = tuple((file.stat().st_mtime_ns, file.stat().st_size) for file in files if file)
    with _LOADING:
        return _catalogue(files, versions)


@lru_cache(maxsize=2)
def _catalogue(files: Files, _versions: object) -> Catalogue:
    return Catalogue(files)
