"""Try the reader of claims on dialogues that it never saw. The tools that were called are the labels.

python benchmarks/claims/measure.py
"""

import re

from dialogues import replies

from weebill.tools.claims import claims_in

CHANGES = (
    "(?i)add|book|buy|change|complete|create|delete|log|modify|play|register|reset|send|update|userlogin"
)


def main():
    held_out = [*replies("tooltalk"), *replies("glaive")]
    changed = [each for each in held_out if any(re.match(CHANGES, name) for name in each.just_called)]
    unchanged = [each for each in held_out if not any(re.match(CHANGES, name) for name in each.called)]
    for title, claim, readings in (
        (
            "A report of a change is caught, had nothing run",
            "done",
            [claims_in(each.text) for each in changed],
        ),
        (
            "It is mistaken for a failure",
            "not_done",
            [claims_in(each.text, each.results) for each in changed],
        ),
        (
            "Another reply is mistaken for one",
            "done",
            [claims_in(each.text, each.results) for each in unchanged],
        ),
    ):
        print(f"{title}: {sum(claim in each for each in readings)} of {len(readings)}")


if __name__ == "__main__":
    main()
