"""A workspace for the life of an agent, and its tools for one episode."""

import logging
import math
import os
import re
import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from weebill.kernel.episode import Action, Episode
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.finish import Finish
from weebill.kernel.tool_results import printable
from weebill.kernel.toolset import FINISH, Outcome, Parameter, ToolSpec
from weebill.search.readers.decoding import is_clean, unix_newlines
from weebill.tools.approval import Approval, Repeats, failure
from weebill.workspace.files import FileError, TextFile, load, real_folder, save, split_lines
from weebill.workspace.locating import foremost
from weebill.workspace.mentions import Mentions
from weebill.workspace.project import Project
from weebill.workspace.replacing import diff, replace_once
from weebill.workspace.sandbox import Sandbox
from weebill.workspace.secrets import Secrets
from weebill.workspace.shell import run_command
from weebill.workspace.trials import copied
from weebill.workspace.undo import Journal, NotKeptError
from weebill.workspace.undo.restore import take_back

COMMAND_SECONDS, CHECK_SECONDS = 120, 600
NO_OUTPUT = "Done, with no output."

_PATH = Parameter("path")
_LINE = Parameter("line", {"type": "integer", "minimum": 1}, required=False)
READ = ToolSpec("read", "Show a file, from a line on.", (_PATH, _LINE), read_only=True)
EDIT = ToolSpec(
    "edit", "Replace exact text in a file that you have read.", (_PATH, Parameter("old"), Parameter("new"))
)
WRITE = ToolSpec("write", "Create a file.", (_PATH, Parameter("content")))
BASH = ToolSpec("bash", "Run a shell command in the project.", (Parameter("command"),))

_MAPPED_FILES = 20
_MOST_PATHS_IN_A_GRAMMAR = 60
_READ_CHARACTERS, _DIFF_CHARACTERS = 4000, 1200
_LONGEST_COMMAND = 30_000
_NO_PROGRAM = re.compile(
    r"bash: (?:line \d+: )?(\S+): (?:command not found|No such file or directory)\n.* status 127\.$"
    r"|python[\d.]*: No module named (\S+)\n.* status 1\.$"
)

log = logging.getLogger("weebill")


class Workspace:
    """A folder, and optionally the shell command that must pass before a task in it counts as done."""

    tools = (READ, EDIT, WRITE, BASH)

    def __init__(self, root: str | os.PathLike[str], check: str | None = None) -> None:
        self.root = real_folder(root)
        if not (os.access(self.root, os.R_OK | os.X_OK) and self.root.is_dir()):
            raise InputError(f"The workspace {root} is not a folder that can be read.")
        if self.root == self.root.parent:
            raise InputError("The workspace can't be the whole file system.")
        if check is not None and not (isinstance(check, str) and check.strip() and is_clean(check)):
            raise InputError(f"The check must be a shell command, not {check!r}.")
        if os.name != "posix" or not (bash := shutil.which("bash")):
            raise InputError("A workspace needs bash, on Linux, macOS or WSL.")
        self.check, self._bash = check, bash
        self.sandbox = Sandbox(self.root)

    def toolset(
        self,
        task: str,
        approval: Approval | None = None,
        seconds_left: Callable[[], float] = lambda: math.inf,
    ) -> "WorkspaceTools":
        """For one episode, at whose end it must be closed."""
        return WorkspaceTools(self, task, approval or Approval(), seconds_left)

    def run(
        self,
        command: str,
        seconds: float,
        read_only: Sequence[str] = (),
        ended: Path | None = None,
        copy: Path | None = None,
    ) -> Outcome:
        """A command's output, with an error if it failed. The file `ended` is made when it ends."""
        if seconds <= 0:
            return failure("The command was not run: the time limit has passed.")
        arguments = self.sandbox.wrapped([self._bash, "-c", "--", command], read_only, copy)
        try:
            ran = run_command(arguments, self.root, seconds, ended)
        except OSError as error:
            raise OutageError(f"No command can be run in {self.root}: {error.strerror}.") from error
        # Paths as the file tools take them, which is shorter too.
        output = re.sub(rf"(file://|(?<![\w./~-])){re.escape(str(self.root))}/(?=[\w.])", "", ran.output)
        if ran.status == 0:
            return Outcome(output or NO_OUTPUT)
        late = f"It was stopped after {round(seconds, 2):g} seconds."
        fault = late if ran.status is None else f"It failed with exit status {ran.status}."
        return Outcome(f"{output}\n{fault}".lstrip("\n"), error=fault)


