"""The workflow on a real one-node SLURM. It runs only when asked for by name, as root:

    apt-get install slurmctld slurmd slurm-client munge
    .venv/bin/pytest tests/on_slurm.py

Job steps read slurm.conf from its default place, so it refuses a machine that has one.
"""

import os
import shutil
import socket
import stat
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from lab import ROOT, Lab

SETTINGS = Path("/etc/slurm")
CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
TaskProlog={folder}/prolog
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=16 RealMemory=64000 Gres=gpu:1
PartitionName=all Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""


@pytest.fixture
def cluster(tmp_path):
    if list(SETTINGS.glob("*.conf")) != list(SETTINGS.glob("plugstack.conf")) or os.getenv(
        "SLURM_CONF"
    ):
        pytest.fail("This machine has a SLURM configuration. Use one that has none.")
    if os.geteuid() != 0 or not shutil.which("slurmctld"):
        pytest.fail(__doc__)
    host = socket.gethostname().split(".")[0]
    os.mknod(tmp_path / "gpu0", stat.S_IFCHR | 0o600, os.stat("/dev/null").st_rdev)  # noqa: PTH116
    (tmp_path / "munge.key").write_bytes(os.urandom(128))
    # The GPU is a dummy, and a job that knows of it would refuse to run on the CPU.
    (tmp_path / "prolog").write_text("#!/bin/sh\nprintf 'unset SLURM_%s_GPUS\\n' JOB STEP\n")
    (tmp_path / "prolog").chmod(0o755)
    files = {
        "slurm.conf": CONFIGURATION.format(host=host, folder=tmp_path),
        "gres.conf": f"Name=gpu File={tmp_path}/gpu0\n",
    }
    munged = ["munged", "--foreground", "--force"]
    munged += [
        f"--{k}={tmp_path}/munge.{k.split('-')[0]}"
        for k in ("socket", "key-file", "pid-file", "seed-file")
    ]
    with ExitStack() as cleanup:
        for name, text in files.items():
            (SETTINGS / name).write_text(text)
            cleanup.callback((SETTINGS / name).unlink)
        for command in (munged, ["slurmctld", "-D"], ["slurmd", "-D", "-N", host]):
            cleanup.callback(cleanup.enter_context(subprocess.Popen(command)).terminate)
            time.sleep(2)
        yield


def test_its_tables_equal_the_local_runs_and_only_model_jobs_get_a_gpu(cluster, finished, tmp_path):
    lab = Lab(tmp_path / "lab", warm_steps=None).set_up()
    polling = [
        "--slurm-init-seconds-before-status-checks",
        "2",
        "--seconds-between-status-checks",
        "2",
    ]
    lab.run(
        *("--slurm-status-command", "squeue", "--retries", "0", *polling),
        cores=("--profile", ROOT / "profiles/slurm"),
        env={"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
    )
    lab.assert_same_tables(finished)

    listing = ["squeue", "--states=all", "--noheader", "--Format=comment:200,tres-per-job"]
    jobs = subprocess.check_output(listing, text=True).splitlines()
    rules = {job.split("_wildcards")[0].removeprefix("rule_"): "gpu" in job for job in jobs}
    assert {rule for rule, gpu in rules.items() if gpu} == {"generate", "extract", "intervene"}
    assert "fit_probes" in rules
    assert not rules.keys() & {"pin_model", "download_weights", "questions"}
    lab.run("--dry-run")
    assert "Nothing to be done" in lab.output
