import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tokenizers
import torch
import transformers

from annomap_assets.errors import AnnomapError
from annomap_assets.training import pretrained
from annomap_assets.training.cache import TextCache
from annomap_assets.training.encodings import Encodings
from annomap_assets.training.inputs import Host
from annomap_assets.training.suitability import warn_if_unsuitable
from annomap_tests.training.corpora import WORDS, save_encoder

TEXTS = ["the food was good", "bad", "", "we thought the room was very very bad", "bad"]


@pytest.fixture
def encodings(tmp_path):
    return Encodings(save_encoder(tmp_path / "encoder"), Host(tmp_path / "cache", "cpu", "float32"))


def stock_states(folder, text):
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    with torch.no_grad():
        output = transformers.AutoModel.from_pretrained(folder)(**inputs, output_hidden_states=True)
    return [states[0].numpy() for states in output.hidden_states]


def test_an_encoder_can_be_cut_to_its_lowest_layers(encodings):
    encodings.embeddings(TEXTS)  # The whole one's cache must not answer for it.
    mean = stock_states(encodings.folder, TEXTS[0])[1].mean(axis=0)
    found = Encodings(f"{encodings.folder}:1", encodings.host).embeddings(TEXTS)[0]
    assert found == pytest.approx(mean / np.linalg.norm(mean), abs=1e-3)
    with pytest.raises(AnnomapError, match="99 layers"):
        Encodings(f"{encodings.folder}:99", encodings.host)


def test_a_cut_encoder_shares_its_states_with_the_whole_one_and_not_its_lower_means(encodings, monkeypatch):
    cut = Encodings(f"{encodings.folder}:1", encodings.host)
    cut.embeddings(TEXTS, frozen_layers=[1], lower_means=True)
    stock = stock_states(encodings.folder, TEXTS[0])
    assert encodings.lower_means(TEXTS)[0] == pytest.approx(stock[1].mean(axis=0), abs=5e-3)
    assert cut.lower_means(TEXTS)[0] == pytest.approx(stock[0].mean(axis=0), abs=5e-3)

    cut.embeddings(["good room"], frozen_layers=[1])
    monkeypatch.delattr(pretrained, "states_after")
    (states,) = encodings.states(["good room"], 1).get(["good room"])
    assert states == pytest.approx(stock_states(encodings.folder, "good room")[1].ravel(), abs=5e-3)


def test_embeddings_are_the_stock_models_mean_state_at_unit_length(encodings):
    means = np.array([stock_states(encodings.folder, text)[-1].mean(0) for text in TEXTS])

    np.testing.assert_allclose(
        encodings.embeddings(TEXTS), means / np.linalg.norm(means, axis=1)[:, None], atol=1e-3
    )


def test_frozen_states_are_the_stock_models(encodings):
    for text, states in zip(TEXTS, encodings.states(TEXTS, 1).get(TEXTS), strict=True):
        np.testing.assert_allclose(states, stock_states(encodings.folder, text)[1].ravel(), atol=5e-3)


def test_a_pair_has_two_segments_beside_a_single_text(encodings):
    pair, single = encodings.tokens([("good", "bad food"), "good"])

    assert [WORDS[token] for token in pair[:, 0]] == ["[CLS]", "good", "[SEP]", "bad", "food", "[SEP]"]
    assert pair[:, 1].tolist() == [0, 0, 0, 1, 1, 1]
    assert len(single) == 3


def test_an_empty_text_gets_one_token_from_a_tokenizer_that_adds_none():
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"[UNK]": 0, "good": 1}, "[UNK]"))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, model_input_names=["input_ids", "token_type_ids"]
    )
    empty, good = pretrained.tokenize(tokenizer, ["", "good"], 8)
    assert empty.tolist() == [[0, 0]]
    assert good.tolist() == [[1, 0]]


def test_texts_are_cut_to_what_the_encoder_takes(tmp_path):
    encodings = Encodings(
        save_encoder(tmp_path / "short", "roberta", max_position_embeddings=20), Host(tmp_path)
    )

    assert encodings.tokens(["good " * 50]).lengths.tolist() == [18]
    assert np.isfinite(encodings.embeddings(["good " * 50])).all()


def test_only_new_texts_are_encoded(encodings, monkeypatch):
    encodings.embeddings(TEXTS)
    counts, original = [], pretrained.states_after
    monkeypatch.setattr(
        pretrained, "states_after", lambda *given: counts.append(len(given[-1])) or original(*given)
    )

    encodings.embeddings([*TEXTS, "good room"])

    assert counts == [1]


def test_two_fillers_share_the_texts_and_store_each_once(tmp_path):
    texts, both_at_work = [f"text {at}" for at in range(1200)], threading.Barrier(2, timeout=30)

    def fill(_):
        cache, stored = TextCache(tmp_path / "cache.sqlite", np.int32), []

        def store(share):
            both_at_work.wait()
            cache.put(share, [np.zeros(1)] * len(share))
            stored.extend(share)

        cache.fill(texts, cache.missing(texts), store)
        assert not cache.missing(texts)
        return stored

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(fill, range(2))

    assert sorted(first + second) == sorted(texts)
    assert 500 < len(first) < 700


def test_changed_weights_are_not_served_from_the_cache(encodings):
    before = encodings.embeddings(TEXTS)
    changed = Encodings(save_encoder(encodings.folder, initializer_range=0.5), encodings.host)

    assert not np.allclose(changed.embeddings(TEXTS), before, atol=0.01)


