from dataclasses import replace

import numpy as np
import pytest
import torch

from annomap_assets.errors import AnnomapError
from annomap_assets.training import pretrained
from annomap_assets.training.inputs import Host, Hyperparameters
from annomap_assets.training.loop import train
from annomap_assets.training.model import build
from annomap_assets.training.run import Run
from annomap_assets.training.stepper import Stepper, rate_factor
from annomap_tests.training.corpora import reviews, save_encoder

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    return Hyperparameters("single_gt", save_encoder(tmp_path_factory.mktemp("encoder")), 5e-3, epochs=3)


@pytest.fixture
def fit(tmp_path):
    def fit(corpus, recipe, name="run", **host):
        """Log-probabilities [epochs, votes, classes] and predictions [items, classes]."""
        run = Run(tmp_path / name)
        train(corpus, recipe, Host(tmp_path / "cache", **{"device": "cpu"} | host), run)
        return np.stack([np.load(run.log(n + 1)) for n in range(recipe.epochs)]), np.load(run.predictions)

    return fit


class KilledError(Exception):
    pass


def kill_after(share):
    def progress(task, done, total):
        if task == "Training" and done > share * total:
            raise KilledError

    return progress


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("layers", [None, 1])
def test_held_out_items_are_logged_and_predicted(fit, recipe, layers, device):
    corpus = reviews()
    log, predictions = fit(corpus, replace(recipe, trained_layers=layers, epochs=6), device=device)

    np.testing.assert_allclose(np.exp(log).sum(-1), 1, rtol=1e-5)
    assert (predictions.argmax(1) == corpus.votes.label).all()
    held = corpus.is_held_out
    np.testing.assert_allclose(np.exp(log[-1][held]), predictions[held], atol=0.01)


@pytest.mark.parametrize("architecture", ["single_gt", "disco", "multitask"])
def test_held_out_labels_do_not_reach_the_model(fit, recipe, architecture):
    corpus, recipe = reviews(60, 3), replace(recipe, architecture=architecture, epochs=1)
    votes = corpus.votes
    flipped = replace(votes, label=np.where(corpus.is_held_out[votes.item], 1 - votes.label, votes.label))

    assert np.array_equal(fit(corpus, recipe, "a")[0], fit(replace(corpus, votes=flipped), recipe, "b")[0])


def test_a_seed_gives_the_same_log_from_a_cold_or_a_warm_cache(fit, recipe):
    recipe = replace(recipe, trained_layers=1, epochs=1)
    cold, warm = fit(reviews(), recipe, "cold")[0], fit(reviews(), recipe, "warm")[0]

    assert np.array_equal(cold, warm)
    assert not np.array_equal(cold, fit(reviews(), replace(recipe, seed=1), "other")[0])


@pytest.mark.parametrize("architecture", ["single_gt", "disco", "multitask"])
def test_a_resumed_run_equals_an_unbroken_one(fit, recipe, architecture):
    corpus, recipe = reviews(50, 3), replace(recipe, architecture=architecture, batch_size=10)
    with pytest.raises(KilledError):
        fit(corpus, recipe, "broken", progress=kill_after(0.5))
    shares = []
    resumed = fit(corpus, recipe, "broken", progress=lambda _, done, total: shares.append(done / total))

    assert 1 / 3 < shares[0] < 1 / 2
    for found, expected in zip(resumed, fit(corpus, recipe, "whole"), strict=True):
        assert np.array_equal(found, expected)


def test_soft_labels_learn_the_vote_shares(fit, recipe):
    corpus = reviews(annotators=3)
    _, predictions = fit(corpus, replace(recipe, architecture="soft", epochs=6))

    is_bad = corpus.votes.label[::3] == 0
    assert predictions[is_bad, 1].mean() == pytest.approx(1 / 3, abs=0.05)
    assert predictions[~is_bad, 1].min() > 0.9


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("architecture", ["multitask", "disco"])
def test_an_annotator_who_always_says_yes_is_learnt(fit, recipe, architecture, device):
    corpus = reviews(annotators=3)
    log, _ = fit(corpus, replace(recipe, architecture=architecture, epochs=6), device=device)

    assert (log[-1].argmax(1) == corpus.votes.label).mean() > 0.97  # Without annotators, 5/6 at best.


@pytest.mark.parametrize("kind", ["distilbert", "gpt2"])
def test_another_architecture_trains_padded_and_says_so(fit, recipe, tmp_path, kind):
    corpus, warnings = reviews(), []
    recipe = replace(recipe, encoder=save_encoder(tmp_path / kind, kind), trained_layers=1, epochs=5)
    _, predictions = fit(corpus, recipe, warn=warnings.append)

    assert (predictions.argmax(1) == corpus.votes.label).mean() > 0.9
    assert len(warnings) == 1
    assert f"{kind}, so it trains on padded" in warnings[0]


