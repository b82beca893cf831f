"""The ways to fine-tune that `training` compares. Each calls `pause` before every round of steps."""

import resource
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import transformers
from transformers.trainer_pt_utils import get_length_grouped_indices

from annomap_assets.training import hardware
from annomap_assets.training.inputs import Host, Hyperparameters, TrainingSet, TrainingVotes
from annomap_assets.training.model import build
from annomap_assets.training.stepper import Stepper

ENCODERS = {"minilm": "sentence-transformers/all-MiniLM-L6-v2", "roberta": "FacebookAI/roberta-base"}
BATCH_SIZE, MAX_TOKENS, RATE = 32, 256, 5e-5


@dataclass(frozen=True)
class Job:
    encoder: Path
    texts: list[str]
    steps: int  # in a round

    def tokenize(self):
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.encoder)
        return tokenizer, tokenizer(self.texts, truncation=True, max_length=MAX_TOKENS)["input_ids"]

    def batches(self, lengths, grouped):
        """An epoch's batches at evenly spaced quantiles of their padded width, to stand for all of them."""
        seeded = torch.Generator().manual_seed(0)
        if grouped:
            order = get_length_grouped_indices(lengths.tolist(), BATCH_SIZE, generator=seeded)
        else:
            order = torch.randperm(len(lengths), generator=seeded).tolist()
        epoch = np.array(order[: len(order) // BATCH_SIZE * BATCH_SIZE]).reshape(-1, BATCH_SIZE)
        epoch = epoch[np.argsort(lengths[epoch].max(axis=1), kind="stable")]
        chosen = epoch[((np.arange(self.steps) + 0.5) / self.steps * len(epoch)).astype(int)]
        # As many texts of mean length as these batches hold tokens for.
        return chosen, lengths[chosen].sum() / lengths.mean()


def ours(job, pause, precision):
    count = len(job.texts)
    votes = TrainingVotes(np.arange(count), np.zeros(count, int), np.arange(count) % 2, 1)
    with tempfile.TemporaryDirectory() as cache, hardware.reusing_memory():
        host = Host(Path(cache), precision=precision)
        recipe = Hyperparameters("single_gt", str(job.encoder), RATE, max_tokens=MAX_TOKENS)
        model = build(TrainingSet(job.texts, np.zeros(count, bool), 2, votes), recipe, host).train()
        stepper = Stepper(model, host)
        batches, texts = job.batches(model.encoder.lengths, grouped=False)
        while True:
            pause(texts)
            for items in batches:
                stepper.step(model.batch(items)[0], RATE)


def trainer(job, pause, tuned=False, compiled=False):
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer, ids = job.tokenize()
    batches, texts = job.batches(np.array([len(row) for row in ids]), grouped=tuned)

    class Rounds(transformers.TrainerCallback):
        def on_epoch_begin(self, *_, **__):
            pause(texts)

    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=BATCH_SIZE,
            num_train_epochs=1000,
            train_sampling_strategy="sequential",  # The batches have been drawn already.
            use_cpu=not torch.accelerator.is_available(),
            bf16=tuned and hardware.dtype_of(Host(Path())) == torch.bfloat16,
            torch_compile=compiled,
            save_strategy="no",
            logging_strategy="no",
            disable_tqdm=True,
        )
        transformers.Trainer(
            transformers.AutoModelForSequenceClassification.from_pretrained(job.encoder),
            arguments,
            train_dataset=[{"input_ids": ids[item], "label": int(item) % 2} for item in batches.ravel()],
            data_collator=transformers.DataCollatorWithPadding(tokenizer),
            callbacks=[Rounds()],
        ).train()


def multiply_limit(job, pause, precision):
    """Nothing but large square products: as many operations as our dense layers need for the texts."""
    host = Host(Path(), precision=precision)
    device, config = hardware.device_of(host), transformers.AutoConfig.from_pretrained(job.encoder)
    weights = 4 * config.hidden_size**2 + 2 * config.hidden_size * config.intermediate_size
    # Three products of two operations a weight and token, in every layer but the last.
    per_text = 6 * weights * (config.num_hidden_layers - 1) * np.mean([len(row) for row in job.tokenize()[1]])
    size, products = (1536, 10) if device.type == "cpu" else (8192, 50)
    matrix = torch.randn(size, size, device=device, dtype=hardware.dtype_of(host))
    result = torch.empty_like(matrix)
    while True:
        pause(products * 2 * size**3 / per_text)
        for _ in range(products):
            torch.mm(matrix, matrix.T, out=result)


def spread(values, style):
    return f"{statistics.median(values):{style}} ({min(values):{style}}–{max(values):{style}})"


def peak_gigabytes(usage):
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def serve(contender, job, pipe):
    """Runs a round whenever the pipe says so, and answers with texts per second and peak memory."""
    started = None

    def pause(texts):
        nonlocal started
        if torch.accelerator.is_available():
            torch.accelerator.synchronize()
        memory = torch.cuda.max_memory_reserved() / 1e9 or peak_gigabytes(
            resource.getrusage(resource.RUSAGE_SELF)
        )
        pipe.send(started and (texts / (time.perf_counter() - started), memory))
        if not pipe.recv():
            sys.exit()
        started = time.perf_counter()

    contender(job, pause)
