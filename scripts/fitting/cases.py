"""Turns each published run into the gpuplan flags that describe it."""

import re
import shlex
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

from .tables import Row, Tables


@dataclass(frozen=True)
class Case:
    # The line of the accuracy table, and the stage of the fit that it feeds.
    group: str
    stage: str
    gpu: str
    # Zero if `gpu` lists the cards.
    gpus: int
    flags: str
    measured: float
    suite: str
    # For older software: a factor on the result, and the constants that it has its own values of.
    factor: str = ""
    own_constants: str = ""
    # What was measured, as the driver names it. PyTorch's allocator counts "vram_without_context".
    quantity: str = "throughput"
    # Why it is neither fitted nor scored.
    left_out: str = ""
    # The published run was of something that gpuplan does not model, so there is no error to give.
    modelled: bool = True
    # The catalog's name for the first card or the CPU, where `gpu` is not that.
    device: str = ""
    # As gpuplan's is_complex_run says.
    is_complex: bool = False
    # The size of the weights, where the source gives it.
    file_bytes: float = 0

    @property
    def is_community_run(self) -> bool:
        """From tables whose runs differ in build, backend, file and settings."""
        return self.gpus == 0 or self.stage in ("serving", "first token", "diffusion", "power")

    @property
    def command(self) -> tuple[str, int, str]:
        return self.gpu, self.gpus, self.flags

    def arguments(self) -> dict[str, str]:
        """The flags of `gpuplan estimate`."""
        words = shlex.split(self.flags)
        machine = {"--gpu": self.gpu} | ({"--gpus": str(self.gpus)} if self.gpus else {})
        return machine | dict(zip(words[::2], words[1::2], strict=True))

    def flag(self, name: str) -> str:
        return self.arguments()[name]

    @property
    def model(self) -> str:
        return self.flag("--model")

    @cached_property
    def fold(self) -> str:
        """What is held out to score it. Fine-tuning and memory were published for one GPU a stack."""
        return self.model if self.stage in ("tuning", "memory", "decoding") else self.device or self.gpu


ALLOCATED = "vram_without_context"
TRAINED = {"resnet50": "resnet50", "bert_base_squad": "bert-base", "bert_large_squad": "bert-large"}
SOURCE_FLAGS = {
    "superlinear": "flagged by the source: over 1.1 times linear",
    "slower_than_one_gpu": "flagged by the source: slower than one GPU",
    "anomalous": "flagged by the source: the rate rises with the prompt's length",
}


