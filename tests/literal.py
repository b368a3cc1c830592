"""The method as it is stated: eager attention, one sample, one pass for each probed layer.

It shares no code with the engine. Masks are transformers' own, with the knockout added to them.
"""

import sys
from contextlib import ExitStack
from unittest import mock

import torch

SITES = ("mlp", "attention", "residual")


def _layers(model):
    return model.transformer.h if hasattr(model, "transformer") else model.model.layers


def _attention(layer):
    return layer.attn if hasattr(layer, "attn") else layer.self_attn


def edges(length, keys, queries=None):
    """[query, key]: True from each of the keys to the queries after it."""
    chosen = torch.zeros(length, length, dtype=torch.bool)
    for key in keys:
        for query in range(length) if queries is None else queries:
            chosen[query, key] = query > key
    return chosen


def one_pass(model, ids, layer, blocked=(), edit=None):
    """[site, token, width] at `layer`. In layers 0..layer, nothing later attends to `blocked`,
    and `edit(layer, weights)` changes the weights after the softmax."""
    layers = _layers(model)
    source = sys.modules[type(_attention(layers[0])).__module__]
    eager = source.eager_attention_forward

    def intervened(module, query, key, value, attention_mask, **options):
        if module.layer_idx > layer:
            return eager(module, query, key, value, attention_mask, **options)
        closed = edges(len(ids), blocked).to(query.device)
        mask = attention_mask.masked_fill(closed, torch.finfo(query.dtype).min)
        output, weights = eager(module, query, key, value, mask, **options)
        if edit:
            weights = edit(module.layer_idx, weights)
            values = value.repeat_interleave(query.shape[1] // value.shape[1], dim=1)
            output = (weights @ values).transpose(1, 2).contiguous()
        return output, weights

    found = {}
    modules = (layers[layer].mlp, _attention(layers[layer]), layers[layer])
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(source, "eager_attention_forward", intervened))
        for site, module in zip(SITES, modules, strict=True):

            def keep(_module, _inputs, output, site=site):
                found[site] = (output[0] if isinstance(output, tuple) else output)[0]

            stack.enter_context(module.register_forward_hook(keep))
        model(torch.tensor([list(ids)], device=model.device), use_cache=False)
    return torch.stack([found[site] for site in SITES])


def activations(model, ids, blocked=(), zeroed=()):
    """[token, site, layer, width]. `zeroed` is the knockout after the softmax."""
    kept = ~edges(len(ids), zeroed).to(model.device)
    edit = (lambda _, weights: weights * kept) if len(zeroed) else None
    passes = [one_pass(model, ids, k, blocked, edit) for k in range(len(_layers(model)))]
    return torch.stack(passes).permute(2, 1, 0, 3).cpu()


def log_probs(model, ids):
    """Of each token after the first."""
    table = model(torch.tensor([list(ids)], device=model.device)).logits[0].log_softmax(-1)
    return table[range(len(ids) - 1), list(ids[1:])].cpu()


def greedy(model, prompt, max_new_tokens, stops):
    answer = []
    while len(answer) < max_new_tokens and not (answer and stops(answer[-1])):
        ids = torch.tensor([[*prompt, *answer]], device=model.device)
        answer.append(int(model(ids, use_cache=False).logits[0, -1].argmax()))
    return answer


def assert_close(found, expected):
    """The float32 tolerance that the docs state."""
    torch.testing.assert_close(torch.as_tensor(found), expected, rtol=1e-4, atol=1e-4)


def assert_decoded(result, model, asked, max_new_tokens, stops):
    """The answers are greedy, and each kept activation is that of its position."""
    for index, prompt in enumerate(asked):
        answer = result.answers[index]
        assert answer == greedy(model, prompt, max_new_tokens, stops)
        ids = prompt + answer[: len(answer) - stops(answer[-1])]
        expected = activations(model, ids)
        for position in range(len(prompt) - 1, len(ids)):
            assert_close(result.kept[index, position], expected[position])
