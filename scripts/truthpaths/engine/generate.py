"""Greedy decoding, in a batch that drops finished answers and refills."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix

import numpy as np
import torch
from torch import Tensor

from truthpaths.engine.attention import Attention
from truthpaths.engine.cache import RowCache
from truthpaths.engine.chunk import Chunk
from truthpaths.engine.model import Engine
from truthpaths.engine.tree import Run, Tree

TOKENS_PER_ROW = 4  # a decoding step has at most this fraction of a batch's tokens
REFILL_SHARE = 0.25  # wait for this share of the rows to be free, so that prompts come in bulk
LENGTH_SPREAD = 3  # a row is at most this many times as long as its prompt and answer need


@dataclass(frozen=True)
class Keep:
    """Which of the activations that decoding computes anyway to hold on to."""

    sites: Sequence[str]
    # Given a prompt's index and its finished answer, the positions (in prompt + answer) to keep.
    choose: Callable[[int, list[int]], Sequence[int]]
    log_probs: bool = False


@dataclass
class Generation:
    answers: dict[int, list[int]] = field(default_factory=dict)  # each with its stop token, if any
    # [site, layer, width] on the host, by prompt index and position.
    kept: dict[tuple[int, int], Tensor] = field(default_factory=dict)
    log_probs: dict[int, list[float]] = field(default_factory=dict)  # if kept, of each answer token


@dataclass
class _Row:
    prompt: int
    slot: int  # its place in the history, which stays when the row moves
    answer: list[int] = field(default_factory=list)
    log_probs: list[float] = field(default_factory=list)
    wanted: Sequence[int] | None = None  # the positions to keep, once the answer is finished


@torch.inference_mode()
def generate(
    engine: Engine,
    prompts: Sequence[Sequence[int]],
    max_new_tokens: int,
    stops: Callable[[int], bool],
    keep: Keep | None = None,
) -> Generation:
    """Take the likeliest token until `stops` says so. The model's generation config is unused."""
    result = Generation()
    # On a GPU, one fused kernel over whole rows beats reading the shared tokens only once.
    on_cpu = engine.device.type == "cpu"
    trunk = len(commonprefix([list(p[:-1]) for p in prompts])) if on_cpu else 0  # type: ignore[type-var]
    need = [len(prompt) - trunk + max_new_tokens for prompt in prompts]

    def answer_the_rest() -> None:
        while waiting := [i for i in range(len(prompts)) if i not in result.answers]:
            longest = LENGTH_SPREAD * min(need[i] for i in waiting)
            pool = [i for i in waiting if need[i] <= longest]
            # Like lengths keep attention short; like beginnings share their tokens.
            pool.sort(key=lambda i: (int(math.log(need[i], 1.3)), list(prompts[i])))
            _Decoder(engine, prompts, pool, trunk, max_new_tokens, stops, keep, result).run()

    engine.until_it_fits(answer_the_rest)
    return result


