"""The entry point of every rule: step.py SETTINGS LOG < JOB, with SETTINGS and JOB in JSON."""

import gc
import importlib
import json
import os
import sys
import traceback
from pathlib import Path


def main() -> None:
    settings, details, log = json.loads(sys.argv[1]), json.load(sys.stdin), Path(sys.argv[2])
    module, _, function = settings["step"].partition(".")
    # These are read when the libraries are imported.
    for name in ("OMP_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"):
        os.environ[name] = str(details["threads"])
    if module not in ("download", "questions"):
        os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    # Importing torch and transformers makes millions of lasting objects. Searching them for
    # garbage, on the way in and again on the way out, would add seconds to every job.
    gc.set_threshold(500_000)
    sys.path.append(details["package"])  # a conda environment has only the dependencies

    from truthpaths.errors import InputError
    from truthpaths.steps.job import Job

    job = Job(
        settings,
        {name: [Path(path) for path in paths] for name, paths in details["inputs"].items()},
        {name: Path(path) for name, path in details["outputs"].items()},
        details["wildcards"],
        details["hints"],
    )
    log.write_text(f"{sys.argv[1]}\n", encoding="utf-8")
    try:
        getattr(importlib.import_module(f"truthpaths.steps.{module}"), function or "run")(job)
    except Exception as error:
        message = f"Error: {error}" if isinstance(error, InputError) else traceback.format_exc()
        print(message, file=sys.stderr)
        log.write_text(f"{message}\n", encoding="utf-8")
        sys.exit(1)
    gc.freeze()


if __name__ == "__main__":
    main()