def test_a_loss_that_turns_nan_names_the_setting(fit, recipe):
    with pytest.raises(AnnomapError, match=r"NaN.*learning_rate"):
        fit(reviews(), replace(recipe, learning_rate=1e30))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_running_out_of_memory_names_the_settings(fit, recipe, monkeypatch, device):
    monkeypatch.setattr(pretrained, "load_model", lambda _: torch.empty(2**58, device=device))
    with pytest.raises(AnnomapError, match=r"out of memory.*batch_size"):
        fit(reviews(), recipe, device=device)


def test_the_rate_warms_up_for_a_hundred_steps_then_follows_a_cosine():
    assert [rate_factor(step, 1100) for step in (0, 50, 100, 600, 1100)] == pytest.approx([0, 0.5, 1, 0.5, 0])


@needs_gpu
def test_replayed_steps_equal_launched_ones_and_never_wait_for_the_gpu(recipe, tmp_path):
    def log_of(replays):
        torch.manual_seed(0)
        stepper = Stepper(build(reviews(), recipe, Host(tmp_path)).eval(), Host(tmp_path))
        stepper.replays = stepper.replays if replays else None
        batches = [stepper.model.batch(items)[0] for items in np.arange(120).reshape(-1, 8)]
        for batch in batches * 2:  # Recording a graph waits, once for each shape.
            stepper.step(batch, 1e-4)
        torch.cuda.set_sync_debug_mode("error")
        try:
            return torch.cat([stepper.step(batch, 5e-4) for batch in batches])
        finally:
            torch.cuda.set_sync_debug_mode("default")

    torch.testing.assert_close(log_of(replays=True), log_of(replays=False), atol=0.01, rtol=0)


def test_disco_predicts_from_a_few_annotators_what_everyone_would_vote(tmp_path):
    data = reviews(count=20, annotators=300)
    settings = Hyperparameters("disco", save_encoder(tmp_path / "encoder"), 2e-3, lower_layer=True)
    model = build(data, settings, Host(tmp_path, "cpu")).eval().requires_grad_(False)
    model.heads.weight *= 30  # So that the annotators differ.
    batch = model.item_batch(np.arange(20))

    everyone = model._heads(batch["embeddings"][:, None], ..., model.panel)[:, :, 0].softmax(-1)

    assert (model.predict(batch) - everyone.mean(1)).abs().max() < 0.003
    assert (everyone[:, :64].mean(1) - everyone.mean(1)).abs().max() > 0.01


def test_discos_own_gradients_are_autograds(tmp_path):
    settings = Hyperparameters("disco", save_encoder(tmp_path / "encoder"), 2e-3, lower_layer=True)
    model = build(reviews(count=20, annotators=3), settings, Host(tmp_path, "cpu"))
    batches = [batch for batch, _ in model.batches(np.flatnonzero(~model.is_held_out)[:43], 16)]
    assert [len(batch["targets"]) for batch in batches] == [16, 16, 11]
    assert (batches[0]["masks"] == 0).float().mean() == pytest.approx(0.5, abs=0.05)

    for batch in batches:
        loss, log_probabilities = model(batch)
        expected = torch.autograd.grad(loss, list(model.parameters()))
        torch.testing.assert_close(model.differentiate(batch), log_probabilities.detach())
        torch.testing.assert_close(
            [each.grad for each in model.parameters()], list(expected), atol=1e-7, rtol=1e-3
        )


@pytest.mark.parametrize(
    ("per_class", "classes", "size"), [(None, 2, 10), (20, 2, 25), (20, 4, 12), (20, 9, 10)]
)
def test_batches_shrink_until_an_epoch_has_enough_steps(recipe, tmp_path, per_class, classes, size):
    corpus = replace(reviews(1000), is_held_out=np.zeros(1000, bool), classes=classes)
    assert build(corpus, replace(recipe, steps_per_class=per_class), Host(tmp_path, "cpu")).batch_size == size


@pytest.mark.parametrize(
    ("items", "layers", "size"), [(3000, 1, 32), (5000, 1, 50), (7000, 1, 64), (7000, 2, 32)]
)
def test_batches_grow_only_where_one_layer_learns_from_many_items(recipe, tmp_path, items, layers, size):
    corpus = replace(reviews(items), is_held_out=np.zeros(items, bool))
    recipe = replace(recipe, steps_per_class=12, trained_layers=layers)
    assert build(corpus, recipe, Host(tmp_path, "cpu")).batch_size == size
