"""Codebooks for three labelled corpora, in our own words: a definition and two made-up examples a code."""

from hf_persuasion.labelling.codebook import Codebook

_LINES = {
    "Borrow": {
        "concreteness": (
            "States the facts: the sum needed, what happened, the writer's situation.",
            "I am looking to borrow $150.",
            "My paycheck was delayed this week.",
        ),
        "credibility": (
            "Gives grounds for trust: past loans repaid, a steady job, proof on offer.",
            "I have repaid three loans here on time.",
            "I can send pay slips and ID.",
        ),
        "reciprocity": (
            "Promises repayment or something else in return.",
            "I will repay $220 on Friday.",
            "I can add interest for your trouble.",
        ),
        "impact": (
            "Says what the money is for, or what it will achieve.",
            "I need it for rent and bus fares.",
            "This would keep my lights on until payday.",
        ),
        "politeness": ("Greets, thanks or apologises.", "Thanks for reading!", "Any help is appreciated."),
        "other": ("Uses none of the strategies: a note, a link, a title.", "Arranged with a lender.", "PM me."),
    },
    "Charity": {
        "credibility-appeal": (
            "Cites the charity's record, size, reputation or results to earn trust.",
            "The charity has worked in over a hundred countries since 1919.",
            "They are highly rated, and most of their funds go to programmes.",
        ),
        "donation-information": (
            "Explains how to donate, or how much can be given.",
            "The donation is taken straight from your payment for this task.",
            "You can choose any amount from nothing to all of it.",
        ),
        "logical-appeal": (
            "Reasons that a donation will do real good.",
            "Even a few cents can buy a meal for a child.",
            "If everyone gave a little, it would add up to a big difference.",
        ),
        "emotion-appeal": (
            "Stirs pity, guilt or anger about the children's suffering.",
            "Millions of children are starving and dying in war zones.",
            "Imagine how it feels to be a child with nobody to help.",
        ),
        "proposition-of-donation": (
            "Asks the other person to donate.",
            "Would you like to donate some of your earnings?",
            "Please consider giving today.",
        ),
        "task-related-inquiry": (
            "Asks for the other person's opinion or experience of charities.",
            "Do you ever give to charity?",
            "What do you think of their work?",
        ),
        "greeting": ("Says hello, or asks how the other person is.", "Hello there!", "How are you today?"),
        "thank": ("Thanks the other person.", "Thank you so much.", "I appreciate your donation."),
        "acknowledgement": ("Briefly agrees with or accepts what was said.", "That's great.", "Yes, I understand."),
        "other": (
            "Anything else, such as small talk or remarks on the chat.",
            "I think we need to send a few more messages.",
            "I have two dogs myself.",
        ),
    },
    "CaSiNo": {
        "small-talk": (
            "Chats about things beside the negotiation, to build rapport.",
            "Hello, how are you today?",
            "I hope you have a great camping trip!",
        ),
        "self-need": (
            "Argues that the speaker personally needs an item.",
            "I need extra water because I get thirsty on hikes.",
            "I get cold at night, so firewood matters most to me.",
        ),
        "other-need": (
            "Argues that someone else in the speaker's party needs an item.",
            "My kids are coming and they eat a lot.",
            "My grandmother needs the fire to keep warm.",
        ),
        "no-need": (
            "Says that the speaker does not need an item.",
            "I can do without the water.",
            "We have plenty of food already.",
        ),
        "uv-part": (
            "Questions or plays down the partner's need for an item.",
            "Do you really need that much firewood?",
            "You could get water from the stream nearby.",
        ),
        "elicit-pref": (
            "Asks which items the partner prefers.",
            "Which item do you need the most?",
            "What are your priorities?",
        ),
        "promote-coordination": (
            "Proposes a trade, or working together towards a deal.",
            "Let's find a deal that works for both of us.",
            "If I give you more food, could I have more water?",
        ),
        "vouch-fair": (
            "Appeals to fairness, or calls an offer unbalanced.",
            "That would leave me with no water, which is not fair.",
            "An even split seems fair to me.",
        ),
        "showing-empathy": (
            "Shows understanding for the partner's circumstances.",
            "Oh, I am sorry to hear that.",
            "I understand, that must be hard.",
        ),
        "non-strategic": (
            "Uses no strategy: a plain offer, acceptance or confirmation.",
            "Okay, deal.",
            "So I get 2 food, 1 water and 2 firewood.",
        ),
    },
}

CODEBOOKS = {
    name: Codebook(
        {code: lines[0] for code, lines in book.items()}, {code: [*lines[1:]] for code, lines in book.items()}
    )
    for name, book in _LINES.items()
}
