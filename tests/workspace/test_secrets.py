import json

import pytest
from common import play

SECRET = "pw-fake-555"
APP = "def connect():\n    return open_database(load_settings())\n"
QUESTION = "How does the app connect to the database?"
FILES = {
    "credentials.json": json.dumps({"database_password": SECRET}),
    "config/database.yml": f"database:\n  password: {SECRET}\n",
    "settings.py": f'DATABASE_PASSWORD = "{SECRET}"\n',
    ".env": f"DATABASE_LOGIN={SECRET}\n",
    "deploy/id_rsa": f"{SECRET}\n",
    ".netrc": f"machine database login app password {SECRET}\n",
}


@pytest.fixture(params=FILES)
def name(request, tmp_path):
    (file := tmp_path / request.param).parent.mkdir(exist_ok=True)
    file.write_text(FILES[request.param])
    (tmp_path / "app.py").write_text(APP)
    return request.param


def act(root, *calls, task="Look around.", **options):
    replies = [f"Action: {call}" for call in (*calls, "finish[ok]")]
    return play(replies, task, workspace=root, strategy="act", max_steps=len(replies), **options)


def has_leaked(episode, model):
    return SECRET[:8] in "".join([*model.prompts, episode.model_dump_json()])


def test_a_question_is_answered_without_the_secret(tmp_path, name):
    episode, model = play(["Answer: With open_database."], QUESTION, workspace=tmp_path)
    assert episode.answer.startswith("With open_database.\n") and APP.strip() in model.prompts[0]
    assert not has_leaked(episode, model) and episode.effects == []


@pytest.mark.parametrize("name", ["credentials.json"], indirect=True)
def test_code_neither_lists_nor_picks_a_file_of_credentials(tmp_path, name):
    _, model = play(["Answer: Somehow."], QUESTION, workspace=tmp_path, approve=pytest.fail)
    assert name not in model.prompts[0]


def test_a_file_that_the_user_names_is_read(tmp_path, name):
    question = f"What is in {name.rpartition('/')[2]}?"
    assert has_leaked(*play(["Answer: A key."], question, workspace=tmp_path, approve=pytest.fail))


@pytest.mark.parametrize("approved", [True, False])
def test_the_model_reads_it_only_with_approval(tmp_path, name, approved):
    (tmp_path / "notes.txt").symlink_to(name)
    asked = []
    calls = ["read[notes.txt]", f'edit(path="{name}", old="pw-fake", new="pw-fake")']
    episode, model = act(tmp_path, *calls, approve=lambda proposal: asked.append(proposal) or approved)
    assert has_leaked(episode, model) == episode.steps[0].approved == approved
    assert [each.preview.partition(". It")[0] for each in asked] == [f"Show {name} to the model"]


@pytest.mark.parametrize("name", ["settings.py"], indirect=True)
@pytest.mark.parametrize("task", ["What is DATABASE_PASSWORD?", "Change DATABASE_PASSWORD to x."])
def test_work_that_needs_a_refused_file_ends_with_no_answer(tmp_path, name, task):
    (tmp_path / "app.py").unlink()
    episode, model = play([], task, workspace=tmp_path)
    assert (episode.end, len(episode.steps), model.prompts) == ("not_found", 2, [])


def test_the_check_can_use_a_secret_but_does_not_show_it(tmp_path, name):
    check = f"grep -o 'pw-.*5' {name} | tee seen.log; cat {name}; cut -c -9 seen.log; echo app.py; false"
    episode, model = act(tmp_path, "finish[ok]", "read[seen.log]", check_command=check)
    assert (tmp_path / "seen.log").read_text() == f"{SECRET}\n" and not has_leaked(episode, model)
    assert "[secret left out]\napp.py" in episode.steps[0].observation


def test_an_approved_command_shows_only_the_secrets_of_files_that_it_names(tmp_path, name):
    assert not has_leaked(*act(tmp_path, "bash[grep -r pw- .]", approve=bool))
    assert has_leaked(*act(tmp_path, f"bash[cat {name}]", approve=bool))


def test_a_secret_that_comes_into_a_file_after_it_was_read_is_not_shown(tmp_path):
    (tmp_path / "app.py").write_text(APP)

    def on_step(step):
        (tmp_path / "app.py").write_text(FILES["settings.py"])

    calls = ["read[app.py]", 'edit(path="app.py", old="DATABASE_PASSWORD = 1", new="")']
    assert not has_leaked(*act(tmp_path, *calls, on_step=on_step))


def test_an_ordinary_word_among_the_settings_is_not_masked(tmp_path):
    (tmp_path / ".env").write_text("STAGE=production\nDB_PASSWORD=postgres\nPORT=5432\n")
    (tmp_path / "production.py").write_text("import postgres\n")
    episode, _ = act(tmp_path, "bash[echo production.py postgres 5432 DB_PASSWORD]", approve=bool)
    assert episode.steps[0].observation == "production.py postgres 5432 DB_PASSWORD"
