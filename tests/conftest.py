import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

# Two test processes with two threads each would spend their time waiting for one another.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def warm_steps():
    with tempfile.TemporaryDirectory() as folder:
        address = f"{folder}/steps"
        command = [sys.executable, Path(__file__).with_name("warm_steps.py"), "serve", address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout.readline() == "ready\n"
            yield address
            server.kill()


@pytest.fixture(scope="session")
def finished(tmp_path_factory, warm_steps):
    """A lab after the default target. Tests that change anything use `lab`, which is a copy."""
    from lab import Lab

    made = Lab(tmp_path_factory.mktemp("finished"), warm_steps).set_up()
    made.run()
    return made


@pytest.fixture
def lab(finished, tmp_path):
    return finished.copy(tmp_path)


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    from workbench import save_model

    return save_model(tmp_path_factory.mktemp("model"))
