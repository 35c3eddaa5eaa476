import json
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from common import HANDBOOK, TWO_HOPS, WEEBILL, play, weebill

from weebill.kernel import run
from weebill.ui.cli.terminal import show_result

BELL = '''
from weebill import tool
print("loading")

@tool(side_effects=True)
def ring() -> str:
    """Ring the bell."""
    print("ringing")
    return "\\x1b[2J[bold]rang"
'''


@pytest.fixture
def bell(tmp_path, tiny):
    (tmp_path / "bell.py").write_text(BELL)
    return [
        "run",
        "Ring the bell.",
        "--tools",
        tmp_path / "bell.py",
        "--max-steps",
        "1",
        "--no-force-answer",
        "--json",
    ]


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *WEEBILL[1:], "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"pydantic", "rich", "numpy", "tantivy", "xllamacpp"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", "Why?"], "--docs"),
        (["ask", " ", "--docs", HANDBOOK], "empty"),
        (["ask", "Why?", "--docs", "absent"], "absent"),
        (["ask", "Why?", "--docs", HANDBOOK, "--strategy", "magic"], "magic"),
        (["ask", "Why?", "--docs", HANDBOOK, "--model", "absent.gguf"], "absent.gguf"),
        (["run", "Go.", "--tools", "absent.py"], "absent.py"),
        (["cache", "clear", "absent"], "absent"),
    ],
)
def test_bad_usage_exits_with_2_and_no_traceback(arguments, cause):
    done = weebill(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_debug_shows_the_traceback():
    assert "Traceback" in weebill("ask", "Why?", "--debug").stderr


def test_an_index_can_be_built_listed_and_removed(folder, tmp_path):
    docs, env = (
        folder({"a.md": "Secret text.", "b.pdf": "no PDF"}),
        os.environ | {"WEEBILL_CACHE": str(tmp_path / "c")},
    )
    built = weebill("index", docs, "--no-embed", env=env)
    assert "1 added" in built.stdout
    assert "b.pdf" in built.stderr
    (listed,) = json.loads(weebill("cache", "list", "--json", env=env).stdout)
    assert (listed["kind"], listed["sources"]) == ("index", [str(docs)])
    assert weebill("cache", "clear", docs, env=env).returncode == 0
    assert not [file for file in (tmp_path / "c").rglob("*") if file.is_file() and file.stat().st_size]
    assert (docs / "a.md").exists()


@pytest.mark.parametrize(
    ("limit", "named"),
    [({"max_steps": 1}, "step"), ({"max_seconds": 600}, "time"), ({"max_tokens": 1}, "token")],
)
def test_a_limit_is_told_as_no_answer_and_not_as_nothing_found(capsys, monkeypatch, limit, named):
    taken = []
    hour_a_step = SimpleNamespace(monotonic=lambda: time.monotonic() + 3600 * len(taken))
    if named == "time":
        monkeypatch.setattr(run, "time", hour_a_step)
    episode, _ = play(["search[Kestrel]"], docs=HANDBOOK, strategy="react", on_step=taken.append, **limit)
    show_result(episode)
    shown = capsys.readouterr()
    assert shown.out == "No answer.\n"
    assert f"The {named} limit was reached." in shown.err


def test_giving_up_is_told_as_nothing_found(capsys):
    show_result(play(["finish[not found]"], docs=HANDBOOK, strategy="react")[0])
    assert capsys.readouterr().out == "Not found.\n"


@pytest.mark.model
def test_steps_go_to_standard_error_and_the_result_to_standard_output(tiny):
    done = weebill("ask", TWO_HOPS, "--docs", HANDBOOK)
    assert done.returncode == 0
    assert "Banksia House" in done.stdout.splitlines()[0]
    assert "[1] groups.csv, row 2" in done.stdout
    assert "search[" in done.stderr
    assert "search[" not in done.stdout


@pytest.mark.model
def test_without_a_terminal_a_side_effect_is_refused(bell):
    done = weebill(*bell, stdin="y\n")
    assert json.loads(done.stdout)["steps"][0]["approved"] is False
    assert "ringing" not in done.stderr


@pytest.mark.model
def test_what_a_tool_prints_or_returns_cannot_spoil_the_output_or_the_terminal(bell):
    done = weebill(*bell, "--yes")
    assert json.loads(done.stdout)["steps"][0]["observation"] == "\x1b[2J[bold]rang"
    assert "ringing" in done.stderr
    assert "\\x1b[2J[bold]rang" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


@pytest.mark.model
@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_at_a_terminal_the_user_decides(bell):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    done = subprocess.run([*WEEBILL, *bell], stdin=terminal, capture_output=True, text=True, timeout=120)
    assert "Run ring()? [y/N]" in done.stderr
    assert json.loads(done.stdout)["steps"][0]["approved"] is True


@pytest.mark.model
def test_chat_answers_each_line_and_remembers(tiny):
    lines = "What does the Kestrel telescope survey?\n\nWho maintains it?\n/new\nWhere is Mongolia?\n"
    done = weebill("chat", "--docs", HANDBOOK, "--json", stdin=lines)
    _, second, third = map(json.loads, done.stdout.splitlines())
    assert "Optics Group" in second["steps"][0]["observation"]
    assert (third["answer"], third["end"], done.returncode) == (None, "not_found", 0)


@pytest.mark.model
@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_while_the_model_reads_leaves_cleanly(tiny):
    command = [*WEEBILL, "ask", "Who donated the Pardalote camera? " * 100, "--docs", HANDBOOK]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Observation"))
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert process.returncode == 130
    assert rest.strip().endswith("Interrupted.")
    assert "Traceback" not in rest
