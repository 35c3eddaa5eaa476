import json
import os
import re
import subprocess

import lxml.html
from common import WEEBILL
from evaluation.handmade_runs import episode, weebill, write_run
from ui.web.served import HOSTILE, client_of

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
            (["serve", "--data-dir", runs], "not weebill's data folder"),
            (["serve", "--docs", runs, "--data-dir", runs / "data"], "could read the conversations"),
            (["serve", "--workspace", runs, "--data-dir", runs / ".data"], "could read the conversations"),
            (["serve", "--runs", tmp_path / "no"], "no folder"),
            (["serve", "--runs", runs, "--host", "0.0.0.0"], "needs a key"),
            (["serve", "--runs", runs, "--port", taken.getsockname()[1]], "in use"),
        ]:
            result = weebill(*arguments, *["--port", 0] * ("--data-dir" in arguments))
            assert (result.exit_code, words in result.stderr) == (2, True), result.stderr
    monkeypatch.setattr(serving, "find_spec", lambda name: None)
    assert "pip install 'weebill[serve]'" in weebill("serve", "--runs", runs).stderr


def test_with_no_options_the_command_takes_uploads_and_stops_cleanly(tmp_path):
    variables = os.environ | {"OTEL_PROPAGATORS": "meant-for-another-program", "WEEBILL_DATA": str(tmp_path)}
    del variables["WEEBILL_MODEL"]
    command = [*WEEBILL, "serve", "--port", "0", "--no-embed"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables, umask=0) as process:
        try:
            client = client_of(process.stdout.readline())
            client.upload("pets/cats.txt")
            assert client.documents()["pets/cats.txt"]["state"] == "ready"
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert not [each for each in tmp_path.rglob("*") if each.stat().st_mode & 0o077]
