import pytest

from tests.site.helpers.exporting import files_of


@pytest.fixture
def download(admin):
    def get(path="/studies/s", query=""):
        reply = admin.get(f"{path}/paper/?download=zip{query}")
        assert reply["Content-Type"] == "application/zip"
        return files_of(reply.getvalue())

    return get
