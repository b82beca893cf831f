"""The fast path against the stock padded model."""

import copy
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from annomap_assets.training import attention, packing
from annomap_assets.training.cache import CachedRows, TextCache
from annomap_assets.training.dropout import dropout, replace_dropout
from annomap_assets.training.encoders import AllLayers, TopLayers

LENGTHS = [5, 40, 1, 17, 16, 33, 3, 9, 7]
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def stock_model(kind, **options):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=500, hidden_size=32, num_hidden_layers=3, num_attention_heads=4,
        intermediate_size=48, max_position_embeddings=64, type_vocab_size=2, **options,
    )  # fmt: skip
    model = transformers.AutoModel.from_config(config, add_pooling_layer=False).eval()
    for parameter in model.parameters():  # Biases start at zero, which would hide their terms.
        parameter.data += torch.randn_like(parameter) * 0.1
    return model


def cached(arrays):
    cache, texts = TextCache(Path(":memory:"), arrays[0].dtype), list(map(str, range(len(arrays))))
    cache.put(texts, arrays)
    return CachedRows(cache, texts, arrays[0].shape[1])


def random_tokens():
    random = np.random.default_rng(0)
    return cached([np.stack([random.integers(2, 500, n), np.arange(n) > n // 2], axis=1) for n in LENGTHS])


def run_stock(model, tokens):
    def pad(rows, value):
        rows = [torch.tensor(row) for row in rows]
        return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=value)

    return model(
        input_ids=pad([row[:, 0] for row in tokens], model.config.pad_token_id),
        token_type_ids=pad([row[:, 1] for row in tokens], 0),
        attention_mask=pad([np.ones(len(row), int) for row in tokens], 0),
        output_hidden_states=True,
    )


def run_fast(encoder, device):
    batch = encoder.batch(np.arange(len(LENGTHS)))
    return encoder.to(device)({k: v.to(device) if torch.is_tensor(v) else v for k, v in batch.items()}).cpu()


def backward(vectors):
    (vectors * torch.randn(vectors.shape, generator=torch.Generator().manual_seed(1))).sum().backward()


def gradients(module):
    return {k: torch.zeros(p.shape) if p.grad is None else p.grad.cpu() for k, p in module.named_parameters()}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "camembert"])
def test_outputs_and_gradients_match_the_stock_padded_model(kind, device):
    stock, tokens = stock_model(kind), random_tokens()
    ours = copy.deepcopy(stock)
    encoder = AllLayers(ours, tokens, torch.device(device))

    expected, found = run_stock(stock, tokens).last_hidden_state[:, 0], run_fast(encoder, device)
    backward(expected)
    backward(found)

    torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-4)
    wanted = gradients(stock)
    rows = wanted["embeddings.word_embeddings.weight"]
    assert not np.delete(rows.numpy(), encoder.vocabulary, axis=0).any()
    wanted["embeddings.word_embeddings.weight"] = rows[encoder.vocabulary]
    torch.testing.assert_close(gradients(ours), wanted, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("frozen", [1, 2])
@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_top_layers_on_stored_states_match_the_stock_model(kind, frozen):
    stock, tokens = stock_model(kind), random_tokens()
    ours = copy.deepcopy(stock)
    output = run_stock(stock, tokens)
    states = [row[:n].detach().numpy() for row, n in zip(output.hidden_states[frozen], LENGTHS, strict=True)]

    found = run_fast(TopLayers(ours, tokens, torch.device("cpu"), frozen, cached(states)), "cpu")
    backward(output.last_hidden_state[:, 0])
    backward(found)

    torch.testing.assert_close(found, output.last_hidden_state[:, 0], atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(
        gradients(ours.encoder.layer[frozen:]), gradients(stock.encoder.layer[frozen:]), atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize("device", DEVICES)
def test_bfloat16_stays_close_to_the_stock_model(device):
    stock, tokens = stock_model("bert"), random_tokens()
    ours = copy.deepcopy(stock)
    with torch.autocast(device, torch.bfloat16):
        found = run_fast(AllLayers(ours, tokens, torch.device(device)), device)
    expected = run_stock(stock, tokens).last_hidden_state[:, 0]
    backward(found)
    backward(expected)

    torch.testing.assert_close(found.float(), expected, atol=0.05, rtol=0)
    mine, theirs = (torch.cat([g.flatten() for g in gradients(m.encoder).values()]) for m in (ours, stock))
    assert (mine - theirs).norm() < 0.03 * theirs.norm()


def test_attention_weights_that_no_longer_sum_to_one_match_the_stock_model(monkeypatch):
    """Dropout is stood in for by a fixed factor, which both paths can share."""
    monkeypatch.setattr(torch.nn.functional, "dropout", lambda x, p, *_, **__: x * (1 - p))
    stock = stock_model("bert", attn_implementation="eager", attention_probs_dropout_prob=0.4).train()
    tokens = random_tokens()

    found = run_fast(AllLayers(copy.deepcopy(stock), tokens, torch.device("cpu")), "cpu")

    torch.testing.assert_close(found, run_stock(stock, tokens).last_hidden_state[:, 0], atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("p", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(p):
    torch.manual_seed(0)
    x = torch.ones(1001, 999, requires_grad=True)
    first, second = dropout(x, p), dropout(x, p)
    first.sum().backward()

    assert (first == 0).float().mean().item() == pytest.approx(p, abs=0.002)
    assert first.mean().item() == pytest.approx(1, abs=0.004)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(p * p, abs=0.002)
    assert torch.equal(x.grad, first)


def test_replaced_dropout_is_on_in_training_and_off_in_evaluation():
    model, tokens = stock_model("bert"), random_tokens()
    replace_dropout(model)
    encoder = AllLayers(model, tokens, torch.device("cpu"))

    assert not torch.equal(run_fast(encoder.train(), "cpu"), run_fast(encoder, "cpu"))
    assert torch.equal(run_fast(encoder.eval(), "cpu"), run_fast(encoder, "cpu"))


def test_the_private_attention_operator_still_takes_our_arguments():
    """Without a GPU, the meta device checks the call and its result's shape."""
    names = [each.name for each in torch.ops.aten._flash_attention_forward.default._schema.arguments]
    assert names[3:10] == [
        "cum_seq_q",
        "cum_seq_k",
        "max_q",
        "max_k",
        "dropout_p",
        "is_causal",
        "return_debug_mask",
    ]
    batch = packing.layout(np.array([5, 11]), torch.device("cuda"), 11)
    projections = [torch.empty(16, 4, 8, dtype=torch.bfloat16, device="meta")] * 3
    module = stock_model("bert").encoder.layer[0].attention.self

    assert attention._flash(module, projections, batch | {"offsets": batch["offsets"].to("meta")}).shape == (
        16,
        4,
        8,
    )
