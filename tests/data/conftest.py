import gzip

import pytest

from scratchqa.data import load_data


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Save text or bytes under a name, and load that file."""
    folder = tmp_path_factory.mktemp("files")

    def read(name, content, **options):
        if isinstance(content, str):
            content = content.encode()
            content = gzip.compress(content) if name.endswith(".gz") else content
        (folder / name).write_bytes(content)
        return load_data(folder / name, **options)

    return read
