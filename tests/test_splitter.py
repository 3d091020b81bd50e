import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_persuasion.data.corpora.reddit import labelled_rows
from hf_persuasion.models.markup import DECORATION, strip_markup
from hf_persuasion.models.splitter import MAX_CHARACTERS, locate_sentences, split_sentences


def pieces(text):
    return [text[start:end] for start, end in split_sentences(text)]


def words(text):
    return "".join(character for character in text if not character.isspace() and character not in DECORATION)


# Each sentence is between ⟦ and ⟧.
CASES = {
    "stops": [
        "⟦Fuel is $3.20 a gallon.⟧ ⟦i can repay on the 1st.⟧ ⟦thanks⟧",
        "⟦No.⟧ ⟦Really?!⟧ ⟦Yes⟧",
        "⟦I owe rent, food, etc.⟧ ⟦Can you help?⟧ ⟦See https://example.org/a.b?c=1.⟧",
        "⟦Thanks! !⟧ ⟦**It is due today.**⟧ ⟦I need 50.⟧ ⟦20 would do.⟧",
        "⟦I would love a pizza⟧ ⟦EDIT: got one⟧",
        "⟦Second EDIT: got one⟧",
    ],
    "abbreviations": [
        "⟦Mr. Oak lives in St. Ives.⟧ ⟦He is paid Feb. 2 at 9 a.m. sharp.⟧",
        "⟦I will pay by 5 p.m. Friday.⟧ ⟦Or by 9am.⟧ ⟦Or 10 A.M. EST on Wed. Jan. 5.⟧",
        "⟦I am paid at 5 p.m.⟧ ⟦Rent is due at 6p.m. Monday.⟧",
        "⟦At 5 p.m. I get paid.⟧",
        "⟦I drive for Oak Bros. and Elm Corp. on Sundays.⟧ ⟦I left Ash Co. Ltd. in May.⟧",
        "⟦I work at Elm & Co.⟧ ⟦They pay late.⟧ ⟦I am in Reno, CO.⟧ ⟦it snows⟧",
        "⟦I live at 4 Elm Rd. near the park, at 9 N. Oak Blvd. Apt. B.⟧ ⟦It is cold.⟧",
        "⟦I live on Main St.⟧ ⟦It floods.⟧ ⟦We moved to Ft. Worth.⟧",
        "⟦I was in the U.S. Army.⟧ ⟦I live in the U.S.⟧ ⟦My I.D. is valid.⟧",
        "⟦I have MS.⟧ ⟦I see Dr. Ash in room no. 4.⟧ ⟦I said no.⟧ ⟦We sat.⟧ ⟦then left⟧",
        "⟦I can repay $560 (12% int.) by Jan. 5.⟧ ⟦My acct. no. ends in 12.⟧ ⟦I said no.⟧ ⟦then left⟧",
        "⟦I earn min. wage (less deduct.) from a shop.⟧ ⟦I am 25.⟧ ⟦Rent is due.⟧",
        "⟦I live in Fresno, CA.⟧ ⟦50 would do.⟧",
    ],
    "initials": [
        "⟦Ask Lee T. Oak or A. B. Elm or J.R. Ash.⟧ ⟦J. Fir agrees.⟧",
        "⟦It is for my wife and I.⟧ ⟦Rent is due.⟧",
        "⟦This is plan B.⟧ ⟦Rent is due.⟧ ⟦My tank is on E.⟧ ⟦I use AT&T.⟧ ⟦Bills rose.⟧",
    ],
    "quotations": [
        '⟦She said "soon."⟧ ⟦That is late.⟧',
        "⟦He asked “Why me? Why now?” and hung up.⟧ ⟦I cried.⟧",
        "⟦He yelled 'Pay up!' and left.⟧",
        '⟦"Can you wait?" I asked.⟧ ⟦He asked "Why?"⟧ ⟦I left.⟧',
        "⟦It is a cheap (but nice!) flat.⟧ ⟦(It leaks.)⟧ ⟦we stay⟧",
    ],
    "ellipses": [
        "⟦Well... maybe not.⟧ ⟦So… maybe.⟧ ⟦I need . . . $40 or so.⟧",
        "⟦I tried . . .⟧ ⟦Nothing worked...⟧ ⟦So...I ask.⟧",
    ],
    "emoji": [
        "⟦Ça va 😢.⟧ ⟦Merci!! 🙏🏽❤️⟧ ⟦Bye.👨‍👩‍👧⟧",
        "⟦My car died 😭⟧ ⟦Repairs are $200🙏⟧⟦Thank you⟧",
        "⟦my car died 😭😭⟧ ⟦i need 200 🙏⟧ ⟦thanks⟧",
        "⟦I ❤️ New York and my dog 🐶 Max.⟧ ⟦I want 🍕 tonight 🍕⟧ ⟦I can repay.⟧",
        "⟦🙏 Please help.⟧",
    ],
    "faces": [
        "⟦Thanks! :)⟧",
        "⟦It broke. :-(⟧ ⟦Can you help? <3⟧ ⟦thanks :D⟧",
        "⟦:)\n\nHello.⟧\n\n⟦Thanks\n\n;)\n\n!!⟧\n\n⟦Bye⟧",
    ],
    "no space": [
        "⟦It broke.⟧⟦Repairs cost $200.⟧⟦Can you help?⟧⟦I am paid Friday.⟧⟦Rent is due!⟧⟦thanks⟧",
        "⟦it broke.⟧⟦i need help⟧",
        "⟦IT BROKE.⟧⟦I NEED HELP⟧",
        "⟦See Lease.PDF, scan.Final.png, PayPal.Me/ana, www.Example.Org and example.org/a.The?Id=1 today.⟧",
        "⟦Write to ana.Lopez@example.org or Ana.Lopez in St.Louis about v1.2 of ASP.NET.⟧",
    ],
    "lines": [
        "⟦Need 50⟧\r\n\r\n⟦will repay 60⟧\r⟦Thanks⟧",
        "⟦The rent is due and\nI am short, because my\nhours fell.⟧",
        "⟦Hi,\nI need help\nwith my rent⟧",
        "⟦My hours were cut at the start of the month and since then\n"
        "I have been behind on my bills, so I am asking to borrow\n"
        "$90 until the shop pays me, which it should do next\nFriday at noon.⟧\n⟦Thanks⟧",
        "⟦Need $200 for my rent this month⟧\n⟦Will repay $240 on the first⟧\n⟦Thanks for reading.⟧",
        "⟦i need 200 for rent since my hours got cut this month⟧\n⟦i can pay it back when i get my pay⟧\n⟦thanks!⟧",
        "⟦car broke⟧\n⟦200 would fix it⟧\n⟦can repay friday.⟧",
        "⟦The proof is here:\n\nhttps://example.org/a⟧\n\n⟦It is for the\n\nrent.⟧",
    ],
    "lists": [
        "⟦It covers:⟧\n⟦1. rent⟧\n⟦2) food⟧\n⟦10. Light⟧\n⟦* fuel⟧\n⟦Thank you⟧",
        "⟦It is for⟧\n⟦•rent⟧\n⟦•food,⟧\n⟦✅ fuel⟧\n⟦💡light⟧",
        "•\n⟦rent⟧\n•\n⟦food⟧\n\n-\n\n***\n\n⟦Thanks⟧\n---",
    ],
    "markup": [
        '<div class="a"><span style="b: c">⟦I need $5.⟧</span></div><ul><li>⟦rent⟧</li><li>⟦food⟧</ul>',
        "⟦I need $5.⟧<br />⟦<b>Rent</b> is <i>due</i>⟧<BR><br>⟦thanks⟧<p>&nbsp;</p><o:p></o:p>",
        "<html><head><style>p {a: b}</style><script>go()</script></head><!-- A. B. -->⟦Hi.⟧</html>",
        "⟦Hi.⟧&nbsp;⟦He said &quot;no.&quot;⟧\n\n&amp;#x200B;\n\n\ufeff⟦Bye.⟧\u200b\n\n\u200d\u2060",
        r"⟦She sells rice.⟧\r\n\r\n⟦She has a son⟧\n\n⟦Thanks.⟧\r\n",
        "⟦Thanks <3⟧\n\n⟦If a < b and c > d, see <url>.⟧",
    ],
    "German": [
        "⟦Wir sammeln bis zum 9. November ca. 800 Euro.⟧ ⟦Das reicht z. B. für Zelte bzw. Matten.⟧",
        "⟦Er rief: „Kommt alle.“⟧ ⟦Dann ging er.⟧ ⟦»Helfen Sie mit!«⟧ ⟦So steht es da.⟧ ⟦»Danke«, sagte er.⟧",
        "⟦Das Motto „Hilf mit! Jetzt!“ gilt weiter.⟧ ⟦Zum 100. Geburtstag sammeln wir.⟧",
        "⟦Es sind 25.⟧ ⟦Das reicht nicht.⟧",
        "⟦Die 3. und 4. Klasse spielt vom 2. bis 5. Mai (1. OG).⟧ ⟦Spenden Sie bis 31.12. an den Hort e. V. in Köln.⟧",
        "⟦Prof. Dr. med. Lang wohnt in der Hauptstr. 5, d. h. Nähe Bahnhof.⟧ ⟦Es fehlen 2 Mio. Euro.⟧ ⟦Wir danken.⟧",
        "⟦Liebe Freunde,\n\nwir brauchen Hilfe.⟧ ⟦Wir helfen seit 2019.⟧ ⟦Kinder danken es.⟧",
    ],
    "Spanish": [
        "⟦Vive en EE. UU. desde 2010.⟧ ⟦¿Puede donar, p. ej. 5 euros?⟧ ⟦Dona ¡ya! para ayudar.⟧ ⟦P. D. Gracias.⟧",
        "⟦—¿Vienes? —preguntó ella.⟧ ⟦Abrimos a las 9 a. m. en la Avda. Colón.⟧ ⟦Hay pan, etc.⟧ ⟦¿Nos ayudas?⟧",
        "⟦Dijo: «No tenemos nada.»⟧ ⟦Luego lloró.⟧ ⟦El Ing. Gil y Dña. Ana, de Aguas S. A., donan.⟧",
    ],
    "French": [
        "⟦MM. Petit et Blanc ont dit : «\xa0Aidez-nous\u202f!\xa0» en partant.⟧",
        "⟦Il faut env. 500 €, c.-à-d. 10 € chacun.⟧",
        "⟦Donnez p. ex. 5 € avant le 3 déc. au 4, av. Foch.⟧ ⟦J.-P. Martin vous remercie.⟧ ⟦Il y en a.⟧ ⟦À bientôt.⟧",
    ],
    "Chinese": [
        "⟦他问：“还有书吗？”⟧⟦大家都沉默了。⟧⟦请捐一本《你好！世界》给他。⟧",
        "⟦“谢谢你们！”她哭着说。⟧⟦请参加“加油！孩子”活动（周五截止！）并转发。⟧⟦他说“我饿了。”⟧⟦好。⟧",
        "⟦“救救孩子！”的呼声很高。⟧⟦詳情請見www.example.org。⟧⟦还差3.5万元,请帮忙.⟧⟦谢谢！⟧",
    ],
    "other languages": [
        "⟦我需要帮助。⟧⟦谢谢！⟧⟦可以吗?⟧⟦好⟧",
        "⟦彼は「無理だ。」と言った。⟧⟦お願いします。⟧",
        "⟦मुझे मदद चाहिए।⟧ ⟦डॉ. राम कहाँ हैं?⟧ ⟦धन्यवाद |⟧ ⟦ठीक है॥⟧",
        "⟦La Sra. Ruiz no pagó.⟧ ⟦¿Puede Ud. ayudar?⟧⟦¡Gracias!⟧",
        "⟦M. Roux a dit « non. »⟧ ⟦Pouvez-vous aider ?⟧ ⟦Merci !⟧",
        "⟦هل تساعدني؟⟧ ⟦شكرا.⟧",
    ],
}


