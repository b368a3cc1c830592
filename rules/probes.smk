rule fit_probes:
    input:
        samples=f"{PAIR}/samples.parquet",
        clean=in_shards("clean.safetensors"),
    output:
        probes=f"{PAIR}/probes.safetensors",
        timing=f"{PAIR}/timings/probe.json",
    log:
        f"{PAIR_LOG}/fit_probes.log",
    conda:
        ENV
    threads: STATISTICS_THREADS
    params:
        settings=settings("probes.fit", "probe", "seed"),
        job=job_details,
    shell:
        STEP


rule apply_probes:
    input:
        samples=f"{PAIR}/samples.parquet",
        probes=f"{PAIR}/probes.safetensors",
        clean=in_shards("clean.safetensors"),
        changed=in_shards("{condition}.safetensors"),
    output:
        scores=f"{PAIR}/scores/{{condition}}.parquet",
    log:
        f"{PAIR_LOG}/apply_probes_{{condition}}.log",
    conda:
        ENV
    params:
        settings=settings("probes.score", "sites", "positions"),
        job=job_details,
    shell:
        STEP


rule delta_p:
    input:
        samples=f"{PAIR}/samples.parquet",
        scores=scores_under(*plan.conditions),
    output:
        delta_p=f"{PAIR}/delta_p.parquet",
        curves=f"{PAIR}/curves.parquet",
    log:
        f"{PAIR_LOG}/delta_p.log",
    conda:
        ENV
    params:
        settings=settings("delta_p", "seed"),
        job=job_details,
    shell:
        STEP


rule controls:
    input:
        samples=f"{PAIR}/samples.parquet",
        scores=scores_under(*(c for c in plan.conditions if c in ("knockout", "random"))),
    output:
        controls=f"{PAIR}/controls.parquet",
    log:
        f"{PAIR_LOG}/controls.log",
    conda:
        ENV
    params:
        settings=settings(
            "controls", "seed", "sites", "positions", "reference_depth", "grouping_depth"
        ),
        job=job_details,
    shell:
        STEP
