import json
import os
import re
import subprocess

import httpx
import lxml.html
from common import WEEBILL
from evaluation.handmade_runs import episode, weebill, write_run
from ui.web.served import HOSTILE, events

from weebill import load_run
from weebill.evaluation.marks import Mark, add_mark
from weebill.ui.cli import serving
from weebill.ui.web.server import listen

PLAYED = "a/b ?#&"


def test_show_gives_a_run_an_episode_and_an_improve_folder(runs):
    listed = weebill("show", runs / "towns" / "old", "--limit", 2)
    assert re.search(r"em +0\.500.*wrong +q0  Question 0\?\nright +q1", listed.stdout, re.S)
    assert "59 more" in listed.stderr
    add_mark(runs / "played", Mark(id=PLAYED, verdict="good"))
    text = weebill("show", runs / "played", PLAYED, "--prompts").stdout
    assert re.search(r"\(system\).*Action +search\[Instruments\].*Result +Optics.*Marked +good", text, re.S)
    assert json.loads(weebill("show", runs / "played", "--json").stdout) == load_run(runs / "played").summary
    assert json.loads(weebill("show", runs / "played", PLAYED, "--json").stdout)["answer"] == "Optics Group"
    assert re.search(r"round 1 +0 +0\.750 .*best", weebill("show", runs / "better").stdout)


def test_show_keeps_a_runs_text_from_acting_on_the_terminal(tmp_path):
    run = write_run(tmp_path / "run", [episode("\x1b[2J", task="\x1b]0;x\x07[red]", answer="\x1b[1A")])
    for result in (weebill("show", run), weebill("show", run, "q\x1b[2J")):
        assert "\x1b" not in result.stdout and "[red]" in result.stdout


def test_a_report_is_one_file_in_which_text_stays_text(runs, tmp_path):
    for target, words in ((["played"], HOSTILE), (["played", PLAYED], HOSTILE), (["better"], "0.750")):
        assert weebill("show", runs / target[0], *target[1:], "--html", tmp_path / "r.html").exit_code == 0
        page = lxml.html.parse(tmp_path / "r.html").getroot()
        assert words in page.body.text_content()
        assert not page.xpath("//script | //*[@src or @href]")


def test_a_report_says_what_its_scores_leave_out(tmp_path):
    settings = {"items": 9, "trained_on": 1, "signal": "gold answer"}
    run = write_run(tmp_path / "run", [episode(0, scores={"em": 1})], **settings)
    weebill("show", run, "--html", tmp_path / "r.html")
    for words in ("1 of 9 scored", "trained on 1 of", "gold answer was the signal"):
        assert words in (tmp_path / "r.html").read_text("utf-8")


def test_bad_usage_names_its_cause(runs, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(runs))
    with listen("127.0.0.1", 0) as taken:
        for arguments, words in [
            (["show", tmp_path], "not a run"),
            (["show", runs / "played", "nobody"], "no episode"),
            (["show", runs / "played", "--html", tmp_path / "no" / "r.html"], "Can't write"),
            (["show", runs / "played", "--html", runs / "played" / "episodes.jsonl"], "own files"),
            (["show", runs / "played", "--html", "~/played/episodes.jsonl"], "own files"),
            (["serve"], "Name what to serve"),
            (["serve", "--runs", tmp_path / "no"], "no folder"),
            (["serve", "--runs", runs, "--host", "0.0.0.0"], "needs a key"),
            (["serve", "--runs", runs, "--port", taken.getsockname()[1]], "in use"),
        ]:
            result = weebill(*arguments)
            assert (result.exit_code, words in result.stderr) == (2, True), result.stderr
    monkeypatch.setattr(serving, "find_spec", lambda name: None)
    assert "pip install 'weebill[serve]'" in weebill("serve", "--runs", runs).stderr


def test_the_command_prints_its_link_and_stops_cleanly_with_an_episode_waiting(tmp_path):
    (tools := tmp_path / "tools.py").write_text(
        "from weebill import agent, tool\n"
        "from weebill.testing import ScriptedModel\n"
        "ScriptedModel.close = lambda self: None\n"
        "agent.load_model = lambda *_, **__: ScriptedModel(['Action: wipe[disk]'])\n"
        "@tool(side_effects=True)\n"
        "def wipe(name: str) -> str:\n"
        "    raise SystemExit\n"
    )
    command = [*WEEBILL, "serve", "--tools", tools, "--strategy", "react", "--port", "0"]
    variables = os.environ | {"OTEL_PROPAGATORS": "meant-for-another-program"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as process:
        try:
            address = re.fullmatch(r"(http://127.0.0.1:\d+)/#/\?code=\S+\n", process.stdout.readline())[1]
            asked = {"json": {"task": "Wipe it."}, "trust_env": False, "timeout": 60}
            with httpx.stream("POST", f"{address}/api/ask", **asked) as response:
                stream = events(response)
                next(each for each in stream if each["type"] == "approval")
                process.terminate()
                ended = list(stream)[-1]["episode"]
            assert (ended["end"], ended["steps"][0]["approved"], process.wait(60)) == ("stopped", False, 0)
        finally:
            process.kill()
