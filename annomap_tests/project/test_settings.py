import pytest

from annomap_assets.errors import AnnomapError
from annomap_assets.project.editing import editing, set_table
from annomap_assets.project.folder import Project
from annomap_assets.project.settings import parse_settings


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[schedule]\ncorn = '0 6 * * *'", ["schedule.corn", 'Did you mean "cron"']),
        ("[schedule]\ncron = 'daily'", ["schedule.cron", "five fields"]),
        ("[schedule]\ncron = '0 0 6 * * *'", ["schedule.cron", "five fields"]),
        ("[schedule]\ntimezone = 'Berlin'", ["schedule.timezone", "Europe/Berlin"]),
        ("[models.big]\nepochs = 0", ["models.big.epochs", "not 0"]),
        ("[models.big]\nEpochs = 2", ["models.big.Epochs", 'Did you mean "epochs"']),
        ("[models.big]\nlearning_rate = nan", ["models.big.learning_rate"]),
        ("[models.big]\ndatasets = ['tweets']", ["models.big.datasets", "tweets"]),
        ("[dataset.demo]", ["dataset", 'Did you mean "datasets"']),
        ("datasets = 3", ["datasets"]),
        ("[models.a]\n[models.A]", ["letter case"]),
        ("[ui]\nport = ", ["line 2"]),
        *((f'[models."a{character}b"]', [f"models.a{character}b", "cannot"]) for character in "|,[]/"),
    ],
)
def test_a_mistake_is_named_by_its_key(text, words):
    with pytest.raises(AnnomapError) as raised:
        parse_settings(text + "\n")
    for word in ["annomap.toml", *words]:
        assert word in str(raised.value)


def test_an_empty_table_named_like_a_preset_is_that_preset():
    assert parse_settings("[models.roberta]").models["roberta"].encoder == "FacebookAI/roberta-base"


def test_a_file_saved_with_a_byte_order_mark_is_read(tmp_path):
    (tmp_path / "annomap.toml").write_bytes(b"\xef\xbb\xbf[ui]\r\nport = 4000\r\n")
    assert Project.load(tmp_path).settings.ui.port == 4000


def test_listing_a_first_model_keeps_the_defaults_and_the_comments(tmp_path):
    (tmp_path / "annomap.toml").write_text("# ours\n[ui]\nport = 4000  # 3000 is taken\n")
    with editing(tmp_path) as document:
        set_table(document, "models", "soft", {})
    assert list(Project.load(tmp_path).settings.models) == ["quick", "disco", "soft"]
    assert (tmp_path / "annomap.toml").read_text().startswith("# ours\n[ui]\nport = 4000  # 3000 is taken\n")


def test_an_edit_that_would_break_the_file_changes_nothing(tmp_path):
    (tmp_path / "annomap.toml").write_text("# ours\n")
    with pytest.raises(AnnomapError, match="epochs"), editing(tmp_path) as document:
        set_table(document, "models", "big", {"epochs": -1})
    assert (tmp_path / "annomap.toml").read_text() == "# ours\n"


def test_an_edit_keeps_the_files_permissions(tmp_path):
    (tmp_path / "annomap.toml").touch()
    (tmp_path / "annomap.toml").chmod(0o660)
    with editing(tmp_path) as document:
        set_table(document, "models", "soft", {})
    assert (tmp_path / "annomap.toml").stat().st_mode & 0o777 == 0o660


@pytest.mark.parametrize(
    ("text", "name", "encoder"),
    [
        ("", "disco", "MiniLM"),
        ("[models.disco]\nlower_layer = false", "disco", "mpnet"),
        ("[models.disco_mpnet]", "disco_mpnet", "mpnet"),
    ],
)
def test_disco_takes_the_shared_encoder_with_its_lower_layer(text, name, encoder):
    model = parse_settings(text).models[name]
    assert encoder in (model.encoder or model.default_encoder)
    assert bool(model.lower_layer) == (encoder == "MiniLM")


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("", [12, 25]),
        ("[models.quick]\nseed = 1\n[models.disco]\nsteps_per_class = 7", [12, 7]),
        ("[models.quick]\ntrained_layers = 2\n[models.roberta]", [None, None]),
    ],
)
def test_only_the_default_models_take_fewer_steps(text, steps):
    assert [model.steps_per_class for model in parse_settings(text).models.values()] == steps


def test_a_stored_file_that_names_a_version_of_the_defaults_opens():
    assert parse_settings("[datasets.demo]") == parse_settings("[datasets.demo]")
