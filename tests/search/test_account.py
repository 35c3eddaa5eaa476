"""What is left out of an index, and how the user is told. All the secrets are invented."""

import gzip
import json

import openpyxl
import pytest
from common import play, room_for, weebill

from weebill import InputError, evaluate
from weebill.search.account import Skipped, brief_account
from weebill.search.index import DocumentIndex
from weebill.testing import ScriptedModel

KEY = "-----BEGIN OPENSSH PRIVATE" + f" KEY-----\n{'pwfake12' * 8}\n-----END OPENSSH PRIVATE KEY-----\n"
HANDBOOK = "Change your password every year.\n\nGuest Wi-Fi password: kestrel42"
SECRETS = {
    "credentials.json": '{"user": "ada", "key": "pwfake"}',
    "id_rsa": KEY,
    "server.pem": KEY,
    "prod.env": "DB_PASSWORD=pwfake-444",
    "backup.txt": KEY,
}


def test_keys_and_credentials_are_left_out_and_a_handbook_on_passwords_is_read(folder):
    docs = folder({**SECRETS, "passwords.md": HANDBOOK})
    (docs / "windows.txt").write_text(KEY, encoding="utf-16")
    (docs / "packed.txt.gz").write_bytes(gzip.compress(KEY.encode()))
    (docs / ".netrc").write_text("machine db login ada password pwfake")
    (docs / "notes.txt").symlink_to(".netrc")
    for index in (DocumentIndex.open([docs]), DocumentIndex.open([docs])):
        secret = {each.source for each in index.report.skipped if each.kind == "secret"}
        assert secret == {*SECRETS, "windows.txt", "packed.txt.gz", "notes.txt"}
        assert [each.text for each in index.passages()] == [HANDBOOK]


def test_a_file_that_the_user_names_is_read_whole(folder):
    docs = folder(SECRETS)
    for paths in ([docs / "prod.env"], [docs, docs / "prod.env"]):
        assert [each.text for each in DocumentIndex.open(paths).passages()] == [SECRETS["prod.env"]]


def test_a_secret_inside_a_document_is_left_out_and_the_rest_is_read(folder):
    key = KEY.replace("-\n", "-\n\n", 1)
    docs = folder({"runbook.md": f"Set DB_PASSWORD=pwfake first.\n\n{key}\n## Then\n\nRestart the pump.\n"})
    index = DocumentIndex.open([docs])
    assert not any(b"pwfake" in file.read_bytes() for file in index.folder.glob("data/*"))
    assert index.search("pump", 1)[0].location == "lines 1-10"
    assert index.unread == [
        "Skipped part of runbook.md: the keys and passwords in it; name the file itself to have it read whole"
    ]


def test_the_unread_parts_of_a_file_stay_in_the_account_while_it_is_unchanged(folder):
    book = openpyxl.Workbook()
    book.active.append(["Item", "Cost"])
    book.active.append(["Total", "=SUM(B1:B1)"])
    book.save((docs := folder({})) / "costs.xlsx")
    first, second = DocumentIndex.open([docs]), DocumentIndex.open([docs])
    [skipped] = first.report.skipped
    assert (skipped.source, skipped.kind, "formula" in skipped.reason) == ("costs.xlsx", "part", True)
    assert (second.report.unchanged, second.unread) == (1, [f"Skipped part of costs.xlsx: {skipped.reason}"])


def test_text_leaves_the_index_when_its_file_becomes_ignored(folder):
    index = DocumentIndex.open([folder({"minutes.txt": "Qzxjkvw was sacked."})])
    folder({".gitignore": "minutes.txt"})
    assert index.refresh().removed == 1
    assert not any(b"zxjkvw" in file.read_bytes() for file in index.folder.glob("data/*"))


def test_the_command_says_what_was_left_out_and_why(folder, tmp_path):
    docs = folder({"a.md": "Text.", "minutes.txt": "Text.", ".gitignore": "minutes.txt\nold/", "id_rsa": KEY})
    (docs / "old").mkdir()
    (tmp_path / "pay.txt").write_text("Ada earns 90.")
    (docs / "pay.txt").symlink_to("../pay.txt")
    result = weebill("index", docs, "--no-embed")
    assert result.stderr.splitlines()[1:] == [
        "Skipped id_rsa: a key or certificate; name the file itself to have it read",
        "Skipped pay.txt: a link out of the folder; name the link itself to have it read",
        "Skipped 1 file and 1 folder (minutes.txt, old/): ignored by .gitignore",
    ]
    assert result.stdout == "1 passages. Files: 1 added, 0 changed, 0 removed, 0 unchanged, 4 skipped.\n"
    skipped = json.loads(weebill("index", docs, "--no-embed", "--json").stdout)["skipped"]
    assert [each["kind"] for each in skipped] == ["secret", "ignored", "ignored", "link"]


def test_an_empty_path_is_not_the_current_folder(tmp_path):
    result = weebill("index", "", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "empty" in result.stderr
    with pytest.raises(InputError, match="empty"):
        DocumentIndex.open([tmp_path, ""])


def test_a_brief_account_stays_brief_and_counts_the_rest():
    photos = [Skipped(f"{number}.jpg", "not text") for number in range(5000)]
    lines = brief_account([*photos, *(Skipped("a.pdf", f"page {number}", "part") for number in range(50))])
    assert lines[0] == "Skipped 5,000 files (0.jpg, 1.jpg, 2.jpg, 3.jpg, 4.jpg and 4,995 more): not text"
    assert (len(lines), "43 other reasons" in lines[-1]) == (9, True)


def test_a_question_is_told_what_was_left_out_and_the_model_never_sees_it(folder, tmp_path, caplog):
    docs = folder({**SECRETS, "passwords.md": HANDBOOK})
    (tmp_path / "pay.txt").write_text("Ada's password is pwfake.")
    (docs / "pay.txt").symlink_to("../pay.txt")
    episode, model = play(
        ["Answer: none"], "What is the DB password?", docs=docs, strategy="rag", embed=False
    )
    assert "kestrel42" in model.prompts[0]
    assert "pwfake" not in episode.model_dump_json() + "".join(model.prompts)
    assert all(name in " ".join(episode.notices) for name in (*SECRETS, "pay.txt"))
    assert caplog.messages == episode.notices


def test_on_a_full_disk_an_agent_answers_from_the_files_that_have_not_changed(folder):
    docs = folder({"door.md": "The door code is 1111."})
    DocumentIndex.open([docs])
    folder({"log.md": " ".join(map(str, range(10**6, 10**6 + 30_000)))})
    with room_for(20_000):
        episode, _ = play(["Answer: 1111"], "What is the door code?", docs=docs, strategy="rag", embed=False)
    assert (episode.answer, episode.citations[0].source) == ("1111", "door.md")
    assert episode.notices == ["Skipped log.md: not indexed, as the disk is full (File too large)"]


def test_an_evaluation_opens_the_index_once(folder, tmp_path, monkeypatch):
    opened, start = [], DocumentIndex.__init__
    monkeypatch.setattr(DocumentIndex, "__init__", lambda *given: opened.append(start(*given)))
    (tasks := tmp_path / "tasks.jsonl").write_text('{"question": "What do cats do?", "answer": "purr"}')
    docs, model = folder({"a.md": "Cats purr."}), ScriptedModel(["Answer: purr"])
    evaluate(tasks, model=model, docs=docs, out=tmp_path / "run", strategy="rag", embed=False)
    assert len(opened) == 1
