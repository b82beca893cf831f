"""Against a stand-in for the Hugging Face Hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import huggingface_hub.constants
import pytest

from annomap_assets.errors import AnnomapError
from annomap_assets.project.models import MULTILINGUAL, PRESETS, ModelSettings
from annomap_assets.training.conventions import conventions_of
from annomap_assets.training.encodings import parts_of_name
from annomap_assets.training.hub import REVISIONS, locate

COMMIT = "a" * 40
PLAIN = {"config.json": {}, "tokenizer.json": {}, "model.safetensors": "weights"}
MODULES = {"Transformer": "", "Pooling": "1_Pooling", "Dense": "2_Dense"}
SENTENCES = PLAIN | {
    "modules.json": [{"type": f"sentence_transformers.models.{k}", "path": v} for k, v in MODULES.items()],
    "1_Pooling/config.json": {"pooling_mode_cls_token": True},
    "2_Dense/pytorch_model.bin": "dense",
}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Every model has `files`, or does not exist while there are none."""
    hub = SimpleNamespace(files={}, paths=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            hub.paths.append(path := unquote(urlsplit(self.path).path))
            revision, _, name = path.partition("/resolve/")[2].partition("/")
            commit = next((each for each in REVISIONS.values() if each in path), COMMIT)
            listing = [
                {"type": "file", "path": k, "size": len(json.dumps(v)), "oid": k}
                for k, v in hub.files.items()
            ]
            about = {"id": "some/encoder", "sha": commit, "siblings": [{"rfilename": k} for k in hub.files]}
            content = hub.files.get(name) if revision else listing if "/tree/" in path else about
            body = json.dumps(content).encode()
            self.send_response(200 if hub.files and content is not None else 404)
            self.send_header("X-Error-Code", "EntryNotFound" if hub.files else "RepoNotFound")
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha256(body).hexdigest()[:40])
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_): ...

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address, constants = f"http://127.0.0.1:{server.server_port}", huggingface_hub.constants
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield hub
        server.shutdown()


def downloaded(cache, files, name="some/encoder"):
    model = cache / f"models--{name.replace('/', '--')}"
    (model / "refs").mkdir(parents=True)
    (model / "refs" / "main").write_text(COMMIT)
    for file, content in files.items():
        (path := model / "snapshots" / COMMIT / file).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))
    return model / "snapshots" / COMMIT


@pytest.mark.parametrize("files", [PLAIN, SENTENCES], ids=["plain", "sentence-transformers"])
def test_one_format_of_the_weights_is_downloaded_and_then_no_request_is_needed(hub, files):
    hub.files = files | dict.fromkeys(["pytorch_model.bin", "tf_model.h5", "model.fp16.safetensors"], "other")
    folder = locate("some/encoder")
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")} == set(files)
    hub.paths.clear()
    assert (locate("some/encoder"), hub.paths) == (folder, [])


def test_a_copy_that_automodel_left_gets_its_pooling(hub, tmp_path):
    hub.files = SENTENCES
    folder = downloaded(tmp_path, PLAIN)
    assert locate("some/encoder") == folder
    assert conventions_of(folder).pooling == ("cls",)


@pytest.mark.parametrize(
    "files", [{}, {"config.json": {}}, PLAIN], ids=["absent", "cut short", "pooling unknown"]
)
def test_an_encoder_that_cannot_be_downloaded_is_named_with_the_remedy(hub, tmp_path, files):
    downloaded(tmp_path, files)
    with pytest.raises(AnnomapError, match=r'(?s)"some/encoder" could not be downloaded.*folder'):
        locate("some/encoder")
    assert hub.paths


def test_every_presets_encoder_is_pinned_and_a_host_with_no_hub_keeps_its_own(hub, tmp_path):
    models = [ModelSettings(preset=name) for name in PRESETS]
    names = {parts_of_name(each.encoder or each.default_encoder)[0] for each in models}
    assert {MULTILINGUAL, *names} == set(REVISIONS)
    other = downloaded(tmp_path, SENTENCES, MULTILINGUAL)
    assert locate(MULTILINGUAL) == other
    hub.files = SENTENCES
    assert locate(MULTILINGUAL).name == REVISIONS[MULTILINGUAL]


def test_a_missing_folder_is_not_taken_for_a_name(hub, tmp_path):
    with pytest.raises(AnnomapError, match="does not exist"):
        locate(str(tmp_path / "gone"))
    assert not hub.paths
