"""Run a script on a page in headless Chromium, with no network."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *("--host-resolver-rules=MAP * ~NOTFOUND", "--virtual-time-budget=10000", "--dump-dom"),
]


def in_chromium(page, script, scratch):
    """What the script, the body of an async function, returns once the page has loaded."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    probe = f"""<script>addEventListener("load", async () => {{
        const found = await (async () => {{ {script} }})().catch((error) => error.stack);
        document.body.replaceChildren(document.createElement("output"));
        document.body.firstChild.textContent = JSON.stringify(found);
    }})</script>"""
    (copy := scratch / "page.html").write_text(page.read_text("utf-8") + probe, "utf-8")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    command = [chromium, *FLAGS, *as_root, f"--user-data-dir={scratch}/profile", copy.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search("<output>(.*)</output>", shown, re.DOTALL)[1]))
