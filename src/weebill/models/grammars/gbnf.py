"""Compile a grammar to GBNF, in the subset that both llama.cpp and vLLM's XGrammar read."""

from collections.abc import Sequence

from weebill.kernel.grammar import Choice, Json, Repeat, Rule, Series, Text
from weebill.models.grammars.gbnf_json import JsonRules
from weebill.models.grammars.gbnf_syntax import Rules, any_but, either, literal, repeated

_WHITE_SPACE = " \t\n\r\v\f"


def to_gbnf(rule: Rule) -> str:
    """The grammar text for a request."""
    rules = Rules()

    def expression(rule: Rule) -> str:
        match rule:
            case Text():
                return rules.named(_text(rule, rules))
            case Json(schema):
                try:
                    return JsonRules(schema, rules).value(schema)
                except (TypeError, AttributeError, LookupError):  # A tool's schema may be faulty.
                    return JsonRules({}, rules).value({})
            case Series(parts):
                return " ".join(map(expression, parts)) or literal("")
            case Choice(options):
                return either(map(expression, options))
            case Repeat(inner, separator):
                once = rules.named(expression(inner))
                return f"{once} ({literal(separator)} {once})*"
            case _:
                return literal(rule)

    return rules.text(expression(rule))


def _text(text: Text, rules: Rules) -> str:
    head = min(max(map(len, text.barred_openings), default=1), text.limit)
    tail = rules.named(repeated(any_but(text.without), 0, text.limit - head))

    def opening(barred: Sequence[str], without: str, room: int) -> str:
        """GBNF has no negation, so this follows the barred openings letter by letter until it leaves them."""
        firsts = sorted({each[0] for each in barred} - set(without))
        options = [f"{any_but(without + ''.join(firsts))} {tail}"]
        for first in firsts:
            rests = [each[1:] for each in barred if each[0] == first]
            if all(rests):
                more = f" {opening(rests, text.without, room - 1)}?" if room > 1 else ""
                options.append(literal(first) + more)
        return either(options)

    return opening([each for each in text.barred_openings if each], text.without + _WHITE_SPACE, head)
