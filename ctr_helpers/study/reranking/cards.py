"""One user's ads as cards, before and after stage 3."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

from ctr_helpers.report.style import COLOURS
from ctr_helpers.rerank import Ad, RankedAd, Recommendation

_CARD = "border:1px solid #8886;border-radius:8px;padding:8px 12px;text-align:left;line-height:1.4"
_SMALL = "font-size:85%;opacity:.75"


def _tag(style: str, text: str) -> str:
    return f'<div style="{style}">{escape(text)}</div>'


def _card(ranked: RankedAd, ad: Ad, was: int | None = None) -> str:
    moved = f" (was {was})" if was and was != ranked.rank else ""
    parts = [
        _tag("font-weight:bold", f"{ranked.rank}{moved} · {ad.brand} · {ad.category}"),
        _tag("margin:3px 0", ranked.message or ""),
    ]
    if ranked.personal:
        parts.insert(1, _tag(f"font-size:90%;color:{COLOURS[2]}", ranked.personal))
    if ranked.reason:
        parts.append(_tag(f"font-style:italic;color:{COLOURS[0]}", ranked.reason))
    if len(ranked.terms) > 1:
        terms = [f"{name} {value:+.2f}" for name, value in ranked.terms.items() if value]
        parts.append(_tag(_SMALL, " · ".join(terms)))
    else:
        parts.append(_tag(_SMALL, f"chance of a click {ranked.p_click:.3f}"))
    if ranked.flags:
        parts.append(
            _tag(f"font-size:85%;color:{COLOURS[1]}", f"Refused by the guard: {'; '.join(ranked.flags)}")
        )
    lead = f";border:2px solid {COLOURS[0]}" if ranked.rank == 1 else ""
    return f'<div style="{_CARD}{lead}">{"".join(parts)}</div>'


@dataclass(frozen=True, repr=False)
class Cards:
    title: str
    before: Recommendation
    after: Recommendation
    ads: Mapping[str, Ad]

    def _repr_html_(self) -> str:
        was = {ad.ad_id: ad.rank for ad in self.before.ads}
        writer = self.after.writer_model or self.after.writer
        cells = [_tag("", "Before: the ensemble's five"), _tag("", f"After: reranked; written by {writer}")]
        for old, new in zip(self.before.ads, self.after.ads, strict=True):
            cells += [_card(old, self.ads[old.ad_id]), _card(new, self.ads[new.ad_id], was.get(new.ad_id))]
        grid = "display:grid;grid-template-columns:2fr 3fr;gap:6px 14px;max-width:960px"
        note = f"Averaged over: {', '.join(self.after.averaged_over) or 'nothing'}."
        return (
            # The classes keep a pair of prices from being typeset as a formula.
            '<div class="tex2jax_ignore mathjax_ignore" style="margin-bottom:18px">'
            f"{_tag('font-weight:bold', self.title)}{_tag(_SMALL, note)}"
            f'<div style="{grid}">{"".join(cells)}</div></div>'
        )

    def __repr__(self) -> str:
        return self.title


class Deck(list[Cards]):
    """Several users' cards, one below the other."""

    def _repr_html_(self) -> str:
        return "".join(cards._repr_html_() for cards in self)
