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
OPTIONAL_COLUMNS = {
    "brand": ("brand", "advertiser"),
    "category": ("category", "ad_category"),
    "conditions": ("conditions", "terms", "disclaimer", "small_print"),
    "restricted": ("restricted", "restricted_topic", "age_restricted"),
    "sensitive": ("sensitive", "sensitive_topic"),
    "min_age": ("min_age", "minimum_age", "age_limit"),
}


@dataclass(frozen=True)
class Ad:
    ad_id: str
    text: str  # it ends with the conditions
    brand: str = ""
    category: str = ""
    conditions: str = ""
    restricted: str = ""  # as the table says: a topic, yes or no. Where empty, these three are inferred
    sensitive: str = ""
    min_age: int | None = None


def _ad(ad_id: str, text: str, min_age: str, **cells: str) -> Ad:
    age = re.fullmatch(r"(\d\d?)(?:\.0|\+)?", min_age)
    if min_age and not age:
        raise InputError(f"Ad {ad_id!r} has the age limit {min_age!r}; expected years, such as 18.")
    text = f"{text} {cells['conditions']}".strip()
    if len(text) > MAX_AD_CHARACTERS:
        raise InputError(f"Ad {ad_id!r} is longer than {MAX_AD_CHARACTERS:,} characters.")
    return Ad(ad_id, text, min_age=int(age[1]) if age else None, **cells)


class AdPool:
    """A table of ads: an id and a text each, any of `OPTIONAL_COLUMNS`, and a model's fields."""

    def __init__(self, source: Source, text: str | None = None, id_column: str | None = None) -> None:
        self.frame = read_table(source).drop_duplicates()
        self.id_column = need_column(self.frame, "ads", id_column, "ad_id", "ad", "id")
        names = [text] if text else ["text", "ad_text", "description", "copy", "headline", "title"]
        self.text_column = need_column(
            self.frame, "ads", *names, fix="Name the column of ad text with --text."
        )
        ids, texts = unique_ids(self.frame, self.id_column, "ads"), self._texts(self.text_column)
        if "" in texts:
            raise InputError(f"Ad {ids[texts.index('')]!r} has no {self.text_column}.")
        cells = {
            key: self._texts(first_column(self.frame.columns, *names))
            for key, names in OPTIONAL_COLUMNS.items()
        }
        self.ads = [
            _ad(ids[row], texts[row], **{key: column[row] for key, column in cells.items()})
            for row in range(len(ids))
        ]
        self.by_id = {ad.ad_id: ad for ad in self.ads}
        self.category_codes, self.categories = pd.factorize(pd.Series(cells["category"]).str.casefold())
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
