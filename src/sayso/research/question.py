"""Reading a question: what shape of answer it wants, and which parts and sides it has.

The patterns are English. A question that matches none is `OPEN`, and is answered by ranking alone.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

from sayso.core.errors import SaysoError
from sayso.core.text import storable
from sayso.documents.terms import content_words
from sayso.verify.sentences import split_sentences

# Room for a pasted error message; a model reads only the first few hundred words anyway.
MOST_CHARACTERS = 2000


class Shape(Enum):
    MENTIONS = auto()
    TOTAL = auto()
    TRANSLATION = auto()
    SUMMARY = auto()
    COMPARISON = auto()
    STEPS = auto()
    YES_NO = auto()
    FACT = auto()
    OPEN = auto()


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_FILES = r"(?:documents?|docs?|files?|notes?|pages?|runbooks?|records?|articles?|papers?|reports?|guides?)"
_AUXILIARY = r"(?:is|are|was|were|do|does|did|can|could|should|shall|will|would|must|may|has|have|am)"
_ASKS = r"(?:what|which|who|whom|whose|when|where|why|how)"
_MENTIONS = _pattern(
    rf"^(?:(?:which|what|how many|list|find|show)(?: me| all| the| of| my)* {_FILES}(?: that| which)? "
    r"(?:mention(?:s|ing)?|contain(?:s|ing)?|refers? to|references?|talks? about|discuss(?:es)?) (.+)"
    r"|where (?:is|are) (.+) mentioned)$"
)
_SUMMARY = _pattern(
    r"^(?:please |can you |could you )?(?:summari[sz]e|tl;?dr(?: of)?|(?:give me )?(?:a |the )?"
    rf"(?:summary|key points|main points) of)\b\s*(.*)$|^what is (this {_FILES}) about$"
)
_TOTAL = _pattern(
    r"\b(?:total|sum|add up|average|count|how many|how much)\b.*?"
    r"\b(?:(?:across|over|in|of|from|up) (?:all|every)(?: of)?|across)(?: the| these| my| our)? (.+)"
    rf"|^how many ({_FILES}) (?:are there|do (?:i|we) have|are in th)"
)
_TRANSLATION = _pattern(r"^(?:please |can you |could you )?translate\b.* (?:to|into) \w+$")
# People ask for a maximum, and manuals list limits and quotas.
_LIMIT = _pattern(r"\b(?:(?:max(?:imum)?|(?:upper )?limits?)(?: number)?|how many(?= .* can ))\b")
_THIS_FILE = _pattern(rf"^(?:(?:this|the|these|my)(?: {_FILES}| text| folder)?|it)?$")
_BETWEEN = _pattern(
    r"(?:differences? between|compare|comparison (?:of|between)) (.+?) (?:and|with|to|vs\.?) (.+)"
)
_VERSUS = _pattern(r"(.+?) (?:vs\.?|versus|compared (?:to|with)|differs? from) (.+)")
_NAME = r"(?:[A-Z][\w'.+#-]*|\w+[A-Z]\w*)(?: (?:(?:of|the|to|de) )*[A-Z\d][\w'.+#-]*)*"
_EITHER = re.compile(rf"({_NAME}),? or (?:the |a )?({_NAME})")
_BOTH = re.compile(rf"({_NAME}) and (?:the )?({_NAME})")
_SHARED = _pattern(r"\b(?:both|in common|same|share[ds]?|between)\b")
_STEPS = _pattern(
    r"\bhow (?:to|(?:do|can|should|would) (?:i|we|you|one))\b|\bsteps\b|\bprocedure\b"
    r"|\bwhat (?:(?:do|should|can) (?:i|we) (?:do|check|try)|to do|now)\b"
)
_YES_NO = _pattern(rf"^(?:(?!{_ASKS}\b).*[,.;:?!] )?{_AUXILIARY}\b(?:(?! what | which )[^,;])*$")
_FACT = _pattern(r"\b(?:what|which|who|whom|whose|when|where|how (?:many|much|long|old|far|often))\b")
_NEXT_PART = _pattern(
    rf"[,;] (?:and(?: also)?|also,?) (?=(?:{_ASKS}|{_AUXILIARY})\b)"
    r"| and(?: also)? (?=(?:what|when|where|why|how)\b)"
)
# With no comma, "and who" opens a new question only if no "who" came before it to be continued.
_NEXT_PERSON = _pattern(r"^(\w+(?:(?! who | which | that ).)*?) and (?=(?:who|which)\b)")
_OPENS_A_QUESTION = _pattern(rf"^(?:and |also,? )?(?:{_ASKS}|{_AUXILIARY})\b")
_WHAT_ABOUT = _pattern(r"^(?:(?:and |but )?(?:what|how) about|and)(?: for| in| on| with)? (.+)")
_REFERS_BACK = _pattern(
    r"\b(?:it(?! (?:ok|okay|safe|possible|bad|take|mean)\b)|its|they|them|their|he|she|him|his|her"
    r"|(?:this|that|those)(?= *(?:[?.]|$)| (?:one|mean|happen|work)))\b"
)
_ASKING_WORDS = frozenset(
    "many much long often mean means happen happens get use used need make tell about".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Question:
    typed: str
    """The user's own words."""
    text: str
    """The same, made to stand alone if it leant on an earlier question."""
    shape: Shape
    subjects: tuple[str, ...] = ()
    """A comparison's two sides, the phrase to look for, the document to summarise, or what a total spans."""

    @property
    def queries(self) -> list[str]:
        """The question itself, then whatever else is worth searching for."""
        if self.shape is Shape.COMPARISON:
            return [self.text, *self.subjects]
        if _LIMIT.search(self.text):
            return [self.text, " ".join([*_topic(_LIMIT.sub(" ", self.text)), "quota limit"])]
        return [self.text]

    @property
    def is_about_files(self) -> bool:
        return bool(self.subjects and re.search(rf"\b{_FILES}\b", self.subjects[0], re.IGNORECASE))


