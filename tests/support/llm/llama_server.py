"""A real, weak LLM on a real inference server: SmolLM2 on llama.cpp, on a loopback port of our own."""

import json
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import snapshot_download

from sayso import settings

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
# Greedy, so that a run repeats. Half-precision attention is very slow in a build without AVX.
_FLAGS = "--parallel 1 --threads 1 --temp 0 --repeat-penalty 1.1 --flash-attn off -ctk f32 -ctv f32"


@contextmanager
def llama_server(*flags):
    """Its address, once it is ready."""
    program = shutil.which("llama-server")
    assert program, "llama-server is not on PATH; install llama.cpp"
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [
        program,
        "--model",
        str(_weights()),
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        *_FLAGS.split(),
    ]
    process = subprocess.Popen([*command, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        _wait_until_ready(process, f"http://127.0.0.1:{port}")
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=300) as response:
        return json.load(response)


def _wait_until_ready(process, url):
    for _ in range(600):
        assert process.poll() is None, f"llama-server exited with {process.returncode}"
        with suppress(OSError):
            return get(f"{url}/health")
        time.sleep(0.2)
    raise TimeoutError("llama-server did not become ready")


def _weights():
    path = settings.cache() / "tests" / f"smollm2-{REVISION[:8]}.gguf"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = Path(snapshot_download(MODEL, revision=REVISION, allow_patterns=_FILES))
        _convert(folder, path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)
    return path


def _convert(folder, target):
    config, tokenizer, template = (json.loads((folder / name).read_text("utf-8")) for name in _FILES[:3])
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_tokenizer(writer, config, tokenizer, template["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, stored in safetensors.deserialize((folder / _FILES[3]).read_bytes()):
        # A bfloat16 is the upper half of a float32.
        values = (np.frombuffer(stored["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        values = values.reshape(stored["shape"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, not a head's halves.
            values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer, config, tokenizer, template):
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)
