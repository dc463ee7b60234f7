"""The constants that each stage fits, in order, with the values that the search starts from."""

# llama.cpp's constants, which every backend has its own values of.
DECODE = {
    "decode_traffic": 1,  # bytes moved for each byte of weights and cache
    "decode_bytes_per_cycle": 10,  # what one SM or core reads in a cycle
    "decode_weights_per_cycle": 100,  # what it unpacks and multiplies in a cycle
    "decode_layer_s": 4e-5,  # launches for one layer
    "expert_layer_s": 6e-5,  # more, for a layer that routes to experts
    "recurrent_layer_s": 5e-5,  # more, for linear attention or a state space
    "expert_traffic": 1.2,  # the experts' traffic, as a multiple of that of dense weights
    "kv_traffic": 1.2,  # the same for the KV cache
    "plain_kv_traffic": 2,  # the cache's traffic without FlashAttention, as a multiple
    "decode_attention_flop_per_cycle": 30,
    "latent_attention_compute": 0.3,  # the time for a FLOP of latent attention, as a multiple
    "quantised_attention_compute": 1.5,  # the same on a quantised cache
    "batch_compute": 2.5,  # a further user's arithmetic, as a multiple of a prompt token's
    "logit_s": 5e-10,  # for each word of the vocabulary
}
PREFILL = {
    "int8_compute": 1,  # the time of a quantised matmul on the matrix units, as a multiple of a GEMM's
    "int8_flop_per_cycle": 700,  # what the ordinary cores of one SM keep up with
    "half_compute": 1,  # on CUDA as int8_compute, for 16-bit weights; elsewhere their time over that of quantised ones
    "attention_compute": 1.5,  # attention's time, as a multiple of a 16-bit matmul's
    "wide_head_exponent": 0.3,  # how that grows with the width of a head
    "expert_compute": 1.3,  # an expert's time, as a multiple of a dense matrix's
    "expert_weights_per_cycle": 3,  # what one SM unpacks of the experts that a micro-batch uses
    "scan_values_per_cycle": 5,  # of a recurrent state
    "prefill_traffic": 1,  # bytes moved for each byte of weights, in each chunk
    "activation_bytes": 100,  # moved for each hidden value in each layer
}
SLOWER_LAUNCHES = {"decode_layer_s": 1e-4, "expert_layer_s": 1e-4, "recurrent_layer_s": 1e-4}
# Multiples of work that cannot be avoided. Below 1, they would make up for an error elsewhere.
AT_LEAST_ONE = (
    "expert_traffic",
    "expert_compute",
    "kv_traffic",
    "quantised_attention_compute",
    "serve_compute",
    "serve_attention",
    "state_traffic",
    "denoise_compute",
    "_transfer",
)


def for_backend(backend: str, constants: dict[str, float], **starts: float) -> dict[str, float]:
    return {f"{backend}_{name}": value for name, value in (constants | starts).items()}