def cleaned(question: str) -> str:
    """The question on one line, or the reason that it cannot be asked."""
    if not isinstance(question, str):
        raise SaysoError(f"the question is a {type(question).__name__}; give it as text")
    text = " ".join(storable(question).split())
    if not text:
        raise SaysoError('the question is empty; ask something, such as "how do I restore a backup?"')
    if len(text) > MOST_CHARACTERS:
        raise SaysoError(f"the question has {len(text):,} characters; shorten it to {MOST_CHARACTERS:,}")
    return text


def parts(text: str, earlier: tuple[str, ...] = ()) -> list[Question]:
    """The questions that `text` asks, each able to stand alone. `earlier` holds the conversation's."""
    previous = parts(earlier[-1], earlier[:-1])[-1].text if earlier else ""
    found = []
    for typed in _split(" ".join(text.split())):
        is_whole = _shape(typed.rstrip("?!. "))[0] in (Shape.SUMMARY, Shape.TOTAL, Shape.TRANSLATION)
        previous = typed if is_whole else _standing_alone(typed, previous)
        found.append(Question(typed, previous, *_shape(previous.rstrip("?!. "))))
    return found


def _split(text: str) -> list[str]:
    """A sentence that asks nothing, such as a symptom, stays with the question after it."""
    pieces: list[str] = []
    waiting = ""
    for sentence in split_sentences(text):
        first, *rest = _NEXT_PART.split(_NEXT_PERSON.sub(r"\1, and ", sentence.text))
        if rest and _OPENS_A_QUESTION.match(first) and min(len(p.split()) for p in (first, *rest)) > 2:
            pieces += [waiting + first, *rest]
        elif sentence.text.endswith(("?", "？")) and len(sentence.text.split()) > 2:
            pieces.append(waiting + sentence.text)
        else:
            waiting += sentence.text + " "
            continue
        waiting = ""
    if not pieces or _OPENS_A_QUESTION.match(waiting):
        return [*pieces, waiting.strip()]
    return [*pieces[:-1], f"{pieces[-1]} {waiting}".strip()]


def _standing_alone(text: str, previous: str) -> str:
    if not previous:
        return text
    named = [name for name in re.findall(_NAME, _OPENS_A_QUESTION.sub("", previous)) if _topic(name)]
    if (swap := _WHAT_ABOUT.match(text)) and not _OPENS_A_QUESTION.match(swap[1]):
        other = swap[1].rstrip("?!. ")
        if named and re.fullmatch(_NAME, other):
            return previous.replace(named[-1], other)
        return f"{previous.rstrip('?!. ')} {other}?"
    subject = " ".join(named or _topic(previous))
    if (pronoun := _REFERS_BACK.search(text)) and len(_topic(text[: pronoun.start()])) <= 2:
        return text[: pronoun.start()] + subject + text[pronoun.end() :]
    return text if len(_topic(text)) > 1 else f"{text.rstrip('?!. ')} ({' '.join(_topic(previous))})?"


def _topic(text: str) -> list[str]:
    return [word for word in content_words(text, "en") if word.lower() not in _ASKING_WORDS]


def _shape(text: str) -> tuple[Shape, tuple[str, ...]]:
    if found := _MENTIONS.match(text):
        return Shape.MENTIONS, ((found[1] or found[2]).strip("\"'`“”"),)
    if found := _SUMMARY.match(text):
        subject = found[1] or found[2] or ""
        return Shape.SUMMARY, () if _THIS_FILE.match(subject) else (subject.strip("\"'`“”"),)
    if found := _TOTAL.search(text):
        return Shape.TOTAL, (found[1] or found[2],)
    if _TRANSLATION.match(text):
        return Shape.TRANSLATION, ()
    if sides := _sides(text):
        return Shape.COMPARISON, sides
    for shape, pattern in ((Shape.STEPS, _STEPS), (Shape.YES_NO, _YES_NO), (Shape.FACT, _FACT)):
        if pattern.search(text):
            return shape, ()
    return Shape.OPEN, ()


def _sides(text: str) -> tuple[str, ...]:
    if found := _BETWEEN.search(text) or _VERSUS.search(text):
        left, right = re.split(r"[,:;] | - ", found[1])[-1], re.split(r"[,:;] | - ", found[2])[0]
    else:
        text = _OPENS_A_QUESTION.sub("", text)
        found = _EITHER.search(text) or (_BOTH.search(text) if _SHARED.search(text) else None)
        left, right = found.groups() if found else ("", "")
    return (left, right) if _topic(left) and _topic(right) else ()
