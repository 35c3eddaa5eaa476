"""The policy of the tool chat. It keeps no state: its next step follows from the episode alone."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from weebill.kernel.asking import Form, ask, note_reply
from weebill.kernel.budget import Conversation, Exchange
from weebill.kernel.episode import Action, Step
from weebill.kernel.finish import NOT_FOUND, finish_with
from weebill.kernel.grammar import Json, Rule
from weebill.kernel.history import Turn
from weebill.kernel.model import Completion, Message
from weebill.kernel.run import Run
from weebill.kernel.schemas import is_plain_text, type_name
from weebill.kernel.toolset import FINISH, ToolSpec
from weebill.models.tuned import CALLER
from weebill.tools import prompts
from weebill.tools.dates import today_for, with_days
from weebill.tools.guide.steering import Steering
from weebill.tools.replies import ChatReply, read_reply
from weebill.tools.reviews import reviewed, without_a_vain_listing
from weebill.tools.second_tries import Options, harmless_among, next_options
from weebill.tools.shortlist import shortlist
from weebill.tools.tallies import parsed

_LONGEST_EARLIER_RESULT = 1500
# LLGuidance allows `\u` only for control characters, so it would turn an escaped "é" into one of those.
_BENT_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*\\u00(?:[01]|7[Ff])")
_ANSWER_NOW = "No more calls are possible. Give the answer from the results above."


@dataclass(frozen=True)
class ToolCaller:
    """At each turn the model calls one tool or several, or speaks. Each call is a step of its own."""

    tools: Sequence[ToolSpec]
    shown: Sequence[ToolSpec]
    system: str
    must_call: bool = False
    steering: Steering | None = None
    is_relayed: bool = False
    """A client runs the tools. Code makes no call of its own then, since any may have side effects."""

    @classmethod
    def of(
        cls,
        run: Run,
        tools: Sequence[ToolSpec],
        must_call: bool = False,
        steering: Steering | None = None,
        is_relayed: bool = False,
    ) -> "ToolCaller":
        frame = getattr(run.model, "tool_frame", None) or prompts.PLAIN_FRAME
        goal = run.task_type.goal if run.spec.task_type == "claim" else None
        instructions = " ".join(filter(None, (goal, run.spec.instructions)))

        def fits(some: Sequence[ToolSpec]) -> bool:
            return run.model.count_tokens(prompts.system_text(some, frame)) <= run.model.context_size * 2 // 3

        requests = [run.task, *(turn.question for turn in run.history[-1:])]
        wanted = steering.wanted(run) if steering else ()
        shown = shortlist([tool for tool in tools if tool.name != FINISH], requests, fits, wanted)
        system = prompts.system_text(shown, frame, instructions)
        return cls(tools, shown, system, must_call, steering, is_relayed)

    def is_reviewed(self, run: Run) -> bool:
        """A larger model judges better than the encoders that would review it."""
        return (run.episode.model == CALLER or self.steering is not None) and not self.is_relayed

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        if waiting := unrun_calls(run.steps):
            return Step(action=waiting[0], same_reply=True)
        offered = [tool for tool in valid if tool.name in {each.name for each in self.shown}]
        harmless = harmless_among(self.tools)
        if self.steering:
            options = self.steering.options(run, offered)
        else:
            options = next_options(run.task, run.steps, offered, harmless, may_call=not self.is_relayed)
        if isinstance(options, Action):
            return Step(action=options)
        if self.is_reviewed(run) and not self.steering:
            options = without_a_vain_listing(run, options)
        step, reply = self._asked(run, options)
        if self.is_reviewed(run) and step.constraint_held and not reply.error:
            match reviewed(run, reply, options):
                case str() as words:
                    step, reply = Step(usage=step.usage), ChatReply(words)
                case Action() as hop if hop.tool in harmless:
                    return Step(action=hop, usage=step.usage)
                case Options() as narrower:
                    spent, (step, reply) = step.usage, self._asked(run, narrower)
                    step.usage += spent
        if reply.actions or reply.error:
            return self._noted(step, reply)
        if is_plain_text((answer := run.finish.spec.parameters[0]).schema) and not answer.rule:
            step.action = finish_with(reply.words or "")
            return step
        formed = self.conclude(run, run.finish.spec, reply.words)
        formed.kind, formed.usage = "action", formed.usage + step.usage
        return formed

    def conclude(self, run: Run, finish: ToolSpec, said: str | None = None) -> Step:
        """A model that has `said` its answer in words is asked for it again, in the form that is needed."""
        answer, step = finish.parameters[0], Step(kind="answer")
        if answer.rule or is_plain_text(answer.schema):
            rule, cue = answer.rule or prompts.words_rule(), run.task_type.goal if said else _ANSWER_NOW
        else:
            rule, cue = Json(answer.schema), f"Give the answer as JSON: {type_name(answer.schema)}"
        completion = self._generate(run, step, rule, run.steps, Exchange(said or "", "", cue))
        if isinstance(rule, Json) and isinstance(value := parsed(completion.text), dict):
            step.action = Action(tool=FINISH, arguments={"answer": value})
            return step
        reply = read_reply(run, completion, self.tools)
        if reply.actions and reply.actions[0].tool != FINISH:
            reply = ChatReply(error=f"The reply calls {reply.actions[0].tool} instead of answering.")
        if reply.actions or reply.error:
            return self._noted(step, reply)
        step.action = finish_with(reply.words or "")
        return step

    def _asked(self, run: Run, options: Options) -> tuple[Step, ChatReply]:
        step, rule = Step(), prompts.reply_rule(options.tools, options.may_speak and not self.must_call)
        return step, read_reply(run, self._generate(run, step, rule, options.steps), self.tools)

    def _noted(self, step: Step, reply: ChatReply) -> Step:
        step.thought, step.error, step.repairs = reply.words, reply.error, list(reply.repairs)
        if reply.error:
            example = prompts.written(None, [prompts.example_call(each) for each in self.shown[:1]])
            names = ", ".join(each.name for each in self.shown)
            step.observation = f"Error: {reply.error} Answer in plain text, or call one of: {names}."
            # A grammar gives the form already, and a small model copies an example's values.
            step.observation += "" if step.constraint_held else f" For example: {example}"
            return step
        step.action = reply.actions[0]
        if step.action.tool == FINISH:
            answer = step.action.arguments["answer"]
            proper = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        else:
            proper = prompts.written(reply.words, reply.actions)
        step.tidied = None if proper == (step.reply or "").strip() else proper
        return step

    def _generate(
        self, run: Run, step: Step, rule: Rule, seen: Sequence[Step], *last: Exchange
    ) -> Completion:
        conversation = Conversation(
            self.system,
            with_days(run.task, self.shown, today_for(run.spec.instructions)),
            (*prompts.exchanges(seen), *last),
            history=tuple(map(_earlier, run.history)),
        )
        spec, is_explained = run.spec, bool(last) or not self.must_call
        form = Form("", rule, (), spec.reply_tokens, spec.temperature, is_explained)
        (completion,) = ask(run, step, conversation, form)
        if completion.constraint_held and _BENT_ESCAPE.search(completion.text):
            (free,) = ask(run, step, conversation, replace(form, grammar=None))
            completion = replace(free, usage=completion.usage + free.usage)
        note_reply(step, completion)
        return completion


def unrun_calls(steps: Sequence[Step]) -> list[Action]:
    """The rest of the last reply's calls. After an error, only those of the same tool go on."""
    turn = (prompts.turns_of(steps) or [[Step()]])[-1]
    if not turn[0].action or turn[0].action.tool == FINISH:
        return []
    waiting = prompts.calls_in(turn[0].tidied or turn[0].reply or "")[len(turn) :]
    failed = {step.action.tool for step in turn if step.action and step.error}
    return [] if waiting and failed - {waiting[0].tool} else waiting


def _earlier(turn: Turn) -> tuple[Message, ...]:
    """With its calls and their results, to which a follow-up may point."""
    exchanges = (
        replace(each, observation=each.observation[:_LONGEST_EARLIER_RESULT])
        for each in prompts.exchanges([step for step in turn.steps if step.action])
    )
    asked = Conversation("", turn.question, tuple(exchanges)).messages()
    return (*asked, Message("assistant", turn.answer or NOT_FOUND))
