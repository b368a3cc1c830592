# First of all, so that a gated or missing model is named before any work is done.
rule pin_model:
    output:
        pin=PIN,
    log:
        "logs/{model}/pin_model.log",
    priority: 30
    localrule: True
    conda:
        ENV
    params:
        settings=settings("download.pin", "pin"),
        job=job_details,
    shell:
        STEP


rule download_weights:
    input:
        pin=PIN,
    output:
        weights=WEIGHTS,
    log:
        "logs/{model}/download_weights.log",
    priority: 10
    localrule: True
    conda:
        ENV
    params:
        settings=settings("download.weights"),
        job=job_details,
    shell:
        STEP


rule refresh_model:
    input:
        pin=PIN,
    output:
        done=temp(touch("results/{model}/refreshed")),
    log:
        "logs/{model}/refresh_model.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings("download.refresh", "pin"),
        job=job_details,
    shell:
        STEP


rule questions:
    output:
        questions="results/questions/{dataset}.parquet",
    log:
        "logs/questions/{dataset}.log",
    priority: 20
    localrule: True
    conda:
        ENV
    params:
        settings=settings("questions", "source", "seed"),
        job=job_details,
    shell:
        STEP
