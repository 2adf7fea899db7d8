"""Trains a small model under PyTorch's emit_nvtx(), with DataLoader workers. It prints its number of steps."""

import torch

STEPS = 400
BATCH = 2048
WIDTH = 1024

data = torch.utils.data.TensorDataset(torch.randn(STEPS, WIDTH))
loader = torch.utils.data.DataLoader(data, num_workers=2, multiprocessing_context="fork")
model = torch.nn.Sequential(torch.nn.Linear(WIDTH, WIDTH), torch.nn.ReLU(), torch.nn.Linear(WIDTH, WIDTH)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)

with torch.autograd.profiler.emit_nvtx(record_shapes=True):
    for step, (row,) in enumerate(loader):
        with torch.cuda.nvtx.range(f"step {step}"):
            with torch.cuda.nvtx.range("forward"):
                loss = model(row.cuda().repeat(BATCH, 1)).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
torch.cuda.synchronize()
print(STEPS)
