"""The closed schema of the config. The defaults are in config.yaml."""

import difflib
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt

from truthpaths.errors import InputError
from truthpaths.questions.catalog import BUILT_IN, KNOWN, SUFFIXES

NAME = r"[^\W_][\w .+@()-]*"
HUB_ID = r"\w[\w.-]*(/\w[\w.-]*)?"
RESERVED = ("figures", "questions")  # folders of results/ that are no model's
MOST_SHARDS = 1000


def _suggestion(word: str, choices: Sequence[str]) -> str:
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from: {', '.join(choices)}."


def _name(name: str) -> str:
    if not re.fullmatch(NAME, name):
        raise ValueError(
            f"{name!r} cannot name a folder of results. Give a `name` made of letters, digits, "
            "spaces and . _ -"
        )
    return name


def _distinct(values: list[Any]) -> list[Any]:
    # Without regard to case, as some file systems are.
    names = Counter(str(getattr(value, "name", value)).casefold() for value in values)
    if twice := [name for name, count in names.items() if count > 1]:
        raise ValueError(f"two entries are named `{twice[0]}`. Remove one, or give it a `name`.")
    return values


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _one_question(template: str) -> str:
    if template.count("{question}") != 1:
        raise ValueError("it must hold {question} once. Put that where the question goes.")
    return template


Name = Annotated[str, AfterValidator(_name)]
Template = Annotated[str, AfterValidator(_one_question)]
Depth = Annotated[float, Field(ge=0, le=1)]
Condition = Literal["knockout", "random", "patch", "random_patch", "answer_only"]
FURTHER_CONDITIONS = get_args(Condition)[1:]
Site = Literal["mlp", "attention", "residual"]
Position = Literal["exact_answer", "before_exact_answer", "last_token"]
SOME = (Field(min_length=1), BeforeValidator(_listed), AfterValidator(_distinct))


