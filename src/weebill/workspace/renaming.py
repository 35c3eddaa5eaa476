"""Give a name of code a new spelling wherever it stands. No model writes any of it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from tree_sitter import Node

from weebill.kernel.episode import Step
from weebill.workspace.coder import Coder
from weebill.workspace.drafts import Draft
from weebill.workspace.mentions import holds, is_distinct, is_test
from weebill.workspace.outline import CODE, Region, descendants, parsed, rows, text_of
from weebill.workspace.project import MOST_FILES, PROSE

_MEMBERS = {"attribute": "attribute", "member_expression": "property"}
_SCOPES = ("function_definition", "function_declaration", "method_definition", "arrow_function", "lambda")


def renamed(coder: Coder, old: str, new: str) -> Iterator[Draft]:
    """First every reference. If the check fails, then the code alone, without what its strings say."""
    renaming = _Renaming(coder, old, new)
    if clash := renaming.clash():
        coder.note(Step(), "draft", f"Not saved. {clash} has a `{new}` already.")
        return
    for in_text in (True, False):
        texts = {name: renaming.done_in(name, in_text) for name in renaming.files}
        if changed := {name: text for name, text in texts.items() if text != coder.text(name)}:
            left = [name for name, text in texts.items() if is_distinct(old) and holds(text, old)]
            remarks = [f"`{old}` still stands in {', '.join(left)}."] * bool(left)
            remarks += ["The project has more files than were searched."] * (
                len(coder.project.files) >= MOST_FILES
            )
            yield Draft(changed, remark=" ".join(remarks))


class _Renaming:
    def __init__(self, coder: Coder, old: str, new: str) -> None:
        self._coder, self._old, self._new = coder, old, new
        project, locator = coder.project, coder.locator
        self.files = [
            name for name in project.listed if holds(coder.text(name), old) and not project.is_history(name)
        ]
        self._namesakes = [each for each in locator.regions if each.name == old]
        self._target = next(iter(locator.ranked(self._namesakes)), None)
        self._modules = {part for name in project.files for part in PurePosixPath(name).with_suffix("").parts}
        # Without a definition it is a parameter, a variable or a field, and the task may name its function.
        self._scopes = [
            each
            for each in locator.regions
            if not self._target and each.kind == "function" and each.name in locator.names
            if holds(each.text, old)
        ]

    def clash(self) -> str | None:
        target = self._target
        place = target and (target.file, target.owner, self._new)
        clashes = (
            each for each in self._coder.locator.regions if (each.file, each.owner, each.name) == place
        )
        return next((each.file for each in clashes), None)

    def done_in(self, name: str, in_text: bool) -> str:
        data = (text := self._coder.text(name)).encode()
        root = parsed(name, text) if name.endswith(CODE) else None
        for found in reversed(
            list(re.finditer(rb"(?<![\w$])%b(?![\w$])" % re.escape(self._old.encode()), data))
        ):
            node = root and root.descendant_for_byte_range(*found.span())
            if node and "identifier" in node.type:
                is_meant = self._is_reference(name, node)
            else:
                before, after = _text_around(text.encode(), found)
                is_meant = self._is_written_of(name, before, after, node, in_text)
            if is_meant:
                data = data[: found.start()] + self._new.encode() + data[found.end() :]
        return data.decode()

    def _is_reference(self, file: str, node: Node) -> bool:
        parent, target = node.parent, self._target
        assert parent
        is_member = parent.type in _MEMBERS and parent.child_by_field_name(_MEMBERS[parent.type]) == node
        receiver = text_of(parent.child_by_field_name("object")) if is_member else ""
        is_keyword = parent.type == "keyword_argument" and parent.child_by_field_name("name") == node
        if self._scopes:
            callee = text_of(parent.parent and parent.parent.prev_named_sibling).rpartition(".")[2]
            if is_keyword:
                return any(callee == each.name for each in self._scopes)
            return not is_member and any(_is_in(file, node, each) for each in self._scopes)
        if self._is_module(file, node):
            return False
        if target is None:
            return True
        if is_keyword or (not is_member and self._is_shadowed(node)):
            return False
        rivals = [each for each in self._namesakes if self._is_rival(each)]
        if target.owner:
            owner = self._class_around(node)
            is_own = receiver in ("self", "cls", "this") or not is_member
            if any(each.owner == receiver or (is_own and each.owner == owner != "") for each in rivals):
                return False
            return (
                is_member
                or bool(owner and not _scope_of(node, parent))
                or (not rivals and is_distinct(self._old))
            )
        if is_member:
            is_module = receiver.rpartition(".")[2] in self._modules | self._aliases(file)
            return is_module or (is_distinct(self._old) and not rivals)
        if parent.type in _SCOPES and self._class_around(node):
            return False
        if file == target.file or any(each.file == file and not each.owner for each in rivals):
            return file == target.file
        return is_distinct(self._old) or bool(
            re.search(rf"import\b[^=:]*?(\*|\b{self._old}\b)|require\(", self._coder.text(file))
        )

    def _is_rival(self, other: Region) -> bool:
        """Whether it is another thing of the same name. An override, or an alias, goes with the target."""
        target = self._target
        assert target
        if other == target or (
            other.kind == "lines" and len(re.findall(rf"\b{self._old}\b", other.text)) > 1
        ):
            return False
        if target.owner and other.owner:
            heads = [
                each.text.partition(":")[0] for each in self._coder.locator.regions if each.kind == "class"
            ]
            is_kin = any(holds(head, target.owner) and holds(head, other.owner) for head in heads)
            return not is_kin and other.owner != target.owner and target.owner in self._coder.said.words
        return (other.file, other.owner) != (target.file, target.owner)

    def _is_module(self, file: str, node: Node) -> bool:
        """A module may be called what its main function is."""
        statement = node
        while statement.parent and statement.type in (
            "identifier",
            "dotted_name",
            "relative_import",
            "aliased_import",
        ):
            statement = statement.parent
        source = statement.child_by_field_name("module_name")
        if file.endswith(".py") and (
            statement.type == "import_statement" or (source and source.end_byte >= node.end_byte)
        ):
            return True
        is_receiver = node.parent is not None and node.parent.child_by_field_name("object") == node
        is_imported = re.search(rf"(?m)^\s*import {self._old}\b(?! from)", self._coder.text(file))
        return bool(is_receiver and is_imported)

    def _is_shadowed(self, node: Node) -> bool:
        """Whether a function around it has a parameter or a variable of that name."""
        scope = _scope_of(node, node.parent)
        while scope:
            for each in descendants(scope):
                holder = each.parent
                if each.type == "identifier" and holder and text_of(each) == self._old:
                    is_parameter = "parameter" in holder.type and (
                        holder.type.endswith("parameters") or holder.children[0] == each
                    )
                    is_bound = holder.type in ("assignment", "for_statement", "for_in_clause")
                    if is_parameter or (is_bound and holder.child_by_field_name("left") == each):
                        # A default value is worked out outside the function.
                        is_default = (
                            "parameter" in getattr(node.parent, "type", "")
                            and text_of(node.prev_sibling) == "="
                        )
                        return not is_default and f"global {self._old}" not in text_of(scope)
            scope = _scope_of(scope, scope.parent)
        return False

    def _is_written_of(self, file: str, before: str, after: str, node: Node | None, in_text: bool) -> bool:
        """In a string, a comment or a document, a plain word counts only where it is marked as code."""
        is_whole_string = before.endswith(("'", '"')) and after.startswith(("'", '"'))
        if node and is_whole_string and "__all__" in _statement_text(node):
            return not (self._target and self._target.owner) or is_distinct(self._old)
        if not in_text or (
            self._scopes and not any(node and _is_in(file, node, each) for each in self._scopes)
        ):
            return False
        is_module = self._old in self._modules and (
            after[:1] in "./" or re.search(r"\b(from|import) [\w.]*$", before)
        )
        if is_module and not re.search(r"\bfrom \S+ import $", before):
            return False
        if is_distinct(self._old) and not any(map(self._is_rival, self._namesakes)):
            return True
        qualifier = re.search(r"\b(\w+)[.:]$", before)
        if qualifier:
            return qualifier[1] in self._modules or bool(self._target and self._target.owner)
        is_code = after.startswith("(") or re.search(r"(\bimport [\w, ]*|auto\w+:: )$", before)
        is_marked = before.endswith("`") and after.startswith("`") and self._old not in self._modules
        return bool(is_code or is_marked) and (file.endswith((*PROSE, *CODE)) or is_test(file))

    def _aliases(self, file: str) -> set[str]:
        pairs = re.findall(r"\b(\w+) as (\w+)", self._coder.text(file))
        return {alias for module, alias in pairs if module in self._modules}

    @staticmethod
    def _class_around(node: Node) -> str:
        around = node.parent
        while around and around.type not in ("class_definition", "class_declaration"):
            around = around.parent
        return text_of(around.child_by_field_name("name")) if around else ""


def _text_around(data: bytes, found: re.Match[bytes]) -> tuple[str, str]:
    """The rest of its line, on each side."""
    before, after = data[: found.start()].rpartition(b"\n")[2], data[found.end() :].partition(b"\n")[0]
    return before.decode(), f"{after.decode()}\n"


def _scope_of(node: Node, around: Node | None) -> Node | None:
    """The function that a node is in. A function's own name is outside it."""
    while around and not (around.type in _SCOPES and around.child_by_field_name("name") != node):
        around = around.parent
    return around


def _statement_text(node: Node) -> str:
    while node.parent and not node.type.endswith("statement"):
        node = node.parent
    return text_of(node)[:40]


def _is_in(file: str, node: Node, region: Region) -> bool:
    return file == region.file and region.start <= rows(node).start < region.end
