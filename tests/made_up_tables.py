"""Tables with prose in their cells and no column named `text`."""

import random

OPENINGS = ["Hi all,", "Hello;", "Dear friends,\n\n", "Well, well,", "", "[REQ] ($80 | Leeds, UK)"]
PLEAS = [
    "I am short of $21 this week, and my pay is late, so I am asking here, with thanks.",
    "My car broke down; the garage wants 1,200; I have 300.",
    'My landlord said "pay by Friday, or leave", and I can\'t.',
    "Rent, food, fuel, and medicine are all due.",
    "I'll repay on the 5th, see https://example.org/a?b=1,2 for proof.",
    "Thank you!",
    "We need a 24\" screen, and it's 'urgent'.",
]
OTHERS = {
    "Ref": lambda rng: f"A{rng.randrange(999)}",
    "Status": lambda rng: rng.choice(["Funded", "Expired", ""]),
    "Amount": lambda rng: rng.choice(["12,5", "80", "1200,75"]),
    "Day": lambda rng: f"2024-05-{rng.randrange(1, 29):02}",
    "Place": lambda rng: rng.choice(["Leeds, UK", "Bonn", "Austin, TX, USA"]),
}


def made_up_table(seed):
    """Give the rows, with their header, and a separator."""
    rng = random.Random(seed)
    openings, pleas = rng.sample(OPENINGS, rng.randint(1, 3)), rng.sample(PLEAS, rng.randint(1, 4))
    names = [*rng.sample(sorted(OTHERS), rng.randint(1, 4)), "Message"]
    rng.shuffle(names)

    def cell(name):
        if name in OTHERS:
            return OTHERS[name](rng)
        return " ".join([rng.choice(openings), *rng.choices(pleas, k=rng.randint(1, 3))]).strip()

    return [names, *([cell(name) for name in names] for _ in range(rng.choice([3, 12, 60, 300])))], ",;\t|"[seed % 4]
