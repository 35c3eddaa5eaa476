import json
import logging
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from common import play, weebill
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from weebill import Agent, InputError, undo
from weebill.testing import ScriptedModel
from weebill.ui.web.chat_format import content_of

LIST = "".join(f"- item {n}\n" for n in range(20))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "cache"


def lay_out(root):
    files = {"list.txt": LIST, ".env": "DEBUG=1\n", ".gitignore": "out/\n", "out/a.log": "built", "kind": ""}
    for name, text in (files | {"src/a.py": "x = 1\n", "src/run.sh": "ls\n", "caf\udce9\n": "odd"}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / "src/run.sh").chmod(0o750)
    (root / "empty").mkdir(0o710)
    (root / "link").symlink_to("./src/")
    return root


@pytest.fixture
def root(tmp_path, cache):
    return lay_out(tmp_path / "project")


def state(root):
    def content(path):
        return os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()  # noqa: PTH115

    return {str(path.relative_to(root)): (path.lstat().st_mode, content(path)) for path in root.rglob("*")}


def act(root, *calls, task="Tidy up.", strategy="act", approve=lambda proposal: True, **options):
    replies = [f"Action: {call}" for call in (*calls, "finish[ok]")]
    return play(replies, task, workspace=root, strategy=strategy, approve=approve, **options)[0]


def bash(command):
    return f"bash(command={json.dumps(command)})"


