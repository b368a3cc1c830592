import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
sys.path.insert(0, str(Path(workflow.basedir, "scripts")))


configfile: Path(workflow.basedir, "config.yaml")


include: "rules/common.smk"
include: "rules/download.smk"
include: "rules/answers.smk"
include: "rules/activations.smk"
