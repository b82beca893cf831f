"""Fine-tuning beside Hugging Face's Trainer and the multiply limit, and a cold `quick` map.

python -m annomap_tests.benchmarks.training [PART]... [--compile] [--synthetic]

Each contender has a process of its own, and they take turns. Two rounds of warming up are not counted.
`--synthetic` needs no corpora and no network: random weights, and texts of like lengths.
"""

import json
import multiprocessing
import os
import tempfile
from functools import partial
from pathlib import Path

import click
import numpy as np
import torch
import transformers

from annomap_assets.training import hardware, hub
from annomap_assets.training.inputs import Host
from annomap_tests.benchmarks.training_commands import cold_map, print_commands
from annomap_tests.benchmarks.training_contenders import (
    ENCODERS,
    Job,
    multiply_limit,
    ours,
    serve,
    spread,
    trainer,
)

SHAPES = {
    "minilm": transformers.BertConfig(hidden_size=384, num_hidden_layers=6, intermediate_size=1536),
    "roberta": transformers.RobertaConfig(max_position_embeddings=514, pad_token_id=0),
}
CPU_STEPS = {"minilm-short": 3, "minilm-long": 2, "roberta-short": 1, "roberta-long": 1}
GPU_STEPS = 60
WARM_UP_ROUNDS = 2  # The heap is still growing in the second.
PARTS = [*CPU_STEPS, "quick", "commands"]
DEFAULTS, OURS = "Trainer, defaults (float32)", "annomap"


def contenders(compiles):
    has_bf16 = hardware.dtype_of(Host(Path())) == torch.bfloat16
    tuned = "Trainer, grouped by length" + ", bf16" * has_bf16
    found = {DEFAULTS: trainer, tuned: partial(trainer, tuned=True)}
    if compiles:
        found[f"{tuned}, compiled"] = partial(trainer, tuned=True, compiled=True)
    for name, contender in {OURS: ours, "Multiply limit": multiply_limit}.items():
        found[name] = partial(contender, precision="auto")
        if has_bf16:
            found[f"{name}, float32"] = partial(contender, precision="float32")
    return found


def real_texts(length):
    corpora = Path(os.environ["ANNOMAP_CORPORA"])
    if length == "short":
        files = sorted((corpora / "mda").glob("*.json"))
        return [item["text"] for path in files for item in json.loads(path.read_bytes()).values()]
    path = next((corpora / "exports" / "label_studio").glob("*.json"))
    # Repeated, since Trainer groups a few hundred texts by length far less well than a few thousand.
    return [task["data"]["review"] for task in json.loads(path.read_bytes())] * 20


def synthetic_texts(length):
    random = np.random.default_rng(0)
    counts = random.gamma(3.5, 9.7, 10_000) if length == "short" else random.lognormal(4.2, 1.2, 10_000)
    counts = counts.clip(1, 90 if length == "short" else 300).astype(int)
    return [" ".join(f"w{word % 30_000}" for word in random.zipf(1.3, count)) for count in counts]


def synthetic_encoder(name, folder):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"w{index}" for index in range(30_000))]
    transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained(folder)
    transformers.AutoModel.from_config(SHAPES[name]).save_pretrained(folder)
    return folder


def race(job, entrants, rounds):
    """Each contender's (texts per second, peak gigabytes) in each counted round."""
    spawn, pipes, processes = multiprocessing.get_context("spawn"), {}, []
    for name, contender in entrants.items():
        pipes[name], theirs = spawn.Pipe()
        processes.append(spawn.Process(target=serve, args=(contender, job, theirs)))
        processes[-1].start()
        theirs.close()
    try:
        for pipe in pipes.values():
            pipe.recv()
        results = {name: [] for name in pipes}
        for _ in range(WARM_UP_ROUNDS + rounds):
            for name, pipe in pipes.items():
                pipe.send(True)
                results[name].append(pipe.recv())
        for pipe in pipes.values():
            pipe.send(False)
    finally:
        for process in processes:
            process.join(10)
            process.kill()
    return {name: each[WARM_UP_ROUNDS:] for name, each in results.items()}


def print_race(part, results):
    speeds = {name: [speed for speed, _ in rounds] for name, rounds in results.items()}
    click.echo(
        f"\n| {part} | Texts/s, median (range) | annomap's speed, as a multiple | Peak GB |\n|---|--:|--:|--:|"
    )
    for name, each in speeds.items():
        ratios = [mine / theirs for mine, theirs in zip(speeds[OURS], each, strict=True)]
        click.echo(
            f"| {name} | {spread(each, ',.1f')} | {spread(ratios, '.2f')} | {results[name][-1][1]:.1f} |"
        )


def print_quick(baseline):
    maps = {"quick": cold_map(), "quick, in floats": cold_map("quantize = false")}
    recipe = [5 * maps["quick"][2] / speed for speed, _ in baseline]
    click.echo("\n| A cold map of mda | Seconds | Times faster | Peak GB |\n|---|--:|--:|--:|")
    scaled = spread(recipe, ",.0f")
    click.echo(
        f"| RoBERTa on Trainer's defaults, scaled up to five epochs | {scaled} | 1 | {baseline[-1][1]:.1f} |"
    )
    for name, (seconds, gigabytes, _) in maps.items():
        ratios = spread([each / seconds for each in recipe], ".0f")
        click.echo(f"| {name}, from the command to data_maps | {seconds:.0f} | {ratios} | {gigabytes:.1f} |")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--compile", "compiles", is_flag=True, help="Add Trainer with torch.compile: minutes more a part."
)
@click.option("--synthetic", is_flag=True)
@click.option("--rounds", default=3)
def main(parts, compiles, synthetic, rounds):
    has_gpu = torch.cuda.is_available()
    if not synthetic and "ANNOMAP_CORPORA" not in os.environ:
        raise click.UsageError("Set ANNOMAP_CORPORA to the folder of real corpora, or pass --synthetic.")
    # On a CPU, RoBERTa on long texts takes a quarter of an hour and more memory than most have.
    usual = [part for part in (CPU_STEPS if synthetic else PARTS) if has_gpu or part != "roberta-long"]
    parts = {*parts, "roberta-short"} if "quick" in parts else set(parts or usual)
    click.echo(torch.cuda.get_device_name() if has_gpu else f"CPU, {torch.get_num_threads()} threads")
    results = {}
    for part in (part for part in CPU_STEPS if part in parts):
        name, length = part.split("-")
        with tempfile.TemporaryDirectory() as folder:
            encoder = synthetic_encoder(name, Path(folder)) if synthetic else hub.locate(ENCODERS[name])
            texts = (synthetic_texts if synthetic else real_texts)(length)
            job = Job(encoder, texts, GPU_STEPS if has_gpu else CPU_STEPS[part])
            results[part] = race(job, contenders(compiles), rounds)
        print_race(part, results[part])
    if "quick" in parts:
        print_quick(results["roberta-short"][DEFAULTS])
    if "commands" in parts:
        print_commands(rounds)


if __name__ == "__main__":
    main()
