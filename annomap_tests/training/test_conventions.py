"""Encoders are used as their authors meant, or refused."""

import json
import pkgutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import save_file

from annomap_assets.errors import AnnomapError
from annomap_assets.project.models import ARCHITECTURES, ModelSettings
from annomap_assets.steps.training_sets import NamedTrainingSet
from annomap_assets.training import models
from annomap_assets.training.conventions import conventions_of
from annomap_assets.training.encodings import Encodings
from annomap_assets.training.inputs import Host, Hyperparameters
from annomap_assets.training.stored import StoredModel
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
    ("saved", "pool"),
    [
        ({"pooling_mode": "cls"}, lambda x: x[0]),
        ({"pooling_mode": "mean"}, lambda x: x.mean(0)),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, lambda x: x.sum(0)),
        ({"pooling_mode": "weightedmean"}, lambda x: np.arange(1, 7) @ x),
        ({"pooling_mode": ["max", "cls"]}, lambda x: np.r_[x.max(0), x[0]]),
        ({"pooling_mode_cls_token": True}, lambda x: x[0]),
        ({"pooling_mode_lasttoken": True}, lambda x: x[-1]),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True},
            lambda x: np.r_[x[0], x.mean(0)],
        ),
    ],
)
def test_each_saved_pooling_is_followed_past_an_older_cache(folder, saved, pool):
    encodings(folder).embeddings([TEXT])
    write(folder / "1_Pooling" / "config.json", **saved)

    assert_embeds_as(folder, pool(stock_states(folder, TEXT)[-1]))


def test_a_saved_prompt_comes_before_each_text_and_can_be_left_out_of_the_mean(folder):
    write(folder / "config_sentence_transformers.json", prompts={"q": "we thought "}, default_prompt_name="q")
    [pair] = encodings(folder).tokens([("good", "bad")])
    states = stock_states(folder, "we thought " + TEXT)[-1]

    assert " ".join(WORDS[token] for token in pair[:, 0]) == "[CLS] we thought good [SEP] bad [SEP]"
    assert_embeds_as(folder, states.mean(0))
    write(folder / "1_Pooling" / "config.json", include_prompt=False)
    assert_embeds_as(folder, states[3:].mean(0))


def test_the_encoders_own_length_holds_unless_more_than_usual_is_asked(folder):
    text = "good " * 300
    encodings(folder).embeddings([text])
    write(folder / "sentence_bert_config.json", max_seq_length=10)
    host = encodings(folder).host
    assert [Encodings(str(folder), host, most).tokens([text]).lengths[0] for most in (8, 256, 280)] == [
        8,
        10,
        280,
    ]


def with_modules(folder, *kinds):
    modules = [
        {"type": f"sentence_transformers.models.{kind}", "path": f"{at}_{kind}"}
        for at, kind in enumerate(kinds)
    ]
    (folder / "modules.json").write_text(json.dumps(modules))


def test_dense_modules_are_applied_in_their_order(folder):
    first, second, bias = torch.randn(16, 32) / 6, torch.randn(8, 16), torch.randn(16)
    with_modules(folder, "Transformer", "Pooling", "Dense", "Normalize", "Dense", "Normalize")
    write(folder / "2_Dense" / "config.json", activation_function="torch.nn.modules.activation.Tanh")
    write(folder / "4_Dense" / "config.json", activation_function="torch.nn.modules.linear.Identity")
    save_file({"linear.weight": first, "linear.bias": bias}, folder / "2_Dense" / "model.safetensors")
    torch.save({"linear.weight": second}, folder / "4_Dense" / "pytorch_model.bin")
    pooled = stock_states(folder, TEXT)[-1].mean(0)
    assert_embeds_as(folder, second.numpy() @ np.tanh(first.numpy() @ pooled + bias.numpy()))
    with_modules(folder, "Transformer", "LSTM", "Pooling")
    with pytest.raises(AnnomapError, match="LSTM"):
        encodings(folder).embeddings([TEXT])


def test_a_saved_model_prepares_its_texts_as_training_did(folder, tmp_path):
    write(folder / "config_sentence_transformers.json", prompts={"q": "We thought "}, default_prompt_name="q")
    write(folder / "sentence_bert_config.json", do_lower_case=True)
    write(folder / "tokenizer_config.json", do_lower_case=False)
    save_file({"head.weight": torch.randn(2, 32), "head.bias": torch.zeros(2)}, tmp_path / "weights")
    model = StoredModel(
        tmp_path / "weights", Hyperparameters("single_gt", str(folder), 0.1), encodings(folder).host
    )
    model.save(tmp_path / "saved", ["no", "yes"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "saved")
    for text in (("The food was GOOD",), ("Good", "bad food")):
        [expected] = model.encodings.tokens([text if text[1:] else text[0]])
        found = tokenizer(*text)
        assert [found["input_ids"], found["token_type_ids"]] == expected.T.tolist()
        assert WORDS[found["input_ids"][1]] == "we"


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
