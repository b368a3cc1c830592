"""Runs token ids through a transformers model. Knows nothing of data sets, Snakemake or charts."""
