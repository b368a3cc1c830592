"""Time the engine against plain transformers, on a random-weight model. Needs no network.

    PYTHONPATH=scripts python benchmarks/engine.py llama-3-8b --questions 1000 100

Both sides answer the same synthetic prompts, then give the clean and the knocked-out MLP outputs
of every layer on the host. Each time is the least of `--repeats` runs; for the baseline, also the
least over `--batch-sizes`, stage by stage.
"""

import argparse
import copy
import json
import random
from collections.abc import Callable, Sequence
from functools import partial
from statistics import mean
from typing import Any

import baseline
import torch
import transformers
from torch import Tensor

from truthpaths.engine.generate import Keep, generate
from truthpaths.engine.model import Engine
from truthpaths.extraction import extract
from truthpaths.interventions import clean, knockout
from truthpaths.sample import Sample

SHAPE_FIELDS = (
    "model_type",
    "num_hidden_layers",
    "hidden_size",
    "intermediate_size",
    "num_attention_heads",
    "num_key_value_heads",
    "head_dim",
    "vocab_size",
)
SHAPES = {
    "tiny": ("llama", 2, 64, 128, 4, 2, 16, 2048),
    "llama-3.2-1b": ("llama", 16, 2048, 8192, 32, 8, 64, 128256),
    "llama-3.2-3b": ("llama", 28, 3072, 8192, 24, 8, 128, 128256),
    "llama-3-8b": ("llama", 32, 4096, 14336, 32, 8, 128, 128256),
    "qwen3-8b": ("qwen3", 36, 4096, 12288, 32, 8, 128, 151936),
}
MAX_NEW_TOKENS = 24
END = 1
CLOSING = 11  # END follows each multiple of this, so answers have 2 to 24 tokens, 11 on average


def random_model(shape: str) -> Any:
    """On the GPU in bfloat16 if there is one, else on the CPU in float32."""
    settings: dict[str, Any] = dict(zip(SHAPE_FIELDS, SHAPES[shape], strict=True))
    config = transformers.AutoConfig.for_model(**settings, eos_token_id=END)
    on_gpu = torch.cuda.is_available()
    torch.manual_seed(0)
    with torch.device("cuda" if on_gpu else "cpu"):
        model = transformers.AutoModelForCausalLM.from_config(
            config, dtype=torch.bfloat16 if on_gpu else torch.float32
        )
    model.register_forward_hook(_end_after_closing_tokens, with_kwargs=True)
    return model.eval().requires_grad_(False)


def _end_after_closing_tokens(_model: Any, _args: Any, inputs: Any, output: Any) -> None:
    # Prompts hold no closing token, so it does not matter which of theirs meets which logits.
    fed = inputs["input_ids"][:, -output.logits.shape[1] :]
    output.logits[..., END] = torch.where(fed % CLOSING == 0, torch.inf, -torch.inf)


def twin(model: Any) -> Any:
    """A second model on the same weights, for an engine to take over."""
    return copy.deepcopy(model, {id(weights): weights for weights in model.parameters()})


