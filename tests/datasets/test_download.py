import hashlib
import http.server
import os
import pickle
import threading
import time
from functools import partial

import pytest

from pyg_hyper.datasets import DownloadError, HyperDataset, download
from pyg_hyper.datasets.download import RemoteFile, fetch
from pyg_hyper.datasets.unpickle import unpickle

CONTENT = b"hello\n"
FILE = RemoteFile("https://host.invalid/a/f.txt", f"sha256:{hashlib.sha256(CONTENT).hexdigest()}")


class Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture
def serve(monkeypatch):
    """Serves on loopback, and makes that the mirror."""
    servers = []

    def start(handler):
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("PYG_HYPER_MIRROR", f"http://127.0.0.1:{servers[-1].server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def answering(body, status=200, length=None, delay=0):
    class Handler(Files):
        def do_GET(self):
            if delay:
                time.sleep(delay)
                return
            self.send_response(status)
            self.send_header("Content-Length", str(length or len(body)))
            self.end_headers()
            self.wfile.write(body)

    return Handler


@pytest.mark.parametrize("digest", [FILE.digest, "git:ce013625030ba8dba906f756967f9e9ca394464a"])
def test_fetch(serve, tmp_path, digest):
    serve(answering(CONTENT))
    fetch(FILE._replace(digest=digest), tmp_path / "raw")
    assert [(p.name, p.read_bytes()) for p in (tmp_path / "raw").iterdir()] == [("f.txt", CONTENT)]


@pytest.mark.parametrize(
    "handler",
    [
        answering(b"", 404),
        answering(b"<html>"),
        answering(b"hel", length=6),
        answering(b"", delay=0.6),
    ],
)
def test_failure_names_everything_and_leaves_nothing(serve, tmp_path, monkeypatch, handler):
    monkeypatch.setattr(download, "TIMEOUT", 0.3)
    serve(handler)
    with pytest.raises(DownloadError) as failure:
        fetch(FILE, tmp_path)
    assert all(part in str(failure.value) for part in ("'f.txt'", FILE.url, str(tmp_path)))
    assert not list(tmp_path.iterdir())


def test_a_data_set_downloads_once_and_is_checked_each_time(mirror, serve, tmp_path):
    serve(partial(Files, directory=mirror))
    assert HyperDataset(tmp_path, "NTU2012")[0].num_nodes == 2012
    serve(answering(b"", 404))
    dataset = HyperDataset(tmp_path, "ntu2012")
    os.truncate(dataset.raw_paths[1], 1000)
    with pytest.raises(DownloadError, match=r"NTU2012\.edges.*digest differs"):
        HyperDataset(tmp_path, "ntu2012")


def test_pickles_cannot_call_functions(tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "labels.pickle").write_bytes(pickle.dumps(Call()))
    with pytest.raises(ValueError, match=r"labels\.pickle.*not allowed"):
        unpickle(tmp_path / "labels.pickle")
    assert not (tmp_path / "made").exists()
