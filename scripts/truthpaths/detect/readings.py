"""What the `best` detector reads. Decoding computes all of it anyway."""

from truthpaths.store.tensors import layer_name

SITE = "residual"
POSITIONS = ("prompt_end", "before_exact_answer", "exact_answer", "last_token")
DEPTHS = (0.6, 0.7, 0.9)
# Of the answer's tokens. The detector reads the least; the others are baselines.
LOG_PROBS = ("logprob_mean", "logprob_min", "logprob_max")
LEAST_LOG_PROB = "logprob_min"


def activation_names(depth: int) -> list[str]:
    layers = sorted({round(share * (depth - 1)) for share in DEPTHS})
    return [layer_name(SITE, position, layer) for position in POSITIONS for layer in layers]