STAGES: dict[str, dict[str, float]] = {
    "training": {
        "conv_compute": 1,  # a convolution's time, as a multiple of a GEMM's
        "conv_traffic": 10,  # bytes moved for each byte of activations kept
        "conv_fp32_traffic": 1,  # the same in fp32, as a multiple
        "conv_bytes_per_cycle": 10,  # what one SM moves in a cycle
        "transformer_compute": 1,
        "encoder_traffic": 10,
        "bytes_per_cycle": 20,
        "update_bytes": 60,  # moved for each parameter in the optimizer's step
        "fp32_update": 2,  # the same without mixed precision's fused kernels, as a multiple
        "old_fp32_update": 2,
        "old_conv": 1,  # the speed of the 2020-22 suite
        "old_encoder_fp16": 1,
        "old_encoder_tf32": 1,
    },
    "exchange": {
        "exchange_exposed": 1,  # the time that an all-reduce adds, as a multiple of its time on the bus
        "sync_s_per_gb": 0.03,  # what else gradients cost, for each doubling of the cards
        "old_sync_s_per_gb": 0.03,
    },
    "prefill": PREFILL
    | {
        "half_flop_per_cycle": 2000,  # as int8_flop_per_cycle, for 16-bit weights
        "pre_ampere_cycles": 1.5,  # as a multiple, without asynchronous copies
        "dp4a_compute": 1,  # without tensor cores, as a multiple of an fp32 GEMM's time
        "score_bytes": 24,  # moved for each attention score without FlashAttention
        "queue_layers": 100,  # the depth at which half of the overlap between cards is lost
        "old_queue_layers": 70,
        "old_prefill_traffic": 2,
    },
    "generation": DECODE
    | {
        "old_decode_layer_s": 7e-5,
        "handover_s": 1e-4,  # from one card to the next
        "launch_clock_exponent": 0.5,  # how launches slow down with the clock
        "routing_evenness": 0.4,  # the shape of the gamma distribution of the experts' popularity
        "unified_memory_share": 0.88,  # what LPDDR reaches of its peak, as a multiple of what a card's memory does
    },
    "amd prefill": for_backend("amd", PREFILL, attention_compute=3),
    "amd generation": for_backend("amd", DECODE, **SLOWER_LAUNCHES) | {"old_dynamic_types": 0.85},
    "intel prefill": for_backend("intel", PREFILL, attention_compute=3, int8_flop_per_cycle=300),
    "intel generation": for_backend("intel", DECODE, **SLOWER_LAUNCHES),
    "metal prefill": for_backend("metal", PREFILL),
    "metal generation": for_backend("metal", DECODE)
    | {"old_metal_decode_layer_s": 1e-4, "old_metal_decode_weights_per_cycle": 30},
    "cpu prefill": for_backend(
        "cpu", PREFILL, int8_flop_per_cycle=30, expert_weights_per_cycle=0.3, scan_values_per_cycle=1
    )
    | {"streaming_share": 1},  # of the pinned copy rate, for weights that go to the card for each micro-batch
    "cpu generation": for_backend("cpu", DECODE, decode_bytes_per_cycle=3, decode_attention_flop_per_cycle=5)
    | {"ram_share": 0.7},  # of the peak bandwidth
    "serving": {
        "serve_traffic": 1,  # bytes moved for each byte of weights
        "serve_bytes_per_cycle": 30,  # what one SM reads in a cycle
        "serve_weights_per_cycle": 20,  # what one SM expands to 16 bits in a cycle
        "serve_routing_evenness": 1,  # as routing_evenness
        "serve_kv_traffic": 1.1,
        "pipeline_overlap": 0.5,  # the share of each further stage of a pipeline that works at the same time
        "serve_state_traffic": 1.5,
        "serve_compute": 1.1,  # a matmul's time, as a multiple of a GEMM's
        "serve_flop_per_cycle": 2000,  # what one SM multiplies in a cycle, on weights that it has to expand
        "serve_expert_compute": 1.5,
        "serve_expert_rows": 16,  # of padding, for each expert that is used
        "serve_attention": 1.5,  # the time of a prompt's attention, as a multiple of a GEMM's
        "serve_decode_attention": 3,  # the same for a generated token's
        "serve_activation_bytes": 30,  # moved for each hidden value in each layer
        "serve_layer_s": 3e-5,  # small kernels in one layer
        "serve_expert_layer_s": 4e-5,  # more, for a layer that routes to experts
        "fp8_layer_s": 2e-5,  # more, for the kernels that quantise activations to 8 bits or fewer
        "fp4_layer_s": 5e-5,  # more again, for NVFP4 on the Blackwell chips of desktops
        "eager_layer_s": 4e-4,  # launching one layer without a CUDA graph
        "serve_step_s": 3e-4,  # scheduling a step
        "serve_user_s": 2e-5,  # sampling and streaming one user's token
        "old_serve_step_s": 2e-3,
        "old_serve_user_s": 1e-4,
        "allreduce_latency_s": 3e-5,  # over PCIe, for each doubling of the cards
        "nvlink_latency_s": 5e-6,
        "pcie_transfer": 1.2,  # an all-reduce's time, as a multiple of that of a large one at the bus bandwidth
        "nvlink_transfer": 1.2,
    },
    "first token": {
        "steps_waited": 1,  # of generation, before a request joins the batch
        "prompts_waited": 0.5,  # that are ahead of it, with one other user
        "bunching_exponent": 0.5,  # how that grows with the other users
        "request_s": 0.01,  # in the server's front end
        "first_token_layer_s": 7e-4,  # the least that a prompt takes in one layer
    },
    "tuning": {
        "peft_traffic": 20,
        "compiled_traffic": 5,
        "peft_layer_s": 5e-3,
        "old_peft_layer_s": 1e-2,
        "unpack_bytes": 5,  # moved for each quantised weight in each pass
        "old_unpack_bytes": 20,
    },
    "memory": {
        "logit_bytes": 10,  # for each token and each word of the vocabulary
        "chunked_logit_bytes": 2,
        "workspace_bytes": 1e9,
        "allocator_slack": 0.1,  # as a share of what is in use
    },
    "diffusion": {
        "denoise_compute": 1.1,  # a transformer's matmuls, as a multiple of a GEMM's time
        "u_net_compute": 1,  # the same for a U-Net's matmuls and convolutions
        "denoise_attention": 1,
        "denoise_attention_flop_per_cycle": 3000,  # what the ordinary cores of one SM keep up with
        "denoise_traffic": 60,  # values moved for each value that a block puts out
        "u_net_traffic": 100,
        "denoise_bytes_per_cycle": 20,
        "denoise_step_s": 0.02,  # the host's time for a step
        "denoise_block_s": 7e-4,  # more, for each block
        "vae_flop_per_pixel": 3e7,  # decoding, as FLOPs of a GEMM that take as long
        "old_diffusers": 0.8,  # the speed of the software of 2022
    },
    "decoding": {
        "image_vae_bytes": 2500,  # of VRAM, for each pixel that is being decoded
        "video_vae_bytes": 5000,
    },
    "power": {
        "waiting_draw": 0.3,  # of a card's rated power, while it is in use and does nothing
        "compute_draw": 0.7,  # more, while it computes
        "gddr_joules_per_byte": 3e-10,
        "hbm_joules_per_byte": 1e-10,
    },
}