def questions(count: int, vocabulary: int) -> list[dict[str, Any]]:
    """45 tokens of template, a question of 8 to 35 with one of 30 openings, and 5 of template."""
    chance = random.Random(0)
    words = [token for token in range(END + 1, vocabulary) if token % CLOSING]
    before, after = chance.choices(words, k=45), chance.choices(words, k=5)
    openings = [chance.choices(words, k=chance.randint(1, 3)) for _ in range(30)]
    rows = []
    for _ in range(count):
        opening, length = chance.choice(openings), chance.randint(8, 35)
        question = opening + chance.choices(words, k=length - len(opening))
        exact = sorted(chance.sample(range(len(opening), length), length // 2))
        rows.append(
            {
                "prompt_ids": before + question + after,
                "exact_question_positions": [len(before) + position for position in exact],
                "probed_share": chance.uniform(0.5, 1),
            }
        )
    return rows


def answered(row: dict[str, Any], generated: list[int]) -> dict[str, Any]:
    """The row with its answer, which is probed somewhere in its second half."""
    answer = [token for token in generated if token != END]
    probed = len(row["prompt_ids"]) + int(row["probed_share"] * len(answer))
    return row | {"answer_ids": answer, "probe_position": probed, "excluded": None}


def engine_generate(
    engine: Engine, rows: Sequence[dict[str, Any]]
) -> tuple[list[list[int]], dict[tuple[str, int], Tensor]]:
    keep = Keep(["mlp"], lambda index, answer: [answered(rows[index], answer)["probe_position"]])
    prompts = [row["prompt_ids"] for row in rows]
    result = generate(engine, prompts, MAX_NEW_TOKENS, lambda token: token == END, keep)
    decoded = {(str(index), position): found for (index, position), found in result.kept.items()}
    return [result.answers[index] for index in range(len(rows))], decoded


def engine_extract(
    engine: Engine, rows: Sequence[dict[str, Any]], decoded: dict[tuple[str, int], Tensor]
) -> Tensor:
    """In the shape that `baseline.extract` gives."""
    samples = [
        Sample(
            id=str(index),
            prompt_ids=row["prompt_ids"],
            answer_ids=row["answer_ids"],
            empty_prompt_ids=[],
            question_positions=[],
            subject_positions=row["exact_question_positions"],
            property_positions=[],
            exact_answer_positions=[row["probe_position"]],
            last_position=row["probe_position"],
        )
        for index, row in enumerate(rows)
    ]
    cases = [(sample, condition(sample)) for condition in (clean, knockout) for sample in samples]
    found = extract(engine, cases, ["mlp"], ["exact_answer"], decoded=decoded)
    return found[:, 0, 0].unflatten(0, (2, len(rows)))


def measured(model: Any, work: Callable[[], Any], repeats: int) -> tuple[Any, dict[str, Any]]:
    """What `work` returns, with its seconds and the tokens that it put through the model."""
    fed: list[int] = []
    times = []
    embedding = model.get_input_embeddings()
    with embedding.register_forward_pre_hook(lambda _, ids: fed.append(ids[0].numel())):
        for _ in range(repeats):
            result, seconds = baseline.timed(work)
            times.append(seconds)
    return result, {"seconds": min(times), "first_seconds": times[0], "tokens": sum(fed) // repeats}


def at_best_batch_size(
    model: Any, work: Callable[[int], Any], sizes: Sequence[int], repeats: int
) -> tuple[Any, dict[str, Any]]:
    tried = {}
    for size in sizes:
        try:
            result, tried[size] = measured(model, partial(work, size), repeats)
        except torch.OutOfMemoryError:
            break
    best = min(tried, key=lambda size: tried[size]["seconds"])
    by_size = {size: round(figures["seconds"], 3) for size, figures in tried.items()}
    return result, tried[best] | {"batch_size": best, "seconds_by_batch_size": by_size}


def compare(model: Any, count: int, batch_sizes: Sequence[int], repeats: int) -> dict[str, Any]:
    asked = questions(count, model.config.vocab_size)
    sizes = sorted({min(size, count) for size in batch_sizes})
    ours: dict[str, Any] = {}
    plain: dict[str, Any] = {}

    torch.cuda.empty_cache()
    engine = Engine(twin(model))
    (answers, decoded), ours["generate"] = measured(
        engine.model, partial(engine_generate, engine, asked), repeats
    )
    # Rounding sends a random model's answers apart, so both sides extract from the engine's.
    rows = [answered(row, answer) for row, answer in zip(asked, answers, strict=True)]
    found, ours["extract"] = measured(
        engine.model, partial(engine_extract, engine, rows, decoded), repeats
    )

    torch.cuda.empty_cache()
    answer_plainly = partial(
        baseline.generate, model, asked, max_new_tokens=MAX_NEW_TOKENS, ends=[END]
    )
    plain_answers, plain["generate"] = at_best_batch_size(model, answer_plainly, sizes, repeats)
    expected, plain["extract"] = at_best_batch_size(
        model, partial(baseline.extract, model, rows), sizes, repeats
    )

    def total(side: dict[str, Any], figure: str) -> Any:
        return sum(stage[figure] for stage in side.values())

    rate = baseline.product_rate(model.device, model.dtype)
    operations = baseline.product_operations(model, total(ours, "tokens"), sum(map(len, answers)))
    gaps = (found - expected).norm(dim=-1) / expected.norm(dim=-1)
    return {
        "questions": count,
        "engine": ours,
        "baseline": plain,
        "speed_up": total(plain, "seconds") / total(ours, "seconds"),
        "product_rate_tflops": rate / 1e12,
        "share_of_product_rate": operations / total(ours, "seconds") / rate,
        "mean_answer_tokens": [mean(map(len, side)) for side in (answers, plain_answers)],
        "same_answers": mean(a == b for a, b in zip(answers, plain_answers, strict=True)),
        "mean_activation_gap": float(gaps.float().mean()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("--questions", type=int, nargs="+", default=[1000])
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[128, 256, 512, 1024])
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()

    model = random_model(args.shape)
    setting = {
        "shape": args.shape,
        "device": torch.cuda.get_device_name() if torch.cuda.is_available() else "cpu",
        "torch": torch.__version__,
        "transformers": transformers.__version__,
    }
    for count in args.questions:
        print(json.dumps(setting | compare(model, count, args.batch_sizes, args.repeats)))


if __name__ == "__main__":
    main()
