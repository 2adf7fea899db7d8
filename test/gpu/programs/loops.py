"""Loops that leave the GPU idle for known reasons. `loops.py NAME` prints its own step time, and
`loops.py NAME profile` what torch.profiler says of a step. Processes take the GPU in turn, by the file TURNS.
"""

import fcntl
import json
import os
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[3] / "bench" / "gpu"))
import workloads

WARM_UP_STEPS = 4
SECONDS = 4


def resnet(sample_seconds=0, workers=4, reads_back=False):
    import torch
    import torchvision

    class Images(torch.utils.data.Dataset):
        image = torch.randn(3, 224, 224)

        def __len__(self):
            return 10**6

        def __getitem__(self, index):
            if sample_seconds:
                time.sleep(sample_seconds)
            return self.image, index % 1000

    model = torchvision.models.resnet50()
    take_turn()
    model = model.cuda().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters())
    batches = iter(torch.utils.data.DataLoader(Images(), batch_size=64, num_workers=workers, pin_memory=not reads_back))

    # torch.profiler knows only a function's first line, so each line that launches is a function.
    def load(x, y):
        return x.cuda(non_blocking=True).to(memory_format=torch.channels_last), y.cuda(non_blocking=True)

    def predict(x, y):
        with torch.autocast("cuda", torch.bfloat16):
            return torch.nn.functional.cross_entropy(model(x), y)

    def read_norms():
        return sum([p.grad.norm().item() for p in model.parameters()])  # synchronises

    def optimise():
        optimizer.step()

    def step():
        x, y = next(batches)  # waits
        loss = predict(*load(x, y))
        optimizer.zero_grad()
        loss.backward()
        if reads_back:
            read_norms()
        optimise()

    return step, 1, torch.cuda.synchronize


def decoding():
    import torch
    from transformers import LlamaForCausalLM  # noqa: F401

    tokens = 96
    take_turn()
    model = workloads.llama(**workloads.LLAMA_3_2_1B).eval()
    prompt = torch.randint(1000, (1, 128), device="cuda")
    options = {"attention_mask": torch.ones_like(prompt), "do_sample": False, "pad_token_id": 0}

    def generate():
        model.generate(prompt, min_new_tokens=tokens, max_new_tokens=tokens, **options)  # decodes

    return generate, tokens, torch.cuda.synchronize


def flax():
    import flax.linen  # noqa: F401

    os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=4"  # for a warm-up with kernels of its own
    take_turn()
    steps = 50
    return workloads.flax_training(steps), steps, lambda: None


def experts():
    """Each layer waits for its choice of experts."""
    import torch
    from transformers import AutoModelForCausalLM, MixtralConfig

    shape = MixtralConfig(
        hidden_size=1024, intermediate_size=2048, num_hidden_layers=16, experts_implementation="eager"
    )
    tokens = 64
    take_turn()
    with torch.device("cuda"):
        model = AutoModelForCausalLM.from_config(shape, dtype=torch.bfloat16)
    return workloads.generation(model, tokens), tokens, torch.cuda.synchronize


def offloaded():
    """Each layer fetches its weights."""
    import torch

    class Layer(torch.nn.Module):
        def forward(self, x):
            return x + torch.nn.functional.gelu(x @ weights.cuda(non_blocking=True)).softmax(-1)

    take_turn()
    weights = torch.randn(2048, 2048).pin_memory()
    model = torch.nn.Sequential(torch.nn.Embedding(1000, 2048), *[Layer() for _ in range(32)]).cuda()

    @torch.no_grad()
    def step():
        tokens = torch.randint(1000, (64,)).cuda()
        model(tokens).log_softmax(-1).argmax(-1).float().mean().item()

    return step, 1, torch.cuda.synchronize


LOOPS = {
    "healthy": resnet,
    "starved": lambda: resnet(sample_seconds=0.004, workers=2),
    "item": lambda: resnet(reads_back=True),
    "decoding": decoding,
    "flax": flax,
    "experts": experts,
    "offloaded": offloaded,
}


def take_turn():
    fcntl.flock(os.open(os.environ["TURNS"], os.O_CREAT | os.O_RDWR), fcntl.LOCK_EX)


def own_clock(turn, steps, finish):
    least_turns = 100 / steps  # so that one step more or less does not move the mean
    began = time.perf_counter()
    turns = 0
    while time.perf_counter() - began < SECONDS or turns < least_turns or turns % 2:  # two workers deliver in pairs
        turn()
        turns += 1
    finish()
    return {"StepSeconds": (time.perf_counter() - began) / turns / steps}


def profiled(turn, steps, finish):
    import profiler_trace
    import torch

    turns = 1 if steps > 1 else 4
    with torch.profiler.profile(with_stack=True) as profile:
        for _ in range(turns):
            turn()
        finish()
    events = profiler_trace.events_of(profile)
    return {
        "BusySeconds": profiler_trace.busy_seconds(events) / turns / steps,
        "Shares": profiler_trace.shares_by_place(events, "loops.py"),
    }


def main():
    turn, steps, finish = LOOPS[sys.argv[1]]()
    for _ in range(max(1, WARM_UP_STEPS // steps)):
        turn()
    finish()
    measure = profiled if sys.argv[2:] == ["profile"] else own_clock
    print(json.dumps(measure(turn, steps, finish)))


main()
