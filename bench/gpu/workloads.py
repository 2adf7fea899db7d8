"""The programs that timers.py and accuracy.py measure. Weights are random, so nothing is downloaded.

Each function builds a workload and returns its turn, which does the same `units` tokens, steps or kernels every time
and then waits for the GPU. Frameworks are imported where they are used, so a JAX process has no PyTorch in it.
"""

import ctypes
import os
from collections.abc import Callable
from typing import Any

Turn = Callable[[], None]

LLAMA_3_2_1B = {
    "vocab_size": 128256,
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 16,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "tie_word_embeddings": True,
}
PROMPT_TOKENS = 128


def llama(**shape: Any) -> Any:
    import torch
    from transformers import AutoModelForCausalLM, LlamaConfig

    torch.manual_seed(0)
    with torch.device("cuda"):
        return AutoModelForCausalLM.from_config(LlamaConfig(**shape), dtype=torch.bfloat16)


def repeated(step: Callable[[], object], times: int) -> Turn:
    import torch

    def turn() -> None:
        for _ in range(times):
            step()
        torch.cuda.synchronize()

    return turn


def generation(model: Any, tokens: int, **options: Any) -> Turn:
    import torch

    model.eval()
    prompt = torch.randint(1000, (1, PROMPT_TOKENS), device="cuda")
    options |= {
        "attention_mask": torch.ones_like(prompt),
        "min_new_tokens": tokens,
        "max_new_tokens": tokens,
        "do_sample": False,
        "pad_token_id": 0,
    }
    return repeated(lambda: model.generate(prompt, **options), times=1)


def decoding(units: int) -> Turn:
    return generation(llama(**LLAMA_3_2_1B), units)


def annotated_decoding(units: int, metered: bool = False) -> Turn:
    """Has an NVTX range around each layer, whether or not anything listens, and if asked a meter around each token."""
    import torch

    model = llama(**LLAMA_3_2_1B)
    for number, layer in enumerate(model.model.layers):
        layer.forward = torch.cuda.nvtx.range(f"layer {number}")(layer.forward)
    if metered:
        import gpulog

        model.forward = gpulog.Meter("token", gpulog.Quantity.DEVICE_TIME)(model.forward)
    return generation(model, units)


def decoding_with_operator_ranges(units: int) -> Turn:
    """Has PyTorch put an NVTX range around each operator, whether or not anything listens."""
    import torch

    generate = decoding(units)

    def turn() -> None:
        with torch.autograd.profiler.emit_nvtx():
            generate()

    return turn


def compiled_decoding(units: int) -> Turn:
    """With a static cache, `generate` compiles the model and replays it from a CUDA graph."""
    import torch._inductor.config

    # Processes that tune while they share the GPU would choose different kernels.
    torch._inductor.config.triton.autotune_pointwise = False
    return generation(llama(**LLAMA_3_2_1B), units, cache_implementation="static")


def training(model: Any, batch: int, tokens: int, steps: int) -> Turn:
    import torch

    model.train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-6, fused=True)
    text = torch.randint(model.config.vocab_size, (batch, tokens), device="cuda")

    def step() -> None:
        model(text, labels=text, use_cache=False).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return repeated(step, steps)


def small_training(units: int) -> Turn:
    """The GPU waits for launches."""
    model = llama(vocab_size=8192, hidden_size=256, intermediate_size=1024, num_hidden_layers=6, num_attention_heads=4)
    return training(model, batch=8, tokens=64, steps=units)


def large_training(units: int) -> Turn:
    """A step keeps an H100 busy for about 100 ms."""
    model = llama(
        vocab_size=4096, hidden_size=2048, intermediate_size=8192, num_hidden_layers=4, num_attention_heads=16
    )
    model.gradient_checkpointing_enable()  # so that many processes fit on one GPU
    return training(model, batch=16, tokens=1024, steps=units)


def piecewise_graphs(units: int) -> Turn:
    """A unit is 33 graphs of 8 tiny kernels with an eager kernel after each, as vLLM cuts a model at its attention."""
    import torch

    x = torch.ones(1 << 16, device="cuda")
    x.mul_(1.0)
    graphs = [torch.cuda.CUDAGraph() for _ in range(33)]
    with torch.cuda.stream(torch.cuda.Stream()):
        for graph in graphs:
            graph.capture_begin()
            for _ in range(8):
                x.mul_(1.0)
            graph.capture_end()

    def step() -> None:
        for graph in graphs:
            graph.replay()
            x.mul_(1.0)
        torch.cuda.synchronize()

    return repeated(step, units)


def tiny_kernels(units: int) -> Turn:
    loops = ctypes.CDLL(os.path.join(os.environ["GPU_EXPORTER_ROOT"], "build", "gpu", "launches.so"))
    return repeated(lambda: loops.on_stream(units), times=1)


def resnet_training(units: int) -> Turn:
    """Trains ResNet-50 in mixed precision, on batches that it copies from the host."""
    import torch
    import torchvision

    torch.manual_seed(0)
    with torch.device("cuda"):
        model = torchvision.models.resnet50().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters())
    images = torch.randn(64, 3, 224, 224).pin_memory()
    labels = torch.randint(1000, (64,)).pin_memory()

    def step() -> None:
        batch = images.to("cuda", non_blocking=True).to(memory_format=torch.channels_last)
        with torch.autocast("cuda", torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(model(batch), labels.to("cuda", non_blocking=True))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return repeated(step, units)


def flax_training(units: int) -> Turn:
    """Trains convolutions followed by attention. XLA launches some of that as graphs, and some kernel by kernel."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    # Processes that tune while they share the GPU would choose different kernels.
    # Untuned, cuBLAS has better matrix products than Triton.
    flags = "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false "
    os.environ["XLA_FLAGS"] = flags + os.environ.get("XLA_FLAGS", "")
    import jax
    import optax
    from flax import linen as nn

    class Classifier(nn.Module):  # type: ignore[misc]
        @nn.compact  # type: ignore[untyped-decorator]
        def __call__(self, x: Any) -> Any:
            for features in (16, 32, 256):
                x = nn.gelu(nn.LayerNorm()(nn.Conv(features, (3, 3), strides=2)(x)))
            x = x.reshape(len(x), -1, x.shape[-1])
            for _ in range(2):
                x += nn.MultiHeadDotProductAttention(num_heads=4)(nn.LayerNorm()(x))
                x += nn.Dense(256)(nn.gelu(nn.Dense(1024)(nn.LayerNorm()(x))))
            return nn.Dense(10)(x.mean(axis=1))

    model = Classifier()
    optimizer = optax.adam(1e-4)

    def begin(key: Any) -> Any:
        images = jax.random.normal(key, (32, 64, 64, 3))
        weights = model.init(key, images)
        return images, (weights, optimizer.init(weights))

    def loss(weights: Any, images: Any) -> Any:
        labels = jax.numpy.arange(len(images)) % 10
        return optax.softmax_cross_entropy_with_integer_labels(model.apply(weights, images), labels).mean()

    def learn(state: Any, images: Any) -> Any:
        weights, moments = state
        updates, moments = optimizer.update(jax.grad(loss)(weights, images), moments)
        return optax.apply_updates(weights, updates), moments

    images, state = jax.jit(begin)(jax.random.key(0))
    step = jax.jit(learn, donate_argnums=0)

    def turn() -> None:
        nonlocal state
        for _ in range(units):
            state = step(state, images)
        jax.block_until_ready(state)

    return turn
