"""What kind of thing a question asks for, and how text that gives such a thing tends to read."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Cue:
    asks: re.Pattern[str]
    gives: re.Pattern[str]


def _cue(asks: str, gives: str) -> Cue:
    return Cue(re.compile(rf"\b(?:{asks})\b", re.IGNORECASE), re.compile(gives, re.IGNORECASE))


_NUMBER = (
    r"(?<![\w-])\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty|hundred|thousand"
    r"|million|billion|half|twice|dozen|few|several|every|daily|weekly|monthly|\w*annual\w*|hour"
    r"|centur\w+)s?\b"
)

# Matched against an excerpt.
QUANTITY = _cue(
    r"how (?:many|much|long|old|far|often|soon|fast|big|large|full|close)"
    r"|wh(?:at|ich) (?:year|percent\w*|share|time"
    r"|port|size)|max(?:imum)?|min(?:imum)?|thresholds?|deadline|number of|^when (?:did|was|were)"
    r"|wie (?:viele?|lange|alt|oft|hoch|groß)|wann|welchem jahr",
    _NUMBER,
)
LITERAL = _cue(
    r"commands?|cli|query|metric|flag|parameter|setting|syntax|key|^(?:check|list|show)"
    r"|how (?:to|(?:do|can) (?:i|we)) (?:check|see|list|find|get|tell|show|view|look|know)",
    r"`|(?<!\S)!\w",
)
REASON = _cue(
    r"why|caus\w+|reasons?|what could be wrong",
    r"\b(?:because|due to|caus\w+|reasons?|usually|so that|since|as a result|result of|in order to|can lead"
    r"|happens? (?:if|when)|occurs? (?:if|when)|to (?:prevent|avoid|ensure))\b",
)
DEFINITION = _cue(
    r"mean(?:s|ing)?|stands? for|define|difference|^what(?:'s| is| are) an?",
    r"\b(?:is an?|is the|means|refers to|stands for|purpose of|job is|is some\w+|defined as)\b",
)
RULING = _cue(
    r"(?:can|should|may|must|do|am) (?:i|we|you)|is it (?:ok|okay|fine|safe)",
    r"\b(?:do not|don't|never|should|shouldn't|must|can't|cannot|avoid|always|need to|fine to|you can)\b",
)
PERSON = Cue(
    re.compile(r"\b(?:who|whom|which (?:team|role|person))\b", re.IGNORECASE),
    re.compile(r"(?<=[\w,:] )[A-Z]\w+"),
)

# Matched against a passage's headings. Runbooks and troubleshooting guides share this outline.
SECTIONS = (
    _cue(
        r"fix\w*|mitigat\w+|resolve|remed\w+|recover|solve|reduce|workaround|what now|options?"
        r"|(?:what|do) (?:do |should |can )?(?:i|we|to) (?:need to )?(?:do|change|try)",
        r"mitigat|resolution|remed|fix|solution|workaround|recover|what to do",
    ),
    _cue(
        r"why|caus\w+|reasons?|diagnos\w+|debug\w*|troubleshoot\w*|investigate|check|find out|confirm|wrong"
        r"|how (?:do|can) (?:i|we) (?:tell|see|know)|what (?:do|should) (?:i|we) do (?:when|if)",
        r"diagnos|cause|troubleshoot|investigat|debug",
    ),
    _cue(
        r"impact\w*|what (?:happens|breaks)|risks?|consequences?|affect\w*|will|still"
        r"|(?:stop|keep) working|ignore",
        r"impact|effect|consequence|risk",
    ),
    _cue(
        r"mean\w*|thresholds?|fires?|trigger\w*|goes off|alerted|stand for|definition|difference"
        r"|purpose|why (?:does|is)|^\w+$",
        r"meaning|overview|definition|summary|description|purpose",
    ),
)

POINTER = re.compile(
    r"^(?:see|for (?:more|further|details|information)|more (?:info|about)|further (?:info|reading)"
    r"|learn more|read (?:up|more)|refer to)\b",
    re.IGNORECASE,
)
ANNOUNCES = re.compile(r"\b(?:the following|as follows|here(?: are| is|['’]s)|below are)\b", re.IGNORECASE)
PLACEHOLDER = re.compile(r"\W*(?:todo|tbd|tba|to be (?:added|written|done)|coming soon)\W*", re.IGNORECASE)
NEGATION = re.compile(r"\b(?:not|never|no|none|without|cannot|neither)\b|n['’]t\b", re.IGNORECASE)
# "The disk is full, what do I do?": an answer need not repeat how the asker got there.
SETS_SCENE = re.compile(
    r"[,.;:?!] (?:and |but |so )?(?:wh\w+|how|is|are|do|does|can|could|should|will|am|any\w*)\b|, [^,]*\?$",
    re.IGNORECASE,
)
FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our|us|you)\b", re.IGNORECASE)
