rule fit_probes:
    input:
        samples=PAIR + "/samples.parquet",
        clean=in_shards("clean.safetensors"),
    output:
        probes=PAIR + "/probes.safetensors",
        timing=PAIR + "/timings/probe.json",
    params:
        settings=settings("probes.fit", "probe", "seed"),
        job=job_details,
    log:
        PAIR_LOG + "/fit_probes.log",
    threads: STATISTICS_THREADS
    conda:
        ENV
    shell:
        STEP


rule apply_probes:
    input:
        samples=PAIR + "/samples.parquet",
        probes=PAIR + "/probes.safetensors",
        clean=in_shards("clean.safetensors"),
        changed=in_shards("{condition}.safetensors"),
    output:
        scores=PAIR + "/scores/{condition}.parquet",
    params:
        settings=settings("probes.score", "sites", "positions"),
        job=job_details,
    log:
        PAIR_LOG + "/apply_probes_{condition}.log",
    conda:
        ENV
    shell:
        STEP


rule delta_p:
    input:
        samples=PAIR + "/samples.parquet",
        scores=scores_under(*plan.conditions),
    output:
        delta_p=PAIR + "/delta_p.parquet",
        curves=PAIR + "/curves.parquet",
    params:
        settings=settings("delta_p", "seed"),
        job=job_details,
    log:
        PAIR_LOG + "/delta_p.log",
    conda:
        ENV
    shell:
        STEP


rule controls:
    input:
        samples=PAIR + "/samples.parquet",
        scores=scores_under(*(c for c in plan.conditions if c in ("knockout", "random"))),
    output:
        controls=PAIR + "/controls.parquet",
    params:
        settings=settings("controls", "seed", "sites", "positions", "reference_depth", "grouping_depth"),
        job=job_details,
    log:
        PAIR_LOG + "/controls.log",
    conda:
        ENV
    shell:
        STEP
