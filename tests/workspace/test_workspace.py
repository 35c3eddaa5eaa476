import logging
import os
import socket
import sys
import threading
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weebill import Action, InputError
from weebill.kernel import stopping
from weebill.tools.approval import Approval
from weebill.workspace import Workspace
from weebill.workspace.files import TextFile
from weebill.workspace.replacing import replace_once, smallest_edit


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "a.py").write_text("x = 1\ny = 2\n")
    (tmp_path / "secret.txt").write_text("private")
    return tmp_path / "project"


def opened(root, approve=lambda proposal: True, check=None, seconds=60):
    """A function that calls the tools of one episode."""
    tools = Workspace(root, check).toolset("A task.", Approval(approve), lambda: seconds)

    def call(tool, **arguments):
        return tools.step(Action(tool=tool, arguments=arguments))

    call.tools = tools
    return call


def edited(root, old, new, **options):
    call = opened(root, **options)
    call("read", path="a.py")
    return call("edit", path="a.py", old=old, new=new)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("", "cp1252")]
)
def test_an_edit_keeps_the_encoding_line_ends_and_mode(root, mark, encoding, end):
    def saved(text):
        return (mark + text.replace("\n", end)).encode(encoding)

    (root / "a.py").write_bytes(saved("x = 1\ny = 2\n# le café coûte 2 €"))
    (root / "a.py").chmod(0o750)
    assert edited(root, "x = 1\ny = 2", "x = 1\nz = 'é'\ny = 3").error is None
    assert (root / "a.py").read_bytes() == saved("x = 1\nz = 'é'\ny = 3\n# le café coûte 2 €")
    assert (root / "a.py").stat().st_mode & 0o777 == 0o750
    assert list(root.iterdir()) == [root / "a.py"]


@pytest.mark.parametrize(
    ("before", "after"),
    [(b"a\r\nx = 1\r\nb\nc\r\n", b"a\r\nx = 5\r\nb\nc\r\n"), ("x = 1 ééé ".encode() + b"\xff", None)],
)
def test_odd_bytes_outside_the_edit_are_kept(root, before, after):
    (root / "a.py").write_bytes(before)
    edited(root, "x = 1", "x = 5")
    assert (root / "a.py").read_bytes() == (after or before.replace(b"1", b"5"))


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("2: y  = 2", "", "nearest is at line 2:\ny = 2"),
        (" = ", "", "2 times, starting on line 1, 2"),
        ("", "z", "Give the text to replace"),
        ("x", "x", "leave a.py as it is"),
        ("x", "\ud800", "no text file can"),
        (1, "x", "old should be text"),
    ],
)
def test_a_bad_edit_is_explained_and_not_put_up_for_approval(root, old, new, told):
    outcome = edited(root, old, new, approve=pytest.fail)
    assert told in outcome.error and outcome.approved is None


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("ab\n", max_size=12), st.text("ab\n", max_size=12))
def test_the_smallest_edit_always_gives_the_new_text(before, after):
    assert replace_once(TextFile("a", before.encode()), *smallest_edit(before, after)) == after


def test_a_file_is_read_before_it_is_changed(root):
    call = opened(root)
    offered = {tool.name: tool for tool in call.tools.valid_actions()}
    assert "edit" not in offered and offered["read"].parameters[0].schema["enum"] == ["a.py"]
    assert "Read a.py before" in call("edit", path="a.py", old="x", new="z").error
    assert "Read a.py before" in call("write", path="./a.py", content="").error
    assert "Try a.py" in call("read", path="b.py").error
    call("read", path=str(root / "a.py"))
    assert "edit" in [tool.name for tool in call.tools.valid_actions()]
    (root / "a.py").write_text("the user's own change")
    assert "changed since you read it" in call("write", path="a.py", content="").error


def test_a_long_file_is_read_in_pieces_and_other_things_are_not_read(root):
    (root / "long.txt").write_text("".join(f"line {n}\n" for n in range(1, 1001)))
    (root / "image.png").write_bytes(bytes(range(256)))
    os.mkfifo(root / "pipe")
    (root / "loop").symlink_to("loop")
    call = opened(root)
    assert call("read", path="long.txt").observation.endswith("of 1000. Give a line to read on.]")
    assert call("read", path="long.txt", line=999).observation == "line 999\nline 1000"
    assert "from 1 to 1000" in call("read", path="long.txt", line="last").error
    reasons = {"image.png": "not a text", "pipe": "not a plain", ".": "a folder", "a\0": "not a path"}
    for path, reason in (reasons | {"loop": "can't be opened", "x" * 300: "can't be opened"}).items():
        assert reason in call("read", path=path).error


