"""The action that gives the answer and ends an episode."""

import json
import re
from collections.abc import Sequence

from pydantic import BaseModel, ValidationError

from weebill.kernel.episode import Action
from weebill.kernel.grammar import Choice
from weebill.kernel.toolset import FINISH, Outcome, Parameter, ToolSpec

NOT_FOUND = "not found"

_NO_ANSWER = re.compile(r"\W*(?:(?:answer )?not found|no answer(?: found)?|i (?:don't|do not) know)\W*", re.I)


class Finish:
    """Takes text, or with an `output_type` a JSON object that is valid for it.

    Under a grammar, only one of the `answers` can be given, if there are any.
    """

    def __init__(self, output_type: type[BaseModel] | None = None, answers: tuple[str, ...] = ()) -> None:
        self.output_type = output_type
        answer = (
            Parameter("answer", output_type.model_json_schema())
            if output_type
            else Parameter("answer", rule=Choice(answers) if answers else None)
        )
        self.spec = ToolSpec(FINISH, "Give the final answer.", (answer,))

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [self.spec]

    def valid_actions(self) -> Sequence[ToolSpec]:
        return self.tools

    def step(self, action: Action) -> Outcome:
        answer = action.arguments["answer"]
        if isinstance(answer, str) and says_not_found(answer):
            return Outcome("Finished without an answer.", done=True)
        text = answer.strip() if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        if self.output_type is not None and (fault := _fault_in(text, self.output_type)):
            error = f"The answer is not a valid {self.output_type.__name__}. {fault}."
            return Outcome(f"Error: {error}", error=error)
        return Outcome("Finished.", done=True, answer=text)


def _fault_in(text: str, output_type: type[BaseModel]) -> str | None:
    try:
        output_type.model_validate_json(text)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        return f"{'.'.join(map(str, first['loc'])) or 'answer'}: {first['msg']}"
    except Exception as error:  # The user's own validator may fail in any way on a model's value.
        return repr(error)
    return None


def finish_with(answer: str) -> Action:
    return Action(tool=FINISH, arguments={"answer": answer})


def says_not_found(answer: str) -> bool:
    """Whether the text is no answer but a way of saying that there is none."""
    return not answer.strip() or bool(_NO_ANSWER.fullmatch(answer))
