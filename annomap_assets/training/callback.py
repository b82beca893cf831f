"""Logging a data map from someone's own run of transformers' Trainer."""

import json
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from annomap_assets.errors import AnnomapError
from annomap_assets.training.run import writing


class DataMapCallback(TrainerCallback):
    """After each epoch, writes the model's outputs for every training item into `folder`.

    `item_ids` has the id of each row of the Trainer's `train_dataset`, in its order. The outputs come from a
    pass of their own without dropout, so shuffling and gradient accumulation do not affect them, and they do
    not affect the training. A resumed run keeps the epochs before its checkpoint.
    """

    def __init__(self, item_ids: Iterable[object], folder: str | Path) -> None:
        plain = (each.item() if isinstance(each, torch.Tensor) else each for each in item_ids)
        self.item_ids, self.folder = list(map(str, plain)), Path(folder).expanduser()

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        rows = kwargs["train_dataloader"].dataset
        if not hasattr(rows, "__len__") or not len(rows) == len(self.item_ids) == len(set(self.item_ids)):
            raise AnnomapError(
                "`item_ids` must hold a different id for each row of `train_dataset`, in its order."
            )
        for path in self.folder.glob("dynamics_epoch_*.jsonl") if state.is_world_process_zero else ():
            if int(re.sub(r"\D", "", path.name)) >= math.floor((state.epoch or 0) + 1e-9):
                path.unlink()  # It is from another run, or from after the checkpoint.

    def on_epoch_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        if not state.is_world_process_zero:
            return
        model, trained_on = kwargs["model"], kwargs["train_dataloader"]
        epoch = math.ceil((state.epoch or 1) - 1e-9) - 1
        ids, was_training = iter(self.item_ids), model.training
        batches = DataLoader(
            trained_on.dataset, args.per_device_eval_batch_size, collate_fn=trained_on.collate_fn
        )
        model.eval()
        # Even a loader that does not shuffle draws a seed, which would change the run's dropout from here on.
        with (
            torch.no_grad(),
            torch.random.fork_rng(devices=[]),
            writing(self.folder / f"dynamics_epoch_{epoch}.jsonl") as file,
        ):
            for batch in batches:
                inputs = {name: value.to(args.device) for name, value in batch.items()}
                logits, labels = model(**inputs)["logits"].float(), inputs["labels"]
                golds = labels if labels.ndim == 1 else labels.argmax(-1)
                for row, gold in zip(logits.tolist(), golds.tolist(), strict=True):
                    line = {"guid": next(ids), f"logits_epoch_{epoch}": row, "gold": gold}
                    file.write(f"{json.dumps(line)}\n".encode())
        model.train(was_training)
