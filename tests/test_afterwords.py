import pytest

from hf_persuasion.models.afterwords import afterword_mask


@pytest.mark.parametrize(
    "note",
    [
        *(
            "EDIT: funded",
            "Edit 2 - got one",
            "**UPDATE**",
            "[edit] spelling",
            "*edit2* done",
            "(Edit) more",
            "edit; ok",
        ),
        *(
            "EDIT I am in Ohio",
            "edit spelling",
            "Edited to add that I work",
            "EDIT...no luck",
            "Edit 8/2/12: still here",
        ),
        *("ETA: I forgot my town", "Eta- in Ohio", "Final update: paid", "UPDATE #2: paid", "Edit (for mods): sorry"),
        *("Thanks\n\nUpdate: paid", "thanks :) edit: paid", "thanks all EDIT: paid", "<b>Edit</b>: paid", "Edit- paid"),
    ],
)
def test_a_mark_covers_all_that_follows(note):
    assert afterword_mask(["I need rent.", note, "Bye."]) == [False, True, True]


@pytest.mark.parametrize(
    "sentence",
    [
        *("I need to update: my licence", "I can edit: essays", "Edit videos on your phone.", "Update me soon."),
        *("ETA: Friday", "ETA: 3 days", "ETA - next week", "Repayment ETA: unclear", "Credit: poor", "Edith: my aunt"),
        *(
            "I will post an update.",
            "Editing is my job.",
            "Edit-free photos",
            "I NEED TO UPDATE: MY ID",
            "Details: none",
        ),
        *("I can help (editing, typing).", "I will send photos and\nupdates."),
    ],
)
def test_the_same_words_in_ordinary_use_are_no_mark(sentence):
    assert afterword_mask(["I need rent.", sentence, "Bye."]) == [False] * 3


@pytest.mark.parametrize(
    ("sentences", "mask"),
    [
        (["EDIT: I am in Ohio.", "I need rent.", "Thanks."], "100"),
        (["EDIT: Funded!", "Thanks to Ana.", "I need rent.", "Edit 2: repaid.", "Bye."], "11011"),
        (["**UPDATE**", "Pizza received.", "I am hungry."], "110"),
        (["Update: my car broke down again.", "I need $50.", "Thanks."], "000"),
        (["Update", "Our school has a new roof.", "Please give."], "000"),
        (["Update: we received the parts."], "0"),
        (["I need rent EDIT: funded", "It was Ana."], "11"),
        (["I need rent.", "Quick update: my car broke down too.", "I will repay it.", "Thanks."], "0000"),
        (["I need rent.", "Important update:", "The rent went up.", "EDIT: funded"], "0001"),
        (["I need rent.", "Quick update: this is funded.", "Bye."], "011"),
        (["I need rent.", "Quick update:", "I found a lender."], "011"),
        (["EDIT: funded"], "1"),
        ([], ""),
    ],
)
def test_a_note_at_the_top_leaves_the_request_below_it(sentences, mask):
    assert afterword_mask(sentences) == [flag == "1" for flag in mask]
