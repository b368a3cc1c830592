rule generate:
    input:
        questions="results/questions/{dataset}.parquet",
        pin=PIN,
        weights=weights_to_answer,
    output:
        answers=f"{SHARD}/answers.parquet",
        timing=f"{SHARD}/timings/generate.json",
    log:
        f"{SHARD_LOG}/generate.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        settings=settings("generate", "model", "prompt", "max_new_tokens", "rows"),
        job=job_details,
    shell:
        STEP


rule mark_by_model:
    input:
        answers=f"{SHARD}/answers.parquet",
        pin=PIN.format(model=MARKER),
        weights=WEIGHTS.format(model=MARKER),
    output:
        proposals=f"{SHARD}/proposals.parquet",
        timing=f"{SHARD}/timings/marker.json",
    log:
        f"{SHARD_LOG}/mark_by_model.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu", MARKER),
        mem_mb=need("mem_mb", MARKER),
        runtime=need("runtime", MARKER),
    params:
        settings=settings("by_model.mark", "marker"),
        job=job_details,
    shell:
        STEP


rule mark:
    input:
        answers=f"{SHARD}/answers.parquet",
        proposals=f"{SHARD}/proposals.parquet" if plan.config.marker else [],
    output:
        marks=f"{SHARD}/marks.parquet",
    log:
        f"{SHARD_LOG}/mark.log",
    conda:
        ENV
    params:
        settings=settings("mark"),
        job=job_details,
    shell:
        STEP


rule grade_by_model:
    input:
        answers=f"{SHARD}/answers.parquet",
        pin=PIN.format(model=JUDGE),
        weights=WEIGHTS.format(model=JUDGE),
    output:
        verdicts=f"{SHARD}/verdicts.parquet",
        timing=f"{SHARD}/timings/judge.json",
    log:
        f"{SHARD_LOG}/grade_by_model.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu", JUDGE),
        mem_mb=need("mem_mb", JUDGE),
        runtime=need("runtime", JUDGE),
    params:
        settings=settings("by_model.judge", "judge"),
        job=job_details,
    shell:
        STEP


rule grade:
    input:
        answers=f"{SHARD}/answers.parquet",
        verdicts=f"{SHARD}/verdicts.parquet" if plan.config.judge else [],
    output:
        grades=f"{SHARD}/grades.parquet",
    log:
        f"{SHARD_LOG}/grade.log",
    conda:
        ENV
    params:
        settings=settings("grade"),
        job=job_details,
    shell:
        STEP


rule gather_samples:
    input:
        marks=in_shards("marks.parquet"),
        grades=in_shards("grades.parquet"),
    output:
        samples=f"{PAIR}/samples.parquet",
        counts=f"{PAIR}/counts.parquet",
    log:
        f"{PAIR_LOG}/gather_samples.log",
    conda:
        ENV
    params:
        settings=settings("samples", "seed", "positions"),
        job=job_details,
    shell:
        STEP
