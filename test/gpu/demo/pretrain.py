"""A healthy job: trains a language model for so many epochs, with meters around its steps."""

import sys

import torch
from data import Shards
from model import LanguageModel
from torch.nn import functional

import gpulog

VOCABULARY = 32768
STEPS_IN_AN_EPOCH = 20

with torch.device("cuda"):
    model = LanguageModel(VOCABULARY, width=2048, layers=12).bfloat16()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
shards = Shards(VOCABULARY, (16, 2048))
epoch = gpulog.Meter("epoch", gpulog.Quantity.GPU_ENERGY)
step = gpulog.Meter("step", gpulog.Quantity.DEVICE_TIME)

for _ in range(int(sys.argv[1])):
    with epoch:
        for _ in range(STEPS_IN_AN_EPOCH):
            with step:
                tokens = shards.next_batch()
                scores = model(tokens)
                loss = functional.cross_entropy(scores.flatten(0, 1), tokens.roll(-1, 1).flatten())
                loss.backward()
                optimizer.step()
                optimizer.zero_grad()
        print(f"loss {loss.item():.3f}")
