"""`cache clear` removes all that weebill wrote, and nothing else."""

import json

import pytest
from common import weebill

from weebill.io import cache_folder
from weebill.models import prefix_cache

OWN = [
    "data/sales.csv",
    "data/hotpotqa/my_questions.json",
    "models/mine/weights.bin",
    "models/run-202401021530/model.json",
    "prompts/intro.txt",
    "indexes/mine/index.json",
    "indexes/0123456789abcdef0000/notes.txt",
    "replies/to-bank/letter.txt",
    "vectors/mine/a.npy",
    "notes.txt",
]
WRITTEN_BY_0_1 = {
    "data/fever/paper_dev.jsonl": "{}",
    "models/Tiny-0123456789ab/model.json": '{"format":1,"source":"org/Tiny","version":"c0","default":"Q8_0"}',
    "models/Tiny-0123456789ab/Q8_0.gguf": "GGUF",
    "models/Killed-0123456789ab/unfinished/model.gguf": "GG",
    "models/Killed-0123456789ab.lock": "",
    f"prompts/{'0f' * 16}.89abcdef": "state",
    "replies/0123456789abcdef0123/service.txt": "https://en.wikipedia.org",
    f"replies/0123456789abcdef0123/{'0f' * 32}.json.gz": "gz",
    "indexes/0123456789abcdef0123/index.json": '{"format": [4, 1], "paths": ["/docs"], "segments": {}}',
    "indexes/0123456789abcdef0123/data/meta.json": "{}",
    "indexes/0123456789abcdef0123/vectors.npz": "PK",
    "indexes/0123456789abcdef4567/data/damaged.store": "text",
    "indexes/0123456789abcdef4567.lock": "",
}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(root := tmp_path / "c"))
    for name, text in (dict.fromkeys(OWN, '{"name": "mine"}') | WRITTEN_BY_0_1).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def files_in(root):
    found = (each for each in root.rglob("*") if each.is_file() and each.suffix != ".lock")
    return {each.relative_to(root).as_posix() for each in found}


@pytest.mark.parametrize("names", [[], ["models", "indexes", "prompts", "data", "replies", "vectors"]])
def test_only_what_weebill_wrote_is_removed(cache, folder, names):
    assert weebill("index", folder({"a.md": "Secret text."}), "--no-embed").returncode == 0
    (cache_folder("vectors", "org/Tiny") / "all.npy").write_text("0")
    assert weebill("cache", "clear", *names).returncode == 0
    assert files_in(cache) == set(OWN)


def test_a_source_names_all_that_was_made_from_it(cache):
    before = files_in(cache)
    (cache_folder("vectors", "org/Tiny") / "all.npy").write_text("0")
    listed = json.loads(weebill("cache", "list", "--json").stdout)
    assert [each["kind"] for each in listed if each["sources"] == ["org/Tiny"]] == ["model", "vectors"]
    weebill("cache", "clear", "org/Tiny")
    assert files_in(cache) == {name for name in before if not name.startswith("models/Tiny")}


def test_making_room_for_openings_spares_the_users_files(cache, monkeypatch):
    monkeypatch.setattr(prefix_cache, "_MOST_BYTES", 0)
    prefix_cache._drop_least_used()
    assert files_in(cache / "prompts") == {"intro.txt"}
