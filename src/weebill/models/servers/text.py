"""What has to be known of text without the model's tokenizer."""

import re

from weebill.models.templates import BREAK

_CONTROL = re.compile(
    r"""
      < (?! /? tool_ (?: call | response ) > )        # These end no turn, and the tool chat is made of them.
        (?= [^\s<>]{0,60} [|｜▁_] [^\s<>]{0,60} > )     # <|im_end|>, <turn|>, <start_of_turn>, <｜User｜>
    | < (?= /? (?: s | [be]o[sthma] | [se]op | pad | unk | SYS | think | AI | 用户 | role | seed:\w+ ) > )
    | \[ (?= /? (?: INST | THINK | [gs]MASK | [BE]OS | ARGS | [A-Z]{2,20} (?: _[A-Z]{2,20} ){1,3} ) \] )
    | \[ (?= \| \w{1,40} \| \] | img(?:-\d+)?\] | e~\[ )  # EXAONE, Ollama's pictures, MiniMax
    | \] (?= ~b\] | ~!b\[ )
    | ◁ (?= /? think ▷ )
    """,
    re.VERBOSE,
)
_PIECE = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,3}| {2,8}| (?=\d)|[^ ]")
_WIDE = re.compile("[^\x00-\u07ff]")


def defuse(text: str) -> str:
    """Break up whatever some chat template has as a control token, so that it can't end or fake a turn."""
    return _CONTROL.sub(rf"\g<0>{BREAK}", text)


def estimate_tokens(text: str) -> int:
    """On the high side: most small models have a token for each digit, and several for a wide character."""
    return len(_PIECE.findall(text)) + len(_WIDE.findall(text))
