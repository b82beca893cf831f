"""Small corpora for the tests of training, with nothing but numpy."""

import numpy as np
import torch
import transformers

from annomap_assets.training.inputs import TrainingSet, TrainingVotes

FILLERS = [
    "the",
    "room",
    "was",
    "and",
    "food",
    "it",
    "very",
    "we",
    "although",
    "because",
    "thought",
    "government",
]
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "bad", "good", *FILLERS]


def save_encoder(folder, kind="bert", **options):
    transformers.BertTokenizer(vocab={word: at for at, word in enumerate(WORDS)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(WORDS), **sizes | options)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def reviews(count=120, annotators=1):
    """Each text holds its label as a word. Annotator 2, if there is one, always says 1."""
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, count)
    texts = [
        " ".join([*random.choice(FILLERS, random.integers(1, 6)), ("bad", "good")[each]]) for each in truth
    ]
    item, annotator = np.divmod(np.arange(count * annotators), annotators)
    votes = TrainingVotes(item, annotator, np.where(annotator == 2, 1, truth[item]), annotators)
    return TrainingSet(texts, np.arange(count) % 5 == 0, 2, votes)
