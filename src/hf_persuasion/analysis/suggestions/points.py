"""The kinds of appeal, and the points that the readers of each look for."""

from typing import NamedTuple


class Point(NamedTuple):
    """`title` completes "I did not find ...". `sentence` adds the point, and states no fact."""

    title: str
    question: str
    sentence: str


GENRES = {
    "donation": "a donation appeal",
    "petition": "a petition",
    "volunteering": "a call for volunteers",
    "loan": "a loan request",
    "favour": "a request for help",
}
DONATION, PETITION, VOLUNTEERS, LOAN, FAVOUR = GENRES

REPAYMENT = Point("when you will repay", "If this is a loan, when can you repay?", "I will repay [amount] by [date].")
PURPOSE = Point(
    "what the help is for", "What would the help make possible?", "This would help me [what it makes possible]."
)
PROOF = Point(
    "grounds for trust",
    "Is there a record or proof that you are willing to show?",
    "I can show [your record or proof].",
)
THANKS = Point("thanks", "Would you like to add thanks?", "Thank you for reading.")
ASK = Point("a direct ask", "What do you want the reader to do?", "Could you [what you ask for]?")
AMOUNT = Point(ASK.title, "How much do you need?", "I am asking for [amount].")

# In the order of their edits, of which a draft gets only the first few.
POINTS = {
    DONATION: {
        "ask": Point(ASK.title, "What do you want the reader to give?", "Will you give [what you ask for]?"),
        "how": Point(
            "how to give",
            "Unless a button stands beside this text, where does the reader go?",
            "To give, [where to go or what to do].",
        ),
        "impact": Point("what a gift achieves", "What will it pay for?", "Your gift will [what it makes possible]."),
        "credibility": Point(
            PROOF.title,
            "Who handles the gifts, and what record or proof can a stranger check?",
            "You can check [your record, or where gifts go].",
        ),
        "politeness": THANKS,
    },
    PETITION: {
        "ask": Point(ASK.title, "Do you want the reader to sign?", "Will you sign to [what you call for]?"),
        "how": Point(
            "how to sign",
            "Unless a form stands beside this text, where does the reader go?",
            "To sign, [where to go or what to do].",
        ),
        "impact": Point(
            "what signing achieves", "What changes if you win?", "Your signature will help [what it makes possible]."
        ),
        "credibility": Point(
            PROOF.title, "What source or experience backs your case?", "You can check this in [your source]."
        ),
        "politeness": THANKS,
    },
    VOLUNTEERS: {
        "ask": ASK,
        "how": Point(
            "how to take part", "Where does a willing reader go?", "To take part, [where to go or what to do]."
        ),
        "impact": Point("what helping achieves", PURPOSE.question, "Your help will [what it makes possible]."),
        "politeness": THANKS,
    },
    LOAN: {
        "repayment date": REPAYMENT,
        "ask": AMOUNT,
        "impact": PURPOSE,
        "politeness": THANKS,
        "credibility": PROOF,
    },
    FAVOUR: {"ask": ASK, "impact": PURPOSE, "politeness": THANKS},
}
