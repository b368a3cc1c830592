# First of all, so that a gated or missing model stops the run before any work is done.
rule pin_model:
    output:
        pin=PIN,
    params:
        settings=settings("download.pin", "pin"),
        job=job_details,
    log:
        "logs/{model}/pin_model.log",
    localrule: True
    priority: 30
    conda:
        ENV
    shell:
        STEP


rule download_weights:
    input:
        pin=PIN,
    output:
        weights=WEIGHTS,
    params:
        settings=settings("download.weights"),
        job=job_details,
    log:
        "logs/{model}/download_weights.log",
    localrule: True
    priority: 10
    conda:
        ENV
    shell:
        STEP


rule refresh_model:
    input:
        pin=PIN,
    output:
        done=temp(touch("results/{model}/refreshed")),
    params:
        settings=settings("download.refresh", "pin"),
        job=job_details,
    log:
        "logs/{model}/refresh_model.log",
    localrule: True
    conda:
        ENV
    shell:
        STEP


rule questions:
    output:
        questions="results/questions/{dataset}.parquet",
    params:
        settings=settings("questions", "source", "seed"),
        job=job_details,
    log:
        "logs/questions/{dataset}.log",
    localrule: True
    priority: 20
    conda:
        ENV
    shell:
        STEP
