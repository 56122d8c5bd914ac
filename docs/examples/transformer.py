"""A small transformer with five kernels of its own, written as for eager mode, and compiled."""

from collections.abc import Callable

import torch
from rms_norm import rms_norm
from swiglu_torch import SwiGLU
from torch import nn

import cuhitch.torch

TOKENS, WIDTH, HEADS = 256, 128, 4
Pairwise = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


class Block(nn.Module):
    def __init__(self, norm: Pairwise, gate: Pairwise) -> None:
        super().__init__()
        self.norm, self.gate = norm, gate
        self.first_gain, self.second_gain = (nn.Parameter(torch.ones(WIDTH)) for _ in range(2))
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        heads = self.qkv(self.norm(x, self.first_gain)).unflatten(-1, (3, HEADS, -1))
        seen = nn.functional.scaled_dot_product_attention(
            *heads.permute(2, 0, 3, 1, 4), is_causal=True
        )
        x = x + self.mix(seen.transpose(1, 2).flatten(2))
        return x + self.down(self.gate(*self.up(self.norm(x, self.second_gain)).chunk(2, -1)))


def swiglu(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return SwiGLU.apply(a, b)


def transformer(norm: Pairwise = rms_norm, gate: Pairwise = swiglu) -> nn.Module:
    torch.manual_seed(0)
    blocks = Block(norm, gate), Block(norm, gate)
    return nn.Sequential(nn.Embedding(TOKENS, WIDTH), *blocks, nn.Linear(WIDTH, TOKENS)).cuda()


def train(model: nn.Module, batches: list[torch.Tensor]) -> list[float]:
    """Teaches it the token that comes next, and gives each step's loss."""
    optimizer, losses = torch.optim.SGD(model.parameters(), lr=0.5), []
    for tokens in batches:
        optimizer.zero_grad()
        wanted = (tokens.flatten() + 1) % TOKENS
        loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), wanted)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def exported(model: nn.Module, tokens: torch.Tensor) -> nn.Module:
    with cuhitch.torch.keep_backward():
        program = torch.export.export(model, (tokens,))
    return program.module()


if __name__ == "__main__":
    model = torch.compile(transformer(), fullgraph=True, mode="reduce-overhead")
    print(train(model, list(torch.randint(TOKENS, (10, 8, 64), device="cuda"))))
