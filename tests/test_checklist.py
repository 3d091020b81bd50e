import pytest
from advice_support import PAPERS, added, finding, review
from support import LABELS, ROOT, read_jsonl, write_jsonl

from hf_persuasion import checkpoints, compare, suggest
from hf_persuasion.analysis.suggestions import apply_edit, points
from hf_persuasion.analysis.suggestions.advisor import NO_APPEAL

DONATION = {
    "story": ("Our shelves are bare.", "concreteness"),
    "impact": ("Seventy-five meals come out of each donation.", "impact"),
    "credibility": ("We opened in the year of the flood.", "credibility"),
    "ask": ("Dig deep, friends.", "ask"),
    "how": ("Cheques can be left at the school office.", "ask"),
    "politeness": ("Thank you for your support.", "politeness"),
}


def check(parts, **options):
    sentences, labels = zip(*parts, strict=True)
    return review(" ".join(sentences), labels, **{"familiar": False} | options)


def quotes(advice):
    return {own["about"]: own["sentence"] for own in advice.checklist}


def test_a_whole_appeal_has_each_point_quoted_and_is_told_what_was_checked():
    advice = check(DONATION.values())
    assert quotes(advice) == {about: sentence for about, (sentence, _) in DONATION.items() if about != "story"}
    assert advice.suggestions == []
    assert advice.note == (
        "Read as a donation appeal, and checked for a direct ask, how to give, what a gift achieves, grounds for "
        "trust and thanks."
    )


@pytest.mark.parametrize("missing", points.POINTS[points.DONATION])
def test_the_missing_point_is_found_and_its_edit_claims_and_invents_nothing(missing):
    advice = check(part for about, part in DONATION.items() if about != missing)
    assert [own["about"] for own in advice.checklist if not own["found"]] == [missing]
    [offer] = advice.suggestions
    assert (offer["edit"]["about"], offer["score_change"]) == (missing, None)
    assert offer["reason"].startswith("I did not find")
    assert "[" in offer["edit"]["sentence"] or missing == "politeness"
    assert "no gain is claimed" in advice.note


@pytest.mark.parametrize("how", [DONATION["how"][0], "Our website has the details."])
def test_an_ask_comes_before_how_to_give(how):
    parts = DONATION | {"how": (how, "ask")}
    [offer] = check(part for about, part in parts.items() if about != "ask").suggestions
    ask = offer["edit"]["sentence"]
    assert f"flood. {ask} {how} Thank you" in offer["text"]
    for changed in (
        f"We are cold.| {how} We open in May.",
        "We are cold.|",
        "We are cold.| To give, [where to go or what to do].",
        "See example.org for news. We are cold.|\n\nGive online. Or call 555-010-0199.\n\nLove,\nSam",
        "We are cold.|\n\nWays to help:\n- In person.\n- At example.org.",
    ):
        assert apply_edit(changed.replace("|", ""), offer["edit"]) == changed.replace("|", f" {ask}")
    assert apply_edit(how, offer["edit"]) == f"{ask}\n\n{how}"
    assert apply_edit(f"Dear Sam,\n\n{how}", offer["edit"]) == f"Dear Sam,\n\n{ask}\n\n{how}"


@pytest.mark.parametrize(("sentence", "found"), [("To give, see Pat.", True), ("We had none to give, sadly.", False)])
def test_our_own_wording_for_how_to_give_meets_that_point_whatever_its_tag(sentence, found):
    assert quotes(check((DONATION | {"how": (sentence, "other")}).values()))["how"] == (sentence if found else None)


def test_what_is_usual_in_loans_is_not_asked_of_a_donation_appeal():
    assert check(DONATION.values(), familiar=True, findings=[finding("has", "reciprocity")]).suggestions == []


def test_a_given_genre_wins_over_the_guess(cli):
    shown = cli("suggest", "--text", "The council will shut our pool in May.", "--genre", "petition")
    assert "Read as a petition" in shown
    assert "Did not find thanks." in shown
    assert "choose donation, petition" in cli("suggest", "--text", "Help us.", "--genre", "poem", status=1)


def test_an_unfilled_blank_meets_no_point_and_is_not_offered_again():
    advice = check((DONATION | {"impact": ("Your gift will [what it makes possible].", "impact")}).values())
    assert (quotes(advice)["impact"], advice.suggestions) == (None, [])


def test_one_sentence_can_meet_several_points():
    sentence = "Please donate at example.org so that Mia can walk, and thank you."
    assert quotes(check([(sentence, "ask")])) == dict.fromkeys(["ask", "how", "impact", "politeness"], sentence) | {
        "credibility": None
    }


@pytest.mark.parametrize(
    ("sentence", "chance", "found"),
    [("We have run it for years.", 0.2, True), ("We have run it for years.", 0.02, False), ("We run it.", 0.2, False)],
)
def test_a_second_likeliest_tag_counts_if_the_words_agree(sentence, chance, found):
    parts = DONATION | {"credibility": (sentence, {"concreteness": 1 - chance, "credibility": chance})}
    assert quotes(check(parts.values()))["credibility"] == (sentence if found else None)


@pytest.mark.parametrize("sentence", ["Thanks to the storm we are shut.", "Thanksgiving is near.", "Dear Sam,"])
def test_not_all_courtesy_is_thanks(sentence):
    assert quotes(check((DONATION | {"politeness": (sentence, "politeness")}).values()))["politeness"] is None


def test_a_loans_need_is_its_ask_and_a_denial_meets_no_point():
    text = "I need $200 for rent. I have no proof of income. I will not repay it by Friday."
    labels = ["concreteness", "credibility", "reciprocity"]
    assert quotes(review(text.rpartition(" I will")[0], labels[:2]))["ask"] == "I need $200 for rent."
    assert quotes(review(text.rpartition(" I will")[0], labels[:2]))["credibility"] is None
    assert quotes(review(text, labels)).get("repayment date") is None


