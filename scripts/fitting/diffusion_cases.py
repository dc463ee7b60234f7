"""Turns the published runs of image and video models into the gpuplan flags that describe them."""

from dataclasses import replace

from .cases import ALLOCATED, Case
from .stages import PICTURES
from .tables import Row, Tables

PRECISIONS = {"": "bf16", "16-bit": "fp16", "fp8-weights": "q8_0"}
# It ran with guidance here, which makes it the same work as SDXL.
MODELS = {"SDXL Turbo": "sdxl"}
# The steps that stand in for a rate of steps: so many that encoding and decoding vanish, or the community's usual.
BARE_STEPS, END_TO_END_STEPS = 1000, 20


def why_left_out(row: Row) -> str:
    flags = row["flag"].split(";")
    if "anomalous" in flags:
        return "flagged by the source as anomalous"
    if "compiled" in flags:
        return "it ran with torch.compile"
    return "diffusers is modelled on NVIDIA's cards" if row["gpu"].startswith("RX") else ""


def speed_case(row: Row, tables: Tables) -> Case:
    steps = int(row["steps"] or (END_TO_END_STEPS if "end_to_end" in row["flag"] else BARE_STEPS))
    seconds = float(row["seconds_per_batch"] or steps / float(row["iterations_per_s"]))
    flags = (
        f"--model '{MODELS.get(row['model'], row['model'])}' --batch {row['batch']} --steps {steps}"
        f" --precision {PRECISIONS.get(row['precision'], row['precision'])} --resolution {row['width']}x{row['height']}"
    )
    if row["frames"] != "1":
        flags += f" --frames {row['frames']}"
    gpu = tables.gpu_name(row["gpu"])
    case = Case(PICTURES, "diffusion", gpu, 1, flags, int(row["batch"]) / seconds, row["software"])
    return replace(case, left_out=why_left_out(row), factor="old_diffusers" if "0.11" in row["software"] else "")


def memory_case(row: Row, speed: Case) -> Case:
    left_out = "" if row["precision"] in ("fp16", "bf16") else "its peak is that of loading the weights in 16 bits"
    if speed.factor:
        left_out = "it gives the memory that PyTorch reserved in 2022, and not the peak in use"
    size = float(row["peak_vram_gib"]) * 2**30
    group = "Memory, images and video"
    return Case(group, "decoding", speed.gpu, 1, speed.flags, size, speed.suite, quantity=ALLOCATED, left_out=left_out)


def diffusion_cases(tables: Tables) -> list[Case]:
    cases = []
    for row in tables.all_rows("serving/diffusion"):
        cases.append(speed := speed_case(row, tables))
        if row["peak_vram_gib"] and not speed.left_out:
            cases.append(memory_case(row, speed))
    return cases
