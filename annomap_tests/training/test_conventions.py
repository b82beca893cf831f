"""Encoders are used as their authors meant, or refused."""

import json
import pkgutil
from types import SimpleNamespace

import numpy as np
import pytest

from annomap_assets.errors import AnnomapError
from annomap_assets.project.models import ARCHITECTURES, ModelSettings
from annomap_assets.steps.training_sets import NamedTrainingSet
from annomap_assets.training import models
from annomap_assets.training.conventions import conventions_of
from annomap_assets.training.encodings import Encodings
from annomap_assets.training.hub import was_misread_by_0_1
from annomap_assets.training.inputs import Host
from annomap_tests.training.corpora import WORDS, save_encoder
from annomap_tests.training.test_encodings import stock_states

TEXT = "the food was good"


@pytest.fixture
def folder(tmp_path):
    save_encoder(tmp_path / "encoder")
    return tmp_path / "encoder"


def write(path, **values):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | values))


def encodings(folder):
    return Encodings(str(folder), Host(folder.parent / "cache", "cpu", "float32"))


def assert_embeds_as(folder, vector):
    np.testing.assert_allclose(
        encodings(folder).embeddings([TEXT])[0], vector / np.linalg.norm(vector), atol=1e-3
    )


@pytest.mark.parametrize(
    ("saved", "pool", "misread"),
    [
        ({"pooling_mode": "cls"}, lambda x: x[0], True),
        ({"pooling_mode": "mean"}, lambda x: x.mean(0), False),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, lambda x: x.sum(0), False),
        ({"pooling_mode": "weightedmean"}, lambda x: np.arange(1, 7) @ x, True),
        ({"pooling_mode": ["max", "cls"]}, lambda x: np.r_[x.max(0), x[0]], True),
        ({"pooling_mode_cls_token": True}, lambda x: x[0], False),
        ({"pooling_mode_lasttoken": True}, lambda x: x[-1], True),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True},
            lambda x: np.r_[x[0], x.mean(0)],
            True,
        ),
    ],
)
def test_each_saved_pooling_is_followed_past_an_older_cache(folder, saved, pool, misread):
    encodings(folder).embeddings([TEXT])
    write(folder / "1_Pooling" / "config.json", **saved)

    assert_embeds_as(folder, pool(stock_states(folder, TEXT)[-1]))
    assert was_misread_by_0_1(str(folder)) == misread
    assert not was_misread_by_0_1(str(folder), pools=False)


def test_a_saved_prompt_comes_before_each_text_and_can_be_left_out_of_the_mean(folder):
    assert not was_misread_by_0_1(str(folder))
    write(folder / "config_sentence_transformers.json", prompts={"q": "we thought "}, default_prompt_name="q")
    [pair] = encodings(folder).tokens([("good", "bad")])
    states = stock_states(folder, "we thought " + TEXT)[-1]

    assert " ".join(WORDS[token] for token in pair[:, 0]) == "[CLS] we thought good [SEP] bad [SEP]"
    assert was_misread_by_0_1(str(folder), pools=False)
    assert_embeds_as(folder, states.mean(0))
    write(folder / "1_Pooling" / "config.json", include_prompt=False)
    assert_embeds_as(folder, states[3:].mean(0))


@pytest.mark.parametrize(
    ("place", "prefix"),
    [
        ("models--intfloat--e5-small-v2/snapshots/abc", "query: "),
        ("multilingual-e5-large", "query: "),
        ("multilingual-e5-large-instruct", ""),
        ("phase5-small", ""),
    ],
)
def test_e5_is_known_by_its_name(tmp_path, place, prefix):
    assert conventions_of(tmp_path / place).prefix == prefix


@pytest.mark.parametrize(
    "config",
    [
        {"auto_map": {"AutoModel": "own.JinaBertModel"}},
        {"model_type": "novel", "auto_map": {"AutoConfig": "own.NovelConfig", "AutoModel": "own.NovelModel"}},
    ],
    ids=["borrows a known type", "new type"],
)
def test_an_encoder_with_its_own_code_is_refused_without_a_prompt(folder, config, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("prompted"))
    write(folder / "config.json", **config)
    with pytest.raises(AnnomapError, match="never runs code"):
        encodings(folder).embeddings([TEXT])


def test_every_model_file_says_whether_it_learns_from_votes():
    assert {module.name for module in pkgutil.iter_modules(models.__path__)} == set(ARCHITECTURES)


def test_an_unlisted_architecture_is_refused_with_the_known_ones():
    with pytest.raises(AnnomapError, match="disco, multitask, single_gt, soft"):
        NamedTrainingSet.read(SimpleNamespace(model=ModelSettings(architecture="tree")))
