"""Tiny random-weight models of real architectures."""

import torch
from transformers import AutoConfig, AutoModelForCausalLM

VOCABULARY = 96
WINDOW = 5  # shorter than any prompt in the tests

_SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
}
_ALTERNATING = {
    "sliding_window": WINDOW,
    "layer_types": ["sliding_attention", "full_attention", "sliding_attention"],
}
_LLAMA_3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500000.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 16,
}
ARCHITECTURES = {
    "llama": _SHAPE | {"rope_parameters": _LLAMA_3_ROPE},
    "mistral": _SHAPE | {"sliding_window": WINDOW},
    "qwen2": _SHAPE | _ALTERNATING | {"use_sliding_window": True},
    "qwen3": _SHAPE | _ALTERNATING | {"use_sliding_window": True},
    "qwen3_moe": _SHAPE
    | {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
    | {"use_sliding_window": True, "sliding_window": WINDOW},
    "gemma2": _SHAPE | _ALTERNATING | {"attn_logit_softcapping": 2.0, "query_pre_attn_scalar": 6},
    "gemma3_text": _SHAPE | _ALTERNATING | {"query_pre_attn_scalar": 6},
    "phi3": _SHAPE | {"sliding_window": WINDOW},
    "gpt2": {"n_embd": 32, "n_layer": 3, "n_head": 4},
}


def tiny_model(architecture="llama", seed=0, **overrides):
    """The same weights on every call. They are large, so that attention is far from uniform."""
    settings = {
        "vocab_size": VOCABULARY,
        "initializer_range": 0.2,
        "bos_token_id": 0,
        "eos_token_id": 1,
        "pad_token_id": None,
        **ARCHITECTURES.get(architecture, _SHAPE),
        **overrides,
    }
    torch.manual_seed(seed)
    config = AutoConfig.for_model(architecture, **settings)
    model = AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    return model.eval().requires_grad_(False)
