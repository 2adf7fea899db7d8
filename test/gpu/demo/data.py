"""The made-up data of the demo's jobs."""

import io
import queue
import threading
import time

import torch
from PIL import Image


class Photos(torch.utils.data.Dataset):
    """Decodes a JPEG for each sample."""

    def __init__(self, classes, transform):
        self.classes = classes
        self.transform = transform
        encoded = io.BytesIO()
        Image.effect_noise((640, 480), 20).convert("RGB").save(encoded, "JPEG")
        self.jpeg = encoded.getvalue()

    def __len__(self):
        return 10**6

    def __getitem__(self, index):
        return self.transform(Image.open(io.BytesIO(self.jpeg))), index % self.classes


class Shards:
    """Batches of tokens that a thread fetches ahead. The fetch of batch stall_at takes stall_seconds."""

    def __init__(self, vocabulary, shape, stall_at=None, stall_seconds=0):
        self.ready = queue.Queue(maxsize=2)
        batch = torch.randint(vocabulary, shape).pin_memory()
        threading.Thread(target=self.fetch, args=(batch, stall_at, stall_seconds), daemon=True).start()

    def fetch(self, batch, stall_at, stall_seconds):
        for number in range(10**9):
            if number == stall_at:
                time.sleep(stall_seconds)
            self.ready.put(batch)

    def next_batch(self):
        batch = self.ready.get()
        return batch.cuda(non_blocking=True)
