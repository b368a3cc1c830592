# Snakemake copies this file elsewhere, so it cannot point to requirements.txt. A test compares them.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - accelerate==1.16.0
      - altair==6.4.0
      - fastexcel==0.22.0
      - httpx2==2.18.4
      - huggingface_hub==2.9.0
      - Jinja2==3.1.6
      - numpy==2.4.6
      - polars==2.2.0
      - PyYAML==6.0.5
      - safetensors==0.8.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - tokenizers==0.23.3
      - torch==2.13.0
      - tqdm==4.70.2
      - transformers==5.27.1
      - vl-convert-python==1.9.0.post1
