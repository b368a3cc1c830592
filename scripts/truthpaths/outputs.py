"""The names of the tables that cover a whole run, and of the charts that are drawn from them."""

FORMATS = ("svg", "png", "pdf", "html")
STUDY = ("patching", "answer_only", "saliency", "knowledge_boundary", "self_awareness")
DETECT = ("detection", "transfer")
OPTIONAL = {"study": STUDY, "detect": DETECT}  # by the target that makes them
TABLE_OF_CHART = {"delta_p": "delta_p", "controls": "controls", "auroc_map": "controls"} | {
    name: name for name in (*STUDY, *DETECT)
}
