"""What the writer, a language model, is asked for: likely values, and a job in a user's words."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from weebill.kernel.grammar import Json, Series, Text
from weebill.kernel.model import Message, Model, Request, draw
from weebill.kernel.toolset import Parameter, ToolSpec
from weebill.tools import prompts
from weebill.tools.relevance import words_in

_WORDINGS = (
    "Write the short message that a busy person would type to their assistant. Use everyday words of your "
    "own, and keep every value.",
    ("Job: Cancel a table booking.\nbooking: B-204", "the guests on B-204 aren't coming, so call it off"),
    ("Job: Renew a library loan.\nloan: LN8831\nweeks: 3", "Can you extend LN8831 by 3 weeks?"),
    ("Ask for: the altitude of a hut\nhut: H7", "how high up is H7?"),
    (
        "Job: Transfer a pupil to another class.\npupil: P-5512\nclass: 4B",
        "P-5512 should go in 4B from now on",
    ),
    ("Ask for: the author of a manuscript\nmanuscript: MS19", "Who wrote MS19?"),
    (
        "Job: Post a notice to a tenant.\ntenant: TN40\ntext: the lift is out of order",
        "warn TN40 that the lift is out of order",
    ),
    ("Ask for: the price of a seed packet\nplant: foxglove", "what do we charge for foxglove"),
    ("Ask for: The loans that are overdue.", "is anyone late with a book?"),
    ("Job: Mute an alarm.\nalarm: AL-9", "Please silence AL-9."),
)
_VALUES = (
    "Give examples of the last word, with a semicolon between them.",
    ("For seed price, give three examples of: plant", "tomato; sunflower; basil"),
    ("For post notice, give three examples of: text", "the lift is out of order; rent is due; we are away"),
    ("For book court, give three examples of: start (HH:MM)", "08:30; 14:00; 17:45"),
    ("For find pupil, give three examples of: name", "Oliver; Amina; Chen"),
    ("For piano tuning, give three examples of: make", "Yamaha; Steinway; Kawai"),
)
_LONGEST_DESCRIPTION = 300


@dataclass(frozen=True)
class Writer:
    model: Model
    seed: int

    def values(self, tool: ToolSpec, parameter: Parameter) -> list[str]:
        note = f" ({note})" if (note := parameter.schema.get("description")) else ""
        owner, name = (" ".join(words_in(each.name)) for each in (tool, parameter))
        asked = f"For {owner}, give three examples of: {name}{note[:_LONGEST_DESCRIPTION]}"
        (reply,) = self._replies(_VALUES, asked, 1, 0)
        return list(dict.fromkeys(filter(None, (each.strip(' ."') for each in reply.split(";")))))[:3]

    def wordings(self, job: str, values: Mapping[str, str], count: int, draft: int) -> list[str]:
        lines = (f"{name}: {value}" for name, value in values.items())
        return self._replies(_WORDINGS, "\n".join([job, *lines]), count, 0.8, draft)

    def call(self, tool: ToolSpec, records: Sequence[str]) -> dict[str, Any]:
        """The arguments that it gives a tool, with these records at hand."""
        listing = prompts.system_text([tool], getattr(self.model, "tool_frame", None) or prompts.PLAIN_FRAME)
        messages = (Message("system", "\n".join([*records, "", listing])), Message("user", purpose(tool)))
        opening = f'{prompts.OPEN}\n{{"name": {json.dumps(tool.name)}, "arguments": '
        rule = Series((opening, Json(prompts.schema_of(tool))))
        text = self.model.generate(Request(messages, grammar=rule, max_tokens=96)).text
        try:
            arguments = json.JSONDecoder().raw_decode(text[max(text.find("{", len(opening) - 1), 0) :])[0]
        except ValueError:
            return {}
        return arguments if isinstance(arguments, dict) else {}

    def _replies(
        self, lesson: Sequence[Any], asked: str, count: int, temperature: float, draft: int = 0
    ) -> list[str]:
        instruction, *examples = lesson
        shown = [Message("system", instruction)]
        for question, answer in examples:
            shown += [Message("user", question), Message("assistant", answer)]
        request = Request(
            (*shown, Message("user", asked)),
            len(shown),
            grammar=Text(200),
            stop=("\n",),
            max_tokens=40,
            temperature=temperature,
            seed=(self.seed * 1000 + draft) * 100,
            explains_grammar=True,
        )
        return ["" if each.truncated else each.text.strip() for each in draw(self.model, request, count)]


def purpose(tool: ToolSpec) -> str:
    """The first sentence of its description, or else its name."""
    return tool.description.split(". ")[0][:_LONGEST_DESCRIPTION] or " ".join(words_in(tool.name))
