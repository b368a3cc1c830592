"""A stand-in for the Hugging Face hub on 127.0.0.1, for models and data sets alike.

    with serve_hub(folder) as hub:       # folder/<owner>/<name>/<file>
        run(..., env={"HF_ENDPOINT": hub.url, "HF_HOME": ...})

huggingface_hub reads HF_ENDPOINT when it is imported, so a test that calls it in its own process
uses `hub.patch(monkeypatch, cache)` instead.
"""

import hashlib
import json
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

_REPO = r"(?P<repo>[^/]+/[^/]+)"
_ROUTES = {
    "info": rf"/api/(?:models|datasets)/{_REPO}(?:/revision/(?P<revision>[^/]+))?",
    "tree": rf"/api/(?:models|datasets)/{_REPO}/tree/(?P<revision>[^/]+)",
    "file": rf"(?:/datasets)?/{_REPO}/resolve/(?P<revision>[^/]+)/(?P<file>.+)",
}

Reply = tuple[int, dict[str, str], bytes]


@dataclass
class Hub:
    """What is served, which a test may change while the server runs, and what was asked for."""

    root: Path
    url: str = ""
    gated: set[str] = field(default_factory=set)
    # Repo id -> the commit hash to give it, for code that pins a revision of the real hub.
    pinned: dict[str, str] = field(default_factory=dict)
    # Repo id -> the HTTP status with which every request for it fails.
    failing: dict[str, int] = field(default_factory=dict)
    # (method, path) of each request so far.
    requests: list[tuple[str, str]] = field(default_factory=list)

    def files(self, repo: str) -> dict[str, Path]:
        folder = self.root / repo
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path for path in paths}

    def commit(self, repo: str) -> str:
        """The repo's only commit, which changes whenever one of its files does."""
        listing = json.dumps({name: _hash(path) for name, path in self.files(repo).items()})
        return self.pinned.get(repo) or hashlib.sha1(listing.encode()).hexdigest()

    def patch(self, monkeypatch: pytest.MonkeyPatch, cache: Path) -> None:
        """Point this process's huggingface_hub here, with its own cache and no token."""
        from huggingface_hub import constants, hf_api

        template = self.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", self.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(hf_api.api, "endpoint", self.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def reply(self, path: str) -> Reply:
        for route, pattern in _ROUTES.items():
            if found := re.fullmatch(pattern, path):
                return self._reply(
                    route, **{k: unquote(v) for k, v in found.groupdict("main").items()}
                )
        return 404, {}, b""

    def _reply(self, route: str, repo: str, revision: str, file: str = "") -> Reply:
        if repo in self.failing:
            return self.failing[repo], {}, b""
        if not (files := self.files(repo)):
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        if revision not in ("main", commit := self.commit(repo)):
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if route == "info":
            siblings = [{"rfilename": name} for name in files]
            gated = "manual" if repo in self.gated else False
            return _json({"id": repo, "sha": commit, "gated": gated, "siblings": siblings})
        if route == "tree":
            return _json(
                [
                    {"type": "file", "path": name, "size": path.stat().st_size, "oid": _hash(path)}
                    for name, path in files.items()
                ]
            )
        # As on the real hub, anyone may list a gated repo, but not download from it.
        if repo in self.gated:
            return 401, {"X-Error-Code": "GatedRepo"}, b""
        if file not in files:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, b""
        headers = {"X-Repo-Commit": commit, "ETag": f'"{_hash(files[file])}"'}
        return 200, headers, files[file].read_bytes()


@contextmanager
def serve_hub(root: Path, *, gated: Iterable[str] = ()) -> Iterator[Hub]:
    hub = Hub(root, gated=set(gated))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = urlsplit(self.path).path
            hub.requests.append((self.command, path))
            status, headers, body = hub.reply(path)
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *args: object) -> None:
            """Requests are in `hub.requests`, not on stderr."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hub.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()


def _hash(path: Path) -> str:
    return hashlib.sha1(path.read_bytes()).hexdigest()


def _json(value: object) -> Reply:
    return 200, {"Content-Type": "application/json"}, json.dumps(value).encode()
