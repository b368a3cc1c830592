rule features:
    input:
        marks=f"{SHARD}/marks.parquet",
        pin=PIN,
        weights=WEIGHTS,
    output:
        features=f"{SHARD}/features.safetensors",
        timing=f"{SHARD}/timings/features.json",
    log:
        f"{SHARD_LOG}/features.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        settings=settings("features", "model", "prompt"),
        job=job_details,
    shell:
        STEP


rule reweight:
    input:
        samples=f"{PAIR}/samples.parquet",
        clean=in_shards("clean.safetensors"),
        knockout=in_shards("knockout.safetensors"),
        pin=PIN,
        weights=WEIGHTS,
    output:
        scores=f"{PAIR}/reweighting.parquet",
        timing=f"{PAIR}/timings/reweight.json",
    log:
        f"{PAIR_LOG}/reweight.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        gpu=need("gpu"),
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        settings=settings(
            "reweight", "model", "probe", "seed", "sites", "positions", "reference_depth"
        ),
        job=job_details,
    shell:
        STEP


rule fit_detector:
    input:
        samples=f"{PAIR}/samples.parquet",
        clean=in_shards("clean.safetensors"),
        knockout=in_shards("knockout.safetensors"),
        features=in_shards("features.safetensors"),
    output:
        description=f"{PAIR}/detector/detector.json",
        weights=f"{PAIR}/detector/weights.safetensors",
        scores=f"{PAIR}/best.parquet",
    log:
        f"{PAIR_LOG}/fit_detector.log",
    conda:
        ENV
    threads: STATISTICS_THREADS
    params:
        settings=settings(
            "detect.fit",
            "marker",
            "model",
            "prompt",
            "max_new_tokens",
            "probe",
            "seed",
            "sites",
            "positions",
            "reference_depth",
        ),
        job=job_details,
    shell:
        STEP


rule compare_detectors:
    input:
        samples=f"{PAIR}/samples.parquet",
        clean=in_shards("clean.safetensors"),
        knockout=in_shards("knockout.safetensors"),
        features=in_shards("features.safetensors"),
        scores=[f"{PAIR}/best.parquet", *[f"{PAIR}/reweighting.parquet"] * plan.config.reweighting],
    output:
        detection=f"{PAIR}/detection.parquet",
        scores=f"{PAIR}/detector_scores.parquet",
    log:
        f"{PAIR_LOG}/compare_detectors.log",
    conda:
        ENV
    threads: STATISTICS_THREADS
    params:
        settings=settings("detect.compare", "probe", "seed", "sites", "positions"),
        job=job_details,
    shell:
        STEP


rule transfer:
    input:
        samples=in_datasets("samples.parquet"),
        best=in_datasets("best.parquet"),
        weights=in_datasets("detector/weights.safetensors"),
        features=lambda w: [
            p for d in plan.datasets for p in shard_files("features.safetensors", w.model, d)
        ],
    output:
        table="results/{model}/transfer.parquet",
    log:
        "logs/{model}/transfer.log",
    conda:
        ENV
    params:
        settings=settings("detect.transfer", "seed", "dataset_names"),
        job=job_details,
    shell:
        STEP
