"""Trains a small model, with each step and its phases as regions."""

import torch

import gpulog

model = torch.nn.Sequential(
    torch.nn.Conv2d(3, 64, 3),
    torch.nn.BatchNorm2d(64),
    torch.nn.ReLU(),
    torch.nn.Conv2d(64, 128, 3),
    torch.nn.ReLU(),
    torch.nn.AdaptiveAvgPool2d(4),
    torch.nn.Flatten(),
    torch.nn.Linear(2048, 10),
).cuda()
optimizer = torch.optim.AdamW(model.parameters())
images = torch.randn(128, 3, 128, 128).pin_memory()
labels = torch.randint(10, (128,), device="cuda")

epoch = gpulog.Meter("epoch", gpulog.Quantity.GPU_ENERGY)
step = gpulog.Meter("step", gpulog.Quantity.DEVICE_TIME)


@gpulog.Meter("forward", gpulog.Quantity.DEVICE_TIME)
def forward() -> torch.Tensor:
    scores = model(images.cuda(non_blocking=True))
    return torch.nn.functional.cross_entropy(scores, labels)


with epoch:
    for i in range(120):
        with step.next(step=i):
            optimizer.zero_grad()
            forward().backward()
            optimizer.step()

print(f"The last step took {step.read(gpulog.Quantity.DEVICE_TIME) * 1e3:.1f} ms on the GPU.")
try:
    print(f"The epoch took {epoch.read(gpulog.Quantity.GPU_ENERGY):.0f} J.")
except gpulog.Error as error:
    print(f"The epoch has no energy: {error}.")
