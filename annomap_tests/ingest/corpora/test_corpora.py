"""The built-in datasets, and downloading them from a server on loopback."""

import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.corpora import demo, download
from annomap_assets.ingest.corpora.catalog import CORPORA, BuiltInDataset, Download
from annomap_tests.ingest.support import CLEAN, CLEAN_VOTES

CONTENT = CLEAN.encode()
HASHES = {"votes.csv": hashlib.sha256(CONTENT).hexdigest()}


def test_the_demo_has_its_machine_topics_and_attributes(files):
    found = files.read(builtin="demo")
    assert set(found.tables["machine_labels"]["labeller"]) == {demo.MACHINE}
    assert demo.MACHINE not in found.tables["annotations"]["annotator_id"]
    assert found.tables["items"]["topic"].n_unique() == 2
    assert set(found.tables["annotator_attributes"]["attribute"]) == set(demo.ATTRIBUTES)


def test_mhs_has_gold_labels_from_its_score(files, monkeypatch):
    synthetic = {
        "comment_id": [1, 1, 1, 2, 3, 4],
        "annotator_id": [7, 8, 9, 7, 7, 7],
        "platform": [0] * 6,
        "sentiment": [1.0] * 6,
        "hatespeech": [0.0, 1.0, 2.0, 2.0, 0.0, 0.0],
        "hate_speech_score": [-1.01, -1.01, -1.01, -1.0, 0.5, 0.51],
        "text": ["one", "one", "one", "two", "three", "four"],
        "target_race": [True, True, False, False, False, False],
        "target_religion": [True, False, False, True, False, False],
        "annotator_gender": ["female", "male", "male", "female", "female", "female"],
        "annotator_educ": ["masters"] * 6,
        "annotator_income": ["<10k"] * 6,
        "annotator_ideology": ["neutral"] * 6,
        "annotator_age": [25.0, None, 40.0, 25.0, 25.0, 25.0],
    }
    (files.folder / "mhs").mkdir()
    pl.DataFrame(synthetic).write_parquet(files.folder / "mhs" / "measuring-hate-speech.parquet")
    monkeypatch.setenv("ANNOMAP_CORPORA", str(files.folder))
    found = files.read(builtin="mhs")
    assert found.labels[:3] == found.classes == ["supportive", "neutral", "hate"]
    assert found.tables["reference_labels"]["label"].to_list() == ["supportive", "neutral", "neutral", "hate"]
    assert found.rows("item_targets") == [("1", "race"), ("2", "religion")]
    ages = [row for row in found.rows("annotator_attributes") if row[1] == "annotator_age"]
    assert ages == [("7", "annotator_age", "20-29", False), ("9", "annotator_age", "40-49", False)]


def archive(*entries):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in entries:
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, content
                tar.addfile(entry)
            else:
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


PAGES = {
    "/votes.csv": CONTENT,
    "/changed.csv": CONTENT + b"3,New,ann,no\n",
    "/cut.csv": CONTENT,
    "/silent.csv": CONTENT,
    "/good.tgz": archive(("../outside.txt", b"x"), ("corpus/votes.csv", CONTENT)),
    "/link.tgz": archive(("votes.csv", "../outside.txt")),
    "/broken.tgz": archive(("votes.csv", CONTENT))[:60],
}


@pytest.fixture
def server(monkeypatch):
    requests, done = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if self.path == "/silent.csv":
                done.wait()
                return
            if self.path not in PAGES:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Length", str(len(PAGES[self.path])))
            self.end_headers()
            self.wfile.write(PAGES[self.path][: 20 if self.path == "/cut.csv" else None])

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{http.server_port}", requests
        done.set()
        http.shutdown()


@pytest.mark.parametrize("page", ["/votes.csv", "/good.tgz"])
def test_a_corpus_is_downloaded_once_and_again_if_damaged(files, server, monkeypatch, page):
    address, requests = server
    monkeypatch.delenv("ANNOMAP_CORPORA", raising=False)
    monkeypatch.setenv("ANNOMAP_CACHE", str(files.folder))
    monkeypatch.setitem(CORPORA, "mda", BuiltInDataset("", (Download(address + page, HASHES),)))
    assert files.read(builtin="mda").votes == files.read(builtin="mda").votes == CLEAN_VOTES
    assert requests == [page]
    assert [path.name for path in (files.folder / "corpora").rglob("*")] == ["mda", "votes.csv"]
    files.write("corpora/mda/votes.csv", CONTENT[:-10])
    assert files.read(builtin="mda").votes == CLEAN_VOTES


def test_a_download_reports_its_progress(server, tmp_path):
    seen = []
    download.fetch(
        "x", [Download(f"{server[0]}/votes.csv", HASHES)], tmp_path, lambda *step: seen.append(step)
    )
    assert seen[-1] == ("Downloading votes.csv", len(CONTENT), len(CONTENT))


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ("/gone.csv", "answered 404"),
        ("/changed.csv", "published SHA-256"),
        ("/cut.csv", "connection failed"),
        ("/silent.csv", "did not answer in time"),
        ("/link.tgz", "lacks votes.csv"),
        ("/broken.tgz", "could not be downloaded"),
    ],
)
def test_a_failed_download_keeps_nothing_and_says_where_the_files_go(
    server, tmp_path, monkeypatch, page, reason
):
    if page == "/silent.csv":
        monkeypatch.setattr(download, "SILENCE_SECONDS", 0.1)
    with pytest.raises(AnnomapError, match=reason) as caught:
        download.fetch("x", [Download(server[0] + page, HASHES)], tmp_path, lambda *_: None)
    assert f"by hand and put them in {tmp_path}, or in $ANNOMAP_CORPORA/x/" in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_a_failed_download_lists_every_file_of_the_corpus(server, tmp_path):
    first, second, packed = (f"{server[0]}/{name}" for name in ("gone.csv", "votes.csv", "more.tgz"))
    downloads = [
        Download(first, {"gone.csv": ""}),
        Download(second, HASHES),
        Download(packed, {"a.csv": "", "b.csv": ""}),
    ]
    with pytest.raises(AnnomapError) as caught:
        download.fetch("x", downloads, tmp_path, lambda *_: None)
    assert str(caught.value).endswith(f"  {first}\n  {second}\n  a.csv, b.csv, unpacked from {packed}")
