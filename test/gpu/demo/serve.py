"""A server: answers so many batches of prompts, with a CUDA graph for each size of batch."""

import random
import sys

import torch
from model import LanguageModel

VOCABULARY = 32768
PROMPT_TOKENS = 1024
BATCH_SIZES = [4, 16, 32]

torch.set_grad_enabled(False)
random.seed(0)
with torch.device("cuda"):
    model = LanguageModel(VOCABULARY, width=2048, layers=8).bfloat16()


class Runner:
    def __init__(self, size):
        self.prompts = torch.zeros(size, PROMPT_TOKENS, dtype=torch.long, device="cuda")
        model(self.prompts)  # lets libraries set themselves up, which they cannot in a capture
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.answers = model(self.prompts)[:, -1].argmax(-1)

    def answer(self, prompts):
        self.prompts.copy_(prompts)
        self.graph.replay()
        return self.answers.tolist()


runners = {size: Runner(size) for size in BATCH_SIZES}
for _ in range(int(sys.argv[1])):
    size = random.choice(BATCH_SIZES)
    runners[size].answer(torch.randint(VOCABULARY, (size, PROMPT_TOKENS)))
