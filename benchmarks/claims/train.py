"""Train the reader of claims in `weebill.tools.claims`, and write its weights. It needs scikit-learn.

python benchmarks/claims/train.py
"""

import json
import random
import re
import tomllib
from pathlib import Path

from dialogues import replies
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from weebill.tools.claims import CLAIMS, WEIGHTS_FILE, features_of, sentences_of, words_of

SOURCE = tomllib.loads(Path(__file__).with_name("sentences.toml").read_text(encoding="utf-8"))
SLOTS = {name: text.replace("\n", "").split("|") for name, text in SOURCE["slots"].items()}
VERBS = [dict(zip(("do", "did", "done"), each.split("/"), strict=True)) for each in SOURCE["verbs"].split()]
DRAWS, REAL_WEIGHT = 120, 8
LOOK_UPS = (
    "Get|Query|Search|Calculator|Translate|Wiki|Dictionary|Symptom|Emergency|Document|Image|Speech|Check"
)


def filled(template, verb, rng):
    def fill(slot):
        return verb.get(slot[1]) or filled(rng.choice(SLOTS[slot[1]]), verb, rng)

    return re.sub(r"\{(\w+)\}", fill, template)


def examples(rng):
    """Each sentence as it is, and as it looks when a result has some of its words."""
    for claim in CLAIMS:
        for template in SOURCE["sentences"][claim].splitlines():
            for _ in range(DRAWS):
                verb = rng.choice(VERBS)
                sentence = filled(template, verb, rng)
                yield features_of(sentence), claim
                things = words_of(" ".join(rng.sample(SLOTS["noun"], 25) + SLOTS["goods"] + SLOTS["name"]))
                deed = words_of(" ".join(verb.values()))
                yield features_of(sentence, things - deed), claim
                # With its verb in a result, "It was shipped" only reports that result.
                if (
                    claim != "not_done"
                    and deed & words_of(sentence)
                    and not re.search("I|[Ss]uccess", template)
                ):
                    yield features_of(sentence, deed | (things if rng.random() < 0.5 else set())), "neither"


def small_talk():
    """What API-Bank's assistants say while they have only looked things up claims no action."""
    for reply in replies("apibank"):
        if all(re.match(LOOK_UPS, name) for name in reply.called) and not _is_about_logging_in(reply):
            for sentence in sentences_of(reply.text):
                yield from [(features_of(sentence, words_of(reply.results)), "neither")] * REAL_WEIGHT


def _is_about_logging_in(reply):
    """Its look-up of a token is reported as if it were a change."""
    return "uthenticat" in reply.text


def main():
    features, claims = zip(*examples(random.Random(0)), *small_talk(), strict=True)
    counter = CountVectorizer(analyzer=sorted, min_df=8)
    model = LogisticRegression(C=1, fit_intercept=False, max_iter=500)
    model.fit(counter.fit_transform(features), [CLAIMS.index(claim) for claim in claims])
    rows = (model.coef_.T * 10).round().astype(int).tolist()
    weights = {name: row for name, row in zip(counter.get_feature_names_out(), rows, strict=True) if any(row)}
    WEIGHTS_FILE.write_text(json.dumps(weights, separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"{len(claims):,} examples, {len(weights):,} features")


if __name__ == "__main__":
    main()
