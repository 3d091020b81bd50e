"""The rest of the built-in codebook: examples of each strategy, and the rules for the borders between them."""

EXAMPLES = {
    "other": ["Sent from my phone", "Our story"],
    "credibility": ["We have run the shelter for thirty years.", "I can send pay slips."],
    "reciprocity": ["I will repay $220 on Friday.", "Backers get a signed print."],
    "concreteness": ["The boiler failed on 3 March.", "The trip costs $180 a pupil."],
    "commitment": ["I have put in $50 myself.", "You stood with us last winter."],
    "scarcity": ["The match ends at midnight.", "Only four places are left."],
    "identity": ["As fellow nurses, you know these shifts.", "This town looks after its own."],
    "emotion": ["Our hearts are broken.", "No child should go to bed hungry."],
    "impact": ["Every $25 provides 75 meals.", "I need it for rent and bus fares."],
    "politeness": ["Dear Ms Okafor,", "Anything at all is appreciated."],
    "ask": ["Will you give $25 today?", "Cheques can be left at the school office."],
}

TIES = (
    "When two codes fit, the one that the sentence would lose its point without wins. If they still tie, take the "
    "first of: scarcity, commitment, identity, reciprocity, credibility, impact, ask, emotion, politeness, "
    "concreteness."
)

BORDERS = {
    "ask or concreteness": (
        'A request put to the reader is ask ("Can anyone lend me $80?", "We are asking for your help"). A bare '
        'statement of need or of the goal is concreteness ("I need $80", "Our goal is $5,000").'
    ),
    "ask or impact": (
        '"Please give so that..." is impact if the result is specific and takes most of the sentence, and otherwise'
        ' ask. "We are raising money to cover the funeral" and "She requests a loan to buy seed" are impact.'
    ),
    "ask or scarcity": '"Today" or "now" alone leaves it ask. A stated deadline or limit makes it scarcity.',
    "ask or politeness": (
        '"Please consider giving" and "If you cannot give, please share" are ask. "Any help is appreciated" and '
        '"Your support means the world to us" are politeness. "Every dollar makes a difference" is impact.'
    ),
    "concreteness or emotion": (
        'A sad fact, plainly told, is concreteness ("She was diagnosed in May"). It is emotion when feelings are '
        'named, or the wording is chosen to move: a vivid scene, a loving tribute, "devastating", "imagine".'
    ),
    "concreteness or impact": (
        "What is, was or costs is concreteness. What the help will pay for or make possible, and why that matters, "
        "is impact. So is a borrower's hope for what the loan will lead to."
    ),
    "concreteness or credibility": (
        "Facts that show the asker or beneficiary to be able, honest or established are credibility: years of "
        'experience, loans repaid, results achieved, awards, registration, "all funds go directly to the family", '
        "who runs the page and why they may. Plain biography is concreteness."
    ),
    "concreteness or scarcity": (
        "Lacking money or food is concreteness. For scarcity it takes time or an opportunity running out. A "
        "repayment date is reciprocity."
    ),
    "commitment or credibility": (
        "Having given or sacrificed for this cause is commitment, as are the reader's earlier support and \"400 "
        'people have signed". A record of competence or repayment is credibility.'
    ),
    "commitment or politeness": (
        "Thanks that recall a particular earlier gift or act of the reader's are commitment. General thanks are "
        "politeness."
    ),
    "identity or another code": (
        'The word "community" is not enough. The sentence must count the reader in: "we", "fellow", "people like '
        'you", "one of our own", "for those of you who...".'
    ),
    "reciprocity or impact": (
        "What the giver gets is reciprocity, tax relief included. What others get is impact, a matched gift "
        "included, unless its deadline is the point."
    ),
    "other or another code": (
        'A title with content takes the code of its content ("Help Sam walk again" is ask). A name under a sign-off'
        " is other. A plain description of a product or project is concreteness."
    ),
}
