"""Add a Python function and its test. The model writes only what is new, so nothing can be lost."""

import ast
import re
import shlex
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from weebill.search.words import terms
from weebill.workspace import prompts
from weebill.workspace.coder import Coder, CoderReply
from weebill.workspace.drafts import Draft, vetted
from weebill.workspace.files import split_lines
from weebill.workspace.mentions import holds, is_test
from weebill.workspace.merging import DraftError, Shown
from weebill.workspace.outline import Region, head, parsed, regions, rows, text_of, with_imports
from weebill.workspace.rewriting import AFTER_A_FUNCTION, shown_as

_ATTEMPTS, _MOST_ASSERTIONS, _MOST_NEIGHBOURS = 4, 3, 3
_FUNCTION_TOKENS = 400
_TRYING = """{opening}
for number, line in enumerate({lines!r}):
    try:
        exec(line)
        print("holds", number)
    except Exception:
        pass
"""


def home_of(coder: Coder) -> Region | None:
    """A region of the Python file that a new function belongs in: its class's head, if it is a method."""
    locator, said = coder.locator, coder.said
    code = [each for each in locator.regions if each.file.endswith(".py") and not is_test(each.file)]
    classes = [each for each in code if each.kind == "class" and each.name in locator.names]
    # A class that the task names may only be what the function takes or raises.
    owners = [x for x in classes if not re.search(r"(Error|Exception|Warning)\b", x.text.partition(":")[0])]
    named = [each for each in code if each.file in said.files]
    named = [each for each in named if not each.file.endswith("__init__.py")] or named
    modules = [each for each in code if _module(coder, each.file).rpartition(".")[2] in said.words]
    modules = [each for each in modules if not each.file.endswith("__init__.py")]
    defining = [each for each in named or modules or code if each.kind == "function"]
    modules = [each for each in defining if not each.owner]
    best = locator.ranked(owners or modules or defining or named or code)
    return best[0] if best and (named or not [name for name in said.files if not is_test(name)]) else None


def added(coder: Coder, name: str, home: Region, exports: bool) -> Iterator[Draft]:
    file, owner = home.file, home.name if home.kind == "class" else ""
    coder.open(file, home.start)
    test_file, hint, held = _test_file(coder, file), "", list[tuple[int, int, Draft]]()
    for attempt in range(_ATTEMPTS):
        reply = coder.ask(_prompt(coder, name, home, hint, as_docstring=not attempt % 2), sampled=attempt > 1)
        try:
            code, old = _function_in(coder, reply, name, file), coder.text(file)
            texts = {file: vetted(coder.project, file, old, _placed(file, old, code, owner))}
        except DraftError as error:
            coder.note(reply.step, "draft", f"Not saved to {file}. {error}")
            hint = str(error)
            continue
        draft = Draft(texts if owner else _exported(coder, name, file, texts, exports), reply.step)
        if test_file:
            coder.note(reply.step, "thought", "Its test comes next.")
            tester = _Tester(coder, name, file, owner, draft.texts)
            good, bad = tester.assertions(code.partition("\n")[0], sampled=attempt > 0)
            refuted = [line for line in bad if _is_example(line, coder.task)]
            hint = f"It must pass `{refuted[0]}`." if refuted else ""
            if refuted or not good:
                continue
            draft = Draft(draft.texts | {test_file: tester.written(test_file, good)})
            if bad:
                draft.remark = f"The model also expected `{bad[0]}`. That fails, and is not in the test."
                held.append((len(bad), attempt, draft))
                continue
        yield draft
        hint = draft.failure and prompts.quoted("Another version failed the check", draft.failure)
    yield from (draft for _, _, draft in sorted(held))


def _function_in(coder: Coder, reply: CoderReply, name: str, file: str) -> str:
    code = coder.code_in(reply).replace(_docstring(coder.task), "")
    function = next((each for each in regions(file, code) if each.name == name), None)
    if function is None:
        raise DraftError(f"It does not define `{name}`.")
    neighbours = {each.name for each in regions(file, coder.text(file)) if each.kind == "function"}
    # One that the task calls on the new function's own parameter is part of the recipe.
    parameters = re.findall(r"\w+", function.text.partition("\n")[0].partition("(")[2])
    for callee, argument in re.findall(r"\b(\w+)\((\w+)\)", coder.task):
        if callee in neighbours and argument in parameters and not holds(function.text, callee):
            raise DraftError(f"Call `{callee}` in it.")
    return Shown(function).text


def _docstring(task: str) -> str:
    text = " ".join(task.split()).replace('"""', "'").replace("\\", "\\\\")
    return f'    """\n    {text}\n    """\n'


def _is_example(line: str, task: str) -> bool:
    """Whether all the values of an assertion are the task's own."""
    values = _values(line)
    return bool(values) and all(holds(task, each) for each in values or ())


