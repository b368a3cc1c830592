"""Time generating and scoring with a detector, against plain batched generation alone.

PYTHONPATH=scripts python benchmarks/scoring.py DETECTOR QUESTIONS.csv
"""

import argparse
from pathlib import Path
from typing import Any

import baseline
import torch
from transformers import AutoModelForCausalLM

from truthpaths import Detector
from truthpaths.detect.saved import load_detector
from truthpaths.models import model_folder
from truthpaths.prompts import Prompter
from truthpaths.questions.read import read_questions

SINGLES = 10  # questions that are timed one at a time, after one to warm up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detector", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--batch-size", type=int, default=64)
    options = parser.parse_args()
    questions = read_questions(options.questions, need_answers=False)["question"].to_list()
    detector, description = Detector(options.detector), load_detector(options.detector)[1]
    folder = model_folder(description["model"])
    device, dtype = ("cuda", "bfloat16") if torch.cuda.is_available() else ("cpu", "float32")
    model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, device_map=device)
    prompter = Prompter(folder, description["prompt"], description["model"]["chat"])
    ends = torch.tensor(model.generation_config.eos_token_id).reshape(-1).tolist()

    def seconds(asked: list[str]) -> tuple[float, float]:
        rows = [{"prompt_ids": prompt.ids} for prompt in prompter.prompts(asked)]
        limit = description["max_new_tokens"]
        plain = baseline.timed(
            lambda: baseline.generate(model, rows, options.batch_size, limit, ends)
        )
        return baseline.timed(lambda: detector.score(asked))[1], plain[1]

    singles = [seconds([question]) for question in questions[: SINGLES + 1]][1:]
    many = questions[: options.count]
    for count, (own, plain) in ((1, torch.tensor(singles).mean(dim=0)), (len(many), seconds(many))):
        print(f"{count} at once: {own:.2f} s against {plain:.2f} s, {own / plain:.2f}× the cost")


if __name__ == "__main__":
    main()
