rule generate:
    input:
        questions="results/questions/{dataset}.parquet",
        pin=PIN,
        weights=weights_to_answer,
    output:
        answers=SHARD + "/answers.parquet",
        timing=SHARD + "/timings/generate.json",
    params:
        settings=settings("generate", "model", "prompt", "max_new_tokens", "rows"),
        job=job_details,
    log:
        SHARD_LOG + "/generate.log",
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    conda:
        ENV
    shell:
        STEP


rule mark_by_model:
    input:
        answers=SHARD + "/answers.parquet",
        pin=PIN.format(model=MARKER),
        weights=WEIGHTS.format(model=MARKER),
    output:
        proposals=SHARD + "/proposals.parquet",
        timing=SHARD + "/timings/marker.json",
    params:
        settings=settings("by_model.mark", "marker"),
        job=job_details,
    log:
        SHARD_LOG + "/mark_by_model.log",
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu", MARKER),
        mem_mb=need("mem_mb", MARKER),
        runtime=need("runtime", MARKER),
    conda:
        ENV
    shell:
        STEP


rule mark:
    input:
        answers=SHARD + "/answers.parquet",
        proposals=SHARD + "/proposals.parquet" if plan.config.marker else [],
    output:
        marks=SHARD + "/marks.parquet",
    params:
        settings=settings("mark"),
        job=job_details,
    log:
        SHARD_LOG + "/mark.log",
    conda:
        ENV
    shell:
        STEP


rule grade_by_model:
    input:
        answers=SHARD + "/answers.parquet",
        pin=PIN.format(model=JUDGE),
        weights=WEIGHTS.format(model=JUDGE),
    output:
        verdicts=SHARD + "/verdicts.parquet",
        timing=SHARD + "/timings/judge.json",
    params:
        settings=settings("by_model.judge", "judge"),
        job=job_details,
    log:
        SHARD_LOG + "/grade_by_model.log",
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu", JUDGE),
        mem_mb=need("mem_mb", JUDGE),
        runtime=need("runtime", JUDGE),
    conda:
        ENV
    shell:
        STEP


rule grade:
    input:
        answers=SHARD + "/answers.parquet",
        verdicts=SHARD + "/verdicts.parquet" if plan.config.judge else [],
    output:
        grades=SHARD + "/grades.parquet",
    params:
        settings=settings("grade"),
        job=job_details,
    log:
        SHARD_LOG + "/grade.log",
    conda:
        ENV
    shell:
        STEP


rule gather_samples:
    input:
        marks=in_shards("marks.parquet"),
        grades=in_shards("grades.parquet"),
    output:
        samples=PAIR + "/samples.parquet",
        counts=PAIR + "/counts.parquet",
    params:
        settings=settings("samples", "seed", "positions"),
        job=job_details,
    log:
        PAIR_LOG + "/gather_samples.log",
    conda:
        ENV
    shell:
        STEP
