"""The transformer that the demo's jobs share. Its weights are random."""

from torch import nn
from torch.nn import functional

HEAD_WIDTH = 64


class Attention(nn.Module):
    def __init__(self, width, causal):
        super().__init__()
        self.causal = causal
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.out = nn.Linear(width, width, bias=False)

    def forward(self, x):
        q, k, v = (part.unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2) for part in self.qkv(x).chunk(3, -1))
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=self.causal)
        return self.out(mixed.transpose(1, 2).flatten(2))


class MLP(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.up = nn.Linear(width, 4 * width, bias=False)
        self.down = nn.Linear(4 * width, width, bias=False)

    def forward(self, x):
        hidden = self.up(x)
        hidden = functional.gelu(hidden)
        return self.down(hidden)


class Block(nn.Module):
    def __init__(self, width, causal):
        super().__init__()
        self.attention = Attention(width, causal)
        self.mlp = MLP(width)
        self.norm1 = nn.LayerNorm(width)
        self.norm2 = nn.LayerNorm(width)

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        return x + self.mlp(self.norm2(x))


class LanguageModel(nn.Module):
    def __init__(self, vocabulary, width, layers):
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.blocks = nn.Sequential(*[Block(width, causal=True) for _ in range(layers)])
        self.head = nn.Linear(width, vocabulary, bias=False)

    def forward(self, tokens):
        hidden = self.blocks(self.embedding(tokens))
        return self.head(hidden)


class ImageModel(nn.Module):
    PATCH = 16

    def __init__(self, classes, width, layers):
        super().__init__()
        self.patches = nn.Linear(3 * self.PATCH**2, width)
        self.blocks = nn.Sequential(*[Block(width, causal=False) for _ in range(layers)])
        self.head = nn.Linear(width, classes)

    def forward(self, images):
        patches = images.unfold(2, self.PATCH, self.PATCH).unfold(3, self.PATCH, self.PATCH)
        patches = patches.permute(0, 2, 3, 1, 4, 5).flatten(3).flatten(1, 2)
        hidden = self.blocks(self.patches(patches))
        return self.head(hidden.mean(1))
