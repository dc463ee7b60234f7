"""The built-in models, and the names that they go by on Hugging Face and in Ollama."""

import json
import os

import pytest
from programs import GPUPLAN, ROOT, refusal, run, write

FILE = json.loads((ROOT / "data/models.json").read_text())
ESTIMATE = [GPUPLAN, "estimate", "--gpu", "H200", "--gpus", "8", "--context", "1024", "--precision", "q4_0"]


def model_of(name, **options):
    return json.loads(run(*ESTIMATE, "--model", name, "--format", "json", **options).stdout)["workload"]["model"]


def listing(**options):
    done = run(GPUPLAN, "catalog", "list", "--kind", "model", "--format", "json", **options)
    return {model["name"]: model for model in json.loads(done.stdout)["models"]}


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Qwen/Qwen3-30B-A3B-Instruct-2507", "qwen3-30b-a3b-2507"),
        ("Qwen/Qwen3-30B-A3B-Thinking-2507", "qwen3-30b-a3b-2507"),
        ("Qwen/Qwen3-30B-A3B", "qwen3-30b-a3b"),
        ("Qwen/Qwen3-8B-Base", "qwen3-8b"),
        ("meta-llama/Llama-3.1-8B-Instruct", "llama-3.1-8b"),
        ("meta-llama/Meta-Llama-3.1-8B", "llama-3.1-8b"),
        ("nvidia/Llama-3.1-Nemotron-Nano-8B-v1", "llama-3.1-8b"),
        ("google/gemma-3-27b-it", "gemma-3-27b"),
        ("unsloth/Qwen3-32B-GGUF", "qwen3-32b"),
        ("hf.co/bartowski/Qwen_Qwen3-8B-GGUF:Q5_K_M", "qwen3-8b"),
        ("https://huggingface.co/openai/gpt-oss-20b", "gpt-oss-20b"),
        ("https://huggingface.co/openai/gpt-oss-20b/tree/main", "gpt-oss-20b"),
        ("Qwen/Qwen2.5-7B-Instruct-GPTQ-Int4", "qwen2.5-7b"),
        ("nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B-NVFP4", "nemotron-3-nano-30b-a3b"),
        ("llama3.1:8b", "llama-3.1-8b"),
        ("llama3.3", "llama-3.3-70b"),
        ("llama3.2", "llama-3.2-3b"),
        ("llama4:scout", "llama-4-scout"),
        ("https://ollama.com/library/qwen3:30b", "qwen3-30b-a3b-2507"),
        ("qwen3-coder:30b", "qwen3-coder-30b-a3b"),
        ("gemma3:27b-it-qat", "gemma-3-27b"),
        ("phi4", "phi-4"),
        ("mistral", "mistral-7b"),
        ("mixtral:8x7b", "mixtral-8x7b"),
        ("qwen2.5-coder:32b-instruct-q8_0", "qwen2.5-coder-32b"),
        ("deepseek-r1", "deepseek-r1"),
        ("deepseek-r1:671b", "deepseek-r1"),
        ("deepseek-r1:14b", "deepseek-r1-distill-qwen-14b"),
        ("deepseek-r1:latest", "deepseek-r1-0528-qwen3-8b"),
        ("llama3 8b", "llama-3-8b"),
        ("llama38b", "llama-3-8b"),
        ("llama3.1-8b", "llama-3.1-8b"),
    ],
)
def test_a_model_is_found_as_it_is_typed(typed, name):
    assert model_of(typed) == name


@pytest.mark.parametrize(
    "typed",
    [
        "qwen3-5b",
        "llama-3-18b",
        "llama-3.18b",
        "gemma-34b",
        "qwen-18b",
        "llama3.1:13b",
        "qwen3-coder:8b",
        "deepseek-r1:3b",
        "someone/llama3.2",
        "mistralai/Ministral-3-8B-Base-2512",
        ":latest",
        "hf.co/",
        "x" * 100_000,
    ],
    ids=lambda typed: typed[:40],
)
def test_a_near_name_is_not_taken_for_another_model(typed):
    assert "neither a model in the catalog nor a file" in refusal(*ESTIMATE, "--model", typed)


