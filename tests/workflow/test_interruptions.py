import shutil

import pytest

PAIR = "results/tiny/quiz"
# In the order of the work, each with a target that needs it.
DOWNLOADS = {"download.pin": "results/tiny/model.json", "download.weights": "samples"}
STAGES = {
    "generate": "samples",
    "mark": "samples",
    "extract.clean_and_knockout": f"{PAIR}/probes.safetensors",
    "probes.fit": f"{PAIR}/probes.safetensors",
    "extract.further": "all",
    "delta_p": "all",
    "chart": "all",
    "report": "all",
}


@pytest.mark.parametrize(
    ("fault", "stages"), [("kill", DOWNLOADS | STAGES), ("full disk", STAGES)], ids=["kill", "full"]
)
def test_a_run_broken_in_each_stage_ends_as_an_unbroken_one(lab, finished, fault, stages):
    shutil.rmtree(lab.results / "tiny")
    done_before = set()
    for stage, target in stages.items():
        jobs = lab.run(target, "--rerun-incomplete", fault=f"{fault} in {stage}", succeeds=False)
        broken = {job for job in jobs if job.split()[0] == stage}
        assert broken
        assert not jobs & done_before, "finished work was lost"
        done_before |= jobs - broken
        if fault == "kill":
            lab.run("--unlock")
    lab.run("--rerun-incomplete")
    lab.assert_same_tables(finished)
    assert (lab.results / "report.html").read_text().rstrip().endswith("</html>")
    assert not list(lab.results.rglob(".*"))