@pytest.mark.parametrize(
    ("text", "genre", "word"),
    [
        ("Our petition has 300 signatures so far.", points.PETITION, "sign"),
        ("We took out a loan for the surgery, and need donations from you. Any gift counts.", points.DONATION, "give"),
        ("Could you volunteer at our fair?", points.VOLUNTEERS, "take part"),
        ("Could you lend me $90 for a birthday gift?", points.LOAN, "repay"),
        ("Could you send me $90? It's not a loan.", points.FAVOUR, "help me"),
        ("Please lend $25 to Rosa, as her loan is nearly funded.", points.FAVOUR, "help"),
    ],
)
def test_the_wording_suits_the_genre(text, genre, word):
    advice = review(text, familiar=False)
    sentences = " ".join(offer["edit"]["sentence"] for offer in advice.suggestions)
    assert (advice.genre, word in sentences, "repay" in sentences) == (genre, True, genre == points.LOAN)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Add the flour. Give it a stir. It helps the cake to rise.", ["ask", "ask", "impact"]),
        ("I like cats.", ["other"]),
        ("Thank you.", ["politeness"]),
        ("The charity raised money for a playground. It has run since 1988.", ["impact", "credibility"]),
    ],
)
def test_what_is_no_appeal_is_told_that_it_has_nothing(text, labels):
    assert review(text, labels, familiar=False) == (None, [], [], NO_APPEAL)


@pytest.mark.parametrize("strategies", [PAPERS, LABELS])
def test_a_model_that_cannot_tell_a_point_does_not_call_it_missing(strategies):
    text = " ".join(sentence for sentence, _ in DONATION.values())
    advice = review(text, [strategies[2]] * len(DONATION), familiar=False, strategies=strategies)
    assert all(own["found"] for own in advice.checklist)
    assert advice.suggestions == []
    assert "only by set phrases, and saw none" in advice.note


@pytest.mark.parametrize(("code", "found"), [("Thank you", True), ("shows_gratitude", True), ("Sign-off", False)])
def test_a_sentence_tagged_with_a_codebooks_own_thanks_meets_that_point(code, found):
    advice = check([("Please donate $5 today.", "Plea"), ("You are a star.", code)], strategies=["Plea", code])
    assert quotes(advice)["politeness"] == ("You are a star." if found else None)


def test_a_label_that_a_codebook_defines_otherwise_meets_no_point():
    advice = check(DONATION.values(), definitions={"impact": "Mentions a collision."})
    assert "impact" not in quotes(advice)


def test_a_point_that_goes_with_failure_is_reported_but_not_suggested():
    text, findings = "I need $150 for rent. I will repay it on Friday.", [finding("has", "politeness", effect=-0.1)]
    assert quotes(review(text, findings=findings))["politeness"] is None
    assert "Thank you for reading." in set(added(text)) - set(added(text, findings=findings))


@pytest.mark.skipif(checkpoints.DEFAULT_MODEL != "persuasion-appeals", reason="needs a default that tags any appeal")
def test_the_default_model_finds_what_each_example_lacks(cli, tmp_path):
    lacking = {
        "food-bank-email": "how to give",
        "medical-page": "grounds for trust",
        "school-trip-letter": "what a gift achieves",
        "petition": "a direct ask",
    }
    texts = [(ROOT / "examples" / f"{name}.txt").read_text(encoding="utf-8") for name in lacking]
    table = write_jsonl(tmp_path / "appeals.jsonl", [{"text": text} for text in texts])
    cli("suggest", table, "--output", tmp_path / "out.jsonl")
    rows = read_jsonl(tmp_path / "out.jsonl")
    assert [row["persuasion_not_found"] for row in rows] == list(lacking.values())
    assert [len(row["persuasion_suggestions"]) for row in rows] == [1] * 4
    assert "Did not find how to give." in cli("suggest", "--text", texts[0])


def test_a_demand_that_is_no_appeal_gets_no_edits_and_a_fund_is_a_donation():
    demand = suggest("Send me $500 by Friday or I will burn your shop down. Do not call the police.")
    assert (demand["genre"], demand["suggestions"]) == (None, [])
    assert suggest("My brother has leukemia. I am managing the fund myself. Can you help us?")["genre"] == "donation"


def test_a_donation_appeal_that_passes_for_a_loan_gets_no_loan_score(bundled):
    appeal = (
        "Dear neighbour,\n\nMore families came to our food bank this month than ever before. Every $25 provides 75 "
        "meals.\n\nWill you give $25 today?\n\nThank you for standing with us."
    )
    result, score = suggest(appeal, bundled), bundled(appeal)["score"]
    assert result["score"] is None is not score
    assert "reads as a donation appeal" in result["score_note"]
    assert suggest(appeal, bundled, genre="loan")["score"] == pytest.approx(score)
    compared = compare([appeal, f"{appeal} Thanks!"], bundled)
    assert [version["score"] for version in compared["versions"]] == [None, None]
    assert compared["verdict"] == "not comparable"


def test_a_borrower_who_says_what_the_money_is_for_keeps_the_score(bundled):
    result = suggest("My payday is on the 9th and I can send proof. The money is for groceries. Please help!", bundled)
    assert (result["genre"], result["score"] is None) == ("loan", False)


def test_a_charity_that_is_short_is_not_asked_when_it_will_repay():
    result = suggest("Dear neighbour, our food bank is short this winter. Every $25 provides 75 meals. Thank you, Sam")
    assert result["genre"] == "donation"
    assert not any("repay" in offer["text"] for offer in result["suggestions"])
