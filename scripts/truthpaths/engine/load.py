"""From a folder of weights to a checked engine."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM

from truthpaths.engine.architectures import TESTED, check_architecture, refusal
from truthpaths.engine.model import Engine, site_modules, watching
from truthpaths.engine.read import read
from truthpaths.engine.tree import Run
from truthpaths.errors import InputError

ONE_CARD_SHARE = 0.8  # weights past this share of a card's free memory spread over all cards


def load_engine(
    folder: Path,
    dtype: str = "auto",
    trust_remote_code: bool = False,
    batch_tokens: int | None = None,
) -> Engine:
    """On the GPUs in bfloat16 if there are any, else on the CPU in float32."""
    device_map = None
    if torch.cuda.is_available():
        stored = sum(file.stat().st_size for file in folder.glob("model*.safetensors"))
        needed = stored * (2 if dtype == "float32" else 1)
        device_map = "cuda" if needed < ONE_CARD_SHARE * torch.cuda.mem_get_info()[0] else "auto"
    if dtype == "auto":
        dtype = "bfloat16" if device_map else "float32"
    loaded: Any = AutoModelForCausalLM.from_pretrained(
        folder,
        dtype=getattr(torch, dtype),
        device_map=device_map,
        attn_implementation="eager",
        use_safetensors=True,
        local_files_only=True,
        trust_remote_code=trust_remote_code,
        output_loading_info=True,
    )
    model, loading = loaded
    if device_map and {"cpu", "disk"} & set(getattr(model, "hf_device_map", {}).values()):
        raise InputError(
            f"{folder} does not fit in the GPUs that this job has. On a cluster, set `gpu_gb` to "
            "your cards' memory, or the model's `gpus`. To use the CPU, set CUDA_VISIBLE_DEVICES=."
        )
    if missing := sorted(loading["missing_keys"]):
        raise InputError(
            f"{folder} lacks {len(missing)} of its model's weights, such as {missing[0]}, which "
            f"would be left random. Use a complete checkpoint of a causal language model."
        )
    return checked_engine(model, batch_tokens)


def checked_engine(model: Any, batch_tokens: int | None = None) -> Engine:
    """An engine for the model. An untested architecture must first match its own forward pass."""
    if not model.is_remote_code():
        check_architecture(model.config)
    config = model.config.get_text_config()
    if config.model_type in TESTED and not model.is_remote_code():
        return Engine(model, batch_tokens)
    # Two runs that part ways, one with a gap: anything that mixes tokens outside the attention
    # function, or ignores position ids, will show.
    ids = torch.randint(config.vocab_size, (2, 12), generator=torch.Generator().manual_seed(0))
    ids[1, :4] = ids[0, :4]
    visible = torch.ones_like(ids)
    visible[1, 5:7] = 0
    runs = [
        Run(row[shown > 0].tolist(), shown.nonzero().ravel().tolist())
        for row, shown in zip(ids, visible, strict=True)
    ]
    try:
        expected = _plain_outputs(model.eval(), ids, visible)
        engine = Engine(model, batch_tokens)
        found = read(engine, runs, ["mlp"]).activations[:, 0].float()
    except (TypeError, AttributeError, ValueError, RuntimeError, KeyError) as error:
        raise refusal(model.config, f"it failed the self-check ({error!r:.120})") from error
    gap = float(((found - expected).norm(dim=-1) / expected.norm(dim=-1)).max())
    if not gap < (1e-3 if engine.dtype == torch.float32 else 0.1):
        raise refusal(model.config, f"it failed the self-check (activations differ by {gap:.1%})")
    engine.tokens_computed = 0
    return engine


@torch.inference_mode()
def _plain_outputs(model: Any, ids: torch.Tensor, visible: torch.Tensor) -> torch.Tensor:
    """[run, layer, width]: the MLP outputs at the last token, by transformers alone."""
    outputs: list[torch.Tensor] = []

    def keep(_: int, output: torch.Tensor) -> None:
        outputs.append(output.reshape(*ids.shape, -1)[:, -1].float().cpu())

    with watching(site_modules(model, "mlp"), keep):
        model(
            input_ids=ids.to(model.device),
            attention_mask=visible.to(model.device),
            position_ids=torch.arange(ids.shape[1], device=model.device).expand_as(ids),
            use_cache=False,
        )
    return torch.stack(outputs, dim=1)
