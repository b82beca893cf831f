"""Corpora with machine labellers: the public ones that LLMs labelled, and synthetic ones."""

import numpy as np
import polars as pl

from annomap_assets.judging.decisions.corpus import LabelledCorpus
from annomap_assets.judging.panel import MISSING
from annomap_tests.judging.studies import answers, panel_of

LLMS = ["gemini_flash", "gemini_pro", "gpt-4o", "llama-31", "gpt-4o-mini", "mistral-v03"]
SCALES = ("cebab_stars", "summeval")


def corpus_of(
    coders, machines, classes=2, voted=None, is_scale=False, topics=None, confidence=None, gold=None
):
    """From each labeller's label for each item. People's labels are kept for the first `voted` items."""
    coders, said = np.array(coders)[:, :voted], np.array(list(machines.values()))
    majority = (coders[..., None] == np.arange(classes)).sum(axis=0).argmax(axis=1)
    count = said.shape[1]
    items = pl.DataFrame({"item_id": np.arange(count).astype(str)}).with_columns(
        topic=pl.lit(None, pl.String) if topics is None else pl.Series(topics),
        text_length=pl.lit(None, pl.Float64),
    )
    return LabelledCorpus(
        panel_of(coders, {name: labels[:voted] for name, labels in machines.items()}, classes, majority),
        items,
        list(machines),
        said.clip(MISSING),
        np.full(said.shape, np.nan) if confidence is None else np.array(confidence),
        np.full(len(majority), MISSING) if gold is None else gold[:voted],
        majority,
        np.arange(1.0, classes + 1) if is_scale else None,
    )


def synthetic(rng, items=600, humans=(0.85,) * 3, machines=(0.85,), shares=(0.3, 0.7), **options):
    """A corpus whose labellers are right as often as given, and its true classes."""
    truth = rng.choice(len(shares), items, p=shares)
    coders = [answers(truth, accuracy, len(shares), rng) for accuracy in humans]
    said = {f"llm{at}": answers(truth, accuracy, len(shares), rng) for at, accuracy in enumerate(machines)}
    return corpus_of(coders, said, len(shares), **options), truth


def read_judges(folder, name):
    """People's labels (coders, items), each LLM's, and the options of `corpus_of`."""
    rows = pl.read_csv(folder / "judges" / f"{name}.csv", infer_schema=False)
    rows = rows.with_columns(pl.col("label").rank("dense").cast(pl.Int64) - 1)
    wide = rows.pivot("annotator", index="task", values="label").drop("task").fill_null(MISSING)
    options = {"classes": rows["label"].n_unique(), "is_scale": name in SCALES}
    return wide.drop(LLMS).to_numpy().T, {llm: wide[llm].to_numpy() for llm in LLMS}, options
