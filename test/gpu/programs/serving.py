"""Programs that repeat a request until their standard input ends. The argument names a function.

Each says "serving" once it is under way, and at the end how many requests it served.
"""

import select
import sys
from collections.abc import Callable
from typing import Any

import torch

Request = Callable[[], object]


def captured(operation: Callable[[], object], nodes: int) -> Request:
    """Returns a function that launches a graph of so many operations, and waits for it."""
    graph = torch.cuda.CUDAGraph()
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        operation()  # lets libraries set themselves up, which they cannot in a capture
    with torch.cuda.graph(graph, stream=stream):
        for _ in range(nodes):
            operation()

    def launch() -> None:
        graph.replay()
        torch.cuda.synchronize()

    return launch


def two_graphs() -> tuple[Request, Request]:
    """Returns a long graph of 40 matrix products, and a short one of 10 sines."""
    matrix = torch.randn(6144, 6144, device="cuda", dtype=torch.bfloat16)
    product = torch.empty_like(matrix)
    vector = torch.randn(1 << 24, device="cuda")
    return captured(lambda: torch.mm(matrix, matrix, out=product), 40), captured(vector.sin_, 10)


def mix() -> Request:
    """The long graph once, and then the short one 60 times, as a server prefills and decodes."""
    long, short = two_graphs()

    def request() -> None:
        long()
        for _ in range(60):
            short()

    return request


def phase() -> Request:
    """The short graph 60 times at first, and from then on only the long one."""
    long, short = two_graphs()
    for _ in range(60):
        short()
    return long


def decoding() -> Request:
    """Decodes 8 tokens with two layers of Llama 3.2 1B."""
    from transformers import AutoModelForCausalLM, LlamaConfig

    config = LlamaConfig(
        vocab_size=128256, hidden_size=2048, intermediate_size=8192, num_hidden_layers=2, num_key_value_heads=8
    )
    with torch.device("cuda"):
        model: Any = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
        prompt = torch.randint(1000, (1, 128))
    return lambda: model.generate(prompt, min_new_tokens=8, max_new_tokens=8, do_sample=False, pad_token_id=0)


def input_has_ended() -> bool:
    readable, _, _ = select.select([sys.stdin], [], [], 0.02)  # the wait leaves the GPU to other tests
    return bool(readable)


serve = globals()[sys.argv[1]]()
serve()
served = 1
print("serving", flush=True)
while not input_has_ended():
    serve()
    served += 1
torch.cuda.synchronize()
print(served)