def tested(coder: Coder, name: str) -> Iterator[Draft]:
    """A test for a function that is there."""
    found = [each for each in coder.locator.regions if each.name == name and each.file.endswith(".py")]
    for region in coder.locator.ranked(found)[:1]:
        coder.open(region.file, region.start)
        file = _test_file(coder, region.file, is_wanted=True)
        tester = _Tester(coder, name, region.file, region.owner, {})
        for attempt in range(_ATTEMPTS):
            lines, _ = tester.assertions(shown_as(region, coder.text(region.file)).text, attempt > 0)
            if lines and file:
                yield Draft({file: tester.written(file, lines)})


def _prompt(coder: Coder, name: str, home: Region, hint: str, as_docstring: bool) -> prompts.CodePrompt:
    """A model that has learnt from code heeds a docstring more than a request, and one from chat less."""
    file, text, owner = home.file, coder.text(home.file), home.name if home.kind == "class" else ""
    near = [each for each in regions(file, text) if each.kind != "class" and each.owner == owner]
    named = [each for each in near if each.name in coder.said.words and each.name != name]
    # Shown a body, a small model copies it.
    known = [f"{Shown(head(each, text)).text} ..." for each in named[:_MOST_NEIGHBOURS]]
    context = prompts.quoted("This is there already", "\n\n".join(known), file) if known else ""
    if owner:
        members = re.findall(r"self\.\w+(?= *[:=][^=])", "".join(each.text for each in near))
        members += [f"self.{each.name}" for each in near if "@property" in each.text]
        context = f"`{owner}` has {', '.join(dict.fromkeys(members))}." if members else context
    signature = re.search(rf"\b{name}\(((?:[*\w]+(?:: ?[\w\[\]]+)?(?: ?= ?[^,()]+)?(?:, ?)?)*)\)", coder.task)
    given = signature[1].split(",") if signature and not re.search(r"(^|, ?)\d", signature[1]) else None
    parameters = (
        None if given is None else [each.strip() for each in given if each.strip() not in ("", "self")]
    )
    begun = f"def {name}"
    if owner and parameters is not None:
        begun += f"({', '.join(['self', *parameters])}):\n"
    elif parameters:
        begun += f"({', '.join(parameters)}):\n"
    elif owner:
        begun += "(self"
    begun += _docstring(coder.task) * (as_docstring and begun.endswith("\n"))
    parts = [context, coder.task, hint, f"Write only the {'method' if owner else 'function'} `{name}`."]
    return prompts.writing(coder.context, file, parts, begun, AFTER_A_FUNCTION, _FUNCTION_TOKENS)


def _placed(file: str, text: str, code: str, owner: str = "") -> str:
    """After its class's last method, or else after the file's last definition."""
    lines, found = split_lines(text if text.endswith("\n") or not text else f"{text}\n"), regions(file, text)
    if owner:
        members = [each for each in found if owner in (each.owner, each.name)]
        margin = Shown(members[-1]).margin or "    "
        lines.insert(members[-1].end, f"\n{textwrap.indent(code, margin)}\n")
        return "".join(lines)
    top = parsed(file, text).named_children
    last = [each for each in top if each.type.endswith("_definition")]
    last = last or [each for each in top if not text_of(each).startswith("if __name__")]
    row = rows(last[-1]).stop if last else 0
    lines.insert(row, "\n\n" * bool(row) + f"{code}\n" + "\n\n" * bool("".join(lines[row : row + 1]).strip()))
    return "".join(lines)


def _exported(coder: Coder, name: str, file: str, texts: dict[str, str], exports: bool) -> dict[str, str]:
    """Into its module's `__all__`, and if that is asked for into the package's own imports."""
    if name.startswith("_"):
        return texts
    texts = texts | {file: _listed(texts[file], name)}
    package, stem = str(PurePosixPath(file).with_name("__init__.py")), PurePosixPath(file).stem
    source = re.search(rf"(?m)^from (\S*\.{stem}) import (?!\*)", coder.text(package))
    is_asked = (
        exports or package in coder.said.files or f"{PurePosixPath(file).parent.name}.{name}" in coder.task
    )
    if source and is_asked and package != file:
        imported = with_imports(package, coder.text(package), [f"from {source[1]} import {name}"])
        texts[package] = _listed(imported, name)
    return texts


def _listed(text: str, name: str) -> str:
    found = re.search(r"""(?m)^__all__\b[^=]*= *[\[(](\s*)(?=(['"]))""", text)
    if not found:
        return text
    return f"{text[: found.end()]}{found[2]}{name}{found[2]},{found[1] or ' '}{text[found.end() :]}"