def test_a_folder_without_weights_is_named(encodings):
    (encodings.folder / "model.safetensors").unlink()
    with pytest.raises(AnnomapError, match=f"{encodings.folder} cannot be loaded"):
        encodings.embeddings(TEXTS)


def test_a_folder_without_a_tokenizer_is_refused(encodings):
    for path in encodings.folder.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(AnnomapError, match="tokenizer"):
        Encodings(str(encodings.folder), encodings.host).embeddings(TEXTS)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("The room was good", None),
        ("La habitación era muy buena", "--multilingual"),
        ("房间很好", "--multilingual"),
        ("the room " * 200, "100% of the texts are cut off at 256 tokens. Raise the model's `max_tokens`"),
    ],
    ids=["english", "spanish", "chinese", "long"],
)
def test_an_unsuitable_encoder_is_warned_of(tmp_path, text, warning):
    warnings = []
    warn_if_unsuitable(
        Encodings(save_encoder(tmp_path / "encoder"), Host(tmp_path, warn=warnings.append)), [text]
    )

    assert [warning in each for each in warnings] == [True] * bool(warning)


WRITER = """
import itertools, pathlib, sys, numpy as np
from annomap_assets.training.cache import TextCache
cache = TextCache(pathlib.Path(sys.argv[1]), np.int32)
for start in itertools.count(0, 20):
    numbers = range(start, start + 20)
    cache.put([str(n) for n in numbers], [np.full(5000, n) for n in numbers])
    print(flush=True)
"""


def test_two_writers_killed_midway_leave_only_whole_arrays(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path / "cache.sqlite"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as one,
        subprocess.Popen(command, stdout=subprocess.PIPE) as other,
    ):
        for writer in (one, other):
            lines = [writer.stdout.readline() for _ in range(3)]
            writer.kill()
            assert all(lines)

    cache, texts = TextCache(tmp_path / "cache.sqlite", np.int32), [str(n) for n in range(5000)]
    stored = sorted(set(texts) - set(cache.missing(texts)))
    assert len(stored) >= 60
    for text, array in zip(stored, cache.get(stored), strict=True):
        assert np.array_equal(array, np.full(5000, int(text)))


def test_arrays_come_back_in_the_order_asked_for_across_queries_and_with_repeats(tmp_path):
    cache, texts = TextCache(tmp_path / "cache.sqlite", np.int32), [str(n % 700) for n in range(2000, 0, -1)]
    cache.put(texts[:600], [np.array([int(text)]) for text in texts[:600]])
    missing = cache.missing(texts)
    assert sorted(missing) == sorted(texts[600:700])
    assert missing == cache.missing(texts[::-1])

    cache.put(missing, [np.array([int(text)]) for text in missing])

    assert [str(array[0]) for array in cache.get(texts)] == texts


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
def test_a_full_disk_under_the_embeddings_names_the_cache(encodings, monkeypatch):
    encodings.embeddings(TEXTS)
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: Path("/dev/full").open("wb"))  # noqa: SIM115
    with pytest.raises(AnnomapError, match=f"{encodings.host.cache}.*No space left"):
        encodings.embeddings(TEXTS)


def test_a_damaged_cache_is_named_with_the_remedy(tmp_path):
    (tmp_path / "cache.sqlite").write_text("not a database " * 100)
    with pytest.raises(AnnomapError, match=r"cache\.sqlite.*delete it"):
        TextCache(tmp_path / "cache.sqlite", np.int32)


def test_what_is_cached_beside_the_embeddings_is_the_stock_models(encodings, monkeypatch):
    encodings.embeddings(TEXTS, frozen_layers=[1], lower_means=True)
    monkeypatch.delattr(pretrained, "states_after")
    lower = [stock_states(encodings.folder, text)[1] for text in TEXTS]

    np.testing.assert_allclose(encodings.lower_means(TEXTS), [each.mean(0) for each in lower], atol=5e-3)
    for states, expected in zip(encodings.states(TEXTS, 1).get(TEXTS), lower, strict=True):
        np.testing.assert_allclose(states, expected.ravel(), atol=5e-3)


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_quantized_states_are_near_the_stock_models_whatever_texts_come_with_them(tmp_path, kind):
    folder, texts = save_encoder(tmp_path / "encoder", kind, initializer_range=0.2), [*TEXTS, "good"]
    together, alone = (Encodings(folder, Host(tmp_path / name, quantize=True)) for name in "ab")

    for text, states in zip(texts, together.states(texts, 2).get(texts), strict=True):
        below, expected = (each.ravel() for each in stock_states(folder, text)[1:])
        assert 1e-3 < np.std(states - expected) < 0.1 * np.std(expected - below)
        np.testing.assert_allclose(next(alone.states([text], 2).get([text])), states, atol=2e-3)


def test_an_encoder_that_cannot_be_quantized_runs_as_it_is_and_says_so(tmp_path):
    folder, warnings = save_encoder(tmp_path / "encoder", hidden_act="relu"), []
    asked = Encodings(folder, Host(tmp_path / "a", warn=warnings.append, quantize=True)).embeddings(TEXTS)

    assert np.array_equal(asked, Encodings(folder, Host(tmp_path / "b")).embeddings(TEXTS))
    assert "cannot be quantized" in warnings[0]
