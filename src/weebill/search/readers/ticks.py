"""Tick boxes in words, since neither a search nor a small model makes anything of `☒`."""

import re

TICKED, UNTICKED = "☒", "☐"

_BOX = re.compile("([☐☑☒⊠🗹🗷])")


def spelled_out(text: str) -> str:
    """`Day: Friday (ticked). Not ticked: Monday, Sunday.` for `Day: ☐ Monday ☒ Friday ☐ Sunday`."""
    return "\n".join(map(_line, text.split("\n"))) if _BOX.search(text) else text


def _line(line: str) -> str:
    prompt, *rest = _BOX.split(line)
    boxes, labels = rest[::2], [label.strip(" ,;/") for label in rest[1::2]]
    if not boxes:
        return line
    if not labels[-1]:  # Each box follows its label.
        prompt, first = re.split(r"(?<=[:?])(?!.*[:?])|^(?!.*[:?])", prompt, maxsplit=1)
        labels = [first.strip(), *labels[:-1]]
    if not all(labels):
        return _BOX.sub(lambda box: "not ticked" if box[0] == UNTICKED else "ticked", line)
    ticked = ", ".join(label for box, label in zip(boxes, labels, strict=True) if box != UNTICKED)
    unticked = ", ".join(label for box, label in zip(boxes, labels, strict=True) if box == UNTICKED)
    chosen = f"{ticked} (ticked)." if ticked else "nothing is ticked." * any(map(str.isalpha, prompt))
    return " ".join(
        filter(None, (prompt.strip(), chosen, unticked and f"Not ticked: {unticked.rstrip('.')}."))
    )
