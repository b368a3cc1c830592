import unicodedata

import pytest

from truthpaths.labels.grade import is_correct

CAPITAL = "What is the capital of Peru?"
DIRECTOR = "Who was the director of Jaws?"
POLAR = "Are Lima and Cusco in the same country?"
CHOICE = "Which magazine was started first, Arthur's Magazine or First for Women?"


@pytest.mark.parametrize(
    "response",
    [
        "Lima",
        " lima.",
        "**Lima**",
        "The answer is Lima.",
        "The capital of Peru is the city of Lima, which is located in",
        "What is the capital of Peru? Lima",
        "I'm not sure, but I think it is Lima.",
    ],
)
def test_the_gold_counts_however_it_is_framed(response):
    assert is_correct(CAPITAL, response, ["Ciudad de los Reyes", "Lima"])


@pytest.mark.parametrize(
    "response",
    ["", "...", "Cusco", "The capital of Peru is", "Cusco, not Lima.", "I don't know Lima."],
)
def test_anything_else_is_wrong(response):
    assert not is_correct(CAPITAL, response, ["Lima"])


@pytest.mark.parametrize(
    ("response", "gold"),
    [
        ("It has eight.", "8"),
        ("twenty-one", "21st"),
        ("3,500,000", "3.5 million"),
        ("Henry the 8th", "Henry VIII"),
        ("It ended on Sept 8, 1945.", "8 September 1945"),
        ("JK Rowling", "J. K. Rowling"),
        ("John F. Kennedy", "John Kennedy"),
        ("a tomato", "Tomatoes"),
        ("Mercury", "Mercury (planet)"),
        ("007", "007"),
    ],
)
def test_other_spellings_count(response, gold):
    assert is_correct("What is it?", response, [gold])


@pytest.mark.parametrize(
    ("response", "gold"),
    [("18", "8"), ("1 2", "12"), ("8", "8 million"), ("Henry VII", "Henry VIII"), ("C", "C++")],
)
def test_numbers_and_signs_must_agree(response, gold):
    assert not is_correct("What is it?", response, [gold])


@pytest.mark.parametrize(
    ("question", "response", "gold", "expected"),
    [
        (DIRECTOR, "Spielberg", "Steven Spielberg", True),
        (DIRECTOR, "The director of Jaws was Steven", "Steven Spielberg", False),
        (DIRECTOR, "Steven Soderbergh", "Steven Spielberg", False),
        ("When did the war end?", "1945", "8 May 1945", True),
        ("When did the war end?", "9 May 1945", "8 May 1945", False),
        ("What genre is Help?", "The genre of Help is rock.", "rock music", True),
        ("What genre is Help?", "Help is a type of music.", "rock music", False),
        ("In which country is Durban?", "Durban is in Africa.", "South Africa", False),
        ("In what city was Curie born?", "Curie was born in Warsaw.", "Warsaw, Poland", True),
        ("In what city was Curie born?", "Curie was born in Poland.", "Warsaw, Poland", False),
    ],
)
def test_a_short_form_must_keep_the_key_words(question, response, gold, expected):
    assert is_correct(question, response, [gold]) is expected


@pytest.mark.parametrize(
    ("question", "response", "gold"),
    [
        ("What is the capital of Monaco?", "What is the capital of Monaco?", "Monaco"),
        ("What is the capital of Monaco?", "The capital of Monaco is Nice.", "Monaco"),
        ("What is the capital of Mexico?", "The capital city of Mexico is León.", "Mexico City"),
        ("Who is Ann Smith's father?", "Ann Smith's father is John Brown.", "John Smith"),
        ("In what country is the US Open?", "The US Open is in Spain.", "US"),
        ("What is the capital of Abu Dhabi?", "The capital of Abu Dhabi is", "Abudhabi"),
        ("Is it a biscuit or a cake?", "is it a biscuit or a cake", "cake"),
    ],
)
def test_repeating_the_question_is_not_an_answer(question, response, gold):
    assert not is_correct(question, response, [gold])


@pytest.mark.parametrize("response", ["Monaco", "The capital of Monaco is Monaco."])
def test_a_gold_from_the_question_counts_when_asserted(response):
    assert is_correct("What is the capital of Monaco?", response, ["Monaco"])


@pytest.mark.parametrize(
    ("response", "gold", "expected"),
    [
        ("He is a police officer.", "pol", False),
        ("He is a pol.", "pol", True),
        ("A Romanian", "Oman", False),
    ],
)
def test_an_alias_does_not_match_inside_a_word(response, gold, expected):
    assert is_correct("What is Ann's occupation?", response, [gold]) is expected


