import pytest

from annomap_tests.ingest.support import Files


@pytest.fixture
def files(annomap):
    return Files(annomap.folder)