def test_a_family_without_a_default_lists_its_sizes():
    assert "gemma-2-2b, gemma-2-9b, gemma-2-27b" in refusal(*ESTIMATE, "--model", "gemma-2")
    many = refusal(*ESTIMATE, "--model", "Qwen")
    assert "qwen3.5-9b" in many and "qwen-7b" not in many


def test_an_unknown_quantisation_is_named():
    message = refusal(*ESTIMATE, "--model", "qwen3:8b-q9_z")
    assert "'q9_z'" in message and "q4_k_m" in message
    assert "Give q4_k_m, the nearest" in refusal(*ESTIMATE, "--model", "unsloth/Qwen3-32B-GGUF:UD-Q4_K_XL")


@pytest.mark.parametrize(
    ("name", "billions"),
    [
        # As the publishers' files count them.
        ("codellama-34b", 33.744),
        ("qwen2.5-coder-3b", 3.086),
        ("qwen3-coder-480b-a35b", 480.155),
        ("qwen3-coder-next", 79.674),
        ("gemma-2-9b", 9.242),
        ("gemma-3-1b", 1.000),
        ("phi-4-mini", 3.836),
        ("codestral-22b", 22.247),
        ("devstral-2-123b", 125.026),
        ("deepseek-v2-lite", 15.706),
        ("deepseek-r1-distill-qwen-1.5b", 1.777),
        ("glm-4-32b", 32.566),
        ("kimi-k2", 1026.408),
        ("minimax-m2.7", 228.690),
        ("nemotron-3-nano-4b", 3.974),
        ("nemotron-3-nano-30b-a3b", 31.578),
        ("granite-3.0-3b-a800m", 3.374),
        ("granite-4.0-h-tiny", 6.939),
        ("olmo-3.1-32b", 32.234),
        ("smollm3-3b", 3.075),
        ("command-r-v01", 34.981),
        ("lfm2-8b-a1b", 8.340),
        ("hunyuan-a13b", 80.393),
        ("dots.llm1", 142.774),
    ],
)
def test_a_model_of_each_family_has_its_published_size(name, billions):
    assert listing()[name]["parameters"] == pytest.approx(billions * 1e9, rel=0.002)


def test_the_listing_says_how_a_model_ships():
    models = listing()
    pictures = json.loads((ROOT / "data/diffusion_models.json").read_text())["models"]
    assert sorted(models) == sorted(entry["name"] for entry in FILE["models"] + pictures)
    shipped = {name: models[name]["shipped_precision"] for name in ("gpt-oss-120b", "deepseek-r1", "qwen3-8b")}
    assert shipped == {"gpt-oss-120b": "mxfp4", "deepseek-r1": "fp8", "qwen3-8b": None}
    assert models["qwen3-8b"]["hub"] == "Qwen/Qwen3-8B"
    assert models["llama-2-7b"]["superseded"] and not models["qwen3.8-27b"]["superseded"]


def test_an_entry_takes_only_sizes_from_the_one_that_it_is_the_same_as():
    models = listing()
    assert models["qwen3.8-27b"]["parameters"] == models["qwen3.5-27b"]["parameters"]
    assert models["qwen3-4b-2507"]["longest_context"] == 262144 > models["qwen3-4b"]["longest_context"]
    assert models["devstral-small-24b"]["gguf_repository"] != models["mistral-small-24b"]["gguf_repository"]


def test_a_users_file_replaces_the_built_in_models():
    environment = os.environ | {"GPUBENCH_DATA_DIR": "."}
    (own,) = [entry for entry in FILE["models"] if entry["name"] == "qwen3-8b"]
    twin = {"name": "twin", "hub": "me/Twin-8B", "source": "A test", "same_as": "qwen3-8b", "ollama": ["mine:8b"]}
    write("models.json", {"schema": "gpuplan-models/1", "models": [own, twin]})
    assert model_of("mine:8b", env=environment) == "twin"
    assert "neither" in run(*ESTIMATE, "--model", "llama-3-8b", status=2, env=environment).stderr
    write("models.json", {"schema": "gpuplan-models/1", "models": [twin | {"same_as": "twin"}]})
    assert "same_as" in run(*ESTIMATE, "--model", "twin", status=2, env=environment).stderr