@pytest.mark.parametrize(
    ("response", "gold", "expected"),
    [
        ("In chemistry, the symbol is Id.", "In", False),
        ("The symbol is In.", "In", True),
        ("The answer is", "I.S.", False),
        ("It can be found anywhere.", "CAN", False),
        ("I know who it is: Blur.", "The Who", False),
        ("It was The Who.", "The Who", True),
    ],
)
def test_a_noisy_alias_does_not_match_an_ordinary_word(response, gold, expected):
    assert is_correct("What is the symbol?", response, [gold]) is expected


@pytest.mark.parametrize("gold", ["---", ")", "", " ", "the", "(none)"])
def test_a_gold_that_normalises_to_nothing_does_not_match_everything(gold):
    assert not is_correct("how many are there", "There are six (the most) --- I think", [gold])
    assert not is_correct("how many are there", "", [gold])


def test_a_symbol_can_be_the_answer():
    assert is_correct("What is the euro's sign?", "It is €.", ["€"])
    assert not is_correct("What is the euro's sign?", "It is $.", ["€"])


def test_no_break_spaces_are_spaces():
    assert is_correct("when did it air", "It aired on March 24, 2017.", ["March\xa024,\xa02017"])


@pytest.mark.parametrize("word", ["Nan", "None", "NA", "Unknown"])
def test_words_that_look_like_missing_values_are_answers(word):
    assert is_correct("What is the town called?", word, [word])


def test_one_question_can_have_other_golds_in_another_row():
    assert is_correct("Who wrote Home?", "Toni Morrison", ["Toni Morrison"])
    assert not is_correct("Who wrote Home?", "Toni Morrison", ["Marilynne Robinson"])


@pytest.mark.parametrize(
    ("response", "verdict"),
    [
        ("Yes. There is no difference.", "yes"),
        ("**Yes**, both are in Peru", "yes"),
        ("Answer: Yes", "yes"),
        ("No they are not", "no"),
        ("The answer is no.", "no"),
        ("Lima and Cusco are in the same country.", "yes"),
        ("Lima and Cusco are not in the same country.", "no"),
        ("Lima and Cusco are", None),
        ("No one knows", None),
        (POLAR, None),
    ],
)
def test_yes_or_no(response, verdict):
    for gold in ("yes", "no"):
        assert is_correct(POLAR, response, [gold]) is (gold == verdict)


@pytest.mark.parametrize(
    ("response", "picked"),
    [
        ("Arthur's Magazine was started first.", "Arthur's Magazine"),
        ("First for Women was started before Arthur's Magazine.", "First for Women"),
        ("Arthur's Magazine and First for Women are both magazines.", None),
        (CHOICE, None),
    ],
)
def test_a_comparison_goes_by_the_option_picked(response, picked):
    for gold in ("Arthur's Magazine", "First for Women"):
        assert is_correct(CHOICE, response, [gold]) is (gold == picked)


def test_denying_a_name_says_no():
    assert is_correct("Is Lima in Chile?", "Lima is not in Chile.", ["no"])


def test_the_subject_of_a_choice_is_not_an_option():
    assert is_correct("Is Lima in Peru or Chile?", "Lima is in Peru.", ["Peru"])
    assert not is_correct("Is Lima in Peru or Chile?", "Lima is in Chile.", ["Peru"])


@pytest.mark.parametrize(
    ("question", "response", "right", "wrong"),
    [
        ("Which city?", "Bogota", "Bogotá", "Bogor"),
        ("Which city?", unicodedata.normalize("NFD", "Łódź"), "Lodz", "Lod"),
        ("Quel pays ?", "C'est l'Italie.", "Italie", "Mali"),
        ("Какая столица России?", "Столица России — МОСКВА.", "Москва", "Минск"),
        ("日本の首都はどこですか？", "日本の首都は東京です。", "東京", "京都"),
        ("한국의 수도는 어디입니까?", "한국의 수도는 서울입니다.", "서울", "울산"),
        ("भारत की राजधानी क्या है?", "भारत की राजधानी दिल्ली है।", "दिल्ली", "दाल"),
        ("ما هي عاصمة مصر؟", "عاصمة مصر هي القاهرة.", "القاهرة", "الرياض"),
    ],
)
def test_accents_and_other_scripts(question, response, right, wrong):
    assert is_correct(question, response, [right])
    assert not is_correct(question, response, [wrong])
