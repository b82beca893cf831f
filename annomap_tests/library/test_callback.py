"""A data map from the user's own run of Trainer."""

import numpy as np
import polars as pl
import pytest
import torch
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

import annomap as library
from annomap_tests.support import write_votes


class Reference(TrainerCallback):
    """Each item alone through the model, after each epoch."""

    def __init__(self, rows):
        self.rows, self.epochs = rows, []

    def on_epoch_end(self, args, state, control, model, **_):
        model.eval()
        with torch.no_grad():
            logits = [model(torch.tensor([row["input_ids"]])).logits[0] for row in self.rows]
        self.epochs.append(
            [each.softmax(0)[row["label"]].item() for each, row in zip(logits, self.rows, strict=True)]
        )
        model.train()


@pytest.fixture
def study(tmp_path, tiny_encoder):
    votes = pl.read_csv(write_votes(tmp_path / "votes.csv", annotators=5))
    items = votes.group_by("item", "text").agg(label=(pl.col("label") == "yes").mean() > 0.5).sort("text")
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    rows = [{**tokenizer(text), "label": int(label)} for _, text, label in items.rows()]

    def train(*callbacks, resume=None):
        torch.manual_seed(0)
        model = AutoModelForSequenceClassification.from_config(
            AutoConfig.from_pretrained(tiny_encoder, initializer_range=0.5)
        )
        settings = TrainingArguments(
            tmp_path / "run",
            num_train_epochs=3,
            per_device_train_batch_size=4,
            gradient_accumulation_steps=3,
            learning_rate=0.01,
            save_steps=4,  # An epoch has three steps.
            use_cpu=True,
            disable_tqdm=True,
        )
        trainer = Trainer(
            model, settings, train_dataset=rows, processing_class=tokenizer, callbacks=list(callbacks)
        )
        trainer.train(resume and str(tmp_path / "run" / resume))

    return votes, items["item"].to_list(), rows, train


def test_it_logs_each_item_under_its_id_and_changes_no_training(study, tmp_path):
    votes, ids, rows, train = study

    def logged():
        result = library.analyze(votes, logs={"mine": tmp_path / "log"}, encoder="none")
        table = (
            result["epoch_probabilities"].pivot("item_id", index="epoch", values="probability").sort("epoch")
        )
        assert set(result["correlation_reports"]["model"]) == {"mine"}
        return table.select(ids).to_numpy()

    train(reference := Reference(rows))
    train(library.DataMapCallback(ids, tmp_path / "log"))
    assert len(np.unique(np.round(reference.epochs[0], 2))) > 10
    np.testing.assert_allclose(logged(), reference.epochs, atol=1e-4)

    (tmp_path / "log" / "dynamics_epoch_1.jsonl").write_text("cut short")
    train(library.DataMapCallback(ids, tmp_path / "log"), resumed := Reference(rows), resume="checkpoint-4")
    np.testing.assert_allclose(logged(), [reference.epochs[0], *resumed.epochs], atol=1e-4)


def test_ids_in_a_tensor_are_read_as_numbers(tmp_path):
    assert library.DataMapCallback(torch.tensor([7, 3]), tmp_path).item_ids == ["7", "3"]


def test_ids_that_do_not_fit_the_rows_are_refused_before_training(study, tmp_path):
    _, ids, _, train = study
    with pytest.raises(library.AnnomapError, match="a different id for each row"):
        train(library.DataMapCallback(ids[1:], tmp_path / "log"))
