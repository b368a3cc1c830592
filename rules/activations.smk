rule extract:
    input:
        marks=f"{SHARD}/marks.parquet",
        pin=PIN,
        weights=WEIGHTS,
    output:
        clean=f"{SHARD}/clean.safetensors",
        knockout=f"{SHARD}/knockout.safetensors",
        timing=f"{SHARD}/timings/extract.json",
    log:
        f"{SHARD_LOG}/extract.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        settings=settings("extract.clean_and_knockout", "model", "sites", "positions", "knockout"),
        job=job_details,
    shell:
        STEP


rule intervene:
    input:
        marks=f"{SHARD}/marks.parquet",
        grades=for_patching(f"{SHARD}/grades.parquet"),
        donors=for_patching(f"{PAIR}/shards/0/marks.parquet"),
        pin=PIN,
        weights=WEIGHTS,
    output:
        activations=f"{SHARD}/{{condition}}.safetensors",
        timing=f"{SHARD}/timings/extract_{{condition}}.json",
    log:
        f"{SHARD_LOG}/extract_{{condition}}.log",
    wildcard_constraints:
        condition="|".join(FURTHER_CONDITIONS),
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        settings=settings("extract.further", "model", "sites", "positions", "knockout", "seed"),
        job=job_details,
    shell:
        STEP
