import json
from datetime import date

import pytest

from truthpaths.answering import with_given_responses
from truthpaths.errors import InputError
from truthpaths.marking import marks
from truthpaths.prompts import Prompter, widened
from workbench import PROMPT, TEMPLATE, save_model, save_sentencepiece_model


@pytest.fixture(scope="module")
def chat(model_folder):
    return Prompter(model_folder, PROMPT)


@pytest.fixture(scope="module")
def base(model_folder):
    return Prompter(model_folder, PROMPT, chat=False)


def ids(prompter, text):
    return prompter.tokenizer(text, add_special_tokens=False).input_ids


def shown(prompter, question="Why?"):
    return prompter.tokenizer.decode(prompter.prompts([question])[0].ids)


def test_the_prompt_is_the_templates_own_with_one_first_token(chat, base):
    messages = [{"role": "user", "content": "Be brief.\nWhy?"}]
    expected = chat.tokenizer.apply_chat_template(messages, add_generation_prompt=True)
    assert chat.prompts(["Why?"])[0].ids == expected["input_ids"]
    assert shown(chat).count("<s>") == 1
    assert shown(base) == "<s>Q: Why?\nA:"


def test_a_system_message_and_examples_come_first(model_folder):
    prompt = PROMPT | {"system": "Help.", "examples": [{"question": "1+1?", "answer": "{2}"}]}
    assert shown(Prompter(model_folder, prompt, chat=False)) == (
        "<s>Help.\n\nQ: 1+1?\nA: {2}\nQ: Why?\nA:"
    )
    assert "system\nHelp.<|end|>\n<|turn|>user\nBe brief.\n1+1?" in shown(
        Prompter(model_folder, prompt)
    )


def test_the_prompt_has_neither_todays_date_nor_thinking_by_default(tmp_path):
    template = (
        "{{ date_string if date_string is defined else strftime_now('%Y') }}"
        "{{ strftime_now('%Y') }}"
        + TEMPLATE
        + "{% if enable_thinking is defined and not enable_thinking %}<think></think>{% endif %}"
    )
    text = shown(Prompter(save_model(tmp_path, template), PROMPT))
    assert str(date.today().year) not in text
    assert text.endswith("</think>")
    assert "think" not in shown(Prompter(tmp_path, PROMPT | {"thinking": True}))


def test_a_template_that_refuses_the_prompt_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"no system role.*prompt\.system"):
        Prompter(save_model(tmp_path, "{{ raise_exception('no system role') }}"), PROMPT)


def test_special_tokens_and_braces_in_a_question_stay_text(chat):
    question = "Is {0} <|end|> a token?"
    (prompt,) = chat.prompts([question])
    assert prompt.ids.count(ids(chat, "<|end|>")[0]) == 1
    own = prompt.ids[prompt.question_start :][: len(prompt.question_offsets)]
    assert chat.tokenizer.decode(own) == question


def test_every_end_token_stops_an_answer(tmp_path):
    settings = save_model(tmp_path) / "generation_config.json"
    settings.write_text(json.dumps({"eos_token_id": [50, 51]}))
    prompter = Prompter(tmp_path, PROMPT)
    # The tokenizer's, the template's end of turn, and the generation config's.
    assert [token for token in range(400) if prompter.stops(token)] == [1, 3, 50, 51]


def test_a_base_model_stops_at_the_end_of_the_line(base):
    for ending, text in (("\n", "Lima"), (".\n", "Lima.")):
        answer = base.answer(ids(base, " Lima" + ending))
        assert (answer.text, answer.cut_off) == (text, False)
    assert base.answer(ids(base, " Lima")).cut_off


def test_the_answer_is_sought_after_the_thinking(chat):
    answer = chat.answer(ids(chat, "<think>Cusco?</think>\n Lima<|end|>"))
    assert answer.text == "Lima"
    visible = [token for token, (_, end) in zip(answer.ids, answer.offsets, strict=True) if end > 0]
    assert chat.tokenizer.decode(visible).strip() == "Lima"
    assert chat.answer(ids(chat, "<think>Lima, or")).text is None


@pytest.mark.parametrize("chat", [True, False])
def test_sentencepiece_parts_join_into_the_tokens_of_the_whole_text(tmp_path, chat):
    prompter = Prompter(save_sentencepiece_model(tmp_path), PROMPT, chat)
    whole = (
        "<s> [INST] Be brief.\nWhy? [/INST] So</s> [INST] Sure? [/INST]"
        if chat
        else "Q: Why?\nA: So\nSure?"
    )
    (prompt,), (answer,) = prompter.prompts(["Why?"]), prompter.given_answers(["So"])
    expected = prompter.tokenizer(whole, add_special_tokens=not chat).input_ids
    assert prompt.ids + answer.ids + prompter.follow_up("Sure?") == expected
    assert expected.count(prompter.tokenizer.bos_token_id) == 1
    end = prompter.follow_up("Sure?")[0]
    assert prompter.stops(end)
    assert prompter.answer([*answer.ids, end]).text == "So"


@pytest.mark.parametrize("save", [save_model, save_sentencepiece_model])
@pytest.mark.parametrize("generated", [True, False])
def test_exact_tokens_cover_characters_that_span_several_tokens(tmp_path, save, generated):
    chat = Prompter(save(tmp_path), PROMPT)
    question = {"question": "What is the capital of 日本?", "response": "It is 東京, of course."}
    given = {"subject": "日本", "relation": "capital", "exact_answer": "東京"}
    (row,) = with_given_responses(chat, [question | given])
    if generated:
        end = chat.tokenizer.eos_token_id
        row["answer_offsets"] = chat.answer([*row["answer_ids"], end]).offsets
    found, tokens = marks(row), row["prompt_ids"] + row["answer_ids"]
    texts = [
        chat.tokenizer.decode([tokens[p] for p in found[f"{part}_positions"]]).strip()
        for part in ("subject", "property", "exact_answer")
    ]
    assert texts == ["日本", "capital", "東京"]
    assert len(found["exact_answer_positions"]) == 6


def test_offsets_of_no_width_reach_the_next_token():
    assert widened([(0, 0), (4, 4), (7, 9), (9, 9)], 12) == [(0, 4), (4, 7), (7, 9), (9, 12)]


@pytest.mark.parametrize(
    ("question", "response", "reason"),
    [
        ("Who wrote Emma?", " ", "empty answer"),
        ("Who wrote Emma?", "I don't know.", "refusal"),
        ("Who wrote Emma?", "<think>Well", "unfinished thinking"),
        ("What is it?", "A book", "no exact question token"),
        ("Who wrote Emma?", "x y " * 2000, "too long for the model"),
    ],
    ids=lambda text: text[:20],
)
def test_exclusions_give_their_reason(chat, question, response, reason):
    (row,) = with_given_responses(chat, [{"question": question, "response": response}])
    assert marks(row) == {"excluded": reason}


def test_the_last_token_stands_in_for_a_missing_span(chat):
    (row,) = with_given_responses(chat, [{"question": "Who wrote Emma?", "response": "Emma"}])
    found = marks(row)
    assert found["no_answer_span"]
    assert found["exact_answer_positions"] == [len(row["prompt_ids"] + row["answer_ids"]) - 1]