def training_cases(tables: Tables) -> list[Case]:
    repeats = defaultdict(list)
    for gpu, row in tables.rows("training_throughput"):
        if row["model"] not in TRAINED or not row["global_batch"]:
            continue
        model, gpus, old = TRAINED[row["model"]], int(row["gpu_count"]), row["suite"] == "2020-22"
        # The source's fp32 uses TF32 where the card has it.
        precision = row["precision"].replace("fp32", "tf32")
        batch = max(int(row["global_batch"]) // gpus, 1)
        case = Case(
            "Training, one GPU" if gpus == 1 else "Training, several GPUs",
            "training" if gpus == 1 else "exchange",
            gpu["name"],
            gpus,
            f"--model {model} --precision {precision} --parallel data --batch {batch}",
            0,
            "2020-22" if old else "2022-25",
            factor="" if not old else "old_conv" if model == "resnet50" else f"old_encoder_{precision}",
            own_constants="fp32_update sync_s_per_gb" if old else "",
            left_out=SOURCE_FLAGS.get(row["flag"], ""),
        )
        repeats[case].append(float(row["throughput"]))
    # Repeats count once, so that the much-measured H100 does not outvote the rest.
    return [replace(case, measured=median(values)) for case, values in repeats.items()]


def llama_cases(tables: Tables) -> list[Case]:
    cases = []
    for gpu, row in tables.rows("llm_inference"):
        gpus, old, prefill = int(row["gpu_count"]), "2024" in row["engine"], row["phase"] != "generation"
        precision = row["quant"].lower().replace("f16", "fp16")
        # The 2024 engine unpacked the weights and multiplied in 16 bits.
        unpacked = prefill and old and precision != "fp16"
        cases.append(
            Case(
                f"{'Prefill' if prefill else 'Generation'}, {'one GPU' if gpus == 1 else 'several GPUs'}",
                "prefill" if prefill else "generation",
                gpu["name"],
                gpus,
                f"--model {row['model'].lower()} --task {'prefill' if prefill else 'generate'}"
                f" --context {row['tokens']} --precision {'fp16' if unpacked else precision}"
                f" --flash-attention {'on' if row['flash_attention'] == '1' else 'off'}",
                float(row["tokens_per_s"]),
                row["engine"] + (f", {precision}" if unpacked else ""),
                own_constants="prefill_traffic queue_layers"
                if unpacked
                else "decode_layer_s"
                if old and not prefill
                else "",
                left_out=SOURCE_FLAGS.get(row["flag"], ""),
            )
        )
    return cases


def tuning_flags(row: Row) -> tuple[str, str]:
    """The flags, and why gpuplan cannot describe the run if it cannot."""
    config = row["config"].replace("Q-LoRA", "QLoRA")
    task = "qlora" if "QLoRA" in config else "lora" if "LoRA" in config else "train"
    flags = f"--task {task} --batch {row['batch']}" + (" --parallel sharded" if row["gpu_count"] != "1" else "")
    if "torchtune" not in config:
        flags += " --accumulate 8" + ("" if task == "train" else " --lora-rank 64")
        return flags, "training the embeddings beside adapters is not modelled" if "(emb)" in config else ""
    flags += " --stack torchtune" + (" --offload on" if "CPU offload" in config else "")
    flags += " --checkpointing off" if "Chunked" in config else ""
    usual = "Chunked" in config or "Checkpointing" in config if "cumulative" in config else row["gpu"] != "RTX 4090"
    usual = usual or ("cumulative" not in config and task != "train")
    return flags, "" if usual else "a mix of torchtune's options that is not modelled"


def memory_cases(tables: Tables) -> list[Case]:
    cases = []
    parts = 0.0
    for row in tables.all_rows("peak_vram"):
        # The sources' GB and MB come from nvidia-smi and PyTorch, which count in powers of two.
        size = float(row["memory"]) * (2**30 if row["memory_unit"].startswith("G") else 2**20)
        gpus, tokens = int(row["gpu_count"]), int(row["seq_len"])
        start = f"--model {row['model'].lower()} --context {tokens} "
        # Memory does not depend on the card.
        gpu = (tables.gpu(row["gpu"]) or {"name": "H100 SXM5 80 GB"})["name"]
        if row["task"] == "training":
            flags, left_out = tuning_flags(row)
            qwen = "Qwen" in row["source"]
            suite = "Transformers" if qwen else "torchtune"
            case = Case("", "", gpu, gpus, start + flags, 0, suite, left_out=left_out, modelled=not left_out)
            each = size / gpus if row["scope"] == "sum over GPUs" else size
            quantity = "vram" if qwen else ALLOCATED
            cases.append(replace(case, group="Memory, training", stage="memory", measured=each, quantity=quantity))
            speed = gpus * 8 * tokens / float(row["speed"]) if qwen else float(row["speed"])
            # Qwen's Q-LoRA unpacks GPTQ weights in Python, and its full training launches far more slowly.
            own = "" if not qwen else "unpack_bytes" if "qlora" in flags else "" if "lora" in flags else "peft_layer_s"
            cases.append(
                replace(case, group="Fine-tuning language models", stage="tuning", measured=speed, own_constants=own)
            )
        elif "llama.cpp" in row["config"]:
            # Its weights, cache and compute buffer come as three rows.
            parts += size
            if "compute" in row["scope"]:
                flags = start + "--precision q4_k_m --flash-attention off"
                cases.append(Case("Memory, inference", "memory", gpu, 1, flags, parts, "llama.cpp", quantity=ALLOCATED))
        else:
            precision = re.sub(r"transformers (\w+-)?(\w+);.*", r"\2", row["config"].lower())
            flags = start + f"--stack transformers --precision {precision}"
            cases.append(Case("Memory, inference", "memory", gpu, 1, flags, size, "Transformers", quantity=ALLOCATED))
    return cases


def all_cases(tables: Tables) -> list[Case]:
    return training_cases(tables) + llama_cases(tables) + memory_cases(tables)
