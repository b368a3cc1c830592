import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from transformers import AutoModelForCausalLM

import literal
from lab import steps
from truthpaths import Results
from truthpaths.digests import file_digest
from workbench import questions, write_csv


def test_delta_p_equals_the_literal_method_with_scikit_learn(finished):
    model = AutoModelForCausalLM.from_pretrained(
        finished.work / "tiny", attn_implementation="eager"
    )
    model.requires_grad_(False)
    samples = finished.table("tiny/quiz/samples").filter(pl.col("excluded").is_null())
    layer, before, after = 1, [], []
    for row in samples.iter_rows(named=True):
        answer = row["answer_ids"]
        assert answer == literal.greedy(model, row["prompt_ids"], len(answer), lambda _: False)
        ids, position = row["prompt_ids"] + answer, row["probe_position"]
        before.append(literal.one_pass(model, ids, layer)[0, position])
        after.append(
            literal.one_pass(model, ids, layer, row["exact_question_positions"])[0, position]
        )
    before, after = np.array(before, float), np.array(after, float)
    wrong, folds = ~samples["correct"].to_numpy(), samples["fold"].to_numpy()
    expected = np.zeros((len(samples), 2))
    for fold in range(5):
        held = folds == fold
        fit = LogisticRegression(tol=1e-10, max_iter=5000).fit(before[~held], wrong[~held])
        expected[held] = np.stack([fit.predict_proba(x[held])[:, 1] for x in (before, after)], 1)

    table = finished.table("tiny/quiz/delta_p").filter(layer=layer, probe="plain")
    found = table.filter(condition="knockout")
    assert found["id"].equals(samples["id"])
    np.testing.assert_allclose(found.select("p_before", "p_after"), expected, atol=1e-3)
    first_class = np.where(expected[:, [0]] > 0.5, expected, 1 - expected)
    change = 100 * (first_class[:, 1] - first_class[:, 0])
    np.testing.assert_allclose(found["delta_p"], change, atol=0.2)
    flipped = first_class[:, 1] < 0.5
    assert found["flipped"].to_list() == flipped.tolist()
    assert table.filter(condition="random")["pathway"].equals(found["pathway"])
    curve = finished.table("delta_p").filter(layer=layer, probe="plain", condition="knockout")
    for pathway, members in (("Q-Anchored", flipped), ("A-Anchored", ~flipped)):
        point = curve.filter(pathway=pathway).row(0, named=True)
        assert point["n"] == members.sum()
        assert point["mean"] == pytest.approx(change[members].mean(), abs=0.1)
        assert point["ci_low"] < point["mean"] < point["ci_high"]


def test_the_run_ends_by_saying_where_the_figure_is(finished):
    assert f"The figure is {finished.results}/figures/delta_p.png" in finished.output
    starts = {"svg": b"<svg", "png": b"\x89PNG", "pdf": b"%PDF", "html": b"<!DOCTYPE"}
    for kind, start in starts.items():
        assert (
            (finished.results / f"figures/delta_p.{kind}").read_bytes().lstrip().startswith(start)
        )


def test_results_say_what_they_were_made_from(finished):
    results = Results(finished.results)
    for made_from in (results.provenance("delta_p"), results.provenance("samples", "tiny", "quiz")):
        assert made_from["models"]["tiny"].keys() == {"id", "revision", "dtype", "device"}
        assert made_from["datasets"]["quiz"]["checksum"] == file_digest(
            finished.work / "quiz.jsonl"
        )
        assert made_from["settings"]["max_new_tokens"] == 8
        assert {"torch", "transformers"} <= made_from["libraries"].keys()


def test_extraction_reuses_what_decoding_computed(lab):
    def extraction_tokens():
        return lab.table("timings").filter(stage="extract")["tokens"].item()

    reusing, before = extraction_tokens(), lab.table("tiny/quiz/delta_p")
    lab.run("--forcerun", "extract")
    assert reusing < 0.7 * extraction_tokens()
    np.testing.assert_allclose(
        lab.table("tiny/quiz/delta_p")["p_before"], before["p_before"], atol=1e-3
    )


def test_given_responses_need_only_the_tokenizer_and_keep_their_labels(lab):
    rows = [
        {"question": "Where is Köln?", "response": response, "correct": correct}
        | {"exact_question": ["Köln"], "exact_answer": exact}
        for response, correct, exact in (("In 日本, I think", "yes", "think"), ("", "no", ""))
    ]
    write_csv(lab.work / "given.csv", rows)
    for weights in (lab.work / "tiny/model.safetensors", lab.results / "tiny/weights.json"):
        weights.unlink()
    lab.configure(datasets=["given.csv"])
    assert "download.weights" not in steps(lab.run("samples"))
    samples = lab.table("tiny/given/samples").sort("id")
    assert samples.select(
        "response", "correct", "exact_question", "exact_answer", "excluded"
    ).rows() == [
        ("In 日本, I think", True, ["Köln"], "think", None),
        ("", False, None, None, "empty answer"),
    ]


def test_a_model_can_judge_and_mark(lab):
    lab.configure(judge="tiny", marker="tiny", questions=30)
    assert {"by_model.judge", "by_model.mark"} <= steps(lab.run("samples"))
    samples, verdicts = lab.table("tiny/quiz/samples"), lab.table("tiny/quiz/shards/0/verdicts")
    assert samples["correct"].equals(verdicts["correct"].fill_null(False))
    # A random model copies nothing, so the rules stand in and the failures are counted.
    assert lab.table("tiny/quiz/counts")["marker_failed"].item() > 20
    assert samples["exact_question"].drop_nulls().list.len().min() > 0


def test_bad_input_stops_the_run_before_any_job(lab):
    lab.configure(question=5)
    assert lab.run(succeeds=False) == set()
    assert "no setting `question`. Did you mean `questions`?" in lab.output
    assert "Traceback" not in lab.output


def test_a_bad_file_is_named_with_its_row_before_any_job(lab):
    rows = questions(3)
    rows[1]["question"] = ""
    write_csv(lab.work / "bad.csv", rows)
    lab.configure(datasets=["bad.csv"])
    assert lab.run(succeeds=False) == set()
    assert "bad.csv, row 3: the question is blank" in lab.output


def test_snakemakes_own_report_has_captions(lab):
    lab.run("--report", "snakemake.html")
    assert "Read it with the controls" in (lab.work / "snakemake.html").read_text()
