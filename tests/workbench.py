"""A tiny model with a tokenizer and questions, for tests that need text."""

import csv
import json
import random
from string import ascii_letters

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import LlamaTokenizer, PreTrainedTokenizerFast

from tiny import tiny_model

SPECIAL = ["<s>", "</s>", "<|turn|>", "<|end|>"]
TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}<|turn|>{{ m.role }}\n{{ m.content }}<|end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
)
PROMPT = {
    "chat": "Be brief.\n{question}",
    "base": "Q: {question}\nA:",
    "system": None,
    "examples": [],
    "thinking": False,
}
_SYLLABLES = ["ka", "lo", "mi", "ru", "sen", "ta", "vo", "zu"]
RELATIONS = ["capital", "river", "anthem"]


def name(chance):
    return "".join(chance.choices(_SYLLABLES, k=4)).title()


def questions(count, seed=0):
    chance = random.Random(seed)
    made = [(name(chance), chance.choice(RELATIONS)) for _ in range(count)]
    return [
        {"id": f"q{i}", "question": f"What is the {relation} of {subject}?", "subject": subject}
        | {"relation": relation, "popularity": chance.randint(1, 999), "answers": [name(chance)]}
        for i, (subject, relation) in enumerate(made)
    ]


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for row in rows:
            writer.writerow(
                {k: json.dumps(v) if isinstance(v, list) else v for k, v in row.items()}
            )


def save_sentencepiece_model(folder):
    """Mistral's kind: a text opens with a space, and rare characters fall back to their bytes."""
    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    pieces += ["▁", *map(chr, range(33, 127))]
    merges = [("▁", letter) for letter in ascii_letters]
    vocabulary = {piece: id_ for id_, piece in enumerate([*pieces, *map("".join, merges)])}
    template = (
        "{{ bos_token }}{% for m in messages %}{% if m.role == 'user' %} [INST] {{ m.content }} "
        "[/INST]{% else %} {{ m.content }}{{ eos_token }}{% endif %}{% endfor %}"
    )
    tokenizer = LlamaTokenizer(vocabulary, merges, add_bos_token=True, chat_template=template)
    tokenizer.save_pretrained(folder)
    tiny_model(vocab_size=len(tokenizer), eos_token_id=2).save_pretrained(folder)
    return folder


def save_model(folder, template=TEMPLATE, seed=0, **config):
    """Like real ones, its tokenizer adds a first token by itself and has no pad token."""
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    text = [row["question"] for row in questions(200)] + ["user assistant Yes No.\n"] * 99
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=400, special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    core.train_from_iterator(text, trainer)
    core.add_tokens(["<think>", "</think>", ".\n"])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=core, bos_token="<s>", eos_token="</s>", chat_template=template
    )
    tokenizer.save_pretrained(folder)
    tiny_model(seed=seed, vocab_size=len(tokenizer), **config).save_pretrained(folder)
    return folder
