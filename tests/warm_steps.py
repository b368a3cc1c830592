"""Runs a test workflow's steps in forks of one process that has imported the big libraries.

That saves seconds for every job. Each fork runs the real scripts/step.py on its own copy of the
package. This file is both the server and, in place of step.py, the client.
"""

import io
import json
import os
import resource
import runpy
import signal
import socket
import sys
from pathlib import Path


def serve(address):
    os.environ["OMP_NUM_THREADS"] = "1"
    import altair  # noqa: F401
    import sklearn.linear_model  # noqa: F401
    from transformers import AutoTokenizer, LlamaForCausalLM  # noqa: F401

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(address)
        server.listen()
        print("ready", flush=True)
        while True:
            with server.accept()[0] as client:
                if os.fork() == 0:
                    run_step(client)


def run_step(client):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for target, descriptor in enumerate(socket.recv_fds(client, 1, 2)[1], 1):
        os.dup2(descriptor, target)
    request = json.loads(client.makefile().readline())
    os.chdir(request["folder"])
    sys.argv, sys.stdin = request["arguments"], io.StringIO(request["job"])
    if request["fault"] == "full disk":
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    elif request["fault"] == "kill":

        def die_while_writing(descriptor):
            os.truncate(f"/proc/self/fd/{descriptor}", 100)
            os.killpg(request["group"], signal.SIGKILL)
            os._exit(1)

        os.fsync = die_while_writing
    try:
        runpy.run_path(str(Path(sys.argv[0]).with_name("real_step.py")), run_name="__main__")
        client.sendall(b"done")
    finally:
        os._exit(0)


def ask():
    job = sys.stdin.read()
    step, wildcards = json.loads(sys.argv[1])["step"], json.loads(job)["wildcards"]
    with Path("ran.txt").open("a") as ran:
        print(step, *wildcards.values(), file=ran)
    fault, _, faulty_step = os.environ["FAULT"].partition(" in ")
    request = {"folder": str(Path.cwd()), "arguments": sys.argv, "group": os.getpgrp()}
    request |= {"job": job, "fault": fault if step == faulty_step else None}
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(os.environ["WARM_STEPS"])
        socket.send_fds(server, [b"."], [1, 2])
        server.sendall(json.dumps(request).encode() + b"\n")
        sys.exit(server.recv(4) != b"done")


if __name__ == "__main__":
    serve(sys.argv[2]) if sys.argv[1] == "serve" else ask()