def test_approval_sees_the_diff_or_the_command_and_a_refusal_changes_nothing(root):
    asked = []
    call = opened(root, asked.append)
    assert call("read", path="a.py").approved is None
    outcomes = [
        call("edit", path="a.py", old="y = 2", new="y = 3"),
        call("write", path="new/b.py", content="z\n"),
        call("bash", command="touch c"),
    ]
    assert [outcome.approved for outcome in outcomes] == [False] * 3
    assert [proposal.preview for proposal in asked] == [
        "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n x = 1\n-y = 2\n+y = 3\n",
        "--- /dev/null\n+++ b/new/b.py\n@@ -0,0 +1 @@\n+z\n",
        "touch c",
    ]
    assert list(root.iterdir()) == [root / "a.py"] and (root / "a.py").read_text() == "x = 1\ny = 2\n"


def test_what_changes_while_the_user_decides_is_left_alone(root):
    outcome = edited(root, "x", "z", approve=lambda proposal: (root / "a.py").write_text("mine"))
    assert "changed in the meantime" in outcome.error and (root / "a.py").read_text() == "mine"
    call = opened(root, lambda proposal: (root / "new").symlink_to(root.parent) or True)
    assert "outside" in call("write", path="new/b.py", content="z").error
    assert not (root.parent / "b.py").exists()


