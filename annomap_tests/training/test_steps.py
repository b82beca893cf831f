"""Training through the command."""

import json
from pathlib import Path

import polars as pl
import pytest
from safetensors.torch import load_file

from annomap_assets.ingest.corpora.demo import generate
from annomap_assets.project.folder import Project
from annomap_assets.project.models import DEFAULT_ENCODER
from annomap_assets.steps.context import Context
from annomap_assets.steps.training_sets import host_of
from annomap_assets.store.schema import Partition
from annomap_assets.training import hub, loop, pretrained
from annomap_assets.training.encodings import Encodings
from annomap_tests.training.corpora import save_encoder

VOTES = [
    f"{item},{'very ' * item}{word},{who},{word}"
    for item, word in enumerate(["good", "bad"] * 10)
    for who in "abc"
]


def add(annomap, rows, *options, header="item_id,text,annotator_id,label"):
    (annomap.folder / "votes.csv").write_text("\n".join([header, *rows]))
    annomap("add", annomap.folder / "votes.csv", "--name", "votes", *options)


def configure(annomap, models):
    save_encoder(annomap.folder / "encoder")
    annomap.configure(f'[analysis]\nencoder = "encoder"\n{models}')


def test_a_gold_label_replaces_the_majority_and_every_item_is_logged(annomap):
    gold = [f"{row},{'bad' if row.startswith('0,') else ''}" for row in VOTES]
    add(annomap, gold, "--gold", "final", header="item_id,text,annotator_id,label,final")
    configure(annomap, "[models.quick]\nepochs = 2\nseeds = 2")
    annomap("run", "--asset", "seed_probabilities")

    log = annomap.rows("select * from epoch_probabilities order by item_id::int, epoch")
    assert [row["label"] for row in log[::2]] == ["bad", "bad", *["good", "bad"] * 9]
    assert {row["annotator_id"] for row in log} == {None}
    assert annomap.rows("select seed, count(*) as n from seed_probabilities group by seed") == [
        {"seed": 1, "n": 40}
    ]
    assert annomap.rows(
        "select bool_and(abs(log.probability - final.probability) < 1e-3) as same from epoch_probabilities as log "
        "join item_predictions as final using (item_id, label) join items using (item_id) "
        "where is_held_out and epoch = 2"
    ) == [{"same": True}]


def test_more_votes_encode_nothing_again_and_retrain_only_what_learns_from_votes(annomap, monkeypatch):
    add(annomap, VOTES)
    configure(annomap, "[models.quick]\nepochs = 1\n[models.disco]\nepochs = 1\n[models.soft]\nepochs = 1")
    annomap("run", "--asset", "epoch_probabilities")
    trained, train = [], loop.train
    monkeypatch.setattr(loop, "train", lambda *given: trained.append(given[1].architecture) or train(*given))
    monkeypatch.delattr(pretrained, "tokenize")
    monkeypatch.delattr(pretrained, "states_after")

    (annomap.folder / "votes.csv").write_text(
        "\n".join(["item_id,text,annotator_id,label", *VOTES, "0,good,d,bad"])
    )
    annomap("run", "--asset", "epoch_probabilities")

    assert sorted(trained) == ["disco", "soft"]
    assert annomap.rows(
        "select model, label from epoch_probabilities where annotator_id = 'd' order by model"
    ) == [
        {"model": "disco", "label": "bad"},
        {"model": "soft", "label": "bad"},
    ]


@pytest.mark.parametrize(
    ("header", "rows", "reason"),
    [
        ("item_id,text,annotator_id,label", ["1,x,a,ok", "1,x,b,ok", "2,y,a,ok"], "One class is not enough"),
        ("item_id,annotator_id,label", ["1,a,ok", "1,b,no", "2,a,no"], "no text"),
    ],
)
def test_data_that_cannot_be_trained_on_is_skipped_with_the_reason(annomap, header, rows, reason):
    add(annomap, rows, header=header)
    configure(annomap, "")

    assert reason in annomap("run", "--asset", "epoch_probabilities")


