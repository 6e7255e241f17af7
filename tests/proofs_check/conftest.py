import pytest


@pytest.fixture
def written(tmp_path):
    def write(text):
        path = tmp_path / "my claim.py"
        path.write_text(text, encoding="utf-8")
        return str(path)

    return write
