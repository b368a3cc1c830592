"""Files from the Hugging Face hub, and its failures in words that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from huggingface_hub import errors, hf_hub_download

from truthpaths.errors import InputError

_LOG_IN = "log in with `hf auth login` or set HF_TOKEN"
_UNREACHABLE = (
    "the hub can't be reached, and the cache has no copy. Check the network, HF_ENDPOINT and "
    "HF_HUB_OFFLINE, or use a local copy (a model's folder, or `dataset_mirror`)."
)

# The first that fits is used: to the library, a gated repository is a kind of missing one.
_ADVICE: dict[type[Exception], str] = {
    errors.HFValidationError: "this is not a hub id. Write it as owner/name.",
    errors.GatedRepoError: f"it is gated. Ask for access on its hub page, then {_LOG_IN}.",
    errors.DisabledRepoError: "it has been disabled on the hub. Choose another.",
    errors.RepositoryNotFoundError: (
        f"the hub has no such repository. Check the spelling; if it is private, {_LOG_IN}."
    ),
    errors.RevisionNotFoundError: "it has no such revision. Give a branch, a tag or a commit.",
    errors.RemoteEntryNotFoundError: "the file is not in the repository. Check its hub page.",
}
_FAILURES: tuple[type[Exception], ...] = (
    *_ADVICE,
    errors.HfHubHTTPError,
    errors.LocalEntryNotFoundError,
    errors.OfflineModeIsEnabled,
    errors.RevisionResolutionError,
    httpx2.TransportError,
)


def fetch_dataset_file(repo: str, file: str, revision: str | None, mirror: Path | None) -> Path:
    """The path of a data set's file: in the mirror if there is one, else in the hub's cache."""
    if mirror is None:
        with explained(f"{file} of the data set {repo}"):
            return Path(hf_hub_download(repo, file, repo_type="dataset", revision=revision))
    path = mirror / repo / file
    if not path.is_file():
        raise InputError(
            f"{path}: the mirror has no such file. Copy {file} of the data set {repo} there, or "
            "set `dataset_mirror: null` to download it."
        )
    return path


@contextmanager
def explained(what: str) -> Iterator[None]:
    """Turn the hub's errors into an InputError about `what`, such as "the model org/name".

    The original error is neither quoted nor chained, because it can hold a token.
    """
    try:
        yield
    except _FAILURES as error:
        raise InputError(f"Can't get {what}: {_advice(error)}") from None


def _advice(error: BaseException) -> str:
    for kind, advice in _ADVICE.items():
        if isinstance(error, kind):
            return advice
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        if status in (401, 403):
            return (
                f"the hub refused access ({status}). Get a token that may read it, and {_LOG_IN}."
            )
        return f"the hub answered with error {status}. Try again later."
    # A download reports most refusals as a file missing from the cache, with the real cause behind.
    return _advice(error.__cause__) if error.__cause__ else _UNREACHABLE
