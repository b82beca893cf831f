"""Votes on a scale, with annotators planted among them."""

import numpy as np
import polars as pl

VOTES, OF_EACH_ROLE = 40, 5


def synthetic(items=600, annotators=80, per_item=7, centre=3.0, noise=0.8, is_slider=False, seed=0):
    """From 1 to 5, or from 0 to 100. With a low centre, most votes are at the bottom, as for offensiveness."""
    rng = np.random.default_rng(seed)
    who = np.argsort(rng.random((items, annotators)), axis=1)[:, :per_item]
    value = centre + rng.normal(size=(items, 1)) + rng.normal(0, 0.5 * noise, annotators)[who]
    value = (value + rng.normal(size=who.shape) * rng.uniform(0.7, 1.3, annotators)[who] * noise).clip(1, 5)
    labels = np.rint(25 * (value - 1) if is_slider else value).astype(int)
    rows = {"item": np.arange(items).repeat(per_item), "annotator": who.ravel(), "label": labels.ravel()}
    return pl.DataFrame(rows).with_columns(pl.format("a{}", "annotator").alias("annotator"))


def plant(votes, seed=0):
    """Adds annotators named for their role. A strict one takes over others' votes, a quarter of the scale higher."""
    rng, parts = np.random.default_rng(seed), []
    votes = votes.sort("item", "annotator").with_row_index()
    low, high = votes["label"].min(), votes["label"].max()
    for at in range(OF_EACH_ROLE):
        for role in ("random", "constant", "strict"):
            own = votes.sample(fraction=1, shuffle=True, seed=int(rng.integers(2**30)))
            own = own.unique("item", keep="first", maintain_order=True).head(VOTES)
            labels = {
                "random": rng.integers(low, high + 1, VOTES),
                "constant": np.full(VOTES, low + at * (high - low) // (OF_EACH_ROLE - 1)),
                "strict": np.minimum(own["label"].to_numpy() + (high - low) // 4, high),
            }[role]
            parts.append(own.with_columns(annotator=pl.lit(f"{role} {at}"), label=pl.Series(labels)))
            votes = votes.join(own, on="index", how="anti") if role == "strict" else votes
    return pl.concat([votes, *parts], how="vertical_relaxed").drop("index")


def judged(votes, is_slider):
    """Each annotator's role, verdict and chance of ignoring the items."""
    import annomap

    kind = {"interval": True} if is_slider else {"order": sorted(votes["label"].unique())}
    result = annomap.analyze(votes, item="item", annotator="annotator", label="label", yes=True, **kind)
    rows = (
        result["rater_scales"].rename({"rater": "annotator_id"}) if is_slider else result["annotator_reports"]
    )
    role = pl.col("annotator_id").str.extract("^(random|constant|strict) ").fill_null("other")
    return rows.select("annotator_id", "verdict", "spam_probability", role=role)
