"""The `truthpaths` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from truthpaths.errors import InputError

_PACKAGE = Path(__file__).parent
# A wheel carries the workflow inside the package. In a checkout it is at the root.
WORKFLOW = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[1]
CONFIG = Path("config.yaml")


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments and arguments[0] == "run":
        command = [sys.executable, "-m", "snakemake", *snakemake_arguments(arguments[1:])]
        os.execv(sys.executable, command)
    options = vars(_parser().parse_args(arguments))
    try:
        options.pop("command")(**options)
    except InputError as error:
        sys.exit(f"Error: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("truthpaths", description="Study and detect hallucinations.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run the workflow here; all arguments go to Snakemake")

    starter = commands.add_parser("init", help="write a commented config.yaml and a SLURM profile")
    starter.add_argument("--paper", action="store_true", help="the paper's models and data sets")
    starter.set_defaults(command=init)

    scorer = commands.add_parser("score", help="give each answer a probability of hallucination")
    scorer.add_argument("detector", type=Path, help="a folder that the `detect` target wrote")
    scorer.add_argument("file", type=Path, help="questions, with or without a `response` column")
    scorer.add_argument(
        "-o", "--output", type=Path, help="a .parquet or .jsonl file (default: print JSON Lines)"
    )
    scorer.add_argument("--model", help="where the detector's model is, if it has moved")
    scorer.add_argument("--trust-remote-code", action="store_true", help="run the model's own code")
    scorer.set_defaults(command=score)
    return parser


def snakemake_arguments(given: Sequence[str]) -> list[str]:
    def has(*options: str) -> bool:
        return any(word.startswith(options) for word in given)

    folder = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    folder.add_argument("-d", "--directory", type=Path, default=Path())
    config = folder.parse_known_args(given)[0].directory / CONFIG
    added = ["--configfile", str(config)] if config.exists() and not has("--configfile") else []
    # A profile says for itself how many cores there are.
    added += [] if has("--cores", "-c", "--profile") else ["--cores", "all"]
    return [*added, "--rerun-incomplete", "--snakefile", str(WORKFLOW / "Snakefile"), *given]


def init(paper: bool) -> None:
    if CONFIG.exists():
        raise InputError(f"{CONFIG} exists already. Move it away, or start in another folder.")
    source = WORKFLOW / ("resources/configs/paper.yaml" if paper else "config.yaml")
    CONFIG.write_bytes(source.read_bytes())
    profile = Path("profiles/slurm/config.yaml")
    if not profile.exists():
        profile.parent.mkdir(parents=True, exist_ok=True)
        profile.write_bytes((WORKFLOW / profile).read_bytes())
    print(f"Wrote {CONFIG}. Edit it, then start with: truthpaths run")


def score(
    detector: Path, file: Path, output: Path | None, model: str | None, trust_remote_code: bool
) -> None:
    from truthpaths.questions.read import read_questions
    from truthpaths.store.files import atomically
    from truthpaths.store.tables import write_table

    # A spreadsheet would run a model's answer that starts with "=", so there is no CSV.
    if output and output.suffix not in (".parquet", ".jsonl"):
        raise InputError(f"{output}: end the output's name in .parquet or .jsonl.")
    if output and output.resolve() == file.resolve():
        raise InputError(f"{output} holds the questions. Give the output another name.")
    questions = read_questions(file, need_answers=False)

    from truthpaths.detect.detector import Detector

    loaded = Detector(detector, model, trust_remote_code=trust_remote_code)
    scores = loaded.score(questions)
    if output is None:
        scores.write_ndjson(sys.stdout.buffer)
    elif output.suffix == ".parquet":
        write_table(output, scores, loaded.provenance)
    else:
        with atomically(output) as partial:
            scores.write_ndjson(partial)
