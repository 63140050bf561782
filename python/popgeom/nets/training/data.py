"""The augmentation of training images."""

import torch
from torch import Tensor


def flip_and_shift(pixels: Tensor) -> Tensor:
    """Mirror half of the images, and shift each by up to an eighth, reflecting at the edges."""
    count, sides = len(pixels), pixels.shape[1:3]
    shifts = torch.randint(-(min(sides) // 8), min(sides) // 8 + 1, (2, count, 1))
    rows, columns = (
        side - 1 - (side - 1 - (torch.arange(side) + shift).abs()).abs()
        for side, shift in zip(sides, shifts, strict=True)
    )
    columns = torch.where(torch.rand(count, 1) < 0.5, columns.flip(1), columns)
    return pixels[torch.arange(count)[:, None, None], rows[:, :, None], columns[:, None, :]]
