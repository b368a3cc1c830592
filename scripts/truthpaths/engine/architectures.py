"""What a model's config says about whether, and how far, the engine can run it."""

from typing import Any

from truthpaths.errors import InputError

# Tested against the literal reference. Any other architecture must pass the self-check.
TESTED = frozenset(
    {"llama", "mistral", "qwen2", "qwen3", "qwen3_moe", "gemma2", "gemma3_text", "phi3", "gpt2"}
)
ATTENTION_LAYERS = frozenset({"full_attention", "sliding_attention", "chunked_attention"})


def refusal(config: Any, reason: str) -> InputError:
    return InputError(
        f"The architecture '{config.model_type}' cannot be studied: {reason}. "
        f"Choose a decoder with softmax attention in every layer, such as Llama or Qwen3."
    )


def check_architecture(config: Any) -> None:
    """Refuse what the config alone rules out, before any weights are fetched."""
    from transformers import MODEL_FOR_CAUSAL_LM_MAPPING

    if config.is_encoder_decoder:
        raise refusal(config, "it is an encoder-decoder model")
    if type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
        raise refusal(config, "it is not a causal language model")
    text = config.get_text_config()
    if text.model_type in TESTED:
        return
    other_layers = set(getattr(text, "layer_types", None) or ()) - ATTENTION_LAYERS
    if other_layers or not hasattr(text, "num_attention_heads"):
        raise refusal(
            config, "its recurrent or linear-attention layers carry the question past any knockout"
        )


def context_limit(config: Any) -> int | None:
    """The most tokens in one sequence for which the engine gives the model's own results."""
    text = config.get_text_config()
    limits = [getattr(text, "max_position_embeddings", None)]
    rope = getattr(text, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        # Past this, one long sequence would switch the frequencies of its whole batch.
        limits.append(rope["original_max_position_embeddings"])
    if text.model_type not in TESTED:
        # A window that lives only in transformers' mask is one that the engine never hears of.
        limits += [getattr(text, name, None) for name in ("sliding_window", "attention_chunk_size")]
    return min(filter(None, limits), default=None)