def _test_file(coder: Coder, file: str, is_wanted: bool = False) -> str | None:
    """A test is written if the task names a test's file, or matches the tests' paths as a search would."""
    said = coder.said
    named = [each for each in (*said.files, *said.new_files) if is_test(each) and each.endswith(".py")]
    tests = [x for x in coder.project.searchable if re.search(r"(^|/)tests?(_\w+)?\.py$|_test\.py$", x)]
    stem = _module(coder, file).rpartition(".")[2].strip("_")
    fresh = f"{'tests/' * coder.project.has('tests')}test_{stem}.py"
    if named or not (is_wanted or set(terms(fresh.replace(stem, ""))) - {"py"} & set(terms(said.text))):
        return next(iter(named), None)
    neighbours = [each.name for each in regions(file, coder.text(file)) if each.name and not each.owner]
    check = coder.workspace.check or ""

    def fitness(test: str) -> tuple[bool, bool, int]:
        return test in check, stem in test, sum(holds(coder.text(test), each) for each in neighbours)

    return max(tests, key=fitness, default=fresh)


def _module(coder: Coder, file: str) -> str:
    """The name by which it is imported."""
    path = PurePosixPath(file).relative_to(_import_root(coder, file))
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")


def _import_root(coder: Coder, file: str) -> str:
    return str(
        next((x for x in PurePosixPath(file).parents if not coder.project.has(f"{x}/__init__.py")), ".")
    )


class _Tester:
    """Has the model write assertions, and keeps those that hold."""

    def __init__(self, coder: Coder, name: str, file: str, owner: str, texts: dict[str, str]) -> None:
        self._coder, self._name, self._file, self._owner, self._texts = coder, name, file, owner, texts
        self._module = _module(coder, file)

    def _imports(self, lines: list[str]) -> list[str]:
        text = self._texts.get(self._file) or self._coder.text(self._file)
        names = dict.fromkeys(each.name for each in regions(self._file, text) if each.name and not each.owner)
        used = [name for name in names if re.search(rf"(?<![\w.'\"]){name}\b", " ".join(lines))]
        return [f"from {self._module} import {name}" for name in used]

    def assertions(self, shown: str, sampled: bool) -> tuple[list[str], list[str]]:
        """Those that hold, and those that don't."""
        coder, name, owner = self._coder, self._name, self._owner
        built = [x for x in regions(self._file, coder.text(self._file)) if x.title == f"{owner}.__init__"]
        making = [f"class {owner}:\n{head(x, coder.text(self._file)).text.rstrip()} ..." for x in built]
        parts = [prompts.quoted("", "\n".join([*making, shown.rstrip()]), self._file), coder.task]
        parts.append(f"Write {_MOST_ASSERTIONS} one-line assert statements that test `{name}`.")
        begun = f"assert {owner or name}"
        reply = coder.ask(prompts.writing(coder.context, self._file, parts, begun, ("\n\n",)), sampled)
        lines = (prompts.read_code(reply.text, "") or "").split("\n")
        lines = [line for line in dict.fromkeys(lines) if holds(line, name) and _values(line) is not None]
        lines = lines[:_MOST_ASSERTIONS]
        root = _import_root(coder, self._file)
        script = _TRYING.format(opening="\n".join(self._imports(lines)), lines=lines)
        tried = coder.workspace.try_command(
            shlex.join(["env", f"PYTHONPATH={root}", "python3", "-c", script]), self._texts
        )
        good = (
            lines
            if tried is None
            else [x for n, x in enumerate(lines) if holds(tried.observation, f"holds {n}")]
        )
        coder.note(
            reply.step, "thought" if good else "draft", f"{len(good)} of {len(lines)} assertions hold."
        )
        return good, [line for line in lines if line not in good]

    def written(self, file: str, lines: list[str]) -> str:
        if self._coder.project.has(file):
            self._coder.open(file)
        text, body = self._coder.text(file), textwrap.indent("\n".join(lines), "    ")
        title = self._name.strip("_")
        title += "_again" * holds(text, f"test_{title}")
        imports = [
            x
            for x in self._imports(lines)
            if not re.search(rf"(?m)^from .* import .*\b{x.split()[-1]}\b", text)
        ]
        if "unittest" in text + self._coder.task:
            code = f"class Test{title.title().replace('_', '')}(unittest.TestCase):\n"
            code += textwrap.indent(f"def test_{title}(self):\n{body}", "    ")
            imports.append("import unittest")
        else:
            code = f"def test_{title}():\n{body}"
        return _placed(file, with_imports(file, text, imports), code)


def _values(line: str) -> list[str] | None:
    """The numbers and strings of an assertion. None if the line is not one."""
    with suppress(SyntaxError, ValueError, IndexError):
        if isinstance(statement := ast.parse(line).body[0], ast.Assert):
            constants = [each.value for each in ast.walk(statement.test) if isinstance(each, ast.Constant)]
            return [str(each) for each in constants if each != "" and not isinstance(each, bool | None)]
    return None
