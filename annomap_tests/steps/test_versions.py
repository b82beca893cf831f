"""An upgrade rebuilds all that is cheap, and trains again only if the code or libraries that train have changed."""

import grimp
import pytest

from annomap_assets.steps.cache import versions
from annomap_assets.steps.pipeline import STEPS
from annomap_tests.support import built, small_project

# They hand a step its rows and settings, which its fingerprint covers by value.
PLUMBING = ("errors.py", "project/", "store/", "questions/", "steps/step.py")
# An imported log's version covers all the source.
NOT_TRAINED = ("ingest/",)


@pytest.fixture
def upgrade(monkeypatch, tmp_path):
    def to(file=None, library=None):
        (edited := tmp_path / "edited").write_text(str(file))
        sources, version = versions._sources(), versions.version
        assert file is None or file in sources
        monkeypatch.setattr(versions, "_sources", lambda: sources | ({file: edited} if file else {}))
        monkeypatch.setattr(versions, "version", lambda name: "0" if name == library else version(name))
        forget()

    def forget():
        versions.code_version.cache_clear()
        versions.installed.cache_clear()

    yield to
    forget()


def test_what_each_upgrade_builds_again(annomap, tiny_encoder, upgrade):
    small_project(annomap, tiny_encoder)("run", "--asset", "data_maps")
    cheap = {"votes: annotations", "votes: majority_labels", "votes/tiny: data_maps"}
    for change, trains in [
        ({"file": "sql/maps/data_maps.sql"}, False),
        ({"file": "store/writing.py"}, False),
        ({"library": "duckdb"}, False),
        ({"file": "training/models/single_gt.py"}, True),
        ({"library": "torch"}, True),
    ]:
        upgrade(**change)
        found = built(annomap("run", "--asset", "data_maps"))
        assert found == cheap | ({"votes/tiny: epoch_probabilities"} if trains else set()), change


def test_a_polars_that_hashes_rows_otherwise_trains_nothing(annomap, tiny_encoder, upgrade, monkeypatch):
    from annomap_assets.store import writing

    small_project(annomap, tiny_encoder)("run", "--asset", "epoch_probabilities")
    monkeypatch.setattr(writing, "_hash", lambda batch: int(batch.hash_rows(seed=7).to_numpy().sum()))
    upgrade(library="polars")
    assert built(annomap("run", "--asset", "epoch_probabilities")) == {
        "votes: annotations",
        "votes: majority_labels",
    }


@pytest.mark.parametrize("step", [step for step in STEPS if step.trains_with], ids=lambda step: step.name)
def test_the_version_of_a_step_that_trains_covers_all_that_it_imports(step):
    graph = grimp.build_graph("annomap_assets", cache_dir=None)
    seen, waiting = set(), {part.compute.__module__ for part in step.parts}
    while waiting:
        seen.add(module := waiting.pop())
        path = module.removeprefix("annomap_assets.").replace(".", "/")
        path += ".py" if f"{path}.py" in versions._sources() else "/__init__.py"
        if not path.startswith((*PLUMBING, *NOT_TRAINED)):
            assert path.startswith(tuple(step.trains_with)), path
            waiting |= graph.find_modules_directly_imported_by(module) - seen
    assert "annomap_assets.training.loop" in seen
