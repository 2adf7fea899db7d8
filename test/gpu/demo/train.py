"""A starved job: trains an image model for so many steps, with too few workers to decode its photos."""

import itertools
import sys

import torch
from data import Photos
from model import ImageModel
from torch.nn import functional
from torchvision import transforms

CLASSES = 1000

augment = transforms.Compose([transforms.RandomResizedCrop(224), transforms.ToTensor()])
loader = torch.utils.data.DataLoader(Photos(CLASSES, augment), batch_size=128, num_workers=2, pin_memory=True)
with torch.device("cuda"):
    model = ImageModel(CLASSES, width=768, layers=12).bfloat16()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)

for images, labels in itertools.islice(loader, int(sys.argv[1])):
    images = images.cuda(non_blocking=True).bfloat16()
    labels = labels.cuda(non_blocking=True)
    loss = functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
print(f"loss {loss.item():.3f}")
