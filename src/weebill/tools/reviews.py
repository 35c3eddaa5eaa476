"""A second look at the default caller's reply, for the slips that so small a model often makes.

It takes a tool or a row by its place in a list, repeats a look-up, misjudges a condition, and answers one hop
short.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from weebill.kernel.episode import Action, Step
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.run import Run
from weebill.kernel.toolset import ToolSpec
from weebill.tools.conditions import comparison_in
from weebill.tools.facts import request_of
from weebill.tools.failures import is_fruitless
from weebill.tools.kinds import fields_of, kind_of, names_a_key
from weebill.tools.leads import Lead, leads_from
from weebill.tools.relevance import described, novelty, suitability, words_in
from weebill.tools.replies import ChatReply
from weebill.tools.rows import describes_no_row, for_the_described, listing_for, listing_instead
from weebill.tools.second_tries import Options

# These were chosen on the development tool sets.
_FAR_BEHIND, _PLAINLY_ASKED, _NEW_ENOUGH = 0.3, 0.7, 0.2
# The caller was tuned to give its verdict on a condition in these words.
_DENIAL, _DECLINING = ", which is not ", ", so I changed nothing."
_VERDICT = re.compile(", which is .+, so I ")
_SELF_DENIAL = re.compile(rf" is (.+){_DENIAL}\1,")


def reviewed(run: Run, reply: ChatReply, options: Options) -> Options | Action | str | None:
    """Narrower options with which to ask again, or a look-up or an answer to take the reply's place."""
    request = request_of(run)
    # "And the other one" has no word for the tool that it goes on with.
    recent = {step.action.tool for turn in run.history[-1:] for step in turn.steps if step.action}
    try:
        return _on_its_condition(request, reply, options) or _on_its_tools(request, reply, options, recent)
    except (InputError, OutageError):  # An encoder can't be fetched, and a second look is only a help.
        return None


def without_a_vain_listing(run: Run, options: Options) -> Options:
    """If code began with a list in which the request describes nothing, the model would take any row."""
    first = options.steps[0] if options.steps and not run.user_strategy else None
    if not (first and first.action and first.reply is None and not first.action.arguments):
        return options
    if not describes_no_row(request_of(run), first, options.tools):
        return options
    others = [each for each in options.tools if each.name != first.action.tool]
    return replace(options, steps=options.steps[1:], tools=others)


def _on_its_tools(
    request: str, reply: ChatReply, options: Options, recent: set[str]
) -> Options | Action | None:
    steps, tools = options.steps, options.tools
    if not (steps or reply.actions) and (reply.words or "").endswith("?"):
        return listing_instead(reply.words or "", tools)
    if not reply.actions:
        return _next_hop(request, reply.words or "", steps, tools)
    called = {each.tool for each in reply.actions}
    if barred := _unsuited(request, called, recent, options) or _repeated(reply.actions, steps):
        return Options(steps, [each for each in tools if each.name not in barred])
    action, *others = reply.actions
    if not (change := next((e for e in tools if e.name == action.tool and e.side_effects), None)):
        return None
    if steps and not others and (narrowed := for_the_described(request, action, change, steps[-1])):
        return Options(steps, [narrowed])
    return listing_for(action, change, steps, tools)


def _on_its_condition(request: str, reply: ChatReply, options: Options) -> Options | str | None:
    """No change is made if the request's comparison is false, and one is if the model wrongly denied it."""
    steps, words, called = options.steps, reply.words or "", {each.tool for each in reply.actions}
    changes = {each.name for each in options.tools if each.side_effects}
    # It gives a verdict on a mere question too.
    is_verdict = not called and bool(_VERDICT.search(words)) and not request.rstrip().endswith("?")
    if not (steps and changes and (is_verdict or called & changes)) or any(step.effect for step in steps):
        return None
    comparison = comparison_in(request, steps[-1], words)
    if is_verdict:
        has_chosen = words.endswith(_DECLINING) and _DENIAL not in words  # As it should after "unless".
        if not (_SELF_DENIAL.search(words) or (comparison and comparison.holds and not has_chosen)):
            return None
        scores = _scores(request, options.tools)
        done = {step.action.tool for step in steps if step.action}
        barred = done | _behind(changes, scores, max(scores[each] for each in changes))
        return Options(steps, [each for each in options.tools if each.name not in barred], may_speak=False)
    if not comparison or comparison.holds:
        return None
    # Of two changes that are asked for, this may be the one for when it is false.
    scores = _scores(request, options.tools)
    has_other = any(scores[each] > _PLAINLY_ASKED for each in changes - called)
    return None if has_other else f"{comparison}{_DECLINING}"


def _unsuited(request: str, called: set[str], recent: set[str], options: Options) -> set[str]:
    """If a change suits the request far less than one that is still to be made, all those that do."""
    changes = {each.name for each in options.tools if each.side_effects}
    made = {step.action.tool for step in options.steps if step.action}
    if not (called & changes and (rivals := changes - called - made)):
        return set()
    scores = _scores(request, options.tools)
    behind = _behind(changes - recent, scores, max(scores[each] for each in rivals))
    return behind if called & behind else set()


def _scores(request: str, tools: Sequence[ToolSpec]) -> dict[str, float]:
    return dict(zip((each.name for each in tools), suitability(request, tools), strict=True))


def _behind(names: set[str], scores: dict[str, float], best: float) -> set[str]:
    return {each for each in names if scores[each] < min(best - _FAR_BEHIND, _PLAINLY_ASKED)}


def _repeated(actions: Sequence[Action], steps: Sequence[Step]) -> set[str]:
    """The look-ups, if all of them have run since the last side effect."""
    known = [step.action for step in takewhile(lambda step: not step.effect, reversed(steps))]
    return {each.tool for each in actions} if all(each in known for each in actions) else set()


def _next_hop(request: str, answer: str, steps: Sequence[Step], tools: Sequence[ToolSpec]) -> Action | None:
    """A look-up that a result leads to, if the answer is only its key or the request asks for its data."""
    if not steps or is_fruitless(steps[-1]) or any(step.effect for step in steps):
        return None
    called = {step.action.tool for step in steps if step.action and not is_fruitless(step)}
    known = [described(each) for each in tools if each.name in called]
    known += {field.name: None for step in steps for field in fields_of(step)}
    for lead in leads_from(steps[-1], [each for each in tools if each.name not in called], steps):
        is_wanted = novelty(request, described(lead.tool), " ".join(known)) > _NEW_ENOUGH
        if is_wanted or _is_only_its_key(answer, lead, request):
            return lead.call
    return None


def _is_only_its_key(answer: str, lead: Lead, request: str) -> bool:
    """Whether the answer is the key of a record that the lead gets, though the user spoke of no key."""
    is_its_record = lead.field.is_key and lead.field.kind == kind_of("id", lead.tool.name)
    is_asked_for = str(lead.field.value) in request or any(map(names_a_key, words_in(request)))
    return is_its_record and not is_asked_for and answer.rstrip(".").endswith(f" {lead.field.value}")
