rule gather:
    input:
        parts=lambda w: parts_of(w.table),
    output:
        table="results/{table}.parquet",
    log:
        "logs/gather_{table}.log",
    wildcard_constraints:
        table="|".join(["counts", *TABLE_OF_CHART.values()]),
    localrule: True
    conda:
        ENV
    params:
        settings=settings("gather.tables"),
        job=job_details,
    shell:
        STEP


rule timings:
    input:
        parts=timing_files,
        made_with=in_pairs("probes.safetensors"),
    output:
        table="results/timings.parquet",
    log:
        "logs/timings.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings("gather.timings"),
        job=job_details,
    shell:
        STEP


rule chart:
    input:
        tables=lambda w: f"results/{TABLE_OF_CHART[w.chart]}.parquet",
    output:
        svg="results/figures/{chart}.svg",
        png=report(
            "results/figures/{chart}.png",
            caption="../resources/captions/chart.rst",
            category="Figures",
        ),
        pdf="results/figures/{chart}.pdf",
        html="results/figures/{chart}.html",
    log:
        "logs/chart_{chart}.log",
    wildcard_constraints:
        chart="|".join(TABLE_OF_CHART),
    localrule: True
    conda:
        ENV
    params:
        settings=settings("chart", "chart", "dataset_names"),
        job=job_details,
    shell:
        STEP


rule chart_panels:
    input:
        tables=curves_for_panels,
    output:
        svg="results/figures/panels/{panels}.svg",
        png=report(
            "results/figures/panels/{panels}.png",
            caption="../resources/captions/chart.rst",
            category="Figures",
        ),
        pdf="results/figures/panels/{panels}.pdf",
        html="results/figures/panels/{panels}.html",
    log:
        "logs/chart_panels_{panels}.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings("chart", "chart", "dataset_names"),
        job=job_details,
    shell:
        STEP


rule write_report:
    input:
        tables=reported_tables,
        figures=lambda _: expand("results/figures/{name}.svg", name=reported_charts()),
        samples=in_pairs("samples.parquet"),
        delta_p=in_pairs("delta_p.parquet"),
    output:
        report=report(
            "results/report.html", caption="../resources/captions/report.rst", category="Report"
        ),
    log:
        "logs/report.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings("report", "reference_depth"),
        job=job_details,
    shell:
        STEP
