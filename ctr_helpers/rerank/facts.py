"""The promises in an ad's text, each in one spelling, so that two wordings can be compared."""

import re
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october"]
MONTHS += ["november", "december"]
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

_COUNTS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SPELT = {word: n for n, word in enumerate(_COUNTS, 2)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SPELT |= {"fifteen": 15, "hundred": 100}
_CURRENCIES = {"dollar": "$", "buck": "$", "usd": "$", "pound": "£", "gbp": "£", "euro": "€", "eur": "€"}
_CURRENCIES |= {"r": "₹", "rupee": "₹", "inr": "₹", "pence": "p", "cent": "¢"}
_SCALES = {"k": 3, "thousand": 3, "grand": 3, "m": 6, "million": 6, "bn": 9, "billion": 9}
# Every repeat is bounded, or a long run of digits would be read again from each of them.
_DIGITS = rf"(?<!\d)\d{{1,24}}(?:[.,]\d{{1,24}}){{0,8}}(?: ?(?:{'|'.join(_SCALES)})\b)?"
_NUMBER = rf"{_DIGITS}|\b(?:{'|'.join(_SPELT)})\b"
_CURRENCY = r"[$£€¥₹]|(?<![a-z])(?:dollars?|bucks?|pounds?|euros?|usd|gbp|eur|chf|cad|aud|cents?"
_CURRENCY += r"|pence|rupees?|yen|yuan|rs\.?|kr|zł|kč|inr|jpy|cny|sek|nok|dkk|pln|brl|mxn|nzd|zar)(?![a-z])"
_MONTH = rf"\b(?:{'|'.join(MONTHS)}|{'|'.join(month[:3] for month in MONTHS)}|sept)\b"
_DAY = r"\b(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b(?![%.,]\d|%)"
_YEAR = r"(?:,? (?P<year>20\d\d)\b)?"


def _amount(number: str) -> str:
    """1,000, 1k and 1000.00 agree, as do 9.50 and 9,5."""
    if number.lower() in _SPELT:
        return str(_SPELT[number.lower()])
    scale = number.lstrip("0123456789., ")
    digits = re.sub(r",(?=\d{3}(?!\d))", "", number.removesuffix(scale).strip()).replace(",", ".")
    if digits.count(".") > 1:
        return digits + scale
    return f"{Decimal(digits).scaleb(_SCALES.get(scale.lower(), 0)).normalize():f}"


def _price(match: re.Match[str]) -> str:
    currency = match["currency"].lower().rstrip(".").removesuffix("s")
    return _CURRENCIES.get(currency, currency) + _amount(match["amount"])


def _day(match: re.Match[str]) -> str:
    month = next(name for name in MONTHS if name.startswith(match["month"].lower()))
    return f"{month.title()} {int(match['day'])} {match['year'] or ''}".strip()


def _lower(match: re.Match[str]) -> str:
    return match[match.lastindex or 0].lower()


# Tried in order; what one rule has read is hidden from the next.
_RULES: list[tuple[str, str, Callable[[re.Match[str]], str]]] = [
    (
        "link",
        r"\b(?:https?://)?(?:www\.)?((?:[\w-]{1,63}+\.){1,4}(?-i:[a-z]{2,6}|COM))\b(?:/[\w/-]*)?",
        _lower,
    ),
    (
        "code",
        r"\b(?:code|coupon|voucher|promo)(?: is)?[: ]+['\"“‘]?"
        r"((?-i:[A-Z][A-Z\d-]+[A-Z\d])\b|[\w-]{0,40}\d[\w-]{0,40}\b(?!%))",
        lambda match: match[1],
    ),
    ("code", r"\b(?:code|coupon|voucher)(?:: *|:? +['\"“‘])([\w-]{3,})", lambda match: match[1]),
    (
        "code",
        r"\b(?:use|using|with|enter|apply|promo|coupon|voucher|discount) (?:the )?code "
        r"(?!(?:and|for|from|when|until|before|below|today|that|you)\b)([\w-]{3,})",
        lambda match: match[1],
    ),
    ("price", r"\b(?P<amount>\d\d?)(?P<currency>(?-i:p\b)|¢)", _price),
    ("price", rf"(?P<currency>{_CURRENCY}) ?(?P<amount>{_DIGITS})", _price),
    ("price", rf"(?P<amount>{_NUMBER}) ?(?P<currency>{_CURRENCY})", _price),
    ("percentage", rf"({_NUMBER}) ?(?:%|per ?cent\b)", lambda match: f"{_amount(match[1])}%"),
    ("percentage", r"\bhalf[- ](?:off|(?:the )?price)\b", lambda _: "50%"),
    ("code", r"\b(?-i:[A-Z]{3,}\d[A-Z\d]*)\b", lambda match: match[0]),
    ("date", r"\b(?:\d{4}-\d\d-\d\d|\d\d?[/.-]\d\d?[/.-]\d{2,4}|(?!24/7)\d\d?/\d\d?)\b", _lower),
    ("date", rf"(?P<month>{_MONTH})\.? (?:the )?{_DAY}{_YEAR}", _day),
    ("date", rf"{_DAY} (?:of )?(?P<month>{_MONTH}){_YEAR}", _day),
    ("date", rf"\b({'|'.join(WEEKDAYS + [m for m in MONTHS if m not in ('march', 'may')])})s?\b", _lower),
    ("date", r"\b(?:in|until|till|by|before|through|from|this|of) (march|may)\b", _lower),
    (
        "date",
        r"\b(?:tomorrow|midnight|(?:this|next) (?:week(?:end)?|month)|today only|ends to(?:day|night))\b",
        _lower,
    ),
    ("number", _NUMBER, lambda match: _amount(match[0])),
    ("number", r"\d+", _lower),
    ("offer", r"(?<!-)\b(?:free|guarantee|warranty|refund|unlimited)(?=d?\b)|\blimited.time\b", _lower),
]
_COMPILED = [(kind, re.compile(pattern, re.I), spell) for kind, pattern, spell in _RULES]


_HIDDEN = 0xF0000  # private-use characters stand for what has been read
_CLAUSE_BREAK = re.compile(r"[,;:.!?()–—]| (?:and|or|but|while|plus) ", re.I)
# What the words just before or after a figure make of it.
_BEFORE = {
    "up to": r"up to|as (?:much|high|many) as|max(?:imum)?(?: of)?",
    "was": r"was|were|(?:down|reduced) from|instead of|rrp|normally|usually|worth",
    "from": r"from|start(?:s|ing)?(?: at| on)?|begins?(?: on)?|as (?:low|little) as|after",
    "over": r"over|above|more than|at least|minimum(?: of)?",
    "under": r"under|below|less than",
    "about": r"about|around|nearly|almost|roughly",
    "until": r"until|till|by|before|through|ends?(?: on)?|closes?(?: on)?",
    "not": r"(?:no|not|never|without|\w+n.t)(?: \w+)?",
    "off": r"sav(?:e|ing)|savings? of",
    "spend": r"spend(?:ing)?|stake|deposit",
}
_AFTER = {
    "off": r"off|less|discount|savings?|cheaper",
    "back": r"(?:cash ?)?back",
    "over": r"\+|(?:or|and) (?:more|over)",
}
_PERIODS = {"daily": "day", "weekly": "week", "monthly": "month", "yearly": "year", "annually": "year"}
_UNIT = re.compile(
    r"(?:(?:an?|per|each|every) |/ ?)(?P<per>\w+)|(?P<period>" + "|".join(_PERIODS) + r")\b"
    r"|-?(?:\w+ )??(?P<measure>second|minute|hour|day|night|week|month|year|mile|km|kg|[mgt]b|ml)s?\b"
)


class Figure(NamedTuple):
    """A fact as it is promised: "up to $9 a week" is not "$9 a year"."""

    kind: str
    value: str
    terms: tuple[str, ...]
    neighbours: frozenset[str]  # the words of its clause, unless that holds another of its kind

    def __str__(self) -> str:
        return " ".join([self.kind, self.value, *(f"({term})" for term in self.terms)])


def _hide(text: str) -> tuple[str, dict[str, tuple[str, str]]]:
    """The text with one character in place of each fact, and the fact that each stands for."""
    text, found = re.sub(f"[{chr(_HIDDEN)}-\U0010ffff]", " ", text), dict[str, tuple[str, str]]()
    for kind, pattern, spell in _COMPILED:
        pieces, end = [], 0
        for match in pattern.finditer(text):
            mark = chr(_HIDDEN + len(found))
            found[mark] = kind, spell(match)
            lead = re.match(r"[a-z]+ (?=ma(?:y|rch)$)", match[0], re.I)  # the "until" of "until May"
            pieces += [text[end : match.start()], lead[0] if lead else "", mark]
            end = match.end()
        text = "".join([*pieces, text[end:]])
    return text.lower(), found


def _terms(before: str, after: str, kind: str) -> tuple[str, ...]:
    before = re.sub(r"\b(?:just|only|a|the)\b ?", "", before)
    terms = [term for term, said in _BEFORE.items() if re.search(rf"\b(?:{said}) $", before)][:1]
    if kind != "date" and terms == ["until"] or kind in ("link", "code"):
        terms = []
    if re.search(r"\bsav(?:e|ing) (?:\w+ ){1,3}$", before) and terms == ["up to"]:
        terms.append("off")
    if kind in ("price", "percentage", "number"):
        terms += [term for term, said in _AFTER.items() if re.match(rf"(?:{said})(?![a-z])", after)]
        if unit := _UNIT.match(after.removeprefix("off ")):
            per = unit["per"] or _PERIODS.get(unit["period"])
            terms += [f"per {per}"] if per else [unit["measure"]] if kind == "number" else []
    return tuple(sorted(set(terms)))


@lru_cache(maxsize=4096)
def figures(text: str) -> tuple[Figure, ...]:
    """In the order in which they stand."""
    hidden, found = _hide(text)
    result = []
    for clause in _CLAUSE_BREAK.split(re.sub(r" (?:or|and) (?:more|over)\b", "+", hidden)):
        places = [(at, *found[mark]) for at, mark in enumerate(clause) if mark in found]
        counts, words = Counter(kind for _, kind, _ in places), frozenset(re.findall(r"[a-z]{3,}", clause))
        for at, kind, value in places:
            terms = _terms(clause[max(at - 40, 0) : at], clause[at + 1 : at + 40].lstrip(), kind)
            result.append(Figure(kind, value, terms, words if counts[kind] == 1 else frozenset()))
    return tuple(result)


def facts(text: str) -> frozenset[tuple[str, str]]:
    """Pairs such as ("price", "$19.99") and ("date", "March 31")."""
    return frozenset((figure.kind, figure.value) for figure in figures(text))