class Closed(pydantic.BaseModel, extra="forbid", coerce_numbers_to_str=True, defer_build=True):
    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        value = cls.expand(value)
        for key in value if isinstance(value, Mapping) else ():
            if key not in cls.model_fields:
                advice = _suggestion(str(key), list(cls.model_fields))
                raise ValueError(f"there is no setting `{key}`. {advice}")
        return value

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Spell out a short form."""
        return value


class Model(Closed):
    id: str
    name: Name
    revision: str | None = None
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
    chat: bool | None = None
    trust_remote_code: bool = False
    gpus: pydantic.NonNegativeInt | None = None
    mem_mb: PositiveInt | None = None
    runtime: PositiveInt | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        entry = {"id": value} if isinstance(value, str) else value
        if isinstance(entry, Mapping) and "id" in entry:
            # Not through Path, which would make "./missing" look like a hub id.
            id_ = os.path.expanduser(str(entry["id"])).rstrip("/")  # noqa: PTH111
            return {"name": Path(id_).name, **entry, "id": id_}
        return entry

    @property
    def local(self) -> bool:
        return Path(self.id).is_dir()

    @pydantic.model_validator(mode="after")
    def _exists(self) -> Self:
        if self.local and not Path(self.id, "config.json").is_file():
            raise ValueError(f"the folder {self.id} has no config.json. Name a model's folder.")
        if self.local and self.revision:
            raise ValueError(f"{self.id} is a folder, and has no revisions. Remove `revision`.")
        if not self.local and not re.fullmatch(HUB_ID, self.id):
            raise ValueError(
                f"`{self.id}` is neither a folder nor a hub id such as owner/name. Paths start "
                f"at {Path.cwd()}."
            )
        if self.name.casefold() in RESERVED:
            raise ValueError(f"results/{self.name} is in use. Give the model another `name`.")
        return self


class Dataset(Closed):
    name: Name
    id: str | None = None
    path: str | None = None
    file: str | None = None
    revision: str | None = None
    sheet: str | None = None
    columns: dict[str, str | None] | None = None
    questions: PositiveInt | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = {"path" if Path(value).suffix or Path(value).is_file() else "id": value}
        if not isinstance(value, Mapping):
            return value
        if not any(value.get(key) for key in ("id", "path")) and "name" in value:
            value = {**value, "id": value["name"]}
        file = value.get("path") or value.get("file")
        entry = {"name": Path(str(file)).stem if file else Path(str(value.get("id"))).name, **value}
        if entry.get("path"):
            entry["path"] = str(Path(str(entry["path"])).expanduser())
        return entry

    @pydantic.model_validator(mode="after")
    def _exists(self) -> Self:
        if bool(self.id) == bool(self.path):
            raise ValueError("give either `id` or `path`.")
        if self.path and not Path(self.path).is_file():
            raise ValueError(f"there is no file {self.path}. Paths start at {Path.cwd()}.")
        if self.id and "/" in self.id:
            if not self.file:
                raise ValueError(f"say which file to read: {{id: {self.id}, file: …}}.")
        elif self.file or self.revision:
            raise ValueError("`file` and `revision` go with a hub id such as owner/name.")
        elif self.id and self.id not in (*KNOWN, *BUILT_IN):
            raise ValueError(
                f"there is no data set `{self.id}`. {_suggestion(self.id, [*KNOWN, *BUILT_IN])} "
                f"A file's name ends in {', '.join(SUFFIXES)}."
            )
        return self


class Example(Closed):
    question: str
    answer: str


class Prompt(Closed):
    chat: Template
    base: Template
    system: str | None
    examples: list[Example]
    thinking: bool


class Probe(Closed):
    C: PositiveFloat
    tuned_C: Annotated[list[PositiveFloat], Field(min_length=1)]


class Chart(Closed):
    width: Annotated[int, Field(ge=100, le=2000)]
    height: Annotated[int, Field(ge=100, le=2000)]
    columns: PositiveInt


class Panels(Closed):
    name: Name
    models: Annotated[list[str], *SOME]


class Config(Closed):
    models: Annotated[list[Model], *SOME]
    datasets: Annotated[list[Dataset], *SOME]
    questions: PositiveInt
    seed: pydantic.NonNegativeInt
    max_new_tokens: PositiveInt
    conditions: Annotated[list[Condition], *SOME]
    dataset_mirror: str | None
    prompt: Prompt
    judge: Model | None
    marker: Model | None
    sites: Annotated[list[Site], *SOME]
    positions: Annotated[list[Position], *SOME]
    knockout: Literal["before_softmax", "after_softmax"]
    probe: Probe
    reference_depth: Depth
    grouping_depth: Depth
    saliency_samples: PositiveInt
    abstain: str
    reweighting: bool
    chart: Chart
    panels: Annotated[list[Panels], AfterValidator(_distinct)]
    shard_size: PositiveInt
    batch_tokens: PositiveInt | None
    gpu_gb: PositiveInt

    @pydantic.model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.dataset_mirror and not Path(self.dataset_mirror).expanduser().is_dir():
            raise ValueError(
                f"`dataset_mirror`: there is no folder {self.dataset_mirror}. Paths start at "
                f"{Path.cwd()}."
            )
        names = [model.name for model in self.models]
        for name in (name for panels in self.panels for name in panels.models):
            if name not in names:
                raise ValueError(f"`panels` names no model of `models`. {_suggestion(name, names)}")
        most = max(dataset.questions or self.questions for dataset in self.datasets)
        if most > MOST_SHARDS * self.shard_size:
            raise ValueError(
                f"{most} questions make more than {MOST_SHARDS} shards. Lower `questions` to about "
                "the number that the data has, or raise `shard_size`."
            )
        if self.grouping_depth == self.reference_depth:
            raise ValueError("`grouping_depth` and `reference_depth` are equal. Change one.")
        return self


def checked(config: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(config)
    except pydantic.ValidationError as failure:
        problems = "\n".join(f"  {_explained(error)}" for error in failure.errors()[:5])
        raise InputError(f"The config needs a change:\n{problems}") from None


def _explained(error: Mapping[str, Any]) -> str:
    place = ", ".join(f"entry {p + 1}" if isinstance(p, int) else p for p in error["loc"])
    if error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        problem = "this is missing. Add it."
    else:
        problem = f"{error['msg']}, not {error['input']!r:.60}."
    return f"{place}: {problem}" if place else problem
