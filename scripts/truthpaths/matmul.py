"""Products with a fixed matrix, on the fastest back end that torch ships for the device."""

import math

import torch
from torch import Tensor, nn

# torch sends float32 products to MKL, which leaves AVX-512 unused on AMD processors. oneDNN is
# as exact, uses it everywhere, and can lay a fixed matrix out once for all later products.
INSTRUCTIONS = torch.backends.cpu.get_cpu_capability()
ONEDNN = torch.backends.mkldnn.is_available() and "AVX" in INSTRUCTIONS
TYPICAL_ROWS = 256
WIDE_PANEL = 64  # outputs that oneDNN lays out side by side
MOST_PANELS = 128


def suits_onednn(matrix: Tensor) -> bool:
    return ONEDNN and matrix.device.type == "cpu" and matrix.dtype == torch.float32


def linear(rows: Tensor, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
    """rows @ matrix.T + bias, without gradients."""
    if suits_onednn(matrix) and rows.numel():
        return torch.ops.mkldnn._linear_pointwise(rows, matrix, bias, "none", [], "")
    if matrix.is_mkldnn:
        return rows.new_empty((*rows.shape[:-1], matrix.shape[0]))
    return nn.functional.linear(rows, matrix, bias)


def pack(matrix: Tensor) -> Tensor:
    """The matrix in the layout that `linear` is fastest on."""
    if not suits_onednn(matrix):
        return matrix
    matrix, panels = matrix.contiguous(), math.ceil(len(matrix) / WIDE_PANEL)
    if INSTRUCTIONS != "AVX2" or panels > MOST_PANELS:
        return torch.ops.mkldnn._reorder_linear_weight(matrix, TYPICAL_ROWS)
    # AVX2 is a sixth faster on narrow panels. torch has no way to ask for them, but oneDNN picks
    # them when wide ones would leave a thread idle, and then keeps to them at any thread count.
    threads = torch.get_num_threads()
    torch.set_num_threads(panels + 1)
    try:
        return torch.ops.mkldnn._reorder_linear_weight(matrix, 2)
    finally:
        torch.set_num_threads(threads)


class PackedLinear(nn.Module):
    """A frozen nn.Linear on oneDNN. Gradients flow to its input."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.matrix = pack(layer.weight.detach())
        self.bias = layer.bias
        self.transposed: Tensor | None = None

    def forward(self, rows: Tensor) -> Tensor:
        if not rows.requires_grad:
            return linear(rows, self.matrix, self.bias)
        if self.transposed is None:
            self.transposed = pack(self.matrix.to_dense().T)
        return _FrozenProduct.apply(rows, self)


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: torch.autograd.function.FunctionCtx, rows: Tensor, layer: nn.Module) -> Tensor:
        ctx.layer = layer  # type: ignore[attr-defined]
        return linear(rows, layer.matrix, layer.bias)  # type: ignore[arg-type]

    @staticmethod
    def backward(ctx: torch.autograd.function.FunctionCtx, *slope: Tensor) -> tuple[Tensor, None]:
        return linear(slope[0].contiguous(), ctx.layer.transposed), None  # type: ignore[attr-defined]


def pack_linear_layers(module: nn.Module) -> None:
    """Swap in a PackedLinear wherever that is faster."""
    for name in [name for name, _ in module.named_children()]:
        child = getattr(module, name)
        if type(child) is nn.Linear and suits_onednn(child.weight):
            setattr(module, name, PackedLinear(child))
        else:
            pack_linear_layers(child)