@dataclass
class _Decoder:
    """Answers one pool of prompts into `result`."""

    engine: Engine
    prompts: Sequence[Sequence[int]]
    pool: list[int]
    trunk: int
    max_new_tokens: int
    stops: Callable[[int], bool]
    keep: Keep | None
    result: Generation

    def __post_init__(self) -> None:
        engine = self.engine
        self.sites = self.keep.sites if self.keep else ()
        self.tree = Tree([Run(self.prompts[index]) for index in self.pool], own_leaves=True)
        length = max(map(len, self.tree.paths)) + self.max_new_tokens
        history_shape = (self.max_new_tokens + 1, len(self.sites), engine.depth, engine.width)
        self.capacity = self._affordable_rows(length - self.trunk, math.prod(history_shape))
        self.cache = RowCache(self.capacity, length, self.trunk)
        # [slot, answer tokens fed, site, layer, width]
        self.history = torch.empty(
            self.capacity, *history_shape, dtype=engine.dtype, device=engine.device
        )
        self.free_slots = list(range(self.capacity))
        self.rows: list[_Row] = []
        self.admitted = 0
        self.chunk: Chunk | None = None

    def _affordable_rows(self, length: int, history_values: int) -> int:
        engine, config = self.engine, self.engine.config
        heads = config.num_attention_heads
        head_width = getattr(config, "head_dim", None) or engine.width // heads
        key_width = (getattr(config, "num_key_value_heads", None) or heads) * head_width
        values = 2 * engine.depth * length * key_width + history_values + config.vocab_size
        affordable = int(0.6 * engine.spare_bytes()) // (values * engine.dtype.itemsize)
        return max(1, min(len(self.pool), engine.batch_tokens // TOKENS_PER_ROW, affordable))

    def run(self) -> None:
        while self.rows or self.admitted < len(self.pool):
            if len(self.free_slots) >= REFILL_SHARE * self.capacity:
                while self.free_slots and self.admitted < len(self.pool):
                    self._admit()
                self._drop_finished()
            if self.rows:
                self._step()
                self._drop_finished()

    def _admit(self) -> None:
        """Compute as many waiting prompts as there are free rows and the batch has room for."""
        tree, first = self.tree, self.admitted
        start = self.chunk.stop if self.chunk else 0
        fitting = int(np.searchsorted(tree.leaves, start + self.engine.batch_tokens))
        last = min(max(fitting, first + 1), first + len(self.free_slots))
        self.chunk = chunk = Chunk(tree, start, int(tree.leaves[last - 1]) + 1, self.chunk)
        self.cache.fill_from(chunk, tree.paths[first:last], len(self.rows))
        rows = [_Row(index, self.free_slots.pop()) for index in self.pool[first:last]]
        self._advance(rows, chunk.tokens, chunk.positions, chunk, tree.leaves[first:last] - start)
        self.rows += rows
        self.admitted = last

    def _step(self) -> None:
        tokens = np.array([row.answer[-1] for row in self.rows])
        positions = np.array([self._length(row) - 1 for row in self.rows])
        attention = self.cache.step(positions)
        self._advance(self.rows, tokens, positions, attention, np.arange(len(self.rows)))

    def _advance(
        self,
        rows: list[_Row],
        tokens: np.ndarray,
        positions: np.ndarray,
        attention: Attention,
        ends: np.ndarray,
    ) -> None:
        """Run a pass in which `ends` holds the last token of each row, and extend the rows."""
        found, logits = self.engine.forward(tokens, positions, attention, self.sites, ends, ends)
        if self.sites:
            self.history[[row.slot for row in rows], [len(row.answer) for row in rows]] = found
        for row, token in zip(rows, _likeliest(logits), strict=True):
            row.answer.append(token)
        if self.keep and self.keep.log_probs:
            likeliest = logits.log_softmax(dim=-1, dtype=torch.float32).amax(dim=-1)
            for row, log_prob in zip(rows, likeliest.tolist(), strict=True):
                row.log_probs.append(log_prob)

    def _length(self, row: _Row) -> int:
        return len(self.prompts[row.prompt]) + len(row.answer)

    def _wanted(self, row: _Row) -> Sequence[int]:
        if row.wanted is None:
            answer = row.answer[: self.max_new_tokens]
            row.wanted = self.keep.choose(row.prompt, answer) if self.keep else ()
        return row.wanted

    def _is_over(self, row: _Row) -> bool:
        if self.stops(row.answer[-1]) or len(row.answer) > self.max_new_tokens:
            return True
        # An answer's last token has activations only once it is fed, which takes one more step.
        last = self._length(row) - 1
        return len(row.answer) == self.max_new_tokens and last not in self._wanted(row)

    def _drop_finished(self) -> None:
        over = np.array([self._is_over(row) for row in self.rows])
        if not over.any():
            return
        self._deliver([self.rows[index] for index in np.flatnonzero(over)])
        remaining = len(over) - int(over.sum())
        gaps, movers = np.flatnonzero(over[:remaining]), np.flatnonzero(~over)
        movers = movers[movers >= remaining]
        if len(gaps):
            self.cache.move(movers, gaps)
        for mover, gap in zip(movers, gaps, strict=True):
            self.rows[gap] = self.rows[mover]
        del self.rows[remaining:]

    def _deliver(self, rows: list[_Row]) -> None:
        answers = {row.prompt: row.answer[: self.max_new_tokens] for row in rows}
        places = {}
        for row in rows:
            for position in self._wanted(row):
                fed = position + 1 - len(self.prompts[row.prompt])
                if 0 <= fed < len(row.answer):
                    places[row.prompt, position] = (row.slot, fed)
        if places:
            slots, fed_counts = map(list, zip(*places.values(), strict=True))
            self.result.kept.update(zip(places, self.history[slots, fed_counts].cpu(), strict=True))
        self.result.answers.update(answers)
        self.result.log_probs.update({row.prompt: row.log_probs for row in rows if row.log_probs})
        self.free_slots += [row.slot for row in rows]
        self.engine.progress(len(rows))


def _likeliest(logits: Tensor) -> list[int]:
    if logits.device.type == "cpu":
        return logits.float().numpy().argmax(axis=-1).tolist()  # several times torch's speed
    return logits.argmax(dim=-1).tolist()
