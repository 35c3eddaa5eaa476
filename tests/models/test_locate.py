import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from common import HANDBOOK, TINY
from models.toy_model import write_toy_model

from weebill import Agent, InputError, load_model
from weebill.models.cores import usable_cores
from weebill.models.file_names import choose_gguf
from weebill.models.locate import hub_name, is_on_a_server, locate
from weebill.models.store import Entry

COMMIT = "c0ffee".ljust(40, "0")
FILES = {"README.md": b"hello", "tiny-Q8_0.gguf": b"GGUF eight", "tiny.q4_k_m.gguf": b"GGUF four"}
ENCODER = {"config.json": b"{}", "tokenizer.json": b"words", "model.safetensors": b"weights", "x.onnx": b"no"}


class Hub(BaseHTTPRequestHandler):
    """Serves me/tiny-GGUF and me/encoder. Like many a mirror, it lists no trees."""

    def do_GET(self):
        self.server.requests.append(self.path)
        repo, files = (
            ("me/encoder", ENCODER) if "me/encoder" in self.path else ("me/tiny-GGUF", self.server.files)
        )
        known = repo in self.path and "/tree/" not in self.path
        info = {"id": repo, "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
        body = files.get(
            self.path.rpartition(f"{COMMIT}/")[2].rpartition("main/")[2], json.dumps(info).encode()
        )
        self.send_response(200 if known else 404)
        headers = (
            {"ETag": f'"{len(body)}"', "X-Repo-Commit": COMMIT} if known else {"X-Error-Code": "RepoNotFound"}
        )
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.requests, server.files = [], FILES
    threading.Thread(target=server.serve_forever, daemon=True).start()
    settings = {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HOME": str(tmp_path / "hub"),
        "WEEBILL_CACHE": str(tmp_path / "cache"),
    }

    def run(code, **more):
        done = subprocess.run(
            [sys.executable, "-c", code], env=os.environ | settings | more, capture_output=True, text=True
        )
        return (done.stdout or done.stderr).splitlines()[-1]

    def read(name):
        return run(f"from weebill.models.locate import locate; print(locate({name!r}).read_text())")

    server.run, server.read = run, read
    yield server
    server.shutdown()


def test_a_gguf_repository_is_downloaded_once_for_each_quantisation(hub):
    assert hub.read("me/tiny-GGUF:Q8_0") == "GGUF eight"
    assert hub.read("me/tiny-GGUF") == "GGUF four"
    hub.requests.clear()
    assert (hub.read("me/tiny-GGUF"), hub.read("me/tiny-GGUF:q8_0")) == ("GGUF four", "GGUF eight")
    assert hub.requests == []


def test_a_model_s_own_files_come_from_a_mirror_and_then_serve_offline(hub, tmp_path):
    code = """
from weebill.models.fetch import fetch_encoder
print((fetch_encoder("me/encoder") / "model.safetensors").read_text())
"""
    assert "OutageError: me/encoder is not in the cache" in hub.run(code, HF_HUB_OFFLINE="1")
    assert hub.run(code) == "weights"
    assert not any("onnx" in each for each in hub.requests)
    assert hub.run(code, HF_HUB_OFFLINE="1", WEEBILL_CACHE=str(tmp_path / "another")) == "weights"


def test_a_model_in_parts_is_fetched_whole_from_its_address_and_loads(hub, tmp_path):
    write_toy_model(tmp_path / "toy-q4_0.gguf", split_max_tensors=7)
    hub.files = {f"Q4_0/{file.name}": file.read_bytes() for file in tmp_path.glob("toy*")} | FILES
    code = "import weebill; print(weebill.load_model('https://huggingface.co/me/tiny-GGUF').file.name)"
    assert hub.run(code) == hub.run(code, HF_HUB_OFFLINE="1") == "Q4_0-00001-of-00002.gguf"


def test_a_gguf_file_in_the_hubs_own_cache_serves_offline(hub):
    hub.run("import huggingface_hub as hub; print(hub.hf_hub_download('me/tiny-GGUF', 'tiny-Q8_0.gguf'))")
    code = "from weebill.models.locate import locate; print(locate('me/tiny-GGUF').read_text())"
    assert hub.run(code, HF_HUB_OFFLINE="1") == "GGUF eight"


@pytest.mark.model
def test_safetensors_in_the_hubs_own_cache_are_converted_offline(tiny, tmp_path):
    code = f"from weebill.models.locate import locate; print(locate('{TINY}:F16').name)"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "WEEBILL_CACHE": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=offline, text=True) == "F16.gguf\n"


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("hf.co/me/m", "me/m"),
        ("hf.co/me/m:latest", "me/m"),
        ("hf.co/me/m:UD-Q4_K_XL", "me/m:UD-Q4_K_XL"),
        ("huggingface.co/me/m:M-IQ3_M.gguf", "me/m:IQ3_M"),
        ("https://huggingface.co/me/m/tree/main", "me/m"),
        ("https://huggingface.co/me/m/resolve/main/m-q8_0.gguf?download=true", "me/m:Q8_0"),
    ],
)
def test_an_address_at_the_hub_names_a_repository_and_no_server(given, name):
    assert (hub_name(given), is_on_a_server(given)) == (name, False)
    assert is_on_a_server(f"ollama:{given}")


