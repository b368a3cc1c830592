import shutil

import pytest

STAGES = ("generate", "mark", "extract.clean_and_knockout", "probes.fit", "delta_p", "report")


@pytest.mark.parametrize("fault", ["kill", "full disk"])
def test_a_run_broken_in_each_stage_ends_as_an_unbroken_one(lab, finished, fault):
    shutil.rmtree(lab.results / "tiny/quiz")
    done_before = set()
    for stage in STAGES:
        jobs = lab.run("--rerun-incomplete", fault=f"{fault} in {stage}", succeeds=False)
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
