"""Find a form of request that the server accepts, and remember it. Nothing here goes by a model's name."""

import json
import logging
import re
import zlib

from weebill.models.servers.api import ApiCall, ApiReply, ServerApi, Variants
from weebill.models.servers.failures import ErrorDetails, ServerError

_CONSTRAINT = "constraint"
_OTHER_WORDS = {
    "stop": ["stop"],
    "roles": ["system", "roles?", "alternate"],
    _CONSTRAINT: ["grammar", "(?:json_)?schema", "structured outputs?"],
}
_CHANGES_RESULTS = ("temperature", "seed", "logprobs")

log = logging.getLogger("weebill")


class Negotiator:
    """Threads may share it: at worst, two of them learn the same thing."""

    def __init__(self, api: ServerApi, name: str) -> None:
        self._api, self._name = api, name
        self._settled: dict[str, int] = {}
        """For each feature, how many of its variants the server has refused."""

    def send(self, call: ApiCall, deadline: float) -> ApiReply:
        """A refusal counts only once a request has succeeded without the feature."""
        variants = self._api.variants(call)
        if call.constraint:
            # A server that refuses one grammar may take the next.
            variants[f"{_CONSTRAINT} {zlib.crc32(json.dumps(call.constraint).encode())}"] = [
                call.constraint,
                {},
            ]
        chosen = {
            feature: min(self._settled.get(feature, 0), len(variants[feature]) - 1) for feature in variants
        }
        blamed: list[str] = []
        guessed: list[str] = []
        while True:
            body = {name: value for each in variants for name, value in variants[each][chosen[each]].items()}
            try:
                reply = self._api.send(body, deadline)
                break
            except ServerError as error:
                if error.cause not in ("request", "key"):
                    raise
                left = {each: variants[each][n:] for each, n in chosen.items() if n + 1 < len(variants[each])}
                if feature := _named(error.details, left):
                    chosen[feature] += 1
                    blamed.append(feature)
                elif error.cause == "key":  # Only a 403 that names a parameter, as `logprobs`, is about that.
                    raise
                # Under another name, the limit on length might be ignored.
                elif feature := next((each for each in left if each != "length"), None):
                    chosen[feature] = len(variants[feature]) - 1
                    guessed.append(feature)
                else:
                    raise
        for feature in (*blamed, *guessed[-1:]):
            if feature in _CHANGES_RESULTS and feature not in self._settled:
                log.warning("%s refuses the parameter %s, so it is left out.", self._name, feature)
            self._settled[feature] = chosen[feature]
        # Only the last guess is known to be right. The others get another chance.
        return self.send(call, deadline) if len(guessed) > 1 else reply


def _named(details: ErrorDetails, variants: Variants) -> str | None:
    """The feature that the server mentions first. It may go on to recommend another."""
    said = f"{details.parameter} {details.message}"
    places = {}
    for feature, (fields, *_) in variants.items():
        words = [*(fields.keys() - {"messages"}), *_OTHER_WORDS.get(feature.split()[0], ())]
        if found := re.search(rf"\b(?:{'|'.join(words)})\b", said, re.IGNORECASE):
            places[feature] = found.start()
    return min(places, key=places.__getitem__, default=None)
