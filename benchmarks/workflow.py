"""Time the workflow against the plain-transformers baseline, on the same tokens.

PYTHONPATH=scripts python benchmarks/workflow.py FOLDER --config datasets=[cities] questions=256

All but FOLDER and --batch-sizes goes to Snakemake. With no batch sizes, the baseline is left out.
"""

import argparse
import resource
import subprocess
import sys
from pathlib import Path
from typing import Any

import baseline
import polars as pl
import torch
from transformers import AutoModelForCausalLM

from truthpaths import Results
from truthpaths.models import model_folder
from truthpaths.store.files import read_header

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"
DEVICE, DTYPE = ("cuda", torch.bfloat16) if torch.cuda.is_available() else ("cpu", torch.float32)


def baseline_seconds(model: Any, rows: list[dict], batch_size: int, limit: int) -> float:
    ends = torch.tensor(model.generation_config.eos_token_id).reshape(-1).tolist()
    rows = [row for row in rows if row["prompt_ids"]]
    _, answering = baseline.timed(lambda: baseline.generate(model, rows, batch_size, limit, ends))
    return answering + baseline.timed(lambda: baseline.extract(model, rows, batch_size))[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path, help="to run in; finished jobs are not timed again")
    parser.add_argument("--batch-sizes", type=int, nargs="*", default=[32, 64, 128])
    options, for_snakemake = parser.parse_known_args()
    command = [sys.executable, "-m", "snakemake", "-s", str(SNAKEFILE), "-d", str(options.folder)]
    command += ["--cores", "all", *for_snakemake]
    _, whole = baseline.timed(lambda: subprocess.run(command, check=True, capture_output=True))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    rate = baseline.product_rate(DEVICE, DTYPE)
    print(f"Whole command {whole:.0f} s, largest job {peak:.1f} GB; {rate / 1e9:.0f} GFLOP/s")

    results = Results(options.folder / "results")
    limit = results.provenance("timings")["settings"]["max_new_tokens"]
    stages = results.table("timings").filter(pl.col("stage").is_in(["generate", "extract"]))
    for (name,), timings in stages.group_by("model", maintain_order=True):
        folder = model_folder(read_header(results.folder / name / "model.json"))
        model: Any = AutoModelForCausalLM.from_pretrained(folder, dtype=DTYPE, device_map=DEVICE)
        rows = []
        for (dataset,), own in timings.group_by("dataset", maintain_order=True):
            samples = results.table("samples", name, dataset)
            steps = int((samples["answer_ids"].list.len() + 1).clip(upper_bound=limit).sum())
            row = {"dataset": dataset, **own.select(pl.sum("seconds", "tokens")).row(0, named=True)}
            row["at_limit"] = baseline.product_operations(model, row["tokens"], steps) / rate
            for size in options.batch_sizes:
                row[f"baseline_{size}"] = baseline_seconds(model, samples.to_dicts(), size, limit)
            rows.append(row)
        table = pl.DataFrame(rows)
        table = pl.concat([table, table.sum().with_columns(dataset=pl.lit("all"))])
        if options.batch_sizes:
            best = pl.min_horizontal("^baseline_.*$")
            table = table.with_columns(speed_up=best / pl.col("seconds"))
        share = pl.col("at_limit") / pl.col("seconds")
        with pl.Config(float_precision=2, tbl_cols=-1):
            print(name, table.with_columns(share_of_rate=share).drop("at_limit"))


if __name__ == "__main__":
    main()
