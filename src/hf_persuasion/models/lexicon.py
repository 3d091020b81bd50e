"""The words and signs that the splitter's rules ask about. Words are in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Abbreviations, by what must follow for their full stop to end a sentence too.
# Nothing does:
TITLES = _words(
    "mr mrs mx messrs vs cf e.g i.e p.s p.p.s a.k.a sra srta sres sras dra dña sto p.ej p.d mme mmes mlle p.ex c.-à-d "
    "z.b d.h v.a z.t i.d.r bzw bzgl bspw ggf evtl inkl exkl zzgl sog vgl insb hrn dipl डॉ श्री प्रो"
)
# One of the OPENERS, since a name may follow:
BEFORE_A_NAME = _words(
    "ms dr prof st mt ft rev fr sr sgt capt lt col gov pres hon apt ste dept univ attn u.s u.k u.n e.u "
    "avda av sta asoc ing lic arq pza pr pfr ee.uu mm bd bld e.v u.a mio mrd tsd std hl ehem geb med gem dt ev kath"
)
# A capital letter:
SHORTENED = _words(
    "jan feb apr jun jul aug sep sept oct nov dec mon tue tues thu thur thurs fri etc approx appt acct amt pmt "
    "incl esp misc govt asst mgr ave blvd rd ln hwy pkwy bldg inc ltd corp bros assn mfg jr esq ph.d "
    "lb lbs oz hr hrs mos yr yrs wk wks int bal pymt pymnt qty pkg avg prev elec excl "
    "ud uds vd vds aprox pág págs núm tfno dcha izq izda dpto cía ene abr dic "
    "env janv févr avr juil déc tél réf boul usw okt dez mwst kto jh mtl tägl gegr"
)
# The same, but only when they are written with a capital, since they are also words or states:
SHORTENED_NAMES = _words("co ct pl sq cir mar wed sat sun gen sen rep mo di mi sa")
# A capital letter or one of the SUBJECTS:
MEASURES = _words("min max mín máx mind nr gr pp pg ext tel ref ca rs रु")
# Anything but a number, since they are also words:
BEFORE_A_NUMBER = _words("no nos mar est fig vol art abs cap chap")
ABBREVIATIONS = TITLES | BEFORE_A_NAME | SHORTENED | SHORTENED_NAMES | MEASURES | BEFORE_A_NUMBER
# After one of these "no." is a number, whatever follows: "my account no. ends in 12".
NUMBERED = _words("acct acc account card ref reference phone tel order invoice routing policy serial tracking id reg")

# German writes an ordinal with a dot. It stands after an article or a preposition, or before a month.
BEFORE_AN_ORDINAL = (
    "der|die|das|de[mns]|[aiz]u?m|zur|vom|beim|ins|ab|bis|seit|als|"
    "(?:[mds]?ein|ihr|unser|euer|eur|jed|dies)(?:e[mnrs]?)?"
)
AFTER_AN_ORDINAL = _words(
    "januar jänner februar märz april mai juni juli august september oktober november dezember "
    "jan feb apr aug sep sept okt nov dez bis und oder"
)

CALENDAR = _words(
    "monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat sun "
    "january february march april may june july august september october november december "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)
# Capitalised words that carry on a time, an address or a firm's name: "5 p.m. Friday", "Elm Ave. NW", "Co. Ltd.".
CARRY_ON = CALENDAR | _words(
    "est edt cst cdt mst mdt pst pdt et ct pt gmt utc bst cet eastern central mountain pacific "
    "north south east west n s e w ne nw se sw apt suite unit blvd boulevard ave avenue street inc ltd llc"
)
# Before a letter that is a label and not an initial: "plan B."
LETTERED = _words("plan vitamin hepatitis hep type grade option part class section schedule unit apt building an")
# After a dot, these make an address or a file's name: "PayPal.Me", "Lease.Pdf".
SUFFIXES = _words("com org net edu gov io co uk ca me app ly fm tv js pdf doc docx xls xlsx csv txt jpg jpeg png zip")

# Words that often open a sentence and are never part of a name.
OPENERS = _words(
    "i im ive we you he she it its they my our your his her their this that these those there here the a an "
    "please thanks thank sorry hi hello hey any anything anyone can could would will should is are was do does did "
    "if but and so also now then however unfortunately because since when what why how who not no yes just "
    "need hope last next all every after as at in for with "
    "yo mi necesito necesitamos gracias pero por con cada tu su sus nuestro nuestra este esta esto hoy si "
    "je j nous vous il elle ils elles mon notre nos votre ce cette ces c chaque merci mais avec pour "
    "ich wir sie er es ihr ihre der die das ein eine mein meine unser unsere diese dieser dieses jede jeder jedes "
    "bitte danke vielen aber doch dann dort damit dafür deshalb daher leider jetzt mit für wenn wer"
)
# The few that show a new sentence even in lower case.
SUBJECTS = _words("i im ive we he she they my please thanks thank can could will need any anything anyone")
# No sentence ends on one of these.
CONNECTIVES = _words(
    "a an and as at because but by for from if in is my of on or so that the to with "
    "i our your their than until into y el los las del para con et le les des du une pour avec de que "
    "und oder dass für einen einem einer zum zur vom"
)
# A line that starts with one of these in lower case carries on the line before.
CONTINUATIONS = _words("and or but because to of for with from by on in at as that which who until than into")

# Faces, hands and hearts, which stand in for a full stop. Other emoji often stand beside a noun.
FEELINGS = (
    "☹☺♡♥✌✨❣❤\U0001f389\U0001f44b-\U0001f44f\U0001f480\U0001f493-\U0001f49f\U0001f4aa\U0001f5a4"
    "\U0001f600-\U0001f64f\U0001f90d-\U0001f92f\U0001f937\U0001f970-\U0001f97a\U0001fa75-\U0001fa77\U0001fae0-\U0001faf8"
)
EMOJI = "‼⁉⌚-⏿☀-➿⬅-⭕\U0001f000-\U0001faff"
# Faces and hearts typed as text.
EMOTICON = r"(?: [:;=]['’]?-?(?:[)(\]]++|[DPp/](?![\w/])) | </?3++(?!\w) | \^_?\^ )"
# With the selectors and tags that modify an emoji.
EMOJI_PART = EMOJI + "\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f"
