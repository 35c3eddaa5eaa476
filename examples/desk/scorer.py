"""The rule for requests.csv, whose requests and labels are model-written."""


def score(episode, item):
    """Right if the agent proposed exactly the expected changes, and its answer holds the expected one."""
    proposed = {" ".join([each.tool, *map(str, each.arguments.values())]) for each in episode.effects}
    expected = set(filter(None, item.fields.get("changes", "").split("; ")))
    return proposed == expected and bool(episode.scores.get("contains", True))
