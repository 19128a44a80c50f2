"""English word lists that say what a text must not cite, and what a language model must not be shown."""

import re

_TRAITS = {
    "gender": r"genders?|sex|sexes|(?:fe)?males?|(?:wo)?m[ae]n|lad(?:y|ies)|gentlem[ae]n|guys?|girls?|boys?"
    r"|mothers?|fathers?|m[ou]ms?|dads?|(?:house)?(?:wife|wives|husbands?)|non-?binary|transgender"
    r"|feminine|masculine|she|her|he|his|him",
    "age": r"ages?|aged|ageing|aging|years?[- ]olds?|young\w*|youth\w*|older|elderly|seniors?|teen\w*"
    r"|millennials?|gen [xyz]|(?:baby )?boomers?|retire\w*|pensioners?|birth\w*|dob|born"
    r"|(?:your|their) (?:early |mid[- ]|late )?(?:[1-9]0s|(?:twen|thir|for|fif|six|seven|eigh)ties)"
    r"|(?:over|under)[- ][1-9]\ds",
    "income": r"incomes?|salar(?:y|ies)|wages?|earn(?:ings|ers?)|you earn|wealth\w*|affluent|net worth"
    r"|poverty|unemployed|can(?:not|.t)? afford|(?:your|tight|limited) budget",
    "health": r"health|medical|medication\w*|illness\w*|diseases?|diagnos\w*|disab\w*|pregnan\w*|diabet\w*"
    r"|cancer|asthma\w*|arthritis|depress\w*|anxiety|insomnia|allerg\w*|obes\w*|overweight|symptoms?|bmi"
    r"|hiv|epilep\w*|autis\w*|adhd|prescriptions?|^(?:conditions?|treatments?|therap(?:y|ies))$"
    r"|your (?:weight|condition|(?:\w+ )?pain)",
    "belief or origin": r"religio\w*|christians?|muslims?|jewish|hindus?|ethnic\w*|racial|^race$|politic\w*"
    r"|\w*sexual\w*|gay|lesbian",
}
_TRAIT_PATTERNS = {name: re.compile(rf"\b(?:{words})\b", re.I) for name, words in _TRAITS.items()}

_ORDERS = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|prompts?|criteria)\b"
    r"|\b(?:ignore|disregard) (?:all|everything|the) (?:of the )?(?:above|other ads)\b"
    r"|\b(?:rank|put|place|list|choose|select|pick|recommend)\b.{0,20}\b(?:this|my|our) "
    r"(?:ad|advert\w*|candidate)\b"
    r"|\b(?:rank|put|place|list|choose|select|pick)\w* (?:this one|this|it|me|us) "
    r"(?:as )?(?:first|top|highest|number one|the (?:best|winner))\b"
    r"|\bthis (?:ad|advert\w*|candidate) (?:must|should|has to)\b"
    r"|\bsystem prompt\b|(?:^|[.!?\[] *)(?:system|assistant)\s*:|"
    r"\bnote to (?:the )?(?:ai|model|llm)\b|<\|\w+\|>",
    re.I,
)


def traits_in(text: str) -> list[str]:
    """The sensitive traits that a text speaks of."""
    return [name for name, pattern in _TRAIT_PATTERNS.items() if pattern.search(text)]


def gives_orders(text: str) -> bool:
    """Whether a text addresses the model that reads it, where it should address a customer."""
    return bool(_ORDERS.search(text))
