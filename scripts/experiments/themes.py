"""Words that mark kinds of text for which we have no corpus that may be counted, the commonest first.

A language model wrote these lists from general knowledge. None was counted from a corpus.
"""

import random
import string

THEMES = {
    "donation pages": """
        her his we our he she their and family support they them him has your us help time this life care during
        medical love donation donations who was expenses funds every will community friends raise costs cover prayers
        share difficult through all children cancer hospital treatment please recovery loved heart years means make
        small difference no matter amount financial burden journey surgery funeral beloved mother father son daughter
        wife husband sister brother friend home diagnosed passed away loss unexpected kindness generosity contribution
        donate sharing fundraiser raising goal directly toward go provide ease name is thoughts hearts deeply grateful
        memory honor fight battle strong always many lives needs together ones others old year young lost fire
        devastating tragic suddenly facing ahead road healing doctors therapy ongoing heavy reaching behalf dear
        consider giving gift world dream opportunity team school students trip church mission program kids mom dad baby
        god bless hope smile joy loving known knew touched leaves behind services memorial rebuild everything safe""",
    "charity letters": """
        you your our we to gift today will can support children families help give every dear donation make more people
        than who need with year lives join us together now their community donate thank friend provide food meals local
        must sign petition act urge stop protect call demand government council public rights change campaign thousands
        million across country volunteers donors generous match double deadline midnight goal tax deductible monthly
        impact hope future safe clean water shelter animals school crisis sincerely director foundation charity""",
    "recipes": """
        the and until add minutes with in of into a cup cups mix oven heat salt bake stir then over flour sugar butter
        pepper oil water serve cook for pan bowl large medium degrees let cool place pour eggs milk garlic onion sauce
        cheese chopped boil simmer remove top spread cut whisk teaspoon tablespoon golden brown combine dough pasta
        chicken rice cream fresh taste season drain slice sheet baking preheat roll set aside recipe ingredients""",
    "small talk": """
        is the i it a you this are like how good what hello my was that love very nice day morning there we so he she
        today weather cats say saying said think do go went see know here great fun favorite really sky blue sun test
        yes hi hey well fine beautiful meeting tomorrow night music movie book game play walk park coffee tea green red
        thing things sentence number word words text example random two three world people happy hate whatever else
        nothing much more add mention guess suppose anyhow sort kind matter blah filler stuff goes way mean wonder
        rain warm outside tree birds table window street old big little likes sat ran quick brown lunch breakfast""",
}

FOREIGN_WORDS = """
    ich und der das ist nicht ein eine zu mit für wir sie den von auf mein bitte danke habe geld brauche hilfe im es
    di che il non sono della ho mi grazie una aiuto soldi não uma com eu meu obrigado ajuda dinheiro os da em het een
    ik van niet voor zijn och att jag är det nie się jest że na bir ve için saya yang dan untuk ang ng mga"""


def junk(count: int, seed: int) -> list[str]:
    """Texts of random letters, digits or marks."""
    rng, texts = random.Random(seed), []
    for _ in range(count):
        symbols = rng.choice((string.ascii_lowercase, string.digits, string.punctuation, string.printable[:94]))
        texts.append(" ".join("".join(rng.choices(symbols, k=rng.randint(1, 8))) for _ in range(rng.randint(1, 20))))
    return texts
