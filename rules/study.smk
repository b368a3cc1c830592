rule patching:
    input:
        samples=PAIR + "/samples.parquet",
        scores=scores_under("knockout", "patch", "random_patch"),
    output:
        table=PAIR + "/patching.parquet",
    params:
        settings=settings("study.patching", "seed", "sites", "positions", "reference_depth"),
        job=job_details,
    log:
        PAIR_LOG + "/patching.log",
    conda:
        ENV
    shell:
        STEP


rule answer_only:
    input:
        samples=PAIR + "/samples.parquet",
        scores=scores_under("knockout", "answer_only"),
    output:
        table=PAIR + "/answer_only.parquet",
    params:
        settings=settings("study.answer_only", "seed", "sites", "positions", "reference_depth"),
        job=job_details,
    log:
        PAIR_LOG + "/answer_only.log",
    conda:
        ENV
    shell:
        STEP


rule saliency:
    input:
        samples=PAIR + "/samples.parquet",
        probes=PAIR + "/probes.safetensors",
        clean=in_shards("clean.safetensors"),
        pin=PIN,
        weights=WEIGHTS,
    output:
        saliency=PAIR + "/saliency.parquet",
        timing=PAIR + "/timings/saliency.json",
    params:
        settings=settings("saliency", "model", "sites", "positions", "reference_depth", "saliency_samples"),
        job=job_details,
    log:
        PAIR_LOG + "/saliency.log",
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    conda:
        ENV
    shell:
        STEP


rule abstain:
    input:
        answers=SHARD + "/answers.parquet",
        pin=PIN,
        weights=WEIGHTS,
    output:
        abstentions=SHARD + "/abstentions.parquet",
        timing=SHARD + "/timings/abstain.json",
    params:
        settings=settings("abstain", "model", "prompt", "abstain", "max_new_tokens"),
        job=job_details,
    log:
        SHARD_LOG + "/abstain.log",
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    conda:
        ENV
    shell:
        STEP


rule knowledge_boundary:
    input:
        samples=PAIR + "/samples.parquet",
        scores=scores_under("knockout", "random"),
        abstentions=in_shards("abstentions.parquet"),
    output:
        table=PAIR + "/knowledge_boundary.parquet",
    params:
        settings=settings("study.knowledge_boundary", "seed", "sites", "positions", "reference_depth"),
        job=job_details,
    log:
        PAIR_LOG + "/knowledge_boundary.log",
    conda:
        ENV
    shell:
        STEP


rule self_awareness:
    input:
        samples=PAIR + "/samples.parquet",
        scores=scores_under("knockout"),
        clean=in_shards("clean.safetensors"),
        knockout=in_shards("knockout.safetensors"),
    output:
        table=PAIR + "/self_awareness.parquet",
    params:
        settings=settings("study.self_awareness", "probe", "seed", "sites", "positions", "reference_depth"),
        job=job_details,
    log:
        PAIR_LOG + "/self_awareness.log",
    conda:
        ENV
    shell:
        STEP