@pytest.mark.parametrize("marked", [case for cases in CASES.values() for case in cases])
def test_boundaries(marked):
    expected = [part.partition("⟧")[0] for part in marked.split("⟦")[1:]]
    assert pieces(marked.replace("⟦", "").replace("⟧", "")) == expected


@pytest.mark.parametrize(("name", "key"), [("texts.jsonl", "sentences"), ("reported/sentences.jsonl", "expected")])
def test_cases_kept_beside_the_corpora(corpora, name, key):
    path = corpora.parent / "inputs" / name
    if not path.exists():
        pytest.skip("there are no splitting cases beside the corpora")
    for case in map(json.loads, path.read_text().splitlines()):
        assert [piece.split() for piece in pieces(case["text"])] == [sentence.split() for sentence in case[key]]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ('<p>Ca<b>sh</b> <a href=""x?a=1&b=2"">now</a></p>', "Cash now"),
        ("one<br>two&lt;br&gt;three</td><td>four", "one two three four"),
        ("A &amp; B &amp;amp; C &lt;3 &#36;5 caf&eacute;&amp;#x200B;", "A & B & C <3 $5 café"),
        ("re\u200bnt\xad\ufeff", "rent"),
        (r"rice.\r\n\tShe", "rice. She"),
        ("•", ""),
        ("rent\n - \nfood\n***", "rent food"),
    ],
)
def test_markup_is_stripped(text, read):
    assert strip_markup(text).split() == read.split()


