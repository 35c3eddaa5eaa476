"""Have the model write a whole file, until facts no longer speak against it."""

import re
from collections.abc import Iterator, Sequence
from mimetypes import guess_type

from weebill.workspace import prompts
from weebill.workspace.coder import Coder
from weebill.workspace.drafts import Draft, vetted
from weebill.workspace.merging import DraftError
from weebill.workspace.rewriting import (
    ATTEMPTS,
    LONGEST_SHOWN,
    WHOLE_FUNCTION,
)

_NEW_FILE_TOKENS, _MOST_PICTURES = 1024, 5


def rewritten(coder: Coder, file: str) -> Iterator[Draft]:
    """A new page. The model is not shown the old one, which it would copy."""
    coder.open(file)
    component = re.search(r"export default (?:function )?([A-Z]\w*)", coder.text(file))
    begun = f"export default function {component[1]}() {{\n" if component and file.endswith("x") else ""
    pictures = [name for name in coder.project.files if (guess_type(name)[0] or "").startswith("image/")]
    stack, listed = ", ".join(coder.project.frameworks()), ", ".join(pictures[:_MOST_PICTURES])
    facts = f"The project uses {stack or 'HTML'}. It has no picture files{f' but {listed}' * bool(listed)}."
    yield from _whole(coder, file, [facts], begun, coder.said.quoted)


def created(coder: Coder, file: str) -> Iterator[Draft]:
    sources = []
    for name in [name for name in coder.said.files[:2] if coder.may_show(name)]:
        best = coder.locator.ranked([each for each in coder.locator.regions if each.file == name])[0]
        text = coder.text(name) if len(coder.text(name)) <= WHOLE_FUNCTION else best.text[:LONGEST_SHOWN]
        sources.append(prompts.quoted(f"From `{name}`", text.strip("\n"), name))
    yield from _whole(coder, file, sources)


def _whole(
    coder: Coder, file: str, sources: list[str], begun: str = "", labels: Sequence[str] = ()
) -> Iterator[Draft]:
    hint = ""
    for attempt in range(ATTEMPTS):
        parts = [*sources, coder.task, hint, f"Write the whole of `{file}`."]
        prompt = prompts.writing(coder.context, file, parts, begun, ("\n# Example usage",), _NEW_FILE_TOKENS)
        reply = coder.ask(prompt, sampled=attempt > 0)
        try:
            code = coder.code_in(reply)
            if (
                begun
                and (address := re.search(r"""src=["'](\w+://[^"']+)""", code))
                and address[1] not in coder.task
            ):
                raise DraftError("It loads a picture from an address that nobody gave.")
            # The last draft is let off, since a quotation may be only an example.
            if attempt < ATTEMPTS - 1 and (lacking := [each for each in labels if each not in code]):
                raise DraftError(f"It must show {', '.join(lacking)}.")
            draft = Draft(
                {file: vetted(coder.project, file, coder.text(file), code and f"{code}\n")}, reply.step
            )
        except DraftError as error:
            coder.note(reply.step, "draft", f"Not saved to {file}. {error}")
            hint = f"Your last version was turned down. {error}"
        else:
            yield draft
            hint = draft.failure and prompts.quoted("Another version failed the check", draft.failure)