@pytest.mark.parametrize("suffix", ["UD-Q4_K_XL", "q4_k_xl", "MXFP4"])
def test_a_suffix_may_be_any_that_llama_cpp_takes(tmp_path, suffix):
    for name in ("m-Q4_0.gguf", "m-UD-Q4_K_XL.gguf", "m-MXFP4_MOE.gguf"):
        (tmp_path / name).write_bytes(b"GGUF")
    assert suffix.upper() in locate(f"{tmp_path}:{suffix}").name


def test_what_the_hub_lacks_is_bad_input(hub):
    assert "InputError: me/tiny-GGUF has no Q2_K file. It has Q4_K_M, Q8_0." in hub.read("me/tiny-GGUF:Q2_K")
    assert "InputError: No model 'me/absent'" in hub.read("me/absent")


@pytest.mark.model
def test_a_cached_model_answers_without_any_network_call(tiny):
    with Agent(tiny, docs=HANDBOOK) as agent:  # It fetches the encoders, unless an earlier test has.
        agent.run("Who donated the Pardalote camera?")
    code = f"""
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        print("contacted", arguments[1][0])
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        print("contacted", arguments[0])
sys.addaudithook(watch)
from weebill import Agent
assert Agent({TINY!r}, docs={str(HANDBOOK)!r}).run("Who donated the Pardalote camera?").steps[-1].reply
assert not {{"huggingface_hub", "torch"}} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert set(done.stdout.splitlines()) == {"contacted 127.0.0.1"}


def test_a_model_stored_in_format_1_is_found(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path))
    stored = tmp_path / "models" / "tiny-79c351d92763"
    stored.mkdir(parents=True)
    (stored / "model.json").write_text('{"format":1,"source":"me/tiny","version":"c0ffee","default":"Q4_0"}')
    (stored / "Q4_0.gguf").write_bytes(b"GGUF")
    assert Entry.of("me/tiny").find(None) == stored / "Q4_0.gguf"


def test_a_path_wins_over_a_hub_id(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / TINY).mkdir(parents=True)
    (tmp_path / TINY / "mine.gguf").write_bytes(b"GGUF")
    assert locate(TINY).name == "mine.gguf"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent/model.gguf", "not a path here"),
        ("", "not a path here"),
        ("notes.txt", "not a GGUF file"),
        ("torn.gguf", "could not load"),
        (".:Q2_K", "no Q2_K file"),
    ],
)
def test_a_bad_model_names_its_cause(tmp_path, monkeypatch, name, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "torn.gguf").write_bytes(b"GGUF\x03\x00\x00\x00")
    with pytest.raises(InputError, match=cause):
        load_model(name)


@pytest.mark.parametrize(
    ("chosen", "others"),
    [
        ("Q3-m-Q8_0", ["mmproj-Q4_0", "m-Q4_0-00001-of-00002", "Q3-m-IQ4_XS"]),
        ("m-UD-Q4_K_XL", ["MTP/mtp-m-Q4_0", "eagle3-m-Q8_0"]),
        ("m-MTP-IQ4_XS-imatrix", ["imatrix", "m.imatrix"]),
        ("long-MXFP4", ["imatrix", "m-F16", "m-Q2_K"]),
        ("m-q4_0-00001-of-00002", ["m-q2_k", "m-q3_k_m", "m-q4_0-00002-of-00002"]),
        ("m-Q3_K_M", ["m-Q2_K"]),
    ],
)
def test_the_model_is_chosen_over_its_companions_and_over_poorer_builds(chosen, others):
    assert choose_gguf("repo", [f"{each}.gguf" for each in (*others, chosen)], None)[0] == f"{chosen}.gguf"


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"sys/fs/cgroup/cpu.max": "max 100000"}, 8),
        ({"sys/fs/cgroup/cpu.max": "50000 100000"}, 1),
        ({"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/cpu.max": "250000 100000"}, 2),
        (
            {"sys/fs/cgroup/cpu/cpu.cfs_quota_us": "300000", "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000"},
            3,
        ),
        (
            {
                f"sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list": f"{n % 4},{n % 4 + 4}"
                for n in range(8)
            },
            4,
        ),
    ],
)
def test_threads_respect_quotas_and_shared_cores(tmp_path, monkeypatch, files, cores):
    monkeypatch.delenv("WEEBILL_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(8)), raising=False)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores
