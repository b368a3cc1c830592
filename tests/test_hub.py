import traceback

import httpx2
import huggingface_hub
import pytest
from huggingface_hub import HfApi, hf_hub_download, snapshot_download

from hub_server import serve_hub
from truthpaths.errors import InputError
from truthpaths.hub import explained, fetch_dataset_file
from truthpaths.questions.catalog import KNOWN

CONTENT = "question,answers\nWhat is the capital of Peru?,Lima\n"


def put(path, content=CONTENT):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path


@pytest.fixture
def hub(tmp_path, monkeypatch):
    put(tmp_path / "hub/org/quiz/data/test.csv")
    put(tmp_path / "hub/org/model/config.json", "{}")
    with serve_hub(tmp_path / "hub") as hub:
        hub.patch(monkeypatch, tmp_path / "cache")
        yield hub


def test_a_mirror_is_read_in_place_of_the_hub(hub):
    path = fetch_dataset_file("org/quiz", "data/test.csv", "any", hub.root)
    assert path == hub.root / "org/quiz/data/test.csv"
    with pytest.raises(InputError, match=r"train\.csv: the mirror has no such file"):
        fetch_dataset_file("org/quiz", "train.csv", None, hub.root)
    assert hub.requests == []


@pytest.mark.parametrize("known", KNOWN.values(), ids=KNOWN)
def test_a_known_set_is_downloaded_once_at_its_pinned_revision(hub, tmp_path, known):
    put(hub.root / known.repo / known.file)
    hub.pinned[known.repo] = known.revision
    path = fetch_dataset_file(known.repo, known.file, known.revision, None)
    assert path.read_text() == CONTENT
    assert path.is_relative_to(tmp_path / "cache") and path.as_posix().endswith(known.file)
    assert ("GET", f"/datasets/{known.repo}/resolve/{known.revision}/{known.file}") in hub.requests
    hub.requests.clear()
    assert fetch_dataset_file(known.repo, known.file, known.revision, None) == path
    assert hub.requests == []


def test_with_no_revision_the_newest_file_is_fetched(hub):
    assert fetch_dataset_file("org/quiz", "data/test.csv", None, None).read_text() == CONTENT
    put(hub.root / "org/quiz/data/test.csv", "newer")
    assert fetch_dataset_file("org/quiz", "data/test.csv", None, None).read_text() == "newer"


@pytest.mark.parametrize(
    ("repo", "file", "revision", "advice"),
    [
        ("org/typo", "data/test.csv", None, "no such repository"),
        ("org/quiz", "data/test.csv", "v9", "no such revision"),
        ("org/quiz", "typo.csv", None, "file is not in the repository"),
        ("https://hub/org/quiz", "data/test.csv", None, "owner/name"),
    ],
)
def test_a_wrong_name_is_explained(hub, repo, file, revision, advice):
    with pytest.raises(InputError, match=f"Can't get {file} of the data set {repo}: .*{advice}"):
        fetch_dataset_file(repo, file, revision, None)


@pytest.mark.parametrize(
    ("status", "advice"), [(401, "HF_TOKEN"), (403, "403.*HF_TOKEN"), (418, "418")]
)
def test_a_refusal_is_not_called_a_network_fault(hub, status, advice):
    hub.failing["org/quiz"] = status
    with pytest.raises(InputError, match=advice):
        fetch_dataset_file("org/quiz", "data/test.csv", None, None)


def test_a_gated_model_is_explained(hub):
    hub.gated.add("org/model")
    assert HfApi().model_info("org/model").gated
    with pytest.raises(InputError, match="the model: it is gated"), explained("the model"):
        snapshot_download("org/model")


def test_offline_the_cache_serves_and_a_miss_is_explained(hub, monkeypatch):
    path = fetch_dataset_file("org/quiz", "data/test.csv", None, None)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert fetch_dataset_file("org/quiz", "data/test.csv", None, None) == path
    with pytest.raises(InputError, match="can't be reached"):
        fetch_dataset_file("org/quiz", "other.csv", None, None)
    with pytest.raises(InputError, match="can't be reached"), explained("the model"):
        HfApi().model_info("org/model")


def test_a_token_never_reaches_the_message_or_the_traceback():
    token = "hf_made_up"
    with pytest.raises(InputError) as caught, explained("the model"):
        raise httpx2.LocalProtocolError(f"Illegal header value b'Bearer {token}\\r'")
    assert token not in "".join(traceback.format_exception(caught.value))


def test_other_errors_pass_through():
    with pytest.raises(ZeroDivisionError), explained("the model"):
        _ = 1 / 0


def test_the_stand_in_serves_models(hub):
    commit = HfApi().model_info("org/model").sha
    assert HfApi().list_repo_files("org/model") == ["config.json"]
    folder = snapshot_download("org/model", revision=commit)
    assert hf_hub_download("org/model", "config.json") == f"{folder}/config.json"
    put(hub.root / "org/model/config.json", '{"layers": 2}')
    assert HfApi().model_info("org/model").sha != commit
