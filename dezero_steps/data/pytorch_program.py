"""The PyTorch program that lesson 72 ports. Running this file writes `pytorch_port.npz` again."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

STEPS = 60


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv1d(2, 4, 3, padding=1)
        self.norm = nn.GroupNorm(2, 4)
        self.gru = nn.GRU(4, 6, batch_first=True)

    def forward(self, x: Any) -> Any:
        scaled = (x - x.mean(2, keepdim=True)) / x.std(2, keepdim=True)
        features = F.silu(self.norm(self.conv(scaled)))
        states, _ = self.gru(features.transpose(1, 2))
        self.seen = {"scaled": scaled, "features": features, "states": states}
        return states.mean(1)


def waves(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of noisy sines of 12 values. The targets are their speed, and the second one's lag."""
    rng = np.random.default_rng(0)
    speed, lag, start = (rng.uniform(*ends, (count, 1)) for ends in [(0.4, 1.4), (0, 2), (0, 6)])
    angles = start + speed * np.arange(12)
    x = np.sin(np.stack([angles, angles - lag], axis=1)) + rng.normal(0, 0.05, (count, 2, 12))
    return x.astype(np.float32), np.hstack([speed, lag]).astype(np.float32)


def record() -> dict[str, np.ndarray]:
    """Run the program, and keep a copy of all that the lesson compares with."""
    torch.manual_seed(0)
    encoder, head = Encoder(), nn.Linear(6, 2)
    for vector in encoder.norm.parameters():  # left at 1 and 0, they would match without loading
        nn.init.uniform_(vector, 0.5, 1.5)
    named = dict([*encoder.named_parameters(), *head.named_parameters("head")])
    signals, targets = waves(64)
    kept = {"signals": signals, "targets": targets}

    def keep(tensors: dict[str, Any], prefix: str = "") -> None:
        kept.update({prefix + name: x.detach().numpy().copy() for name, x in tensors.items()})

    keep(named)
    data = torch.utils.data.TensorDataset(torch.tensor(signals), torch.tensor(targets))
    loader = torch.utils.data.DataLoader(data, batch_size=16)
    x, t = next(iter(loader))
    y = head(encoder(x))
    F.mse_loss(y, t).backward()
    keep({**encoder.seen, "y": y})
    keep({name: param.grad for name, param in named.items()}, "grad/")

    params = [*encoder.parameters(), *head.parameters()]
    optimizer = torch.optim.AdamW(params, lr=0.03, weight_decay=0.1)
    losses = []
    for _ in range(STEPS // len(loader)):
        for x, t in loader:
            loss = F.mse_loss(head(encoder(x)), t)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
    keep(named, "trained/")
    return {**kept, "losses": np.array(losses, np.float32)}


if __name__ == "__main__":
    arrays: dict[str, Any] = record()
    np.savez_compressed(Path(__file__).with_name("pytorch_port.npz"), **arrays)