def git(root, *arguments):
    command = ["git", "-C", root, "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout


def stored(cache):
    return b"".join(file.read_bytes() for file in cache.rglob("*") if file.is_file())


@pytest.mark.parametrize("strategy", ["guided", "react", "act", "focused", "reflexion"])
def test_under_every_strategy_the_old_file_is_kept_and_the_user_is_told_how(
    root, strategy, caplog, monkeypatch
):
    monkeypatch.setattr(logging.getLogger("weebill"), "propagate", True)
    before = state(root)
    calls = [
        "read[list.txt]",
        'write(path="list.txt", content="milk")',
        'write(path="a/b/c.txt", content="c")',
    ]
    episode = act(root, *calls, task="Add milk to list.txt.", strategy=strategy)
    assert "weebill undo" in (reply := content_of(episode)) and str(root) not in reply
    assert (root / "list.txt").read_text() == "milk"
    assert f"weebill undo --workspace {root}" in caplog.text
    undone = undo(root)
    assert state(root) == before
    assert (undone.restored, undone.removed) == (["list.txt"], ["a", "a/b", "a/b/c.txt"])
    assert (Path(undone.replaced_in) / "list.txt").read_text() == "milk"
    assert undo(root).task is None


def test_the_command_undoes_a_draft_and_says_what_it_did(root):
    play(["```\nDEBUG=2\n```"], "Set DEBUG to 2 in .env.", workspace=root, approve=lambda proposal: True)
    assert (root / ".env").read_text() == "DEBUG=2\n"
    done = weebill("undo", "--workspace", root)
    assert (done.returncode, done.stdout, (root / ".env").read_text()) == (0, "Restored .env\n", "DEBUG=1\n")


EVERYTHING = (
    "mv src lib; echo more >> .env; chmod 400 list.txt; rm -r out empty caf*; ln -sfn /usr link; "
    "rm kind; mkdir -p kind/sub; echo new > kind/sub/n; chmod 500 kind/sub; echo file > out; exit 3"
)


@pytest.mark.parametrize("command", [EVERYTHING, "find . -mindepth 1 -delete"])
def test_all_that_a_command_did_comes_back(root, either_way, command):
    os.utime(root / "src/a.py", (1e9, 1e9))
    before = state(root)
    act(root, bash(command))
    assert state(root) != before
    assert undo(root).left == {} and state(root) == before
    assert (root / "src/a.py").stat().st_mtime == 1e9


NAMES = st.sampled_from(["src", "src/a.py", "list.txt", "link", "link/a.py", "empty", "new", "new/b", "out"])
FORMS = ["rm -r {0}", "mv {0} {1}", "echo x >> {0}", "mkdir -p {0}", "ln -s {0} {1}", "chmod 711 {0}"]
COMMANDS = st.lists(st.builds(str.format, st.sampled_from(FORMS), NAMES, NAMES), min_size=1, max_size=4)


@settings(derandomize=True, max_examples=12, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(COMMANDS.map("; ".join), min_size=1, max_size=2))
def test_any_commands_can_be_undone(tmp_path_factory, cache, commands):
    before = state(root := lay_out(tmp_path_factory.mktemp("project")))
    act(root, *map(bash, commands))
    assert undo(root).left == {} and state(root) == before


def test_what_the_check_changes_comes_back_too(root):
    act(root, check_command="rm list.txt")
    assert undo(root).restored == ["list.txt"] and (root / "list.txt").read_text() == LIST


def test_runs_are_undone_one_by_one_and_those_that_changed_nothing_do_not_count(root):
    states = []
    for command in ("echo 1 >> list.txt", "echo 2 >> list.txt"):
        states.append(state(root))
        act(root, bash(command), task=command)
        assert not act(root, bash("ls")).undoable
    for earlier in (1, 0):
        assert (undo(root).earlier_runs, state(root)) == (earlier, states[earlier])


def test_what_the_user_has_changed_since_stays_unless_forced(root):
    before = state(root)
    act(root, bash("echo x > list.txt; rm .env src/a.py; mkdir new; touch new/a made; echo x > kind"))
    mine = ["list.txt", ".env", "made", "new/mine", "src/run.sh"]
    for name in mine:
        (root / name).write_text("mine")
    (root / "kind").unlink()
    done = weebill("undo", "--workspace", root)
    assert done.returncode == 1 and "Left list.txt as it is: it has changed since" in done.stdout
    assert [(root / name).read_text() for name in mine] == ["mine"] * 5
    assert (root / "src/a.py").exists() and not (root / "new/a").exists() and not (root / "kind").exists()
    assert set(undo(root).left) == {"list.txt", ".env", "made", "kind"}
    forced = undo(root, force=True)
    assert forced.complete and (Path(forced.replaced_in) / "made").read_text() == "mine"
    assert {name for name, each in state(root).items() if before.get(name) != each} == {"new", *mine[3:]}


def test_what_the_user_changes_between_two_actions_is_not_the_runs(root):
    def approve(proposal):
        if "second" in proposal.preview:
            (root / "list.txt").write_text("mine\n")
            (root / "src/a.py").write_text("mine\n")
        return True

    act(root, bash("echo first > list.txt"), bash("echo second >> list.txt"), approve=approve)
    assert list(undo(root).left) == ["list.txt"]
    assert (root / "list.txt").read_text() == (root / "src/a.py").read_text() == "mine\n"
    assert undo(root, force=True).complete and (root / "list.txt").read_text() == LIST


@pytest.mark.parametrize("force", [False, True])
def test_nothing_is_written_through_a_link(root, tmp_path, force):
    act(root, bash("rm src/a.py"))
    (root / "src").rename(tmp_path / "elsewhere")
    (root / "src").symlink_to(tmp_path / "elsewhere")
    assert "link" in undo(root, force=force).left["src/a.py"]
    assert not (tmp_path / "elsewhere/a.py").exists()


def test_the_history_in_git_is_never_touched(root, either_way):
    for arguments in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git(root, *arguments)
    act(root, bash("echo x > list.txt; git -c user.name=A -c user.email=a@example.com commit -am Run"))
    git(root, "commit", "--allow-empty", "-m", "Mine")
    history = state(root / ".git")
    assert undo(root).complete and (root / "list.txt").read_text() == LIST
    assert state(root / ".git") == history


@pytest.mark.parametrize("command", ["rm -rf src", "mv src lib"])
def test_a_repository_inside_survives(root, either_way, command):
    git(root / "src", "init")
    before = state(root / "src")
    act(root, bash(command))
    assert undo(root).complete and state(root / "src") == before


def test_a_workspace_that_has_gone_comes_back(root):
    before = state(root)
    act(root, bash("find . -mindepth 1 -delete"))
    root.rmdir()
    assert undo(root).complete and state(root) == before


def wait_for(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def test_a_run_that_was_killed_is_undone_and_its_command_is_ended(root, cache, either_way):
    before = state(root)
    command = "rm -r out; echo x > list.txt; echo x > .env; while :; do echo >> beat; sleep 0.01; done"
    script = (
        "import sys; from weebill import Agent; from weebill.testing import ScriptedModel; "
        "Agent(ScriptedModel(sys.argv[2:]), workspace=sys.argv[1], strategy='act', approve=bool).run('Go.')"
    )
    with subprocess.Popen([sys.executable, "-c", script, root, f"Action: {bash(command)}"]) as process:
        try:
            wait_for((root / "beat").exists)
            with pytest.raises(InputError, match="still working"):
                undo(root)
        finally:
            process.send_signal(signal.SIGKILL)
    wait_for(lambda: list(cache.rglob("ended")))
    time.sleep(0.05)  # File times are coarse.
    for name in (".env", "mine"):
        (root / name).write_text("mine")
    assert list(undo(root).left) == [".env"]
    time.sleep(0.05)
    assert {name for name, each in state(root).items() if before.get(name) != each} == {".env", "mine"}
    assert before.keys() <= state(root).keys() and (root / ".env").read_text() == "mine"


def test_a_run_that_was_stopped_is_undone(root):
    stop, model = threading.Event(), ScriptedModel([f"Action: {bash('rm list.txt; sleep 600')}"])
    threading.Thread(target=lambda: (wait_for(lambda: not (root / "list.txt").exists()), stop.set())).start()
    with Agent(model, workspace=root, strategy="act", approve=bool) as agent:
        assert agent.run("Go.", stop=stop).end == "stopped"
    assert undo(root).restored == ["list.txt"]


def test_an_undo_that_was_cut_short_can_be_run_again(root, monkeypatch):
    before = state(root)
    act(root, bash(EVERYTHING))
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "symlink_to", lambda *arguments: sys.exit())
        undo(root)
    assert undo(root).complete and state(root) == before


def test_the_copies_are_private_outside_and_only_of_what_changed(root, cache):
    names = state(root).keys()
    act(root, bash("echo x > list.txt"))
    assert state(root).keys() == names
    assert stat.S_IMODE((cache / "undo").stat().st_mode) == 0o700
    assert LIST.encode() in stored(cache) and b"DEBUG=1" not in stored(cache)


def test_a_cache_inside_the_workspace_does_not_hold_the_copies(root, monkeypatch):
    before = state(root)
    monkeypatch.setenv("WEEBILL_CACHE", str(root / "cache"))
    act(root, bash("find . -mindepth 1 -delete"))
    assert undo(root).complete and state(root) == before


@pytest.fixture
def bulky(root, monkeypatch):
    monkeypatch.setenv("WEEBILL_UNDO_MB", "1")
    (root / "src/data").mkdir()
    for number in range(4):
        (root / f"src/data/{number}.bin").write_bytes(os.urandom(300_000))
    return state(root)


def test_past_the_size_a_command_cannot_change_what_was_not_copied(root, bulky, sandboxed):
    episode = act(root, bash("cat src/data/* | wc -c; rm -r src/data src/a.py; mv src lib"))
    assert "1200000" in episode.steps[0].observation and "Read-only" in episode.steps[0].observation
    assert undo(root).left == {} and state(root) == bulky


@pytest.mark.parametrize("either_way", ["without bubblewrap"], indirect=True)
def test_past_the_size_and_without_a_sandbox_no_command_runs(root, bulky, either_way):
    for episode in (act(root, bash("rm -r src")), act(root, check_command="rm -r src")):
        assert episode.end == "error" and "src/data" in episode.error and "WEEBILL_UNDO_MB" in episode.error
    assert state(root) == bulky
    assert act(root, 'write(path="b.txt", content="b")').answer == "ok"


@pytest.mark.skipif(os.getuid() == 0, reason="root can read anything")
def test_what_cannot_be_read_is_not_lost_and_what_a_command_locks_comes_back(root, sandboxed):
    before = state(root)
    (root / "list.txt").chmod(0)
    act(root, bash("rm -f list.txt; echo x > src/a.py; chmod 0 src/a.py src .env"))
    (root / "list.txt").chmod(before["list.txt"][0])
    assert undo(root, force=True).left == {} and state(root) == before


def test_the_oldest_runs_make_room(root, cache, monkeypatch):
    monkeypatch.setenv("WEEBILL_UNDO_MB", "1")
    for _ in range(5):
        (root / "data.bin").write_bytes(last := os.urandom(300_000))
        act(root, bash("rm data.bin"))
        assert len(stored(cache)) < 1_000_000
    assert undo(root).earlier_runs == 2 and (root / "data.bin").read_bytes() == last


def test_runs_expire(root, cache, tmp_path):
    act(root, bash("rm list.txt"))
    os.utime(next(cache.rglob("record.json")), (1e9, 1e9))
    act(lay_out(tmp_path / "other"), bash("touch a"))
    assert LIST.encode() not in stored(cache)


def test_nothing_is_changed_when_no_copy_can_be_made(root, cache):
    cache.write_text("This is no folder.")
    before = state(root)
    for calls in ([bash("rm list.txt")], ["read[list.txt]", 'write(path="list.txt", content="")']):
        episode = act(root, *calls)
        assert episode.end == "error" and "no copy for undo" in episode.error and state(root) == before
        assert [effect.outcome for effect in episode.effects] == ["failed"]


def test_a_damaged_copy_is_not_put_in_place(root, cache):
    act(root, bash("echo x > list.txt"))
    next(cache.rglob("copies-*")).write_text(LIST.upper())
    assert undo(root).left == {"list.txt": "its copy is damaged"} and (root / "list.txt").read_text() == "x\n"


def test_clearing_the_cache_keeps_the_copies_unless_they_are_named(root, cache):
    act(root, bash("rm list.txt"))
    cleared = weebill("cache", "clear", "--yes")
    assert "weebill cache clear undo" in cleared.stderr and LIST.encode() in stored(cache)
    assert str(root) in weebill("cache", "clear", "undo").stdout and LIST.encode() not in stored(cache)


def test_a_run_of_format_1_is_undone_and_a_newer_one_is_refused(root, cache):
    act(root, bash("touch new"))
    (run,) = cache.glob("undo/*/000001")
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "undo-format-1", run, dirs_exist_ok=True)
    record = (run / "record.json").read_text()
    (run / "record.json").write_text(record.replace('"format": 1', '"format": 2'))
    with pytest.raises(InputError, match="newer weebill"):
        undo(root)
    (run / "record.json").write_text(record)
    assert undo(root).restored == ["notes", "notes/latest", "notes/may.txt"]
    assert (root / "notes/latest").read_text() == "Order more bolts.\n"


@pytest.mark.parametrize("folder", ["", "nowhere"])
def test_a_bad_folder_is_refused(cache, folder):
    with pytest.raises(InputError):
        undo(folder)