class WorkspaceTools:
    """`briefing` is the map of the project. `seen` holds each file as this episode last read or wrote it."""

    def __init__(
        self,
        workspace: Workspace,
        task: str,
        approval: Approval,
        seconds_left: Callable[[], float],
    ) -> None:
        self.root, self.check = workspace.root, workspace.check
        self._workspace, self._approval = workspace, approval
        self._seconds_left, self._finish = seconds_left, Finish()
        self._journal = Journal(self.root, task)
        self._not_kept: NotKeptError | None = None
        self.seen: dict[str, TextFile] = {}
        self._lines_read: dict[str, float] = {}
        """How far each file has been read without a gap. It is infinite once the end has been reached."""
        project = Project(self.root)
        self._said = Mentions(project, task)
        self._secrets = Secrets(self.root, self._said.files)
        self.briefing = project.map(foremost(project, self._said, _MAPPED_FILES))
        self._is_partly_taken_back, self._left = False, list[str]()

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [*Workspace.tools, self._finish.spec]

    def valid_actions(self) -> Sequence[ToolSpec]:
        project = Project(self.root)
        known = [name for name in self.seen if project.has(name)]
        named = filter(project.has, self._said.files)
        paths = list(dict.fromkeys([*known, *named, *project.files]))
        reading = _with_paths(READ, paths) if len(paths) <= _MOST_PATHS_IN_A_GRAMMAR else [READ]
        return [*reading, *_with_paths(EDIT, known), WRITE, BASH, self._finish.spec]

    def step(self, action: Action) -> Outcome:
        if self._not_kept:
            raise self._not_kept
        if action.tool == FINISH:
            return self._finished(action)
        tool = next(tool for tool in self.tools if tool.name == action.tool)
        given = action.arguments
        for name in (each.name for each in tool.parameters if each.required):
            if not isinstance(given.get(name), str):
                return failure(f"The argument {name} should be text in quotes.")
        try:
            if tool is BASH:
                return self._run(action)
            file = load(self.root, given["path"])
            if file.data is None and tool is not WRITE:
                alike = get_close_matches(file.name, Project(self.root).files)
                raise FileError(f"There is no file {file.name}.{''.join(f' Try {x}.' for x in alike[:1])}")
            return self._read_if_allowed(file, action) if tool is READ else self._change(file, action)
        except FileError as error:
            return failure(str(error))

    @property
    def changed(self) -> list[str]:
        return self._journal.changed

    def try_check(self, texts: Mapping[str, str]) -> Outcome | None:
        """What the check says of a copy with these texts. None without a check, or a way to try it."""
        tried = self.try_command(self.check, texts, seconds=CHECK_SECONDS) if self.check else None
        return tried and self._runnable(tried)

    def try_command(
        self, command: str, texts: Mapping[str, str], fetch: str = "", seconds: float = COMMAND_SECONDS
    ) -> Outcome | None:
        """Run it in the sandbox, on a throwaway copy with these texts. It has no effect, so nobody is asked.

        `fetch` names a file that it makes, whose text then takes the place of its output.
        """
        if not self._workspace.sandbox.works:
            return None
        self._secrets.look_for_values()
        with copied(self.root, texts) as copy:
            if copy is None:
                return None
            seconds = min(seconds, self._seconds_left())
            outcome = self._workspace.run(command, seconds, copy.read_only, copy=copy.folder)
            if fetch:
                return Outcome(Project(copy.folder).text(fetch) or "")
        return replace(outcome, observation=self._secrets.masked(outcome.observation))

    def take_back(self) -> list[str]:
        """Undo all that this episode has done so far. Returns the paths that had to be left."""
        if run := self._journal.close():
            undone = take_back(self.root, run)
            self._left += [name for name in undone.left if name not in self._left]
            self._is_partly_taken_back |= not undone.complete
        return self._left

    def close(self, episode: Episode) -> None:
        episode.undoable = self._journal.close() is not None or self._is_partly_taken_back
        if episode.undoable:
            folder = shlex.quote(str(self.root))
            log.warning("To take back this run's changes to files: weebill undo --workspace %s", folder)

    def _read_if_allowed(self, file: TextFile, action: Action) -> Outcome:
        read = partial(self._read, file, action.arguments.get("line") or 1)
        if not (reason := self._reason_to_withhold(file)):
            return read()
        preview = f"Show {file.name} to the model. It is {reason}."
        outcome = self._approval.carry_out(action, read, preview=preview, repeats="freely")
        if not outcome.approved:
            refusal = f"{file.name} was not read: it is {reason}, and the user did not approve."
            return Outcome(refusal, error=refusal, approved=False)
        self._secrets.shown.add(file.name)
        return replace(outcome, effect=None)

    def _reason_to_withhold(self, file: TextFile) -> str | None:
        return None if self.seen.get(file.name) == file else self._secrets.reason_to_withhold(file)

    def _read(self, file: TextFile, first: object) -> Outcome:
        lines = split_lines(file.text)
        start = max(int(str(first)) - 1, 0) if str(first).isdecimal() else len(lines) + 1
        if start >= max(len(lines), 1):
            return failure(f"line should be a number from 1 to {max(len(lines), 1)}.")
        if file.name in self.seen and self.seen[file.name].data != file.data:
            self._lines_read[file.name] = 0
        self.seen[file.name] = file
        text = "".join(lines[start:])
        shown = text.removesuffix("\n")
        if len(text) > _READ_CHARACTERS:
            shown = text[:_READ_CHARACTERS].rpartition("\n")[0] or f"{text[:_READ_CHARACTERS]}…"
        last = start + shown.count("\n") + 1
        is_cut = not text.startswith(shown)
        if start <= (reached := self._lines_read.setdefault(file.name, 0)) and not is_cut:
            self._lines_read[file.name] = max(reached, last if last < len(lines) else math.inf)
        if last >= len(lines):
            return Outcome(shown if file.text.strip() else "The file is empty.")
        return Outcome(f"{shown}\n[Lines {start + 1} to {last} of {len(lines)}. Give a line to read on.]")

    def _change(self, file: TextFile, action: Action) -> Outcome:
        given = action.arguments
        # A diff or a near miss would show part of the file.
        if file.data is not None and (file.name not in self.seen or self._reason_to_withhold(file)):
            raise FileError(f"Read {file.name} before you change it.")
        if action.tool == EDIT.name:
            text = replace_once(file, unix_newlines(given["old"]), unix_newlines(given["new"]))
        elif file.data is not None and self.seen[file.name].data != file.data:
            raise FileError(f"{file.name} has changed since you read it. Read it again.")
        elif file.data is not None and (reached := self._lines_read.get(file.name, math.inf)) < math.inf:
            raise FileError(
                f"That replaces all of {file.name}. Use edit, or read on from line {reached + 1}."
            )
        else:
            text = given["content"]
        changed = file.with_text(text)
        if changed == file:
            raise FileError(f"That would leave {file.name} as it is.")
        preview = diff(file, changed) or f"Create the empty file {file.name}"
        return self._if_approved(action, preview, "after_change", partial(self._save, file, changed))

    def _save(self, file: TextFile, changed: TextFile) -> Outcome:
        try:
            with self._journal.changing_file(file.name):
                save(self.root, file, changed)
        except FileError as error:
            return failure(str(error))
        self.seen[file.name] = changed
        if file.data is None:
            return Outcome(f"Created {file.name}.")
        hunks = diff(file, changed, context=1).split("\n", 2)[-1].rstrip("\n")
        return Outcome(f"Changed {file.name}:\n{printable(hunks, _DIFF_CHARACTERS)}")

    def _run(self, action: Action) -> Outcome:
        command = action.arguments["command"]
        if not is_clean(command) or len(command) > _LONGEST_COMMAND:
            return failure("The command is too long, or holds a character that no command can.")

        def run() -> Outcome:
            # To approve `cat .env` is to approve showing that file. To approve `grep -r` is not.
            self._secrets.shown.update(Mentions(Project(self.root), command).files)
            return self._command(command, COMMAND_SECONDS)

        return self._if_approved(action, command, "freely", run)

    def _command(self, command: str, seconds: float) -> Outcome:
        self._secrets.look_for_values()
        with self._journal.running_command(self._workspace.sandbox.works) as guard:
            seconds = min(seconds, self._seconds_left())
            outcome = self._workspace.run(command, seconds, guard.read_only, guard.ended)
        return replace(outcome, observation=self._secrets.masked(outcome.observation))

    def _if_approved(
        self, action: Action, preview: str, repeats: Repeats, change: Callable[[], Outcome]
    ) -> Outcome:
        def attempt() -> Outcome:
            try:
                return change()
            except NotKeptError as error:
                # It ends the episode at the next step, so that this one is on record as not having run.
                self._not_kept = error
                return failure(str(error))

        return self._approval.carry_out(action, attempt, preview=preview, repeats=repeats)

    def _finished(self, action: Action) -> Outcome:
        """The check is the user's own, so it needs no approval. Giving up claims nothing, so it skips it."""
        outcome = self._finish.step(action)
        if self.check is None or outcome.answer is None:
            return outcome
        checked = self._runnable(self._command(self.check, CHECK_SECONDS))
        if checked.error:
            return Outcome(f"Not done: the check failed.\n{checked.observation}", error="The check failed.")
        return replace(outcome, observation="The check passed. Finished.")

    def _runnable(self, checked: Outcome) -> Outcome:
        """No change to the code would mend a missing program, though the model would go on trying."""
        missing = _NO_PROGRAM.search(checked.observation)
        if missing and (program := missing[1] or missing[2]) in (self.check or ""):
            where = " in the sandbox" if self._workspace.sandbox.works else ""
            raise OutageError(f"The check can't be run: there is no program called {program}{where}.")
        return checked


def _with_paths(tool: ToolSpec, paths: list[str]) -> list[ToolSpec]:
    path = Parameter("path", {"type": "string", "enum": paths})
    return [replace(tool, parameters=(path, *tool.parameters[1:]))] if paths else []
