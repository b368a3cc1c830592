import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForCausalLM

from tiny import tiny_model
from truthpaths.engine.architectures import check_architecture, context_limit
from truthpaths.engine.load import checked_engine, load_engine
from truthpaths.errors import InputError


@pytest.mark.parametrize("architecture", ["olmo2", "granite", "gpt_neox"])
def test_other_architectures_run_once_they_pass_the_self_check(architecture):
    assert checked_engine(tiny_model(architecture)).depth == 3


def test_an_architecture_with_attention_of_its_own_is_refused_by_name():
    with pytest.raises(InputError, match="'bloom' cannot be studied"):
        checked_engine(tiny_model("bloom"))


def test_a_model_that_mixes_tokens_outside_attention_fails_the_self_check():
    model = tiny_model("olmo2")
    model.model.layers[0].mlp.register_forward_hook(lambda _, __, output: output.cumsum(dim=1))
    with pytest.raises(InputError, match="failed the self-check"):
        checked_engine(model)


@pytest.mark.parametrize(
    ("architecture", "reason"),
    [("mamba", "recurrent"), ("qwen3_next", "linear-attention"), ("t5", "encoder-decoder")],
)
def test_models_that_no_knockout_can_reach_are_refused_by_name(architecture, reason):
    with pytest.raises(InputError, match=f"'{architecture}'.*{reason}"):
        check_architecture(AutoConfig.for_model(architecture))


def test_a_window_that_the_engine_may_not_hear_of_limits_the_context():
    assert context_limit(AutoConfig.for_model("starcoder2", sliding_window=64)) == 64
    assert context_limit(AutoConfig.for_model("mistral", sliding_window=64)) > 64


@pytest.mark.parametrize("stored", [torch.float16, torch.bfloat16])
def test_the_stored_dtype_is_not_the_one_computed_in(tmp_path, stored):
    tiny_model().to(stored).save_pretrained(tmp_path)
    expected = torch.bfloat16 if torch.cuda.is_available() else torch.float32
    assert load_engine(tmp_path).dtype == expected


def test_a_model_that_overflows_the_gpus_is_not_streamed_from_the_host(tmp_path, monkeypatch):
    def spread(folder, device_map, **options):
        assert device_map == "auto"
        model.hf_device_map = {"model.layers.0": 0, "model.layers.1": "cpu"}
        return model, {"missing_keys": []}

    model = tiny_model()
    model.save_pretrained(tmp_path)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (1000, 1000))
    monkeypatch.setattr(AutoModelForCausalLM, "from_pretrained", spread)
    with pytest.raises(InputError, match=r"does not fit.*gpu_gb"):
        load_engine(tmp_path)


def test_missing_weights_are_not_left_random(tmp_path):
    tiny_model().save_pretrained(tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    del weights["model.layers.1.mlp.up_proj.weight"]
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match="lacks 1 of"):
        load_engine(tmp_path)
