import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pooch
import pytest

from causal_env import InputError, load_scenario
from causal_env.worlds.sources import published
from causal_env.worlds.sources.download import Download

CONTENT = b"a\tb\n" + b"1.5\t2.5\n" * 5_000
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        if self.server.length is not None:
            self.send_header("Content-Length", str(self.server.length))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("CAUSAL_ENV_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda project: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def server(cache):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.body, server.length = 0, 200, CONTENT, len(CONTENT)
        server.download = Download(f"http://127.0.0.1:{server.server_port}/table.txt", CHECKSUM)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once(server):
    assert server.download.read().content == server.download.read().content == CONTENT
    assert server.requests == 1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"body": CONTENT.replace(b"1.5", b"1.6", 1)}, "wrong checksum"),
        ({"body": CONTENT[:20_000]}, "the connection failed"),
        ({"body": CONTENT[:20_000], "length": None}, "wrong checksum"),
        ({"status": 404}, "404"),
    ],
    ids=["altered", "cut", "cut with no stated length", "gone"],
)
def test_a_bad_transfer_leaves_nothing_and_the_next_one_works(server, cache, fault, cause):
    vars(server).update(fault)
    with pytest.raises(InputError, match=cause):
        server.download.read()
    assert not list(cache.iterdir())
    server.status, server.body, server.length = 200, CONTENT, len(CONTENT)
    assert server.download.read().content == CONTENT


def test_a_damaged_copy_is_downloaded_again(server, cache):
    server.download.read()
    (cache / "table.txt").write_bytes(CONTENT[:100])
    assert server.download.read().content == CONTENT


def test_offline_the_message_says_where_to_put_the_file(server, cache, monkeypatch):
    server.shutdown()
    server.server_close()
    monkeypatch.setattr(published, "SACHS", server.download)
    with pytest.raises(InputError, match="CAUSAL_ENV_DATA") as error:
        load_scenario("sachs")
    assert server.download.url in str(error.value)
    assert str(cache) in str(error.value)
    (cache / "table.txt").write_bytes(CONTENT)
    assert server.download.read().content == CONTENT


def test_with_a_data_folder_nothing_is_downloaded(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CAUSAL_ENV_DATA", str(tmp_path))
    with pytest.raises(InputError, match=r"has no table\.txt"):
        server.download.read()
    (tmp_path / "table.txt").write_bytes(b"mine")
    with pytest.raises(InputError, match="checksum"):
        server.download.read()
    assert (tmp_path / "table.txt").read_bytes() == b"mine"
    (tmp_path / "table.txt").write_bytes(CONTENT)
    assert server.download.read().content == CONTENT
    assert server.requests == 0


def test_the_data_folder_may_lie_above_each_data_sets_own(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CAUSAL_ENV_DATA", str(tmp_path))
    for folder, content in {"edited": b"mine", "published": CONTENT}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "table.txt").write_bytes(content)
    assert (server.download.read().content, server.requests) == (CONTENT, 0)


def test_the_light_tunnel_is_put_together_from_its_archive(server, monkeypatch):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in ["reference", "red_mid", "red_strong"]:
            archive.writestr(f"lt_interventions_standard_v1/uniform_{file}.csv", f"a,b\n1,{file}\n")
    server.body, server.length = packed.getvalue(), None
    download = Download(server.download.url, hashlib.sha256(server.body).hexdigest())
    monkeypatch.setattr(published, "LIGHT_TUNNEL", download)
    monkeypatch.setattr(published, "LIGHT_TUNNEL_INPUTS", ["red"])
    table = published.published_table("published:light-tunnel").text()
    assert table.split() == ["a,b,condition", "1,reference,none", "1,red_mid,red"]
