rule features:
    input:
        marks=SHARD + "/marks.parquet",
        pin=PIN,
        weights=WEIGHTS,
    output:
        features=SHARD + "/features.safetensors",
        timing=SHARD + "/timings/features.json",
    params:
        settings=settings("features", "model", "prompt"),
        job=job_details,
    log:
        SHARD_LOG + "/features.log",
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    conda:
        ENV
    shell:
        STEP


rule reweight:
    input:
        samples=PAIR + "/samples.parquet",
        clean=in_shards("clean.safetensors"),
        knockout=in_shards("knockout.safetensors"),
        pin=PIN,
        weights=WEIGHTS,
    output:
        scores=PAIR + "/reweighting.parquet",
        timing=PAIR + "/timings/reweight.json",
    params:
        settings=settings("reweight", "model", "probe", "seed", "sites", "positions", "reference_depth"),
        job=job_details,
    log:
        PAIR_LOG + "/reweight.log",
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    conda:
        ENV
    shell:
        STEP


rule fit_detector:
    input:
        samples=PAIR + "/samples.parquet",
        clean=in_shards("clean.safetensors"),
        knockout=in_shards("knockout.safetensors"),
        features=in_shards("features.safetensors"),
        pin=PIN,
    output:
        description=PAIR + "/detector/detector.json",
        weights=PAIR + "/detector/weights.safetensors",
        scores=PAIR + "/best.parquet",
    params:
        settings=settings("detect.fit", "model", "prompt", "max_new_tokens", "probe", "seed", "sites", "positions", "reference_depth"),
        job=job_details,
    log:
        PAIR_LOG + "/fit_detector.log",
    threads: STATISTICS_THREADS
    conda:
        ENV
    shell:
        STEP


rule compare_detectors:
    input:
        samples=PAIR + "/samples.parquet",
        clean=in_shards("clean.safetensors"),
        knockout=in_shards("knockout.safetensors"),
        features=in_shards("features.safetensors"),
        scores=[PAIR + "/best.parquet"] + [PAIR + "/reweighting.parquet"] * plan.config.reweighting,
    output:
        detection=PAIR + "/detection.parquet",
        scores=PAIR + "/detector_scores.parquet",
    params:
        settings=settings("detect.compare", "probe", "seed", "sites", "positions"),
        job=job_details,
    log:
        PAIR_LOG + "/compare_detectors.log",
    threads: STATISTICS_THREADS
    conda:
        ENV
    shell:
        STEP


rule transfer:
    input:
        samples=in_datasets("samples.parquet"),
        best=in_datasets("best.parquet"),
        weights=in_datasets("detector/weights.safetensors"),
        features=lambda w: [p for d in plan.datasets for p in shard_files("features.safetensors", w.model, d)],
    output:
        table="results/{model}/transfer.parquet",
    params:
        settings=settings("detect.transfer", "seed", "dataset_names"),
        job=job_details,
    log:
        "logs/{model}/transfer.log",
    conda:
        ENV
    shell:
        STEP
