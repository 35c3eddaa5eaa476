"""Counts the commonest terms of Wikipedia's introductions, for online sources: `python count_terms.py`."""

import json
import math
from collections import Counter
from pathlib import Path

from fitting import DATA, records

from weebill.search import online
from weebill.search.words import terms

KEPT = 1500

if __name__ == "__main__":
    pages = records(DATA / "hotpotqa/corpus.jsonl.gz")
    holders = Counter(term for page in pages for term in sorted(set(terms(page["text"]))) if term.isalpha())
    rarity = {term: round(math.log(1 + len(pages) / count), 1) for term, count in holders.most_common(KEPT)}
    file = Path(online.__file__).with_name("common_terms.json")
    file.write_text(json.dumps(rarity, separators=(",", ":")) + "\n")