@pytest.mark.parametrize(
    "text",
    ["<3 you", "a < b > c", "a <b and c> d", "<ana@example.org>", "R&D; AT&T &copy", r"C:\new\rent", "- rent", "می‌روم"],
)
def test_what_only_looks_like_markup_stays(text):
    assert strip_markup(text) == text


fragments = [*" \n\r\t.!?…。।\"')-1aZI:•🙏„“«»《》（好¡\x85\x1c", "  ", "\n\n", "rent ", "Dr.", " EDIT:", "www.", ". "]
markup = ["<p>", "<b>", "</b>", "<br>", "&nbsp;", "&amp;", "&#x200B;", "\u200b", "\\n"]


@given(st.lists(st.sampled_from(fragments + markup) | st.characters(exclude_characters="<&\\\u200c")).map("".join))
def test_spans_are_ordered_trimmed_and_lose_only_markup(text):
    offsets = [offset for span in split_sentences(text) for offset in span]
    assert offsets == sorted(offsets)
    assert all(piece == piece.strip() and strip_markup(piece).strip() for piece in pieces(text))
    assert words("".join(map(strip_markup, pieces(text)))) == words(strip_markup(text))


UNITS = [
    *'.\n a。"<&\\🙏\u200b',
    "\n ",
    ". ",
    '."',
    "Dr. ",
    "1. ",
    "\na",
    "aa.Aa",
    "<b ",
    "<!--",
    "<style>",
    "a 🙏",
    ":/",
    *"《„»",
    ". :)",
    ":)\n\n",
    "am 1. ",
    "z. ",
    "好“",
]


