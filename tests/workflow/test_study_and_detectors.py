import shutil

import numpy as np
import polars as pl
import pytest
import torch
from safetensors.torch import load_file
from sklearn.metrics import roc_auc_score
from torch.nn.functional import softplus
from transformers import AutoModelForCausalLM

import literal
from browser import in_chromium
from lab import steps, write_quiz
from truthpaths import Detector, InputError, Results, cli
from truthpaths.detect.best import probabilities
from truthpaths.detect.saved import load_detector, save_detector
from truthpaths.labels import by_model
from truthpaths.outputs import DETECT, STUDY
from truthpaths.store.tensors import Shards
from workbench import save_model, write_csv

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> & 𝒳"


@pytest.fixture(scope="module")
def done(finished, tmp_path_factory):
    """After `study` and `detect`, with a second data set and one that is too small to probe."""
    lab = finished.copy(tmp_path_factory.mktemp("done"))
    write_quiz(lab.work / "other.jsonl", lab.work / "tiny", count=40, seed=1)
    rows = [
        {"question": f"Who is Bo {HOSTILE}?", "response": f"Al {HOSTILE}", "answers": [HOSTILE]}
    ]
    write_csv(lab.work / "few.csv", rows)
    small = [{"path": name, "questions": 40} for name in ("other.jsonl", "few.csv")]
    lab.configure(datasets=["quiz.jsonl", *small], reweighting=True)
    lab.jobs = lab.run("study", "detect")
    return lab


@pytest.fixture
def detector_folder(done, tmp_path):
    return shutil.copytree(done.results / "tiny/quiz/detector", tmp_path / "detector")


def test_they_reuse_the_stored_answers_and_activations(done):
    on_quiz = steps(job for job in done.jobs if " quiz" in job)
    assert not on_quiz & {"generate", "extract.clean_and_knockout", "probes.fit"}
    assert not any(job.endswith(" random") for job in done.jobs if " quiz" in job)


@pytest.mark.parametrize("name", [*STUDY, *DETECT])
def test_each_analysis_has_its_table_and_chart(done, name):
    assert set(done.table(name)["dataset"]) == {"quiz", "other"}
    assert "tiny" in (done.results / f"figures/{name}.svg").read_text()
    assert Results(done.results).chart(name).to_dict()  # this validates it


def test_the_default_target_keeps_them_in_the_report_but_never_runs_them(done, tmp_path):
    lab = done.copy(tmp_path)
    assert lab.run() == set()
    lab.configure(abstain="Say if you do not know.")
    assert steps(lab.run()) == {"gather.timings", "report"}
    assert "Token patching" not in (lab.results / "report.html").read_text()


def test_saliency_is_that_of_the_held_out_probes_loss(done):
    model = AutoModelForCausalLM.from_pretrained(done.work / "tiny", attn_implementation="eager")
    sample = done.table("tiny/quiz/samples").drop_nulls("fold").row(3, named=True)
    ids = (sample["prompt_ids"] + sample["answer_ids"])[: sample["probe_position"] + 1]
    probe = load_file(done.results / "tiny/quiz/probes.safetensors")["mlp/exact_answer/1"]
    probe, weights = probe[0, sample["fold"]].float(), []
    found = literal.one_pass(model, ids, 1, edit=lambda _, w: weights.append(w) or w)[0, -1]
    logit = found @ probe[:-1] + probe[-1]
    slopes = torch.autograd.grad(softplus(logit if sample["correct"] else -logit), weights)
    by_edge = (torch.cat(weights) * torch.cat(slopes)).abs().mean(dim=(0, 1)).detach()
    expected = by_edge[literal.edges(len(ids), sample["exact_question_positions"])].sum().item()
    rows = done.table("tiny/quiz/saliency").filter(id=sample["id"], probe="plain")
    assert rows.filter(edges="to all later tokens")["saliency"].item() == pytest.approx(
        expected, rel=0.01
    )


def test_reported_metrics_are_those_of_the_out_of_fold_scores(done):
    scores, table = done.table("tiny/quiz/detector_scores"), done.table("tiny/quiz/detection")
    aurocs = dict(table.select("method", "auroc").rows())
    assert aurocs.keys() >= {
        "p_true",
        "logprob_max",
        "text_only",
        "mixture_no_split",
        "reweighting",
    }
    for method in ("plain", "tuned", "best", "reweighting"):
        assert aurocs[method] == pytest.approx(roc_auc_score(~scores["correct"], scores[method]))
    assert table.filter(method="best")["vs_plain"].item() == pytest.approx(
        aurocs["best"] - aurocs["plain"]
    )
    own = done.table("transfer").filter(fitted_on="quiz", dataset="quiz")
    assert own["auroc"].item() == pytest.approx(aurocs["best"])


def test_reweighting_is_at_chance_on_grades_that_nothing_predicts(done):
    # Which of the tiny model's answers count as right was decided by their row in the file.
    found = done.table("detection").filter(method="reweighting")
    assert found.select((pl.col("ci_low") < 0.5) & (pl.col("ci_high") > 0.5)).to_series().all()


def test_scoring_equals_the_detector_on_the_stored_activations(done, detector_folder):
    samples, pair = done.table("tiny/quiz/samples"), done.results / "tiny/quiz"
    found = Detector(detector_folder).score(samples["question"].to_list())
    assert found["response"].equals(samples["response"])
    heads, usable = load_detector(detector_folder)[0], found.drop_nulls("p_hallucination")
    for column, head, file in (
        ("p_hallucination", "wrong", "features"),
        ("p_q_anchored", "q_anchored", "clean"),
    ):
        stored = Shards(sorted(pair.glob(f"shards/*/{file}.safetensors")))
        np.testing.assert_allclose(usable[column], probabilities(heads[head], stored), atol=1e-4)


