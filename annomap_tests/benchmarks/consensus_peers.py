"""The corpora and the peers that the consensus and annotator benchmarks share."""

import os
import tempfile
import warnings
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab import multiannotator
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from annomap_assets.analysis.codebook import codebook_of
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.folder import Project
from annomap_assets.questions.reading import read_dataset
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEMS
from annomap_assets.training.encodings import Encodings
from annomap_assets.training.inputs import Host

SLOTS = range(1, 6)
CORPORA = {
    "MDA": {"builtin": "mda"},
    "Politeness": {
        "files": "politeness/*.csv",
        "item": "Id",
        "text": "Request",
        "annotator": [f"TurkId{slot}" for slot in SLOTS],
        "label": [f"Score{slot}" for slot in SLOTS],
        "cut": 13,
    },
    "HS-Brexit": {"files": "hs_brexit/*.json"},
    "CSC": {"files": "csc/*.json", "order": list("123456")},
    "Toloka": {"files": "exports/toloka/*.tsv"},
}


def load(name):
    """A corpus from $ANNOMAP_CORPORA and its votes, read and embedded as the pipeline would."""
    options = dict(CORPORA[name])
    if "files" in options:
        options["files"] = str(Path(os.environ["ANNOMAP_CORPORA"]).resolve() / options["files"])
    with tempfile.TemporaryDirectory() as folder:
        project = Project.load(Path(folder))
        tables = read_dataset(project, DatasetSettings(**options)).tables
        annotations, items, classes = (
            tables[table].lazy().collect() for table in (ANNOTATIONS, ITEMS, CLASSES)
        )
        encoder = Encodings(
            project.settings.analysis.encoder, Host(project.cache / "encoders", quantize=True)
        )
        embeddings = np.array(encoder.embeddings(items["text"].to_list()), np.float32)
    return codebook_of(annotations.lazy(), items, classes, embeddings), annotations


def long_frame(votes):
    return pd.DataFrame({"task": votes.item, "worker": votes.annotator, "label": votes.label})


def fit_crowd_kit(model, votes):
    """Fits the model, and returns its class probabilities by item."""
    with warnings.catch_warnings(action="ignore"):
        found = model.fit_predict_proba(long_frame(votes))
    found = found.reindex(index=range(votes.n_items), columns=range(votes.n_classes), fill_value=0)
    return found.to_numpy(float)


def classifiers(votes, content):
    """Out-of-fold predictions of the majority label for CROWDLAB, from the features that we use."""
    texts = content.texts.to_list()
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit_transform(texts)
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    embeddings = content.embedded(np.arange(votes.n_items))
    both = sparse.hstack([words, pieces.fit_transform(texts), embeddings], format="csr")
    rng = np.random.default_rng(0)
    majority = (votes.counts() + rng.random((votes.n_items, votes.n_classes)) / 2).argmax(axis=1)
    model, folds = LogisticRegression(max_iter=200), KFold(5, shuffle=True, random_state=0)
    for features in (both, embeddings):
        yield cross_val_predict(model, features, majority, cv=folds, method="predict_proba")


def crowdlab(votes, predictions):
    """Class probabilities by item. cleanlab's public function returns only the top one, so this calls
    the two steps behind it."""
    wide = wide_frame(votes).to_numpy(float)
    labels = multiannotator.get_majority_vote_label(wide, predictions, verbose=False)
    with warnings.catch_warnings(action="ignore"), redirect_stdout(None):
        for _ in range(2):
            found = multiannotator._get_consensus_stats(
                wide, predictions, votes.per_item, labels, verbose=False
            )
            labels = found[2].argmax(axis=1)
    return found[2] / found[2].sum(axis=1, keepdims=True)


def crowdlab_quality(votes, predictions):
    with warnings.catch_warnings(action="ignore"):
        found = multiannotator.get_label_quality_multiannotator(wide_frame(votes), predictions, verbose=False)
    return found["annotator_stats"]["annotator_quality"].sort_index().to_numpy()


def wide_frame(votes):
    return long_frame(votes).pivot(index="task", columns="worker", values="label")


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
