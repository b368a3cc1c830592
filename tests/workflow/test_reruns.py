"""Each row of the table of reruns in docs/running.md, by the jobs that really run."""

import pytest

from lab import steps, write_quiz
from workbench import save_model

DRAWING = {"chart", "report"}
SUMMARIES = DRAWING | {"gather.tables", "gather.timings"}
PROBING = SUMMARIES | {"probes.fit", "probes.score", "delta_p", "controls"}
EXTRACTING = PROBING | {"extract.clean_and_knockout", "extract.further"}
ANSWERING = EXTRACTING | {"generate", "mark", "grade", "samples"}


def test_nothing_runs_after_a_touch_or_a_change_of_resources(lab):
    assert lab.run() == set()
    for path in [*lab.code.rglob("*"), lab.work / "quiz.jsonl", *lab.work.glob("tiny/*")]:
        path.touch()
    lab.configure(batch_tokens=64, gpu_gb=40, models=[{"id": "tiny", "mem_mb": 999}])
    assert lab.run("--set-resources", "generate:mem_mb=5", cores=("--cores", "2")) == set()


def test_a_chart_setting_or_chart_code_redraws(lab):
    lab.configure(chart={"width": 400})
    assert steps(lab.run()) == DRAWING
    lab.edit("charts/style.py")
    assert steps(lab.run()) == DRAWING


def test_a_probe_setting_or_probe_code_keeps_the_activations(lab):
    lab.configure(probe={"C": 0.1})
    assert steps(lab.run()) == PROBING
    lab.edit("stats/logistic.py")
    assert steps(lab.run()) == PROBING


def test_a_site_position_or_span_rule_decodes_nothing_again(lab):
    lab.configure(sites=["attention", "mlp"], positions=["last_token", "exact_answer"])
    assert steps(lab.run()) == EXTRACTING | {"samples"}
    assert (lab.results / "figures/auroc_map.png").exists()
    assert lab.table("delta_p").select("site", "position").n_unique() == 4
    lab.edit("labels/answer_marks.py")
    assert steps(lab.run()) == EXTRACTING | {"samples", "mark", "grade"}


def test_more_models_and_data_run_only_their_own_jobs(lab):
    def beyond_summaries(jobs):
        assert steps(jobs) >= SUMMARIES
        return [job for job in jobs if job.split()[0] not in SUMMARIES]

    write_quiz(lab.work / "more.jsonl", lab.work / "tiny", count=30, seed=1)
    lab.configure(datasets=["quiz.jsonl", "more.jsonl"])
    assert all(" more" in job for job in beyond_summaries(lab.run()))

    write_quiz(lab.work / "more.jsonl", lab.work / "tiny", count=30, seed=2)
    jobs = lab.run()
    assert steps(jobs) == ANSWERING | {"questions"}
    assert all(" more" in job for job in beyond_summaries(jobs))

    save_model(lab.work / "second", seed=1)
    lab.configure(models=["tiny", "second"], datasets=["quiz.jsonl"])
    assert all(" second" in job for job in beyond_summaries(lab.run()))
    # Its answers are not the gold ones, so it has nothing to probe. The other pair is drawn.
    assert "Left out: second on quiz has " in lab.output
    assert set(lab.table("delta_p")["model"]) == {"tiny"}

    save_model(lab.work / "second", seed=2)
    jobs = lab.run()
    assert steps(jobs) == ANSWERING | {"download.pin", "download.weights"}
    assert all(" second" in job for job in beyond_summaries(jobs))


@pytest.mark.parametrize("change", ["prompt", "engine", "module that the engine imports"])
def test_the_prompt_or_the_engine_answers_again(lab, change):
    if change == "prompt":
        lab.configure(prompt={"chat": "Be short.\n{question}"})
    else:
        lab.edit("engine/generate.py" if change == "engine" else "matmul.py")
    jobs = lab.run("samples")
    assert steps(jobs) == {"generate", "mark", "grade", "samples"}


def test_more_questions_keep_the_full_shards(lab, finished):
    lab.configure(questions=130)  # the file has 100, so the last shard is empty
    shards = {job.split()[3] for job in lab.run() if job.startswith(("generate", "extract"))}
    assert shards == {"1", "2", "3"}
    ids = lab.table("tiny/quiz/samples")["id"].to_list()
    assert len(set(ids)) == 100
    assert ids[:70] == finished.table("tiny/quiz/samples")["id"].to_list()


def test_a_further_intervention_computes_only_what_is_new(lab):
    lab.configure(conditions=["knockout", "random", "answer_only"])
    jobs = {job for job in lab.run() if job.split()[0] not in SUMMARIES | {"delta_p"}}
    assert steps(jobs) == {"extract.further", "probes.score"}
    assert all(job.endswith("answer_only") for job in jobs)