def test_an_imported_log_is_stored_with_its_last_epoch_as_predictions(annomap):
    add(annomap, VOTES)
    rows = [
        {"item_id": "0", "epoch": epoch, "probabilities": [1 - good, good]}
        for epoch, good in ((1, 0.5), (2, 0.75))
    ]
    (annomap.folder / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    annomap.configure('[models.mine]\nlog = "log.jsonl"')
    annomap("run", "--asset", "epoch_probabilities")

    predictions = {row["label"]: row["probability"] for row in annomap.rows("from item_predictions")}
    assert predictions == pytest.approx({"bad": 0.25, "good": 0.75})


def test_an_unknown_preset_is_refused_with_the_known_ones(annomap):
    annomap.configure('[models.mine]\npreset = "quik"')

    assert "quick, minilm" in annomap("run", fails=True)


def test_disco_recovers_the_demos_two_camps_and_the_shuffled_control_does_not(annomap, tiny_encoder):
    annomap.configure(f'[analysis]\nencoder = "{tiny_encoder}"\n[models.disco]\nsteps_per_class = 200')
    annomap("run", "--dataset", "demo", "--asset", "control_probabilities")
    demo = generate()
    contested = demo.truth.filter(kind="contested").select("item_id")

    def share_in_their_camp(log):
        """Annotators are split by how positive the model expects them to be on unseen, contested items."""
        query = f"select item_id, annotator_id, exp(log_probabilities[2]) as p from {log} and epoch = 5"
        rows = pl.DataFrame(
            annomap.rows(f"{query} and item_id in (select item_id from items where is_held_out)")
        )
        people = rows.join(contested, on="item_id").group_by("annotator_id").agg(pl.col("p").mean())
        people = people.join(demo.annotators.drop_nulls("camp"), on="annotator_id")
        same = ((people["p"] > people["p"].mean()) == (people["camp"] == "night_owls")).mean()
        return max(same, 1 - same)

    assert share_in_their_camp("epoch_probabilities where true") >= 0.95
    assert share_in_their_camp("control_probabilities where control = 'shuffled_annotators'") <= 0.75


@pytest.mark.parametrize("quantize", ["false", "true"])
def test_a_new_project_sends_each_text_through_the_encoder_once(annomap, monkeypatch, quantize):
    add(annomap, VOTES)
    configure(annomap, f"quantize = {quantize}\n[models.quick]\nepochs = 1\n[models.disco]\nepochs = 1")
    passes, original = [], Encodings._by_length
    monkeypatch.setattr(Encodings, "_by_length", lambda *given: passes.append(given[1]) or original(*given))

    annomap("run", "--asset", "consensus", "--asset", "data_maps")

    assert [len(texts) for texts in passes] == [20]
    assert annomap.rows("select count(distinct model) as n from data_maps") == [{"n": 2}]
    assert bool(list(annomap.folder.rglob("layer1-int8.sqlite"))) == (quantize == "true")


@pytest.mark.parametrize("settings", ["", f'[analysis]\nencoder = "{DEFAULT_ENCODER}"'])
def test_by_default_quick_trains_the_layer_above_those_of_the_embeddings(annomap, monkeypatch, settings):
    add(annomap, VOTES)
    annomap.configure(settings)
    folder = Path(save_encoder(annomap.folder / "encoder", num_hidden_layers=6))
    monkeypatch.setattr(hub, "locate", lambda _: folder)
    passes, original = [], Encodings._by_length
    monkeypatch.setattr(Encodings, "_by_length", lambda *given: passes.append(given[1]) or original(*given))

    annomap("run", "--asset", "consensus", "--asset", "data_maps")

    assert [len(texts) for texts in passes] == [20]
    (weights,) = (annomap.folder / ".annomap" / "models").rglob("*.safetensors")
    assert {name.split(".")[2] for name in load_file(weights) if name.startswith("encoder.")} == {"3"}


def test_a_warning_that_every_step_would_give_is_printed_once_for_each_dataset(annomap):
    add(annomap, VOTES)
    annomap("add", annomap.folder / "votes.csv", "--name", "again")
    configure(annomap, "[models.quick]\nepochs = 1\n[models.disco]\nepochs = 1")
    said = annomap("run", "--asset", "consensus", "--asset", "data_maps")
    assert said.count("do not look like English") == 2


def test_a_run_without_training_keeps_no_states_of_tokens(annomap):
    add(annomap, VOTES)
    configure(annomap, "")
    annomap("run", "--asset", "consensus")
    assert {path.stem for path in annomap.folder.rglob("*.sqlite")} == {"tokens", "embeddings2-auto"}


@pytest.mark.parametrize(
    ("settings", "is_quantized"),
    [
        ("[models.quick]", True),
        ("[models.quick]\nprecision = 'float32'", False),
        ("[models.quick]\nencoder = 'FacebookAI/roberta-base'", False),
        ("[analysis]\nquantize = false\n[models.quick]", False),
        ("[analysis]\nquantize = true\n[models.quick]\nencoder = 'FacebookAI/roberta-base'", True),
    ],
)
def test_only_the_default_encoder_is_quantized_unasked(annomap, settings, is_quantized):
    annomap.configure(f"[datasets.demo]\n{settings}")
    assert host_of(Context(Project.load(annomap.folder), Partition("demo", "quick"))).quantize == is_quantized
