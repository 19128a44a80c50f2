"""The promises in an ad's text, each in one spelling, so that two wordings can be compared."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache

MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october"]
MONTHS += ["november", "december"]
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
KEPT = ("price", "percentage", "code", "date")  # other kinds may be dropped, but not invented

_COUNTS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SPELT = {word: n for n, word in enumerate(_COUNTS, 2)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SPELT |= {"fifteen": 15, "hundred": 100}
_CURRENCIES = {"dollar": "$", "buck": "$", "usd": "$", "pound": "£", "gbp": "£", "euro": "€", "eur": "€"}
_CURRENCIES |= {"r": "₹", "rupee": "₹", "inr": "₹", "pence": "p", "cent": "¢"}
_NUMBER = rf"\d+(?:[.,]\d+)*|\b(?:{'|'.join(_SPELT)})\b"
_CURRENCY = r"[$£€¥₹]|(?<![a-z])(?:dollars?|bucks?|pounds?|euros?|usd|gbp|eur|chf|cad|aud|cents?"
_CURRENCY += r"|pence|rupees?|yen|yuan|rs\.?|kr|zł|kč|inr|jpy|cny|sek|nok|dkk|pln|brl|mxn|nzd|zar)(?![a-z])"
_MONTH = rf"\b(?:{'|'.join(MONTHS)}|{'|'.join(month[:3] for month in MONTHS)}|sept)\b"
_DAY = r"\b(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b(?![%.,]\d|%)"
_YEAR = r"(?:,? (?P<year>20\d\d)\b)?"


def _amount(number: str) -> str:
    """1,000, 1000 and 1000.00 agree, as do 9.50 and 9,5."""
    if number.lower() in _SPELT:
        return str(_SPELT[number.lower()])
    digits = re.sub(r",(?=\d{3}(?!\d))", "", number).replace(",", ".")
    return f"{Decimal(digits).normalize():f}" if digits.count(".") < 2 else digits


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
    ("link", r"\b(?:https?://)?(?:www\.)?((?:[\w-]+\.)+(?-i:[a-z]{2,6}|COM))\b(?:/[\w/-]*)?", _lower),
    (
        "code",
        r"\b(?:code|coupon|voucher|promo)(?: is)?[: ]+['\"“‘]?"
        r"((?-i:[A-Z][A-Z\d-]+[A-Z\d])\b|[\w-]*\d[\w-]*\b(?!%))",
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
    ("price", rf"(?P<currency>{_CURRENCY}) ?(?P<amount>\d+(?:[.,]\d+)*)", _price),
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
    ("offer", r"(?<!-)\b(?:free|guarantee|warranty|refund|unlimited)(?=d?\b)|\blimited.time\b", _lower),
]
_COMPILED = [(kind, re.compile(pattern, re.I), spell) for kind, pattern, spell in _RULES]


@lru_cache(maxsize=4096)
def facts(text: str) -> frozenset[tuple[str, str]]:
    """Pairs such as ("price", "$19.99") and ("date", "March 31")."""
    found = set()
    for kind, pattern, spell in _COMPILED:
        found |= {(kind, spell(match)) for match in pattern.finditer(text)}
        text = pattern.sub(" ~ ", text)
    return frozenset(found)
