"""Which columns identify a person, and how an id is stored where a model must remember it."""

import hashlib
import re
from collections.abc import Iterable

import pandas as pd

from ctr_helpers.data.infer import FEW_VALUES, VALUES_SAMPLED
from ctr_helpers.data.schema import name_in_words

CONTACT = (
    r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"  # e-mail
    r"|\b\d{1,3}(?:\.\d{1,3}){3}\b|\b(?:[0-9a-fA-F]{0,4}:){3,7}[0-9a-fA-F]{1,4}\b"  # IP and MAC addresses
    r"|\+\d[\d ()-]{7,18}\d|\(?\b\d{3}\)?[ -]\d{3}[ -]\d{4}\b"  # telephone
)
PERSONAL_NAME = re.compile(
    r"(?:^| )(?:e ?mail|ip|ip ?v[46]|phone|telephone|mobile(?= n)|msisdn|imei|idfa|idfv|gaid|aaid|ssn|cookie"
    r"|(?:first|last|full|sur|user|customer) ?name|(?:street|home|postal) address"
    r"|(?:user|device|customer|visitor|member|advertising) ?id)"
    r"(?: ?(?:address|addr|number|no|id|hash|hashed|md5|sha256))?$"
)
CHECKED_ROWS = 500_000


def looks_personal(column: pd.Series, by_values: bool) -> bool:
    """By its name, or by holding addresses or telephone numbers."""
    values = column.cat.categories[:VALUES_SAMPLED]
    name = name_in_words(str(column.name))
    if len(values) > FEW_VALUES and PERSONAL_NAME.search(name):
        return True
    if not by_values or "version" in name or values.empty:
        return False
    return bool(values.str.contains(CONTACT).mean() > 0.3)


def singles_out(column: pd.Series, users: pd.Series) -> bool:
    """Whether each value belongs to one user. Cells may be empty, and a user may have several values."""
    codes = {"value": column.array.codes[:CHECKED_ROWS], "user": users.array.codes[:CHECKED_ROWS]}
    pairs = pd.DataFrame(codes)
    values = pairs[(pairs >= 0).all(axis=1)].groupby("value")["user"].agg(["size", "nunique"])
    is_own = values["nunique"] == 1
    repeated = is_own[values["size"] > 1]  # a value that is seen once has one user anyway
    if len(values) < FEW_VALUES or len(repeated) < FEW_VALUES / 2:
        return False
    return bool(is_own.mean() >= 0.9 and repeated.mean() >= 0.9)


def hashed(values: Iterable[str]) -> list[str]:
    """Not anonymity: whoever can guess a value can check the guess."""
    return [hashlib.blake2b(value.encode(errors="replace"), digest_size=8).hexdigest() for value in values]


def without_contacts(texts: pd.Series) -> pd.Series:
    return texts.str.replace(CONTACT, "[removed]", regex=True)
