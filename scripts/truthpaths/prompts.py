"""Between text and tokens: a model's prompt, where its answers end, and who holds which letters."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from os.path import commonprefix
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from transformers import AutoConfig, AutoTokenizer, GenerationConfig

from truthpaths.engine.architectures import context_limit
from truthpaths.errors import InputError

Offsets = list[tuple[int, int]]  # for each token, its characters in some text

THINKING, END_OF_THINKING = "<think>", "</think>"
FIXED_DATE = date(2024, 7, 26)  # some templates would otherwise print today's
_TODAY = re.compile(r"""strftime_now\(("[^"]*"|'[^']*')\)""")
_QUESTION, _ANSWER = "\ue000question\ue000", "\ue000answer\ue000"  # in no real template


@dataclass(frozen=True)
class Prompt:
    ids: list[int]
    question_start: int  # the position of the question's first token
    question_offsets: Offsets


@dataclass(frozen=True)
class Answer:
    ids: list[int]  # thinking included, the end token not
    text: str | None  # what follows the thinking, or None if that never ended
    offsets: Offsets  # tokens outside the text lie before 0 or after its end
    cut_off: bool = False


class Prompter:
    """`prompt` is the config's mapping. `chat` defaults to whether there is a chat template."""

    def __init__(
        self,
        folder: Path,
        prompt: Mapping[str, Any],
        chat: bool | None = None,
        trust_remote_code: bool = False,
    ) -> None:
        options = {"local_files_only": True, "trust_remote_code": trust_remote_code}
        self.tokenizer: Any = AutoTokenizer.from_pretrained(folder, **options)
        config = AutoConfig.from_pretrained(folder, **options)
        self._limit = context_limit(config)
        self.chat = bool(self.tokenizer.chat_template) if chat is None else chat
        if self.chat and not self.tokenizer.chat_template:
            raise InputError("This model has no chat template. Remove `chat: true` from its entry.")
        self._prompt = prompt
        self._before, self._after = self._render().split(_QUESTION)
        # A chat template writes its own first token. Letting the tokenizer add one would make two.
        first = self.tokenizer("a").input_ids[:1]
        self._opening = first if not self.chat and first == [self.tokenizer.bos_token_id] else []
        added = self.tokenizer.added_tokens_decoder
        self._special = {id_: token.content for id_, token in added.items() if token.special}
        self._special_text = re.compile("|".join(map(re.escape, self._special.values())) or "$^")

        sources = [self.tokenizer, config.get_text_config()]
        if (folder / "generation_config.json").exists():
            sources.append(GenerationConfig.from_pretrained(folder))
        self._ends: set[int | None] = set(self.follow_up("?")[:1] & self._special.keys())
        for ids in (getattr(source, "eos_token_id", None) for source in sources):
            self._ends.update(ids if isinstance(ids, list) else [ids])
        self.stops = cache(self._stops)

    def _render(self, follow_up: str | None = None) -> str:
        template = self._prompt["chat" if self.chat else "base"]
        turns = [(example["question"], example["answer"]) for example in self._prompt["examples"]]
        turns.append((_QUESTION, _ANSWER))
        messages = [("system", self._prompt["system"])] if self._prompt["system"] else []
        for question, answer in turns:
            messages += [("user", template.replace("{question}", question)), ("assistant", answer)]
        messages = [*messages, ("user", follow_up)] if follow_up else messages[:-1]
        if not self.chat:
            layout = {"system": "{}\n\n", "user": "{}", "assistant": " {}\n"}
            return "".join(layout[role].format(text) for role, text in messages)
        try:
            return self.tokenizer.apply_chat_template(
                [{"role": role, "content": text} for role, text in messages],
                chat_template=_TODAY.sub(
                    lambda call: FIXED_DATE.strftime(call[1]), self.tokenizer.get_chat_template()
                ),
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=self._prompt["thinking"],
                date_string=FIXED_DATE.strftime("%d %b %Y"),
            )
        except TemplateError as error:
            raise InputError(
                f"The model's chat template refuses the prompt ({error}). If it takes no system "
                "message, move `prompt.system` into `prompt.chat`."
            ) from error

    def _encode(
        self, texts: Sequence[str], literal: bool = False
    ) -> list[tuple[list[int], Offsets]]:
        """With `literal`, the name of a special token is text like any other."""
        if not texts:
            return []
        encoded = self.tokenizer(
            list(texts),
            add_special_tokens=False,
            split_special_tokens=literal,
            return_offsets_mapping=True,
            return_attention_mask=False,
            verbose=False,
        )
        offsets = map(widened, encoded.offset_mapping, map(len, texts))
        return list(zip(encoded.input_ids, offsets, strict=True))

    def fits(self, tokens: int) -> bool:
        return self._limit is None or tokens <= self._limit

    def prompts(self, questions: Sequence[str]) -> list[Prompt]:
        shift, prompts = len(self._before), []
        encoded = self._encode([self._before + question + self._after for question in questions])
        for question, (ids, offsets) in zip(questions, encoded, strict=True):
            if self._special_text.search(question):
                (before, _), (after, _) = self._encode([self._before, self._after])
                ((own, offsets),) = self._encode([question], literal=True)
                ids, first = before + own + after, len(before)
            else:
                first = bisect_left(offsets, True, key=lambda span: span[1] > shift)
                last = bisect_left(offsets, shift + len(question), key=lambda span: span[0])
                offsets = [(start - shift, end - shift) for start, end in offsets[first:last]]
            prompts.append(Prompt(self._opening + ids, len(self._opening) + first, offsets))
        return prompts

    @cached_property
    def empty_prompt(self) -> list[int]:
        return self.prompts([""])[0].ids

    def follow_up(self, request: str) -> list[int]:
        """The tokens that close an answer and put another request."""
        # After a word, since SentencePiece would open a text of its own with a space.
        (word, _), (ids, _) = self._encode(["a", "a" + self._render(request).split(_ANSWER)[1]])
        return ids[len(word) :]

    def given_answers(self, responses: Sequence[str]) -> list[Answer]:
        """Tokens for responses that the model did not generate here."""
        gap = "" if self.chat or self._after[-1:].isspace() else " "
        texts = [gap + response.strip() for response in responses]
        return [
            _after_thinking(ids, text, offsets, thinking=False)
            for text, (ids, offsets) in zip(texts, self._encode(texts, literal=True), strict=True)
        ]

    def _decode(self, ids: Sequence[int]) -> str:
        return self.tokenizer.backend_tokenizer.decode(ids, skip_special_tokens=False)

    def _stops(self, token: int) -> bool:
        return token in self._ends or (not self.chat and "\n" in self._decode([token]))

    def answer(self, generated: list[int]) -> Answer:
        """Read generated tokens, which end with a stop token unless they were cut off."""
        last, ids = generated[-1], generated
        if last in self._ends or (self.stops(last) and not self._decode([last]).split("\n")[0]):
            ids = generated[:-1]
        text = self._decode(ids)
        thought = 0
        if END_OF_THINKING in text:
            thought = bisect_left(
                range(len(ids)), True, key=lambda n: END_OF_THINKING in self._decode(ids[:n])
            )
        offsets, start = [(0, 0)] * thought, len(self._decode(ids[:thought]))
        for count in range(thought + 1, len(ids) + 1):
            so_far = self._decode(ids[:count])
            whole = len(so_far) if text.startswith(so_far) else len(commonprefix([so_far, text]))
            # A token that holds a part of a character shares it with the tokens after it.
            offsets.append((start, whole + (whole < len(so_far))))
            start = whole
        line = text if self.chat else text.split("\n")[0]
        opened = self._after.rstrip().endswith(THINKING)
        return _after_thinking(ids, line, offsets, opened, cut_off=not self.stops(last))


def widened(offsets: Offsets, length: int) -> Offsets:
    """Let each token reach to the next, since some tokenizers report no width for whole words."""
    following = [start for start, _ in offsets[1:]] + [length]
    return [(a, b if b > a else c) for (a, b), c in zip(offsets, following, strict=False)]


def _after_thinking(
    ids: list[int], text: str, offsets: Offsets, thinking: bool, cut_off: bool = False
) -> Answer:
    _, ended, rest = text.partition(END_OF_THINKING)
    if not ended and (thinking or text.lstrip().startswith(THINKING)):
        return Answer(ids, None, [], cut_off)
    visible = (rest if ended else text).lstrip()
    shift = len(text) - len(visible)
    return Answer(ids, visible.rstrip(), [(a - shift, b - shift) for a, b in offsets], cut_off)
