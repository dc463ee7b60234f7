"""Writes GGUF files whose weights are a hole in a sparse file, and asks llama.cpp how large they are."""

import math
import os
import re
import struct
import subprocess
from pathlib import Path

import gguf
import numpy

PROGRAMS = Path(os.environ["LLAMA_CPP_BIN"])
MIB = 2**20


def converted_type(name, shape):
    """The type that a converter gives a tensor in a 16-bit file."""
    is_small = len(shape) == 1 or not name.endswith(".weight") or re.search("_norm|gate_inp|conv1d|conv\\.conv", name)
    return "f32" if is_small else "f16"


def add_key(writer, key, value):
    if isinstance(value, list):
        writer.add_array(key, value)
    elif isinstance(value, float):
        writer.add_float32(key, value)
    else:
        writer.add_uint32(key, value)


def write_gguf(path, layout, types=None, file_type="F16"):
    writer = gguf.GGUFWriter(path, layout.architecture)
    writer.add_tokenizer_model("none")
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{file_type}"])
    for key, value in layout.keys.items():
        add_key(writer, f"{layout.architecture}.{key}", value)
    data = 0
    for name, shape in layout.tensors.items():
        kind = gguf.GGMLQuantizationType[(types or {}).get(name, converted_type(name, shape)).upper()]
        values, block_bytes = gguf.GGML_QUANT_SIZES[kind]
        size = math.prod(shape) // values * block_bytes
        writer.add_tensor_info(name, shape[::-1], numpy.float32, size, raw_dtype=kind)
        data += writer.ggml_pad(size, writer.data_alignment)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    os.truncate(path, writer.ggml_pad(path.stat().st_size, writer.data_alignment) + data)
    return path


def log_of(program, *arguments):
    done = subprocess.run([PROGRAMS / program, *map(str, arguments)], capture_output=True, text=True, errors="replace")
    return done.stdout + done.stderr


def find(pattern, log):
    found = re.findall(pattern, log)
    assert found, log[-2000:]
    return found


def file_types():
    return sorted(set(find(r"\d+  or  (\w+) +: (?!alias)", log_of("llama-quantize", "--help"))))


def write_importance_matrix(path):
    """The choice of types depends only on whether there is one, so it has a single entry."""
    path.write_bytes(struct.pack("<ii1siif", 1, 1, b"x", 1, 1, 1.0))
    return path


def quantise(path, file_type, *options):
    """The bytes of the file that llama-quantize would make, and the type of each tensor that it would change."""
    if file_type.startswith("IQ"):
        options = (*options, "--imatrix", write_importance_matrix(path.with_name("imatrix.dat")))
    log = log_of("llama-quantize", "--dry-run", *options, path, file_type)
    types = dict(re.findall(r"\] (\S+) +- \[.*-> +[\d.]+ MiB \((\w+)\)", log))
    return float(find(r"quant size += +([\d.]+) MiB", log)[-1]) * MIB, types


def cache_bytes(path, context, cache_type, sequences):
    """The KV caches and recurrent states that llama.cpp allocates, with `context` tokens for each sequence."""
    cache = "-c", context * sequences, "-np", sequences, "-ctk", cache_type, "-ctv", cache_type, "-fa", "on"
    # It can abort after sizing the caches, as on phi3, and its logging thread may then not have reached their end.
    logs = (log_of("llama-fit-params", "-m", path, *cache, "--fit-print", "on", "--verbose") for _ in range(20))
    log = next((log for log in logs if "sched_reserve" in log), "no log went past the caches")
    return sum(map(float, find(r"llama_(?:kv_cache|memory_recurrent): size = +([\d.]+) MiB", log))) * MIB