LLAMA_CPP_STAGES = [stage for stage in STAGES if stage.endswith(("prefill", "generation"))]
# Runs count for more than devices here, because several cards have only a run or two, from one short benchmark.
SERVER_STAGES = ["serving", "first token"]
# Those that have few devices or few models for their many constants.
NOISY_STAGES = [stage for stage in STAGES if " " in stage] + ["diffusion"]

NVIDIA = "current models on NVIDIA cards"
OTHER_GPUS = "unified memory, Radeon, Arc"
WITH_HOST = "offload, mixed cards, CPU alone"
THROUGHPUT = "vLLM, throughput"
OUTPUT_TOKEN = "vLLM, time for each output token"
FIRST_TOKEN = "vLLM, time to first token"
# Ends the group of a run whose users are more than its KV cache holds.
QUEUED = ", with a queue"
PICTURES = "Images and video"
DRAW = "A card's draw"

# The range of each kind of prediction comes from these lines of the accuracy table.
SPREADS = {
    "training_spread": ["Training, one GPU"],
    "multi_gpu_spread": ["Training, several GPUs", "Generation, several GPUs", "Prefill, several GPUs"],
    "tuning_spread": ["Fine-tuning language models"],
    "serving_spread": [THROUGHPUT, OUTPUT_TOKEN],
    "first_token_spread": [FIRST_TOKEN],
    "diffusion_spread": [PICTURES],
    "memory_spread": ["Memory, training", "Memory, inference"],
}

# Median and worst error.
TARGETS = {
    "Training, one GPU": (0.10, 0.25),
    "Generation, one GPU": (0.10, 0.25),
    "Prefill, one GPU": (0.15, 0.35),
    "Training, several GPUs": (0.15, 0.35),
    "Generation, several GPUs": (0.15, 0.35),
    "Prefill, several GPUs": (0.15, 0.35),
    "Fine-tuning language models": (0.10, 0.25),
    "Memory, training": (0.15, 0.35),
    "Memory, inference": (0.15, 0.35),
    "Memory, images and video": (0.15, 0.35),
}

# llama.cpp by kind of machine: the groups of runs, and the targets for the median and the 90th percentile.
LOCAL_TARGETS = {
    "Generation, wholly on NVIDIA cards": (
        ["Generation, one GPU", "Generation, several GPUs", f"Generation, {NVIDIA}"],
        (0.08, 0.20),
    ),
    "Generation, of those the current models": ([f"Generation, {NVIDIA}"], (0.08, 0.20)),
    f"Generation, {OTHER_GPUS}": ([f"Generation, {OTHER_GPUS}"], (0.12, 0.30)),
    f"Generation, {WITH_HOST}": ([f"Generation, {WITH_HOST}"], (0.20, 0.40)),
    "Prefill, wholly on NVIDIA cards": (
        ["Prefill, one GPU", "Prefill, several GPUs", f"Prefill, {NVIDIA}"],
        (0.16, 0.40),
    ),
    "Prefill, of those the current models": ([f"Prefill, {NVIDIA}"], (0.16, 0.40)),
    f"Prefill, {OTHER_GPUS}": ([f"Prefill, {OTHER_GPUS}"], (0.24, 0.60)),
    f"Prefill, {WITH_HOST}": ([f"Prefill, {WITH_HOST}"], (0.40, 0.80)),
}

# The same for serving, images and power. Zero stands for no target.
SERVING_TARGETS = {
    THROUGHPUT: ([THROUGHPUT, THROUGHPUT + QUEUED], (0.12, 0.30)),
    f"{THROUGHPUT}, of those the runs{QUEUED[1:]}": ([THROUGHPUT + QUEUED], (0, 0)),
    OUTPUT_TOKEN: ([OUTPUT_TOKEN, OUTPUT_TOKEN + QUEUED], (0.12, 0.30)),
    f"{OUTPUT_TOKEN}, of those the runs{QUEUED[1:]}": ([OUTPUT_TOKEN + QUEUED], (0, 0)),
    FIRST_TOKEN: ([FIRST_TOKEN, FIRST_TOKEN + QUEUED], (0.30, 0)),
    f"{FIRST_TOKEN}, of those the runs{QUEUED[1:]}": ([FIRST_TOKEN + QUEUED], (0, 0)),
    PICTURES: ([PICTURES], (0.25, 0)),
    DRAW: ([DRAW], (0, 0)),
}
