rule patching:
    input:
        samples=f"{PAIR}/samples.parquet",
        scores=scores_under("knockout", "patch", "random_patch"),
    output:
        table=f"{PAIR}/patching.parquet",
    log:
        f"{PAIR_LOG}/patching.log",
    conda:
        ENV
    params:
        settings=settings("study.patching", "seed", "sites", "positions", "reference_depth"),
        job=job_details,
    shell:
        STEP


rule answer_only:
    input:
        samples=f"{PAIR}/samples.parquet",
        scores=scores_under("knockout", "answer_only"),
    output:
        table=f"{PAIR}/answer_only.parquet",
    log:
        f"{PAIR_LOG}/answer_only.log",
    conda:
        ENV
    params:
        settings=settings("study.answer_only", "seed", "sites", "positions", "reference_depth"),
        job=job_details,
    shell:
        STEP


rule saliency:
    input:
        samples=f"{PAIR}/samples.parquet",
        probes=f"{PAIR}/probes.safetensors",
        clean=in_shards("clean.safetensors"),
        pin=PIN,
        weights=WEIGHTS,
    output:
        saliency=f"{PAIR}/saliency.parquet",
        timing=f"{PAIR}/timings/saliency.json",
    log:
        f"{PAIR_LOG}/saliency.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        settings=settings(
            "saliency", "model", "sites", "positions", "reference_depth", "saliency_samples"
        ),
        job=job_details,
    shell:
        STEP


rule abstain:
    input:
        answers=f"{SHARD}/answers.parquet",
        pin=PIN,
        weights=WEIGHTS,
    output:
        abstentions=f"{SHARD}/abstentions.parquet",
        timing=f"{SHARD}/timings/abstain.json",
    log:
        f"{SHARD_LOG}/abstain.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        settings=settings("abstain", "model", "prompt", "abstain", "max_new_tokens"),
        job=job_details,
    shell:
        STEP


rule knowledge_boundary:
    input:
        samples=f"{PAIR}/samples.parquet",
        scores=scores_under("knockout", "random"),
        abstentions=in_shards("abstentions.parquet"),
    output:
        table=f"{PAIR}/knowledge_boundary.parquet",
    log:
        f"{PAIR_LOG}/knowledge_boundary.log",
    conda:
        ENV
    params:
        settings=settings(
            "study.knowledge_boundary", "seed", "sites", "positions", "reference_depth"
        ),
        job=job_details,
    shell:
        STEP


rule self_awareness:
    input:
        samples=f"{PAIR}/samples.parquet",
        scores=scores_under("knockout"),
        clean=in_shards("clean.safetensors"),
        knockout=in_shards("knockout.safetensors"),
    output:
        table=f"{PAIR}/self_awareness.parquet",
    log:
        f"{PAIR_LOG}/self_awareness.log",
    conda:
        ENV
    params:
        settings=settings(
            "study.self_awareness", "probe", "seed", "sites", "positions", "reference_depth"
        ),
        job=job_details,
    shell:
        STEP
