rule extract:
    input:
        marks=SHARD + "/marks.parquet",
        pin=PIN,
        weights=WEIGHTS,
    output:
        clean=SHARD + "/clean.safetensors",
        knockout=SHARD + "/knockout.safetensors",
        timing=SHARD + "/timings/extract.json",
    params:
        settings=settings("extract.clean_and_knockout", "model", "sites", "positions", "knockout"),
        job=job_details,
    log:
        SHARD_LOG + "/extract.log",
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    conda:
        ENV
    shell:
        STEP


rule intervene:
    input:
        marks=SHARD + "/marks.parquet",
        grades=for_patching(SHARD + "/grades.parquet"),
        donors=for_patching(PAIR + "/shards/0/marks.parquet"),
        pin=PIN,
        weights=WEIGHTS,
    output:
        activations=SHARD + "/{condition}.safetensors",
        timing=SHARD + "/timings/extract_{condition}.json",
    params:
        settings=settings("extract.further", "model", "sites", "positions", "knockout", "seed"),
        job=job_details,
    log:
        SHARD_LOG + "/extract_{condition}.log",
    wildcard_constraints:
        condition="random|patch|random_patch|answer_only",
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    conda:
        ENV
    shell:
        STEP
