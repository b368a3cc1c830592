"""A job's model and tokenizer."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from tqdm import tqdm

from truthpaths.engine.load import load_engine
from truthpaths.engine.model import Engine
from truthpaths.models import model_folder
from truthpaths.prompts import Prompter
from truthpaths.steps.job import Job
from truthpaths.store.files import read_header


def pinned(job: Job, role: str = "model") -> Mapping[str, Any]:
    return job.settings[role] | {"revision": read_header(job.input("pin"))["revision"]}


def prompter_for(job: Job, prompt: Mapping[str, Any], role: str = "model") -> Prompter:
    model = pinned(job, role)
    return Prompter(model_folder(model), prompt, model["chat"], model["trust_remote_code"])


@contextmanager
def working(job: Job, stage: str, runs: int, role: str = "model") -> Iterator[Engine]:
    """The engine, with a progress bar over `runs`. All that happens inside is timed."""
    model = pinned(job, role)
    engine = load_engine(
        model_folder(model), model["dtype"], model["trust_remote_code"], job.hints["batch_tokens"]
    )
    on_gpu = engine.device.type == "cuda"
    facts = {
        "dtype": str(engine.dtype).removeprefix("torch."),
        "device": torch.cuda.get_device_name(engine.device) if on_gpu else "cpu",
    }
    job.record("models", job.wildcards["model"] if role == "model" else f"_{role}", facts)
    label = " ".join([stage, *(v for k, v in job.wildcards.items() if k != "condition")])
    with job.timed(stage), tqdm(total=runs, desc=label, mininterval=2, smoothing=0) as bar:
        engine.progress = bar.update
        yield engine
        job.tokens = engine.tokens_computed
