"""A job's model and tokenizer."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from tqdm import tqdm

from truthpaths.engine.load import load_engine
from truthpaths.engine.model import Engine
from truthpaths.errors import InputError
from truthpaths.models import model_folder, weights_folder
from truthpaths.prompts import Prompter
from truthpaths.steps.job import Job
from truthpaths.store.files import read_header


def pinned(job: Job, role: str = "model") -> Mapping[str, Any]:
    return job.settings[role] | {"revision": read_header(job.input("pin"))["revision"]}


def prompter_for(job: Job, prompt: Mapping[str, Any], role: str = "model") -> Prompter:
    model = pinned(job, role)
    return Prompter(model_folder(model), prompt, model["chat"], model["trust_remote_code"])


def _check_granted_gpus() -> None:
    """Going on without them would hold the GPUs for hours of work on a few cores."""
    granted = os.getenv("SLURM_STEP_GPUS") or os.getenv("SLURM_JOB_GPUS")
    if granted and not torch.cuda.is_available():
        raise InputError(
            f"SLURM gave this job a GPU, but torch {torch.__version__} cannot use it. Install a "
            "CUDA build that suits the node's driver, or give the model `gpus: 0`."
        )


@contextmanager
def working(job: Job, stage: str, runs: int, role: str = "model") -> Iterator[Engine]:
    """The engine, with a progress bar over `runs`. All that happens inside is timed."""
    _check_granted_gpus()
    model = pinned(job, role)
    engine = load_engine(
        weights_folder(model), model["dtype"], model["trust_remote_code"], job.hints["batch_tokens"]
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
