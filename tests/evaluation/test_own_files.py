"""What a command writes is private, and it replaces nothing that it did not write."""

import json
import os
import shutil

import common
import pytest
from evaluation.counting import Counter, tasks
from evaluation.handmade_runs import weebill

from weebill import InputError, evaluate, train
from weebill.evaluation.marks import Mark, add_mark

FIXTURES = common.ROOT / "tests" / "fixtures"


@pytest.fixture(autouse=True)
def usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def run_in(folder, count=2):
    return evaluate(tasks(count), out=folder, model=Counter(), strategy="cot").folder


def contents(folder):
    return {
        each: (each.is_file() and each.read_bytes(), each.stat().st_mode)
        for each in [folder, *folder.iterdir()]
    }


@pytest.mark.parametrize("exists", [False, True])
def test_only_its_owner_can_read_a_run_its_marks_and_its_report(tmp_path, exists):
    if exists:
        (tmp_path / "run").mkdir()
    add_mark(run_in(tmp_path / "run"), Mark(id="q0", answer="1"))
    weebill("show", tmp_path / "run", "--html", tmp_path / "report.html")
    written = list(tmp_path.rglob("*"))
    assert {"run", "episodes.jsonl", "marks.jsonl", "report.html"} <= {each.name for each in written}
    assert not [each for each in written if each.stat().st_mode & 0o077]


@pytest.mark.parametrize("settings", [{"format": 1, "name": "my experiment"}, {"format": 1}, {"a": 1}, None])
def test_a_folder_that_weebill_did_not_make_is_left_as_it_is(tmp_path, settings):
    (mine := tmp_path / "mine").mkdir()
    for name in ("summary.json", "episodes.jsonl", *(("run.json", "plan.json") if settings else ())):
        (mine / name).write_text(json.dumps(settings))
    before = contents(mine)
    with pytest.raises(InputError, match=r"not a (weebill )?run"):
        run_in(mine)
    assert contents(mine) == before


def test_training_leaves_a_folder_with_a_plan_of_the_users_own(tmp_path):
    pytest.importorskip("peft")
    (tmp_path / "plan.json").write_text('{"format": 1, "name": "my plan"}')
    before = contents(tmp_path)
    with pytest.raises(InputError, match="holds other files"):
        train(FIXTURES / "run-format-1", out=tmp_path, minutes=1)
    assert contents(tmp_path) == before


def test_what_a_kill_left_does_not_bar_a_folder(tmp_path):
    (draft := tmp_path / ".weebill-draft-0f.json").write_text("{")
    assert (run_in(tmp_path) / "summary.json").exists() and not draft.exists()


@pytest.mark.parametrize("shown", [["run-format-1"], ["run-format-1", "q0"], ["improved-1"]])
@pytest.mark.parametrize(
    "text", ["# Notes", "<!doctype html>\n", '<!doctype html>\n<html lang="en">Mine</html>']
)
def test_a_report_replaces_only_an_earlier_report(tmp_path, shown, text):
    command = ["show", FIXTURES / shown[0], *shown[1:], "--html"]
    (notes := tmp_path / "notes.html").write_text(text)
    (link := tmp_path / "link.html").symlink_to(notes)
    for name in (notes, link):
        refused = weebill(*command, name)
        assert (refused.exit_code, notes.read_text()) == (2, text)
        assert "not an earlier report" in refused.stderr
    shutil.copyfile(FIXTURES / "written-by-0.1.0" / "report.html", notes)
    assert weebill(*command, link).exit_code == 0
    assert link.is_symlink() and notes.read_text().endswith("</html>\n")


def test_a_report_can_go_down_a_pipe():
    assert common.weebill("show", FIXTURES / "improved-1", "--html", "/dev/stdout").stdout.endswith(
        "</html>\n"
    )


def test_an_export_does_not_replace_the_users_data_of_the_same_form(tmp_path):
    pytest.importorskip("peft")
    (file := tmp_path / "mine.jsonl").write_text(json.dumps({"prompt": "Hi", "completion": "Hello"}))
    with pytest.raises(InputError, match="not an earlier export"):
        train(FIXTURES / "run-format-1", out=tmp_path / "out", minutes=1, export=file)
