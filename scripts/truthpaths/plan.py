"""What the rules need to know before any job runs: which shards there are, what each job's result
depends on, and what it asks of a cluster."""

import json
import math
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from truthpaths import digests
from truthpaths.config import Config, Dataset, Model
from truthpaths.outputs import OPTIONAL
from truthpaths.questions.catalog import BUILT_IN, KNOWN

MEMORY = Path(".snakemake/truthpaths")
JUDGE, MARKER = "_judge", "_marker"  # no model's name starts so
# Code that a step imports for speed alone: whatever it does, the step's result is the same.
NO_EFFECT = {"generate": ("truthpaths.marking",)}
# The steps and settings that serve only one of the optional targets.
ONLY_IN = {
    "study": ("study", "saliency", "saliency_samples", "abstain"),
    "detect": ("features", "detect", "reweight", "reweighting"),
}
# Settings that no optional table depends on, or that count in another form.
NOT_IN_TABLES = (
    *("chart", "panels", "conditions", "batch_tokens", "gpu_gb"),
    *("models", "judge", "marker", "datasets", "dataset_mirror"),
)


class Plan:
    def __init__(self, config: Config, built_in: Path) -> None:
        self.config = config
        self._values = config.model_dump()
        helpers = {JUDGE: config.judge, MARKER: config.marker}
        self.models: dict[str, Model] = {model.name: model for model in config.models}
        self.all_models = self.models | {name: model for name, model in helpers.items() if model}
        self.datasets: dict[str, Dataset] = {dataset.name: dataset for dataset in config.datasets}
        self.pairs = [(model, dataset) for model in self.models for dataset in self.datasets]
        self.conditions = list(dict.fromkeys(["knockout", *config.conditions]))
        self.model = cache(self._model)
        self.sources = {name: self._source(d, built_in) for name, d in self.datasets.items()}
        self._answered = {name: self._has_responses(name) for name in self.datasets}

    def _model(self, name: str) -> dict[str, Any]:
        entry = self.all_models[name]
        revision = digests.folder_digest(Path(entry.id), MEMORY) if entry.local else entry.revision
        kept = entry.model_dump(include={"id", "dtype", "chat", "trust_remote_code"})
        return kept | {"revision": revision, "local": entry.local}

    def _source(self, dataset: Dataset, built_in: Path) -> dict[str, Any]:
        """Where a data set is read from."""
        source = dataset.model_dump(exclude={"name", "questions"})
        source["known"] = None
        if dataset.id in KNOWN:
            known = KNOWN[dataset.id]
            source |= {"known": dataset.id, "id": known.repo}
            source |= {"file": known.file, "revision": known.revision}
        if dataset.id in BUILT_IN:
            source["path"] = str(built_in / f"{dataset.id}.csv")
        elif source["file"] and self.config.dataset_mirror:
            from truthpaths.hub import fetch_dataset_file

            mirror = Path(self.config.dataset_mirror).expanduser()
            source["path"] = str(fetch_dataset_file(source["id"], source["file"], None, mirror))
        return source

    def _has_responses(self, name: str) -> bool:
        """Reading a user's file here also refuses a bad one before any job starts."""
        source, path = self.sources[name], self.datasets[name].path
        if not path:
            return bool((source["columns"] or {}).get("response"))

        def look() -> bool:
            from truthpaths.questions.read import read_questions

            table = read_questions(Path(path), columns=source["columns"], sheet=source["sheet"])
            return table["response"][0] is not None

        return digests.remembered(MEMORY, Path(path), source, look)

    def has_responses(self, dataset: str) -> bool:
        return self._answered[dataset]

    def _count(self, dataset: str) -> int:
        return self.datasets[dataset].questions or self.config.questions

    def shards(self, dataset: str) -> range:
        return range(math.ceil(self._count(dataset) / self.config.shard_size))

    def settings(self, step: str, keys: Sequence[str], wildcards: Mapping[str, str]) -> str:
        """All that a job's result depends on beside its input files, as one text for Snakemake to
        compare: the step's code, and the values of `keys`."""
        module = step.partition(".")[0]
        values = {key: self._value(key, wildcards) for key in keys}
        # A change to the code must not move an unpinned model to its newest revision.
        if module != "download":
            values["code"] = digests.code_digest(
                f"truthpaths.steps.{module}", NO_EFFECT.get(module, ())
            )
        return json.dumps({"step": step, **values}, sort_keys=True)

    def _value(self, key: str, wildcards: Mapping[str, str]) -> Any:
        match key:
            case "model":
                return self.model(wildcards["model"])
            case "pin":
                model = self.model(wildcards["model"])
                return {k: model[k] for k in ("id", "revision", "local", "trust_remote_code")}
            case "judge" | "marker":
                return self.model(f"_{key}") if self._values[key] else None
            case "prompt":
                # Where the entry says which template the model takes, the other one is no concern.
                unused = {True: "base", False: "chat"}.get(self.model(wildcards["model"])["chat"])
                return {k: v for k, v in self._values[key].items() if k != unused}
            case "source":
                # A file counts by its content, wherever it lies.
                source = dict(self.sources[wildcards["dataset"]])
                path = source.pop("path")
                return source | {"checksum": path and digests.file_digest(Path(path), MEMORY)}
            case "rows":
                start = int(wildcards["shard"]) * self.config.shard_size
                stop = min(start + self.config.shard_size, self._count(wildcards["dataset"]))
                return [start, stop]
            case "dataset_names":
                return list(self.datasets)
        return self._values[key]

    def _fingerprint(self, target: str) -> str:
        """Of all that the target's tables depend on."""
        steps = (path.stem for path in (digests.PACKAGE / "steps").glob("*.py"))
        other = ONLY_IN["detect" if target == "study" else "study"]
        ignored = NOT_IN_TABLES + other
        pins = (Path(f"results/{name}/model.json") for name in self.all_models)
        modules = sorted(set(steps) - {"chart", "report", *other})
        return digests.digest(
            [
                {key: value for key, value in self._values.items() if key not in ignored},
                {name: self.model(name) for name in self.all_models},
                [pin.exists() and digests.file_digest(pin) for pin in pins],
                [(self._value("source", {"dataset": d}), d, self._count(d)) for d in self.datasets],
                [digests.code_digest(f"truthpaths.steps.{module}") for module in modules],
            ]
        )

    def in_report(self, target: str, requested: Collection[str]) -> bool:
        """Whether the report has the optional target's results: if it is asked for now, or was run
        and is still up to date. So the default target never starts its work."""
        note = MEMORY / target
        return target in requested or (
            note.exists()
            and all(Path(f"results/{name}.parquet").exists() for name in OPTIONAL[target])
            and note.read_text() == self._fingerprint(target)
        )

    def note_finished(self, targets: Collection[str]) -> None:
        MEMORY.mkdir(parents=True, exist_ok=True)
        for target in OPTIONAL:
            if target in targets:
                (MEMORY / target).write_text(self._fingerprint(target))
            elif not self.in_report(target, ()):
                # This run may have replaced what its tables were made from.
                (MEMORY / target).unlink(missing_ok=True)

    def hints(self, wildcards: Mapping[str, str]) -> dict[str, Any]:
        """What a job may use, but that leaves its result the same."""
        hints = {key: self._values[key] for key in ("batch_tokens", "sites", "positions")}
        return hints | {"path": self.sources.get(wildcards.get("dataset", ""), {}).get("path")}

    def needs(self, model: str, weights: Path, attempt: int) -> dict[str, int]:
        """A model job's GPUs, memory (MB) and time (minutes), from the size of the weights.

        Memory and time grow with each attempt, and GPUs from the third on unless they are set.
        """
        entry, gigabytes = self.all_models[model], json.loads(weights.read_text())["bytes"] / 1e9
        gigabytes *= 2 if entry.dtype == "float32" else 1
        # A card's gigabytes are binary ones.
        cards = math.ceil((1.15 * gigabytes * 1e9 / 2**30 + 2) / self.config.gpu_gb)
        cards = cards + max(0, attempt - 2) if entry.gpus is None else entry.gpus
        readings = len(self.config.sites) * len(self.config.positions)
        work = self.config.shard_size / 1000
        # Activations take about 0.07 GB × √(GB of weights) for 1,000 samples, and a job holds
        # up to six such sets at once.
        activations = 6 * 0.07 * math.sqrt(gigabytes) * readings * work
        memory = entry.mem_mb or 1000 * (6 + gigabytes * (1 if cards else 3) + activations)
        decoding = work * max(1, self.config.max_new_tokens / 24)
        minutes = entry.runtime or 15 + gigabytes / 4 + decoding * gigabytes * (
            0.1 if cards else 10
        )
        return {
            "gpu": cards,
            "mem_mb": math.ceil(memory * attempt),
            "runtime": math.ceil(minutes * attempt),
        }
