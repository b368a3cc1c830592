"""A transformers model, prepared for packed passes."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import sdpa_kernel
from torch.utils.hooks import RemovableHandle

from truthpaths.engine.architectures import TESTED, refusal
from truthpaths.engine.attention import IMPLEMENTATION, KERNELS, Attention
from truthpaths.engine.tree import Indices
from truthpaths.matmul import pack_linear_layers

# On a CPU, larger passes fall out of the cache. On a GPU, they gain nothing more.
CPU_BATCH_TOKENS = 1024
GPU_BATCH_TOKENS = 16384
CPU_SPARE_BYTES = 3 << 30
FEWEST_BATCH_TOKENS = 16

SITE_MODULES = {
    "mlp": ("mlp", "feed_forward", "block_sparse_moe"),
    "attention": ("self_attn", "attn", "attention"),
}
NO_ROWS: Indices = np.zeros(0, np.int64)

logger = logging.getLogger(__name__)


class _DeepEnough(Exception):
    """Ends a forward pass at the last layer that is read."""


def site_modules(model: Any, site: str) -> list[nn.Module]:
    """For each layer, the module whose output is the site."""
    depth = model.config.get_text_config().num_hidden_layers
    stacks = (m for m in model.get_decoder().modules() if isinstance(m, nn.ModuleList))
    layers: Iterable[nn.Module] = next((stack for stack in stacks if len(stack) == depth), [])
    if site == "residual":
        modules = list(layers)
    else:
        names = SITE_MODULES[site]
        modules = [
            child for layer in layers for name, child in layer.named_children() if name in names
        ]
    if len(modules) != depth:
        raise refusal(model.config, f"its layers do not have one {site} module each")
    return modules


@contextmanager
def watching(modules: Sequence[nn.Module], see: Callable[[int, Tensor], None]) -> Iterator[None]:
    """Show `see` the index and output of each module as it runs."""

    def hook(index: int, _module: nn.Module, _inputs: Any, output: Any) -> None:
        see(index, output[0] if isinstance(output, tuple) else output)

    with ExitStack() as hooks:
        for index, module in enumerate(modules):
            hooks.enter_context(module.register_forward_hook(partial(hook, index)))
        yield


def _narrowed(module: nn.Module, rows: Tensor) -> RemovableHandle:
    """A context in which the module gets only these rows of a pass."""

    def narrow(_module: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        return inputs[0].index_select(1, rows.to(inputs[0].device))

    return module.register_forward_pre_hook(narrow)


@contextmanager
def _only_on(mlp: nn.Module, rows: Tensor, tokens: int) -> Iterator[None]:
    """Have an MLP compute only these rows of a pass, and give zeros for the others."""

    def widen(_module: nn.Module, _inputs: Any, output: Tensor) -> Tensor:
        zeros = output.new_zeros(1, tokens, output.shape[2])
        return zeros.index_copy_(1, rows.to(output.device), output)

    with _narrowed(mlp, rows), mlp.register_forward_hook(widen):
        yield


class Engine:
    """Takes over `model`: afterwards it only runs through the engine."""

    def __init__(self, model: Any, batch_tokens: int | None = None) -> None:
        self.model = model.eval().requires_grad_(False)
        self.config = model.config.get_text_config()
        self.depth: int = self.config.num_hidden_layers
        self.width: int = self.config.hidden_size
        self.device: torch.device = model.device
        self.dtype: torch.dtype = model.dtype
        self.tokens_computed = 0
        self.progress: Callable[[int], object] = lambda finished_runs: None
        model.set_attn_implementation(IMPLEMENTATION)
        pack_linear_layers(model)
        self._sites = {site: site_modules(model, site) for site in (*SITE_MODULES, "residual")}
        self.batch_tokens = batch_tokens or self._affordable_tokens()

    def spare_bytes(self) -> int:
        """Memory that is free for work, on the device that has least."""
        if self.device.type != "cuda":
            return CPU_SPARE_BYTES
        return min(
            torch.cuda.mem_get_info(device)[0]
            + torch.cuda.memory_reserved(device)
            - torch.cuda.memory_allocated(device)
            for device in {parameter.device for parameter in self.model.parameters()}
            if device.type == "cuda"
        )

    def _affordable_tokens(self) -> int:
        if self.device.type != "cuda":
            return CPU_BATCH_TOKENS
        # One layer's temporaries, the MLP's above all, come to about 32 hidden states a token.
        # They get a quarter of the memory, which leaves the rest to decoding's keys and values.
        affordable = self.spare_bytes() // 4 // (32 * self.width * self.dtype.itemsize)
        return max(FEWEST_BATCH_TOKENS, min(GPU_BATCH_TOKENS, affordable))

    def until_it_fits(self, work: Callable[[], None]) -> None:
        """Call `work`, which must resume where it stopped, with ever smaller batches if need be."""
        while True:
            try:
                return work()
            except torch.OutOfMemoryError:
                if self.batch_tokens <= FEWEST_BATCH_TOKENS:
                    raise
            self.batch_tokens //= 2
            torch.cuda.empty_cache()
            logger.warning("Out of memory: going on with %d tokens a batch.", self.batch_tokens)

    def forward(
        self,
        tokens: Indices,
        positions: Indices,
        attention: Attention,
        sites: Sequence[str] = (),
        read_rows: Indices = NO_ROWS,
        logit_rows: Indices = NO_ROWS,
        depth: int | None = None,
    ) -> tuple[Tensor, Tensor]:
        """One pass over packed tokens, through the first `depth` layers.

        Returns activations [read row, site, layer, width] and logits [logit row, vocabulary].
        """
        depth = depth or self.depth
        needed_rows = np.union1d(read_rows, logit_rows)
        arrays = (tokens, positions, read_rows, logit_rows, needed_rows)
        sent = torch.from_numpy(np.concatenate(arrays)).to(self.device)
        ids, position_ids, read, scored, needed = sent.split([len(array) for array in arrays])
        found: dict[int, Tensor] = {}
        watched = [module for site in sites for module in self._sites[site][:depth]]

        def keep(index: int, output: Tensor) -> None:
            rows = output.reshape(-1, self.width).index_select(0, read.to(output.device))
            found[index] = rows.to(self.device)

        def stop(_index: int, _output: Tensor) -> None:
            raise _DeepEnough

        logits = torch.empty(0, 0)
        last = [] if len(logit_rows) else [self._sites["residual"][depth - 1]]
        # No other token reads what the last MLP gives. Untested ones may take more than the rows.
        sparing = 0 < len(needed) < len(tokens) and self.config.model_type in TESTED
        last_mlp = self._sites["mlp"][depth - 1]
        with (
            _only_on(last_mlp, needed, len(tokens)) if sparing else nullcontext(),
            watching(watched, keep),
            watching(last, stop),
            _narrowed(self.model.get_output_embeddings(), scored),
            sdpa_kernel(KERNELS),
            suppress(_DeepEnough),
        ):
            logits = self.model(
                input_ids=ids[None],
                position_ids=position_ids[None],
                use_cache=False,
                packed_attention=attention,
            ).logits[0]
        self.tokens_computed += len(tokens)
        if not watched:
            return sent.new_empty((len(read), 0, depth, self.width), dtype=self.dtype), logits
        activations = torch.stack([found[index] for index in range(len(watched))], dim=1)
        return activations.unflatten(1, (len(sites), depth)), logits