def test_given_responses_score_as_the_same_tokens_do_when_generated(
    done, detector_folder, tmp_path
):
    samples = done.table("tiny/quiz/samples").drop_nulls("fold")
    detector = Detector(detector_folder)
    retokenized = detector._prompter.given_answers(samples["response"].to_list())
    same = samples.filter(
        [a.ids == b for a, b in zip(retokenized, samples["answer_ids"].to_list(), strict=True)]
    )
    assert same.height
    same.select("question", "response").write_ndjson(tmp_path / "given.jsonl")
    output = tmp_path / "scores.parquet"
    cli.main(["score", str(detector_folder), str(tmp_path / "given.jsonl"), "-o", str(output)])
    expected = detector.score(same.select("question"))["p_hallucination"]
    np.testing.assert_allclose(pl.read_parquet(output)["p_hallucination"], expected, atol=1e-4)


def test_a_detector_marks_with_the_marker_that_it_was_fitted_with(detector_folder, monkeypatch):
    heads, description = load_detector(detector_folder)
    save_detector(detector_folder, heads, description | {"marker": description["model"]})
    monkeypatch.setattr(by_model, "mark", lambda *_: [{"exact_answer": "Bath"}])
    row = {"question": "Who wrote Emma?", "response": "Jane Austen wrote it in Bath."}
    assert Detector(detector_folder).score([row])["exact_answer"].item() == "Bath"


def test_a_refusal_keeps_its_row_and_gets_no_probability(detector_folder):
    rows = [
        {"question": "Who wrote Emma?", "response": text} for text in ("I don't know.", "Austen")
    ]
    found = Detector(detector_folder).score(rows)
    assert found["excluded"].to_list() == ["refusal", None]
    assert found["p_hallucination"].is_null().to_list() == [True, False]


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("weights.safetensors", lambda data: data[:-1] + b"\x07", "damaged"),
        ("weights.safetensors", lambda data: data[:50], "damaged"),
        ("detector.json", lambda data: data[:50], "damaged"),
        ("detector.json", lambda data: data.replace(b"Be brief", b"Be long"), "was edited"),
        ("detector.json", lambda data: data.replace(b'version": 1', b'version": 99'), "Upgrade"),
    ],
)
def test_a_damaged_detector_is_refused(detector_folder, file, damage, message):
    (detector_folder / file).write_bytes(damage((detector_folder / file).read_bytes()))
    with pytest.raises(InputError, match=message):
        Detector(detector_folder)


def test_a_detector_follows_its_model_and_refuses_another(done, detector_folder, tmp_path):
    moved = shutil.copytree(done.work / "tiny", tmp_path / "moved")
    assert Detector(detector_folder, moved).score(["Who wrote Emma?"]).height == 1
    with pytest.raises(InputError, match="for another model"):
        Detector(detector_folder, save_model(tmp_path / "another", seed=1))
    with pytest.raises(InputError, match="holds no fitted detector"):
        Detector(done.results / "tiny/few/detector")


def test_the_report_works_offline_and_keeps_text_as_text(done, tmp_path):
    seen = in_chromium(
        done.results / "report.html",
        """
        const choose = (name, value) => {
          const filter = document.querySelector(`select[name=${name}]`);
          filter.value = value;
          filter.dispatchEvent(new Event("change"));
          return [...document.querySelectorAll("#samples tbody tr")];
        };
        const few = choose("dataset", "few").map((row) => row.cells[0].textContent);
        choose("dataset", "quiz");
        choose("grade", "wrong");
        const [first] = choose("pathway", "A-Anchored");
        return {
          few,
          count: document.getElementById("count").textContent,
          marks: [...first.cells[0].querySelectorAll("mark")].map((mark) => mark.textContent),
          points: first.querySelector("polyline").points.length,
          images: [...document.images].map((image) => image.src.slice(0, 14)),
          text: document.body.textContent.slice(0, 20000),
          title: document.title,
        };
        """,
        tmp_path,
    )
    assert HOSTILE in seen["few"][0]
    assert seen["title"] == "truthpaths report"
    assert seen["images"] == ["data:image/svg"] * 9
    assert "Left out: 0 right and 1 wrong answers" in seen["text"]
    pathways = done.table("tiny/quiz/delta_p").filter(layer=1, probe="plain", condition="knockout")
    expected = done.table("tiny/quiz/samples").join(pathways, "id", maintain_order="left")
    expected = expected.filter(correct=False, pathway="A-Anchored")
    assert seen["count"].endswith(f"of {expected.height} shown")
    assert seen["marks"] == expected["exact_question"][0].to_list()
    assert seen["points"] == 3


def test_the_figures_page_draws_offline_with_tooltips(done, tmp_path):
    script = """
        await new Promise((resolve) => setTimeout(resolve, 1000));
        const point = [...document.querySelectorAll("path")].find((p) => p.__data__?.tooltip?.n);
        return [point.__data__.tooltip, document.querySelector(".role-legend").textContent];
    """
    tooltip, legend = in_chromium(done.results / "figures/delta_p.html", script, tmp_path)
    assert "95% from" in tooltip
    assert "Q-Anchored (quiz)" in legend
