import pytest

from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import conditions, own_words
from seamline.processor.facts.values import values
from seamline.processor.facts.words import ends_as_a_question


def holds(text, spelled):
    (value,) = values(spelled)
    return Holdings([text]).holds(value)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("$1,250.00", "1250 USD"),
        ("1.250,50 €", "EUR 1250.5"),
        ("1 250,50 €", "€1,250.50"),
        ("CHF 1'250", "1250 CHF"),
        ("₹1,25,000", "125000 INR"),
        ("$1.2M", "$1,200,000"),
        ("2.5 kg", "2500 g"),
        ("90 minutes", "1.5 hours"),
        ("3 July 2027", "2027-07-03"),
        ("July 3rd, 2027", "03.07.2027"),
        ("3 juillet 2027", "3 de julio de 2027"),
        ("2027年7月3日", "2027-07-03"),
        ("7pm", "19:00"),
        ("hd-448192", "HD-448192"),
    ],
)
def test_two_spellings_are_one_value(one, other):
    assert holds(one, other)
    assert holds(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("$1,250.00", "$125.00"),
        ("€900", "$900"),
        ("25 mg", "25 mcg"),
        ("3 July 2027", "3 July 2028"),
        ("7am", "19:00"),
        ("HD-448192", "HD-448912"),
    ],
)
def test_two_values_differ(one, other):
    assert not holds(one, other)
    assert not holds(other, one)


def test_a_value_is_found_in_text_without_spaces():
    assert holds("请把订单HD-448192退款1250元。", "HD-448192")
    assert holds("请把订单HD-448192退款1250元。", "1250")


def test_a_rounded_number_matches_at_the_precision_shown():
    assert holds("The mean is 41.267.", "41.3")
    assert not holds("The mean is 41.267.", "41.5")


@pytest.mark.parametrize(
    "sentence",
    ["Do not ring the bell.", "Il faut livrer avant midi.", "Bitte keine Nüsse.", "请不要放花生。"],
)
def test_a_condition_is_found_in_several_languages(sentence):
    assert [each.text for each in conditions(sentence)] == [sentence]


@pytest.mark.parametrize(
    "sentence", ["No signal since Monday.", "Don't worry about it.", "It says:\n> You must pay today."]
)
def test_a_complaint_small_talk_or_a_quotation_is_no_condition(sentence):
    assert conditions(sentence) == []


@pytest.mark.parametrize(
    ("text", "amount", "unit"),
    [
        ("0.1 M NaCl", 0.1, ""),
        ("2 M users", 2e6, ""),
        ("180℃", 180, "°C"),
        ("30日以内", 30, "day"),
        ("15日に", 15, ""),
    ],
)
def test_a_sign_after_a_number_is_read_by_what_follows(text, amount, unit):
    assert (values(text)[0].amounts[0], values(text)[0].unit) == (amount, unit)


def test_a_name_that_fills_its_field_keeps_its_first_word():
    assert values('{"venue": "Capela São Roque"}')[0].text == "Capela São Roque"


@pytest.mark.parametrize("text", ["Which day?", "**Which day?**\n", "哪一天？", "أي يوم؟"])
def test_a_question_ends_as_one_in_any_script_or_emphasis(text):
    assert ends_as_a_question(text)
    assert not ends_as_a_question(f"{text} Friday.")


def test_a_pasted_log_is_not_the_users_words():
    log = "06:02 left the depot\n09:15 (no data)\n"
    assert own_words(f"The portal shows\n{log}It must come today.").split() == (
        "The portal shows It must come today.".split()
    )
    assert own_words("09:15 suits me, but no phone calls.") == "09:15 suits me, but no phone calls."