def test_file_tools_stay_inside_and_out_of_git(root):
    (root / ".git" / "hooks").mkdir(parents=True)
    links = {"up": root.parent, "link": root.parent / "secret.txt", "gone": "../new", "hooks": ".git/hooks"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    call = opened(root, pytest.fail)
    outside = [
        "../secret.txt",
        str(root.parent / "secret.txt"),
        "up/secret.txt",
        "link",
        "gone",
        "../project2/a",
    ]
    for path in [*outside, ".git/hooks/pre-commit", ".GIT/config", "hooks/pre-push"]:
        for outcome in (call("read", path=path), call("write", path=path, content="x")):
            assert ("outside the workspace" if path in outside else "Git's own") in outcome.error
    assert call.tools.briefing == "Files: a.py"


def test_a_command_always_returns(root, either_way):
    call = opened(root)
    assert call("bash", command="sort").error is None
    assert call("bash", command="sleep 600 & echo ok").observation == "ok"
    failed = call("bash", command=r"printf '\033[31mred\377\n' >&2; exit 3")
    assert failed.observation == "red\ufffd\nIt failed with exit status 3."
    flood = call("bash", command="seq 200000").observation
    assert len(flood) < 4200 and flood.startswith("1\n2\n") and flood.endswith("\n200000")


def test_a_command_cannot_read_what_the_user_types(root, either_way):
    (keyboard, keys), own = os.pipe(), os.dup(0)
    os.write(keys, b"typed\n")
    os.close(keys)
    os.dup2(keyboard, 0)  # pytest's own input is empty, which would hide the difference.
    try:
        assert opened(root)("bash", command="cat; echo end").observation == "end"
    finally:
        os.dup2(own, 0)
        os.close(own)
        os.close(keyboard)


def test_the_time_limit_ends_a_commands_children(root, either_way):
    os.mkfifo(root / "held")
    held = os.open(root / "held", os.O_RDONLY | os.O_NONBLOCK)
    outcome = opened(root, seconds=0.5)("bash", command="sleep 600 > held & wait")
    assert "stopped after 0.5 seconds" in outcome.error
    for _ in range(500):
        try:
            os.read(held, 1)  # This raises for as long as a writer lives.
            return os.close(held)
        except BlockingIOError:
            time.sleep(0.02)
    pytest.fail("the child is still running")


def test_keys_are_not_inherited(root, either_way, monkeypatch):
    monkeypatch.setenv("MADE_UP_SETTING", "private")
    call = opened(root, check="env; false")
    for outcome in (call("bash", command="env"), call("finish", answer="Done.")):
        assert "PATH=" in outcome.observation and "MADE_UP_SETTING" not in outcome.observation


def test_the_sandbox_hides_and_guards_all_else(root, sandboxed, tmp_path, monkeypatch):
    home = tmp_path / "home"
    for name, text in {".key": "private", "kit/lib/word": "works", "kit/key": "private"}.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    (program := home / "kit" / "bin" / "made-up").parent.mkdir()
    program.write_text(f"#!/bin/sh\ncat {home}/kit/lib/word")
    program.chmod(0o755)
    for repository in (root, root / "vendor" / "lib"):
        (repository / ".git" / "hooks").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{program.parent}:{home}:{Path(sys.executable).parent}:{os.environ['PATH']}")
    call = opened(root)
    assert call("bash", command="made-up && touch inside").observation == "works"
    assert "private" not in call("bash", command="cat ~/.key ~/kit/key ../secret.txt").observation
    call(
        "bash",
        command="touch ../out ~/out ~/kit/lib/out .git/hooks/out vendor/lib/.git/hooks/out; mv .git out",
    )
    assert (root / "inside").exists() and not list(tmp_path.rglob("out"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"import socket; socket.create_connection({listener.getsockname()})"
        assert "ConnectionRefusedError" in call("bash", command=f'python -c "{connect}"').observation


def test_a_sandbox_that_does_not_work_is_reported_once(root, tmp_path, monkeypatch, caplog):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho No namespaces here.; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with caplog.at_level(logging.WARNING, "weebill"):
        assert [opened(root)("bash", command="echo hi").observation for _ in range(2)] == ["hi", "hi"]
    assert len(caplog.messages) == 1 and "No namespaces here." in caplog.text


def test_a_file_is_replaced_only_once_all_of_it_has_been_read(root):
    (root / "long.txt").write_text("a line of text\n" * 300)
    call = opened(root)
    call("read", path="long.txt", line=None)
    assert "line 267" in call("write", path="long.txt", content="short").error
    call("read", path="long.txt", line=267)
    assert call("write", path="long.txt", content="short").error is None


def test_only_paths_in_the_workspace_are_shortened(root):
    said = opened(root)("bash", command=f"echo {root}/a.py file://{root}/a.py src{root}/a.py").observation
    assert said == f"a.py a.py src{root}/a.py"


def test_a_stop_ends_a_command(root):
    stop = threading.Event()
    with stopping.watching(stop), pytest.raises(stopping.StoppedError):
        opened(root, lambda proposal: stop.set() or True, seconds=3)("bash", command="sleep 600")


def test_a_typed_no_is_not_taken_for_approval(root):
    with pytest.raises(InputError, match="True or False"):
        edited(root, "x", "z", approve=lambda proposal: "n")


def test_finish_fails_until_the_check_passes(root):
    call = opened(root, check="cat a.py; test -e b.py")
    early = call("finish", answer="Done.")
    assert not early.done and early.answer is None and "y = 2" in early.observation
    gave_up = call("finish", answer="not found")
    assert gave_up.done and gave_up.answer is None
    call("write", path="b.py", content="")
    assert call("finish", answer="Done.").answer == "Done."


def test_the_map_is_short_and_has_the_files_that_the_task_is_about(root):
    for name in [*(f"lib/m{n:02}.py" for n in range(80)), "node_modules/x/i.js", "out/a.log", ".env"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("def send_invoice(): ..." if "m77" in name else "pass")
    (root / ".gitignore").write_text("out/\n!\n")
    (root / "requirements.txt").write_text("Flask==3.0\n")
    briefing = Workspace(root).toolset("Invoices are sent twice.").briefing
    assert briefing.startswith("Project: Python, Flask\n") and briefing.endswith(" and 62 more")
    assert "lib/m77.py" in briefing


@pytest.mark.parametrize(
    ("folder", "check"), [("", None), ("a.py", None), ("gone", None), (3, None), (".", " ")]
)
def test_bad_input_is_refused(root, monkeypatch, folder, check):
    monkeypatch.chdir(root)
    with pytest.raises(InputError):
        Workspace(folder, check)


def test_a_line_that_was_shown_only_in_part_does_not_count_as_read(root):
    (root / "data.json").write_text(text := str(list(range(5000))))
    call = opened(root)
    call("read", path="data.json")
    assert call("write", path="data.json", content="[]").error
    assert (root / "data.json").read_text() == text
    assert not call("edit", path="data.json", old="[0, ", new="[").error
