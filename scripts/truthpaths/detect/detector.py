"""Use a saved detector on new questions."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from torch import Tensor
from tqdm import tqdm

from truthpaths import models
from truthpaths.answering import Row, with_generated_responses, with_given_responses
from truthpaths.detect.best import BIAS, probabilities
from truthpaths.detect.features import named_features, read_features, sites_and_positions
from truthpaths.detect.saved import load_detector
from truthpaths.digests import folder_digest
from truthpaths.engine.load import load_engine
from truthpaths.engine.model import Engine
from truthpaths.errors import InputError
from truthpaths.extraction import extract
from truthpaths.interventions import clean
from truthpaths.labels import by_model
from truthpaths.marking import marks, positions_to_read
from truthpaths.prompts import Prompter
from truthpaths.questions.read import SCHEMA, questions_from_rows, read_questions
from truthpaths.sample import Sample

SCORES = pl.Schema(
    dict.fromkeys(("id", "question", "response", "exact_answer"), pl.String)
    | {"p_hallucination": pl.Float64, "pathway": pl.String, "p_q_anchored": pl.Float64}
    | {"cut_off": pl.Boolean, "excluded": pl.String}
)
AT_ONCE = 1000  # questions whose activations are in memory together
Questions = str | Path | pl.DataFrame | Sequence[str | Mapping[str, Any]]


class Detector:
    """`model` says where the detector's model is, if its folder has moved."""

    def __init__(
        self, folder: str | Path, model: str | Path | None = None, trust_remote_code: bool = False
    ) -> None:
        self._heads, description = load_detector(Path(folder))
        if problem := description["problem"]:
            raise InputError(f"{folder} holds no fitted detector, as its data had {problem}")
        self.provenance: dict[str, Any] = description["provenance"]
        self._limit = description["max_new_tokens"]
        self._names = {name for head in self._heads.values() for name in head} - {BIAS}
        self._engine, prompter_for = _loaded(description["model"], model, trust_remote_code)
        self._prompter = prompter_for(description["prompt"])
        # The weights fit the tokens that were marked in training, so the same marker must mark.
        marker = description["marker"]
        self._marker = marker and _loaded(marker, None, trust_remote_code)

    def score(self, questions: Questions) -> pl.DataFrame:
        """Takes a list of questions, rows or a table with a file's columns, or a file's Path.

        Questions with no `response` are answered first. Excluded answers get no probability.
        """
        table, rows = _checked(questions), []
        with tqdm(total=table.height, desc="score", delay=5, smoothing=0) as bar:
            for part in table.drop("answers", "correct").iter_slices(AT_ONCE):
                for answered, group in part.group_by(pl.col("response").is_not_null()):
                    rows += self._scored(group.to_dicts(), answered[0], bar)
        scores = pl.DataFrame(
            [[row.get(name) for name in SCORES] for row in rows], SCORES, orient="row"
        )
        return table.select("id").join(scores, "id", maintain_order="left")

    def _scored(self, questions: list[Row], answered: bool, bar: tqdm) -> list[Row]:
        engine, (sites, positions) = self._engine, sites_and_positions(self._names)
        engine.progress = lambda runs: bar.update(runs / len(positions) if answered else runs)
        if answered:
            rows = with_given_responses(self._prompter, questions)
        else:
            rows, decoded = with_generated_responses(
                engine, self._prompter, questions, self._limit, sites,
                lambda row: positions_to_read(row, positions), log_probs=True,
            )  # fmt: skip
        if self._marker:
            proposals = by_model.mark(*self._marker, rows)
            rows = [row | proposal for row, proposal in zip(rows, proposals, strict=True)]
        rows = [row | marks(row) for row in rows]
        usable = [row for row in rows if not row["excluded"]]
        if not (samples := [Sample.of(row) for row in usable]):
            return rows
        if answered:
            features, _ = read_features(engine, samples, self._names)
        else:
            engine.progress = lambda runs: None
            found = extract(
                engine, [(s, clean(s)) for s in samples], sites, positions, decoded=decoded
            )
            features = named_features(samples, self._names, found, [r["log_probs"] for r in usable])
        for row, outputs in zip(usable, self._outputs(features), strict=True):
            row |= outputs
        return rows

    def _outputs(self, features: Mapping[str, Tensor]) -> list[Row]:
        wrong, anchored = (probabilities(self._heads[h], features) for h in ("wrong", "q_anchored"))
        return [
            {
                "p_hallucination": p,
                "p_q_anchored": q,
                "pathway": f"{'Q' if q > 0.5 else 'A'}-Anchored",
            }
            for p, q in zip(wrong.tolist(), anchored.tolist(), strict=True)
        ]


def _checked(questions: Questions) -> pl.DataFrame:
    if isinstance(questions, Path):
        return read_questions(questions, need_answers=False)
    if isinstance(questions, str):
        raise InputError("Put a question in a list, and give a file as a pathlib.Path.")
    if isinstance(questions, pl.DataFrame):
        if questions.schema == SCHEMA:
            return questions
        questions = questions.to_dicts()
    rows = [{"question": each} if isinstance(each, str) else each for each in questions]
    return questions_from_rows(rows, need_answers=False)


def _loaded(
    entry: Mapping[str, Any], given: str | Path | None, trust: bool
) -> tuple[Engine, by_model.PrompterFor]:
    # Whoever made the file may have trusted the model's code. That is for each user to say.
    folder = _model_folder({**entry, "trust_remote_code": trust}, given)
    prompter_for = partial(Prompter, folder, chat=entry["chat"], trust_remote_code=trust)
    return load_engine(folder, entry["dtype"], trust), prompter_for


def _model_folder(entry: Mapping[str, Any], given: str | Path | None) -> Path:
    """Where the very model that the detector was fitted on is."""
    if entry["local"]:
        folder = Path(given or entry["id"])
        if not folder.is_dir():
            raise InputError(
                f"The detector's model is not at {folder}. Name its folder with --model."
            )
        if folder_digest(folder) == entry["revision"]:
            return folder
    elif given is None or str(given) == entry["id"]:
        return models.fetched(entry)
    raise InputError(
        f"This detector is for another model: {entry['id']} at revision {entry['revision'][:12]}, "
        f"and not what {given or entry['id']} now is. Use that model, or run `detect` on this one."
    )
