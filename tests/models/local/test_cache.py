"""Fetching, converting and caching, with a tiny model and a hub on the loopback."""

import itertools
import json
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from safetensors.numpy import save_file

from sayso.core.errors import SaysoError
from sayso.models.local import LocalModels, cache
from sayso.models.local.catalog import EMBEDDER
from sayso.progress import SILENT, Progress

WIDTH, COMMIT = 16, "c0ffee" * 6 + "c0de"
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "backup", "pod"]


def write_model(folder, seed=0):
    random = np.random.default_rng(seed)
    layer = "encoder.layer.0"
    dense = [f"attention.self.{part}" for part in ("query", "key", "value")]
    dense += ["attention.output.dense", "intermediate.dense", "output.dense"]
    shapes = {
        f"embeddings.{name}_embeddings.weight": (32, WIDTH) for name in ("word", "position", "token_type")
    }
    for name in dense:
        shapes |= {f"{layer}.{name}.weight": (WIDTH, WIDTH), f"{layer}.{name}.bias": (WIDTH,)}
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        shapes |= {f"{name}.LayerNorm.weight": (WIDTH,), f"{name}.LayerNorm.bias": (WIDTH,)}
    folder.mkdir(exist_ok=True)
    tensors = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    save_file(tensors, folder / "model.safetensors")
    config = {"model_type": "bert", "hidden_size": WIDTH, "num_attention_heads": 2, "num_hidden_layers": 1}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.txt").write_text("\n".join(WORDS) + "\n")
    return folder


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setenv("SAYSO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SAYSO_EMBEDDER", str(tmp_path / "tiny"))
    return write_model(tmp_path / "tiny")


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    """Serves the model as acme/tiny, and lists the requests that it gets."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.command, self.path))
            name = self.path.rsplit("/", 1)[1]
            listing = {"id": "acme/tiny", "siblings": [{"rfilename": file.name} for file in model.iterdir()]}
            known = "acme/tiny" in self.path
            body = (model / name).read_bytes() if "/resolve/" in self.path else json.dumps(listing).encode()
            self.send_response(200 if known else 404)
            headers = {"Content-Length": len(body), "ETag": sha256(body).hexdigest(), "X-Repo-Commit": COMMIT}
            for key, value in (headers | ({} if known else {"X-Error-Code": "RepoNotFound"})).items():
                self.send_header(key, str(value))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub-home"))
        monkeypatch.setenv("SAYSO_EMBEDDER", "acme/tiny")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield requests
        server.shutdown()


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)


def cached(tmp_path):
    return [path for path in (tmp_path / "cache" / "models").iterdir() if path.is_dir()]


def test_a_folder_replaces_a_model_and_is_not_written_to(model):
    before = sorted(model.iterdir())
    backup, pod, again = LocalModels().embedder().embed(["a backup", "a pod", "A Backup"])
    assert backup.shape == (WIDTH,) and np.array_equal(backup, again) and not np.allclose(backup, pod)
    assert sorted(model.iterdir()) == before


def test_new_weights_in_a_folder_change_the_embedders_name(model):
    name = "from sayso.models.local import LocalModels; print(LocalModels().embedder().name)"
    first = python(name).stdout
    write_model(model, seed=1)
    assert first.startswith("tiny@") and python(name).stdout not in (first, "")


def test_two_processes_download_a_model_once(hub, sayso, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: sayso("models", "fetch", "embedder"), range(2)))
    assert [run.returncode for run in runs] == [0, 0], runs
    assert "Fetching acme/tiny (0 MB)" in runs[0].stderr + runs[1].stderr
    assert hub.count(("GET", f"/acme/tiny/resolve/{COMMIT}/model.safetensors")) == 1
    assert all("acme/tiny" in path for _, path in hub)
    assert len(cached(tmp_path)) == 1


def test_a_graph_is_fetched_with_its_weights_only_where_we_cannot_convert(hub, model, sayso):
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, "tokens"])],
        [helper.make_tensor_value_info("states", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.ones((32, WIDTH), np.float32), "table")],
    )
    whole = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(whole, model / "model.onnx", save_as_external_data=True, location="model.onnx_data")

    def fetched(name):
        hub.clear()
        assert sayso("models", "fetch", "embedder", env={"SAYSO_EMBEDDER": name}).returncode == 0
        return [path.rsplit("/")[-1] for method, path in hub if method == "GET" and "/model." in path]

    assert fetched("acme/tiny") == ["model.safetensors"]
    (model / "config.json").write_text('{"model_type": "novel"}')
    assert fetched("acme/tiny@next") == ["model.onnx", "model.onnx_data"]


def test_a_warm_start_makes_no_request_and_imports_no_converter(hub, sayso):
    sayso("models", "fetch", "embedder")
    hub.clear()
    done = python(
        "import sys; from sayso.models.local import LocalModels; LocalModels().embedder().embed(['a']);"
        "print([name for name in ('huggingface_hub', 'onnx', 'httpx2') if name in sys.modules])"
    )
    assert (done.stdout, hub) == ("[]\n", [])


def test_loading_ahead_loads_what_is_cached_and_fetches_nothing(hub, sayso):
    program = (
        "import atexit; from sayso.models.local import LocalModels, loader; LocalModels().load_ahead();"
        "atexit.register(lambda: print([job.name for job, *_ in loader._networks]))"
    )
    assert (python(program).stdout, hub) == ("[]\n", [])
    sayso("models", "fetch", "embedder")
    hub.clear()
    done = python(program)
    assert (done.stdout, done.stderr, hub) == ("['embedder']\n", "", [])


def test_offline_mode_is_honoured(hub, sayso):
    done = sayso("models", "fetch", "embedder", env={"HF_HUB_OFFLINE": "1"})
    assert (done.returncode, hub) == (2, [])
    assert "HF_HUB_OFFLINE is set; run `sayso models fetch embedder`" in done.stderr


def test_a_hub_that_cannot_be_reached_is_named_as_the_cause(hub, sayso):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        done = sayso("models", "fetch", "embedder", env={"HF_ENDPOINT": address})
    assert done.returncode == 2 and "the hub cannot be reached" in done.stderr


def test_a_model_that_the_hub_lacks_is_named(hub, sayso):
    done = sayso("models", "fetch", "embedder", env={"SAYSO_EMBEDDER": "acme/other"})
    assert done.returncode == 2 and "acme/other cannot be fetched: the hub has no such model" in done.stderr


def test_an_interrupted_conversion_leaves_nothing_behind(model, tmp_path):
    class Impatient(Progress):
        @contextmanager
        def task(self, title, total, unit="items"):
            yield lambda done: None
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        LocalModels(Impatient()).embedder()
    assert cached(tmp_path) == []
    assert LocalModels().embedder().dimensions == WIDTH


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
def test_a_disk_that_takes_no_more_is_reported_and_leaves_nothing_behind(model, tmp_path):
    done = python(
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000));"
        "from sayso.cli import main; main(['models', 'fetch', 'embedder'])"
    )
    assert done.returncode == 2 and "set SAYSO_CACHE to another folder" in done.stderr
    assert cached(tmp_path) == []


class Listening(Progress):
    def __init__(self):
        self.notes = []

    def note(self, text):
        self.notes.append(text)


def zero(path):
    path.write_bytes(bytes(path.stat().st_size))


def flip(path):
    content = path.read_bytes()
    path.write_bytes(bytes([content[0] ^ 1]) + content[1:])


def truncate(path):
    path.write_bytes(path.read_bytes()[:-1])


def as_the_first_release_left_it(folder):
    record = json.loads((folder / "manifest.json").read_text())
    del record["checksums"]
    (folder / "manifest.json").write_text(json.dumps(record))
    Path(f"{folder}.checked").unlink(missing_ok=True)


@pytest.mark.parametrize("file", ["graph.onnx", "words.bin", "tokenizer.json", "manifest.json"])
@pytest.mark.parametrize(
    ("damage", "old"),
    [(flip, False), *itertools.product([zero, truncate, Path.unlink], [False, True])],
)
def test_a_damaged_file_is_named_and_made_again(model, tmp_path, file, damage, old):
    folder = cache.obtain(EMBEDDER, SILENT).folder
    assert cache.is_ready(EMBEDDER)
    whole = (folder / file).read_bytes()
    if old:
        as_the_first_release_left_it(folder)
    damage(folder / file)
    LocalModels(heard := Listening()).embedder()
    assert "is damaged" in heard.notes[0] and file in heard.notes[0]
    assert (folder / file).read_bytes() == whole


def test_a_whole_model_of_the_first_release_is_kept_and_read_through_only_once(model, monkeypatch):
    as_the_first_release_left_it(folder := cache.obtain(EMBEDDER, SILENT).folder)
    assert cache.is_ready(EMBEDDER)
    with monkeypatch.context() as patch:
        patch.delattr("sayso.models.local.integrity.checksum")
        assert cache.is_ready(EMBEDDER)
    flip(folder / "words.bin")
    assert not cache.is_ready(EMBEDDER)


def test_damage_that_cannot_be_mended_is_named_by_ask_and_by_the_doctor(hub, sayso, tmp_path):
    sayso("models", "fetch", "embedder")
    zero(cached(tmp_path)[0] / "words.bin")
    (tmp_path / "note.md").write_text("A backup runs in a pod.")
    asked = sayso("ask", "where does a backup run?", "note.md", env={"HF_HUB_OFFLINE": "1"})
    doctor = sayso("doctor")
    assert "acme/tiny, is damaged (words.bin" in asked.stderr
    assert doctor.returncode == 1 and "run `sayso models fetch embedder`" in doctor.stdout


def test_a_folder_in_the_working_folder_does_not_pass_for_a_model_of_the_hub(model, tmp_path, monkeypatch):
    (tmp_path / "acme").mkdir()
    model.rename(tmp_path / "acme" / "tiny")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SAYSO_EMBEDDER", "acme/tiny")
    with pytest.raises(SaysoError, match=r"\./acme/tiny for the folder"):
        LocalModels().embedder()
    monkeypatch.setenv("SAYSO_EMBEDDER", "./acme/tiny")
    assert LocalModels().embedder().dimensions == WIDTH


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("config.json", b'{"model_type": "t5"}', "its type is t5"),
        ("config.json", b"[]", "cannot be the embedder"),
        ("model.safetensors", b"not weights", "cannot be the embedder"),
        ("model.safetensors", None, "it has no model.safetensors"),
        ("vocab.txt", None, "it has no tokenizer.json"),
    ],
)
def test_a_broken_folder_is_refused_with_the_cause(model, file, content, cause):
    (model / file).unlink()
    if content:
        (model / file).write_bytes(content)
    with pytest.raises(SaysoError, match=cause):
        LocalModels().embedder()


def test_a_model_made_for_another_job_is_refused(model, monkeypatch):
    monkeypatch.setenv("SAYSO_RERANKER", str(model))
    with pytest.raises(SaysoError, match="made for another job; set SAYSO_RERANKER"):
        LocalModels().reranker()


def test_a_setting_that_names_nothing_is_refused(sayso):
    done = sayso("models", env={"SAYSO_RERANKER": "./missing"})
    assert done.returncode == 2 and "./missing: no such folder; set SAYSO_RERANKER" in done.stderr