@pytest.mark.parametrize("unit", UNITS)
def test_repetitive_text_at_the_limit_is_split_whole(unit):
    text = unit * (MAX_CHARACTERS // len(unit))
    assert words("".join(pieces(text))) == words(strip_markup(text))


def test_given_sentences_are_found_in_order():
    assert locate_sentences("Hi.  Hi.", ["Hi.", "Hi."]) == [(0, 3), (5, 8)]
    with pytest.raises(ValueError, match="sentence 2 is not in the text"):
        locate_sentences("Hi.", ["Hi.", "Bye."])


def openings(text, spans):
    """The first word of each sentence but the first. The corpora make ":)" a sentence, or the start of the next."""
    words = re.compile(r"&(?:amp;)?#?\w+;3?|[:;=]-?[DPp]\b|<3|([^\W_])")
    firsts = (next((found.start() for found in words.finditer(text, *span) if found[1]), None) for span in spans)
    return set([first for first in firsts if first is not None][1:])


@pytest.mark.parametrize(("corpus", "floor"), [("borrow", 0.9435), ("raop", 0.9662)])
def test_boundaries_agree_with_the_labelled_corpora(corpora, corpus, floor):
    shared = total = 0
    for row in labelled_rows(corpus, corpora):
        text, sentences = row["text"], [sentence.strip() for sentence in row["sentences"] if sentence.strip()]
        labelled, found = openings(text, locate_sentences(text, sentences)), openings(text, split_sentences(text))
        shared, total = shared + len(labelled & found), total + len(labelled) + len(found)
    print(f"{corpus}: boundary F1 {2 * shared / total:.4f}")
    assert 2 * shared / total >= floor
