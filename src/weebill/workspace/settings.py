"""Change a YAML or JSON file by its keys. The model names a key and a value, and code writes just that."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import yaml

from weebill.kernel.grammar import Choice, Rule, Series, Text
from weebill.search.words import STOP_WORDS, content_terms, terms
from weebill.workspace.coder import Coder
from weebill.workspace.drafts import Draft, vetted
from weebill.workspace.locating import apart, searched
from weebill.workspace.mentions import holds
from weebill.workspace.merging import DraftError
from weebill.workspace.prompts import CodePrompt

SETTINGS = (".yml", ".yaml", ".json")

_SHOWN, _MOST_CHANGES, _ATTEMPTS = 6, 3, 4
_MOST_FILES, _MOST_ENTRIES = 50, 500
_ROLE = "You edit settings. Reply with one line for each change that is asked for: set, append or remove."
_KITCHEN = "oven.heat = 180\noven.fan = true\ngrill.heat = 180\nmenu.soups = [leek, pea]\nmenu.font = serif"
_EXAMPLES = tuple(
    (f"{_KITCHEN}\n\n{task}", reply)
    for task, reply in (
        ("The grill is too cold, make it 220.", "set grill.heat = 220"),
        ("Offer onion soup as well.", "append menu.soups = onion"),
        ("No more fan, please, and print the menu in mono.", "set oven.fan = false\nset menu.font = mono"),
        ("Give the oven a timer of 40.", "set oven.timer = 40"),
        ("We are out of peas.", "remove menu.soups = pea"),
    )
)
_CHANGE = re.compile(r"(set|append|remove) (.+?)(?: = (.+))?")
_TEXT = "tag:yaml.org,2002:str"
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class _Entry:
    node: yaml.Node
    key: yaml.Node | None = None
    parent: yaml.Node | None = None

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode) and all(map(_is_scalar, self.node.value))

    @property
    def is_leaf(self) -> bool:
        return self.is_list or _is_scalar(self.node)

    @property
    def shown(self) -> str:
        value = f"[{', '.join(each.value for each in self.node.value)}]" if self.is_list else self.node.value
        return " ".join(value.split())[:120]


def entries_of(text: str) -> dict[str, _Entry]:
    """Every value by its path. JSON is read as the YAML that it is, which gives each value's place."""
    try:
        top = yaml.compose(text.replace("\t", " "), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        return {}
    found, waiting = dict[str, _Entry](), [("", _Entry(top))] if top else []
    while waiting and len(found) < _MOST_ENTRIES:
        path, entry = waiting.pop()
        found[path], node, inner = entry, entry.node, []
        if isinstance(node, yaml.MappingNode):
            inner = [(str(key.value), _Entry(value, key, node)) for key, value in node.value]
        elif not entry.is_leaf:
            labels = [_label(item) for item in node.value]
            inner = [
                (label if label and labels.count(label) == 1 else str(place), _Entry(item, None, node))
                for place, (label, item) in enumerate(zip(labels, node.value, strict=True))
            ]
        waiting += [(f"{path}.{name}".removeprefix("."), each) for name, each in reversed(inner)]
    return found


def _label(item: yaml.Node) -> str:
    """An item of a list is known by its first value, which tells a model more than a number does."""
    first = item.value[0][1] if isinstance(item, yaml.MappingNode) and item.value else None
    return re.sub(r"\s+", "-", first.value.rpartition("/")[2])[:30] if first and _is_scalar(first) else ""


def _is_scalar(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode)


def likeliest_file(coder: Coder) -> tuple[str, int]:
    """The file with the setting that best matches the task, and how many of the task's words that has."""
    names = [name for name in coder.said.files if name.endswith(SETTINGS)]
    names = names or [name for name in coder.project.searchable if name.endswith(SETTINGS)][:_MOST_FILES]
    leaves = [
        (name, f"{path} {entry.shown}")
        for name in names
        for path, entry in entries_of(coder.text(name)).items()
        if entry.is_leaf
    ]
    if not leaves:
        return "", 0
    name, leaf = leaves[searched(coder.task, leaves)[0]]
    return name, len(_shared(coder.task, f"{name.rpartition('.')[0]} {leaf}"))


def configured(coder: Coder, file: str, may_remove: bool) -> Iterator[Draft]:
    coder.open(file)
    text, task = coder.text(file), coder.task
    entries = entries_of(text)
    leaves = {path: entry for path, entry in entries.items() if entry.is_leaf}
    for attempt in range(_ATTEMPTS if leaves else 0):
        matched = {path: _shared(task, f"{path} {entry.shown}") for path, entry in leaves.items()}
        new = {path: _shared(task, path) for path in _new_paths(coder, entries, any_word=attempt > 1)}
        # The task may have other words for it than the file has, so in the end all are on offer.
        paths = [path for path in leaves if attempt > 1 or not _is_outdone(path, matched | new)]
        best = searched(task, [("", f"{path} {leaves[path].shown}") for path in paths])[:_SHOWN]
        shown = {paths[place]: leaves[paths[place]] for place in sorted(best)}
        fresh = [path for path in new if not _is_outdone(path, matched | new, or_equalled_by=matched)]
        if not (shown or fresh):
            continue
        lines = [f"{path} = {entry.shown}" for path, entry in shown.items()]
        listing = "\n".join([*lines, *(f"{path} is not set" for path in fresh[:_SHOWN])])
        conversation = coder.context.conversation(_ROLE, [listing, task], _EXAMPLES)
        reply = coder.ask(
            CodePrompt(conversation, grammar=_grammar(shown, fresh, may_remove)), sampled=attempt > 0
        )
        changes = [found for line in reply.text.split("\n") if (found := _CHANGE.fullmatch(line.strip()))]
        if not changes:
            coder.act_on_call(reply.step)
        changed, faults, done = text, [], set[str]()
        for verb, path, value in (each.groups("") for each in changes):
            try:
                if verb == "remove" and not may_remove:
                    raise DraftError("The task does not ask for a removal.")
                _check_grounds(task, path, value, is_first=not done)
                if (
                    path not in entries
                    and value.lower() in _BOOLEANS
                    and not holds(task.lower(), value.lower())
                ):
                    raise DraftError(f"The task does not give the value {value}.")
                for twin in [] if path in done and verb == "set" else _twins(path, leaves, matched):
                    changed = vetted(
                        coder.project, file, changed, _changed(file, changed, verb, twin, value, task)
                    )
                    done.add(twin)
            except DraftError as error:
                faults.append(str(error))
        if done:
            yield Draft({file: changed}, reply.step)
        else:
            fault = " ".join(faults) or "It names no setting."
            coder.note(reply.step, "draft", f"Not saved to {file}. {fault}")


def _shared(task: str, text: str) -> set[str]:
    numbers = re.findall(r"\d+(?:\.\d+)*", text)
    words = {term for term in content_terms(apart(task)) if not term.isdecimal()} & set(terms(apart(text)))
    return words | {each for each in numbers if re.search(rf"(?<![\d.]){re.escape(each)}(?!\.?\d)", task)}


def _key(path: str) -> str:
    return path.rpartition(".")[2]


def _is_outdone(path: str, matched: dict[str, set[str]], or_equalled_by: Collection[str] = ()) -> bool:
    """Whether another setting has all the task's words that this one has, and more.

    If the task has a word of this one's own key, only a setting of the same name can outdo it.
    """
    own = matched[path]
    is_named = own & set(terms(apart(_key(path))))
    return any(
        (own < theirs or (own == theirs and other in or_equalled_by))
        and (_key(other) == _key(path) or not is_named)
        for other, theirs in matched.items()
    )


def _twins(path: str, leaves: dict[str, _Entry], matched: dict[str, set[str]]) -> list[str]:
    """Settings of one name and value, which nothing in the task tells apart, are all meant."""
    if path not in leaves:
        return [path]
    own = (_key(path), leaves[path].shown, matched[path])
    return [other for other, entry in leaves.items() if (_key(other), entry.shown, matched[other]) == own]


def _new_paths(coder: Coder, entries: dict[str, _Entry], any_word: bool) -> list[str]:
    """A new key is written as one or is in use next door, and stands in one clause with its parent."""
    parents = [path for path, entry in entries.items() if isinstance(entry.node, yaml.MappingNode)]
    paths = []
    for clause in re.split(r"[,;.?] | and ", coder.task):
        for key in re.findall(r"(?<![\w./-])[^\W\d][\w-]*(?![\w/-]|\.\w)", clause):
            is_marked = key in coder.said.quoted or "_" in key or bool(re.search(rf"\b{key}(: | ?=)", clause))
            is_marked = is_marked or (any_word and key[0].islower() and key not in STOP_WORDS)
            uses = [path for path in entries if _key(path) == key]
            homes = [each for each in parents if _shared(clause, _key(each))]
            if uses:
                aunts = {_parent(_parent(path)) for path in uses if entries[path].is_leaf and "." in path}
                paths += [f"{each}.{key}" for each in homes if _parent(each) in aunts]
            elif is_marked:
                paths += [*(f"{each}.{key}" for each in homes), *[key] * ("" in parents)]
    return [path for path in dict.fromkeys(paths) if path not in entries]


def _parent(path: str) -> str:
    return path.rpartition(".")[0]


def _grammar(shown: dict[str, _Entry], fresh: list[str], may_remove: bool) -> Rule:
    value, options = Series((" = ", Text(120))), list[Rule]()
    for path, entry in shown.items():
        if (state := _BOOLEANS.get(entry.shown.lower())) is not None:
            options.append(f"set {path} = {str(not state).lower()}")
        else:
            verbs = ("set", "append", *["remove"] * may_remove) if entry.is_list else ("set",)
            options.append(Series((Choice(tuple(f"{verb} {path}" for verb in verbs)), value)))
        options += [f"remove {path}"] * may_remove
    options += [Series((f"set {path}", value)) for path in fresh[:_SHOWN]]
    rule: Rule = Choice(tuple(options))
    for _ in range(min(_MOST_CHANGES, len(shown) + len(fresh)) - 1):
        rule = Series((Choice(tuple(options)), Choice(("", Series(("\n", rule))))))
    return rule


def _check_grounds(task: str, path: str, value: str, is_first: bool) -> None:
    """A value comes from the task. So does the key of a switch, of a removal and of any further change."""
    asked = set(content_terms(apart(task)))
    is_switch = value.lower() in _BOOLEANS or not value
    if (is_switch or not is_first) and not asked & set(
        terms(apart(path.rpartition(".")[2] if is_switch else path))
    ):
        raise DraftError(f"The task does not speak of {path}.")
    pieces = re.findall(r"\d+(?:\.\d+)*|[^\W\d]+", value)
    if (
        not is_switch
        and pieces
        and not any(holds(task.lower(), each.lower()) or each in task for each in pieces)
    ):
        raise DraftError(f"The task does not give the value {value}.")


def _changed(file: str, text: str, verb: str, path: str, value: str, task: str) -> str:
    entries, value = entries_of(text), value.strip()
    entry, is_json = entries.get(path), file.endswith(".json")
    if entry is None:
        above, _, key = path.rpartition(".")
        node = entries[above].node if above in entries else None
        if verb == "remove" or not (isinstance(node, yaml.MappingNode) and node.value):
            raise DraftError(f"There is no setting {path}.")
        pair = f"{json.dumps(key) if is_json else key}: {_written(value, None, is_json)}"
        return _added(text, node, node.value[-1][0], pair)
    node = entry.node
    if verb == "remove" and not (entry.is_list and value):
        if not (entry.key and entry.parent):
            raise DraftError(f"{path} can't be removed.")
        return _without(text, entry.parent, entry.key, node)
    if _is_scalar(node) and verb == "set":
        # A bare number keeps what stood before the old one, as in `node:20` or `checkout@v4`.
        stem, number = re.fullmatch(r"(.*?)[\d.]*\d", node.value), re.fullmatch(r"v?([\d.]*\d)", _bare(value))
        value = stem[1] + number[1] if stem and stem[1] and number else value
        gap = " " * (node.start_mark.index == node.end_mark.index)
        return text[: node.start_mark.index] + gap + _written(value, node, is_json) + text[_end(node, text) :]
    if not entry.is_list:
        raise DraftError(f"{path} is no list.")
    items = [_bare(each.strip()) for each in value.strip("[]").split(",") if each.strip()]
    if verb == "remove":
        if not (item := next((each for each in node.value if each.value in items), None)):
            raise DraftError(f"{path} has no {value}.")
        return _without(text, node, item, item)
    coming = [each for each in items if each not in (item.value for item in node.value)]
    # An item gives way only if the task names it. Any other that the model left out stays.
    going = next((x for x in node.value if x.value not in items and holds(task, x.value)), None)
    if verb == "set" and coming and going:
        return (
            text[: going.start_mark.index] + _written(coming[0], going, is_json) + text[_end(going, text) :]
        )
    for new in reversed(coming):
        last = node.value[-1] if node.value else None
        text = _added(text, node, last, _written(new, last, is_json))
    return text


def _bare(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def _written(value: str, like: yaml.Node | None, is_json: bool) -> str:
    """In the manner of the value that it replaces or follows."""
    bare, style = _bare(value), getattr(like, "style", None)
    if like and not style and (was := like.value.lower()) in _BOOLEANS and bare.lower() in _BOOLEANS:
        pair = list(_BOOLEANS)[list(_BOOLEANS).index(was) % 3 :: 3]
        return pair[not _BOOLEANS[bare.lower()]]
    if like is None and re.fullmatch(r"\[.*\]", value):
        return (
            f"[{', '.join(_written(each.strip(), None, is_json) for each in value[1:-1].split(',') if each)}]"
        )
    if style == "'":
        return "'{}'".format(bare.replace("'", "''"))
    # YAML would read 3.10 as 3.1.
    is_literal = re.fullmatch(r"-?\d+(\.\d*[1-9]|\.0)?|true|false|null", bare if like else value)
    is_plain = not is_json and re.fullmatch(r"(?![\d.]+0$)[\w./~$][^#:,\[\]{}]*(:[^\s#,]+)*", bare)
    # And 007 as 7, or 12:30 as 750. Where a text is replaced, only a plain number is meant as one.
    if like and like.tag == _TEXT and (not is_literal or re.match(r"0\d", bare)):
        is_literal, is_plain = None, None if yaml.safe_dump(bare).startswith("'") else is_plain
    return bare if style != '"' and (is_literal or is_plain) else json.dumps(bare, ensure_ascii=False)


def _end(node: yaml.Node, text: str) -> int:
    """A block's own mark lies beyond the comments that follow it."""
    while not _is_scalar(node) and not getattr(node, "flow_style", True):
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return max(len(text[: node.end_mark.index].rstrip()), int(node.start_mark.index))


def _added(text: str, holder: yaml.Node, last: yaml.Node | None, written: str) -> str:
    """After the last item or pair, which starts at `last`."""
    if last is None:
        return text[: holder.start_mark.index + 1] + written + text[holder.start_mark.index + 1 :]
    final = holder.value[-1]
    end = _end(final[1] if isinstance(final, tuple) else final, text)
    lead = text[: last.start_mark.index].rpartition("\n")[2]
    if getattr(holder, "flow_style", False):
        return text[:end] + (", " if lead.strip() else f",\n{lead}") + written + text[end:]
    end += len(text[end:].partition("\n")[0])
    return f"{text[:end]}\n{' ' * len(lead) if isinstance(final, tuple) else lead}{written}{text[end:]}"


def _without(text: str, holder: yaml.Node, first: yaml.Node, last: yaml.Node) -> str:
    before, after = text[: first.start_mark.index], text[_end(last, text) :]
    if not getattr(holder, "flow_style", False):
        if isinstance(holder, yaml.MappingNode) and before.rpartition("\n")[2].strip():
            raise DraftError("That key opens an item of a list.")
        return before[: before.rfind("\n") + 1] + after.partition("\n")[2]
    if comma := re.match(r"\s*,\s*", after):
        return before + after[comma.end() :]
    return re.sub(r",\s*$", "", before) + after
