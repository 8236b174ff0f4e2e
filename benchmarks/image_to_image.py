"""Networks whose results are as large as their pictures."""

import torch
from torch import Tensor, nn


def double_conv(inputs: int, outputs: int) -> nn.Sequential:
    layers = [
        (nn.Conv2d(width, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()) for width in (inputs, outputs)
    ]
    return nn.Sequential(*layers[0], *layers[1])


class UNet(nn.Module):
    """Five levels of 64 to 1,024 channels, with batch norms and padding."""

    def __init__(self) -> None:
        super().__init__()
        widths = [64, 128, 256, 512]
        self.stem = double_conv(3, 64)
        self.down = nn.ModuleList(double_conv(width, 2 * width) for width in widths)
        self.grow = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, 2) for width in reversed(widths))
        self.up = nn.ModuleList(double_conv(2 * width, width) for width in reversed(widths))
        self.head = nn.Conv2d(64, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = [self.stem(x)]
        for block in self.down:
            skips.append(block(nn.functional.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for grow, block in zip(self.grow, self.up, strict=True):
            x = block(torch.cat([skips.pop(), grow(x)], 1))
        return self.head(x)


class Upscaler(nn.Module):
    """Twofold super-resolution of the kind made for video: plain convolutions, a pixel shuffle and a skip."""

    def __init__(self) -> None:
        super().__init__()
        layers = [layer for width in [3] + [64] * 8 for layer in (nn.Conv2d(width, 64, 3, padding=1), nn.PReLU(64))]
        self.detail = nn.Sequential(*layers, nn.Conv2d(64, 12, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, x: Tensor) -> Tensor:
        return self.detail(x) + nn.functional.interpolate(x, scale_factor=2.0)
