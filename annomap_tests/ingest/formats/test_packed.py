"""gzip and zip."""

import gzip
import subprocess
import sys
import zipfile

import pytest

from annomap_assets.ingest import limits
from annomap_tests.ingest.support import CLEAN, CLEAN_VOTES

MEBIBYTE = 1 << 20
UNDER_A_CAP = """
import resource, sys
from pathlib import Path
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.files import read_sheets
from annomap_assets.ingest.formats.options import ReadOptions
in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 200_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        read_sheets([Path(path)], ReadOptions())
    except AnnomapError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is set as Linux has it")
def test_a_file_that_expands_past_the_limit_is_refused_under_a_memory_cap(files):
    blocks = limits.UNPACKED_BYTES // MEBIBYTE + 1
    # gzip members may follow one another, so this expands to 20 times the limit.
    files.write("big.csv.gz", gzip.compress(b"a" * MEBIBYTE) * 20 * blocks)
    with zipfile.ZipFile(files.folder / "big.zip", "w") as archive:
        archive.writestr("v.csv", CLEAN)
        archive.infolist()[0].file_size = blocks * MEBIBYTE
    command = [sys.executable, "-c", UNDER_A_CAP, "big.csv.gz", "big.zip"]
    printed = subprocess.run(command, cwd=files.folder, capture_output=True, text=True, check=True).stdout
    assert printed.count("expands past the limit of 1 GB") == 2


def test_the_members_of_an_archive_share_the_limit(files, monkeypatch):
    with zipfile.ZipFile(files.folder / "v.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", CLEAN)
        archive.writestr("more/b.csv", CLEAN + "3,cut")
    assert "v.zip/more/b.csv, line 6" in files.refusal(files="v.zip")
    monkeypatch.setattr(limits, "UNPACKED_BYTES", len(CLEAN) + 20)
    assert "expands past the limit" in files.refusal(files="v.zip")


def test_a_gzip_that_was_cut_short_is_refused(files):
    assert "cut short" in files.refusal(gzip.compress(CLEAN.encode())[:-9], "v.csv.gz")


def test_backups_beside_a_folders_tables_are_not_read(files):
    files.write("in/a.csv", "id,rater,label\n1,ann,yes\n1,bob,no\n")
    files.write("in/b.csv.gz", gzip.compress(b"id,rater,label\n2,ann,no\n2,bob,no\n"))
    for backup in ("a.csv.gz", "all.zip", "old/a.csv"):
        files.write(f"in/{backup}", "not read")
    assert files.read(files="in").votes == CLEAN_VOTES
