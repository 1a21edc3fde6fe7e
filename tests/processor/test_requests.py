from tests.support.story import Story, hops, reports, text


def chat():
    return Story(conversation="chat-1")


def test_a_user_who_repeats_a_word_opens_a_new_request():
    told, history = [], []
    for town in ("Ayr", "Bath", "Cork", "Derry", "Ely"):
        history += [text("user", "next")]
        guide = chat().agent("guide", *history)
        guide.delegate("atlas", "One more town.").say("Here is one.")
        told.append(guide.say(f"The next stop is {town}."))
        history += [text("assistant", guide.answer)]
    assert not [each for report in reports(*told) for each in report.findings if each.kind == "loop"]


def test_a_transfer_is_taken_up_after_the_user_has_spoken_again():
    asked, brief = "Send me a kettle.", "Post one kettle to 4 Mill Lane."
    first = chat().agent("desk", asked).tool("transfer_to_packer", {"reason": brief}, "Transferred.")
    second = chat().agent("desk", *first.messages, "Is it a blue one?").say("It is.")
    packer = chat().agent("packer", brief).say("It is in the post.")
    assert hops(first, second, packer) == [("desk", "packer", "transfer")]
