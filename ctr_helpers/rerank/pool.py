"""The ads to choose from."""

import re
from dataclasses import dataclass

import pandas as pd

from ctr_helpers.data import read_table
from ctr_helpers.data.tables import Source
from ctr_helpers.errors import InputError
from ctr_helpers.rerank.columns import first_column, need_column, unique_ids
from ctr_helpers.rerank.facts import MONTHS, WEEKDAYS
from ctr_helpers.rerank.profile import unescape

MAX_AD_CHARACTERS = 5_000
MAX_GUESSED_NAMES = 3


@dataclass(frozen=True)
class Ad:
    ad_id: str
    text: str
    brand: str = ""
    category: str = ""


class AdPool:
    """A table of ads: an id and a text each, and optionally a `brand`, a `category` and a model's fields."""

    def __init__(self, source: Source, text: str | None = None, id_column: str | None = None) -> None:
        self.frame = read_table(source).drop_duplicates()
        self.id_column = need_column(self.frame, "ads", id_column, "ad_id", "ad", "id")
        names = [text] if text else ["text", "ad_text", "description", "copy", "headline", "title"]
        text = need_column(self.frame, "ads", *names, fix="Name the column of ad text with --text.")
        ids = unique_ids(self.frame, self.id_column, "ads")
        brands = self._texts(first_column(self.frame.columns, "brand", "advertiser"))
        categories = self._texts(first_column(self.frame.columns, "category", "ad_category"))
        self.ads = [Ad(*row) for row in zip(ids, self._texts(text), brands, categories, strict=True)]
        for ad in self.ads:
            if not ad.text:
                raise InputError(f"Ad {ad.ad_id!r} has no {text}.")
            if len(ad.text) > MAX_AD_CHARACTERS:
                raise InputError(f"Ad {ad.ad_id!r} is longer than {MAX_AD_CHARACTERS:,} characters.")
        self.by_id = {ad.ad_id: ad for ad in self.ads}
        self.category_codes, self.categories = pd.factorize(pd.Series(categories).str.casefold())
        self._common_words = {
            word for ad in self.ads for word in re.findall(r"\b[a-z]+\b(?![./]\w)", ad.text)
        }

    def __len__(self) -> int:
        return len(self.ads)

    def _texts(self, column: str | None) -> list[str]:
        if column is None:
            return [""] * len(self.frame)
        return ["" if pd.isna(cell) else " ".join(unescape(str(cell)).split()) for cell in self.frame[column]]

    def brand_names(self, ad: Ad) -> tuple[str, ...]:
        """The stated brand. Failing that, what may be it: capitalised words that no ad has in lower case."""
        if ad.brand:
            return (ad.brand,)
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        names = [
            name
            for name in dict.fromkeys(re.findall(r"\b[A-Z][a-z]\w+|\b[A-Z]{3,}\b", ad.text))
            if (word := name.lower()) not in self._common_words
            and word not in ENGLISH_STOP_WORDS
            and word.removesuffix("s") not in MONTHS + WEEKDAYS
        ]
        marked = [name for name in names if re.search(rf"{name}(?:[®™]|\.(?:com?|net|org)\b)", ad.text, re.I)]
        return tuple(marked[:1] or names[:MAX_GUESSED_NAMES])
