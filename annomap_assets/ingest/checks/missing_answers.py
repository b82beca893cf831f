"""Labels that were counted as votes, and may be codes for a missing answer."""

import polars as pl

from annomap_assets.ingest.messages import Unclear, quote_all
from annomap_assets.ingest.reading import IngestedDataset
from annomap_assets.store.tables.votes import ANNOTATIONS

_FEWEST_MATCHES = 8  # that a class should have had, before their absence shows anything


def doubtful_codes(dataset: IngestedDataset) -> Unclear | None:
    if not (codes := sorted(dataset.notes.doubtful_codes) or _unshared_minus_one(dataset)):
        return None
    sign = "lie apart from the others" if dataset.notes.doubtful_codes else "fall on any item alike"
    question = (
        f"the votes for {quote_all(codes)} {sign}, as codes for a missing answer do. Are they "
        f"really answers?\nIf not, --map {codes[0]}= leaves one out."
    )
    return dataset.asking(question, {"label_map": dict.fromkeys(codes, "")})


def _unshared_minus_one(dataset: IngestedDataset) -> list[str]:
    """Beside 0 and 1 it may be a third class. But then annotators agree on it, as they do on the other two."""
    settings, votes = dataset.roles.settings, dataset.tables[ANNOTATIONS]
    is_told = settings.kind != "choice" or settings.cut or "-1" in settings.label_map
    if is_told or set(votes["label"].unique()) != {"-1", "0", "1"}:
        return []
    is_code = pl.col("label") == "-1"
    on_code, count = _agreement_on(votes, is_code)
    on_answers, _ = _agreement_on(votes.filter(~is_code), pl.col("label") == "1")
    return ["-1"] if 4 * on_code < on_answers and count * on_answers >= _FEWEST_MATCHES else []


def _agreement_on(votes: pl.DataFrame, is_chosen: pl.Expr) -> tuple[float, int]:
    """Fleiss's kappa for one class, and how many of its votes have another vote beside them."""
    own, size = is_chosen.sum().over("item_id"), pl.len().over("item_id")
    paired = votes.select(chosen=is_chosen, repeated=(own - 1) / (size - 1), size=size).filter(
        pl.col("size") > 1
    )
    if not 0 < (chosen := paired.filter("chosen")).height < paired.height:
        return 0, 0
    share = chosen.height / paired.height
    return (float(chosen["repeated"].sum()) / chosen.height - share) / (1 - share), chosen.height
