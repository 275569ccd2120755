"""The real loaders, against a server on the loopback address and on small files in each format."""

import gzip
import hashlib
import io
import json
import os
import struct
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from dezero_steps import catalog
from dezero_steps.data import FASHION_SLICE

LAST = catalog.steps()[-1]
RANDOM = np.random.default_rng(0)
CONTENT = RANDOM.bytes(5000)
DIGITS = RANDOM.integers(256, size=(5, 28, 28), dtype=np.uint8)
PHOTOS = RANDOM.integers(256, size=(6, 3, 32, 32), dtype=np.uint8)
IMAGES, LABELS = "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"


def md5(content):
    return f"md5:{hashlib.md5(content).hexdigest()}"


def flipped(content):
    """The same bytes, but for one in the middle."""
    damaged = bytearray(content)
    damaged[len(content) // 2] ^= 0xFF
    return bytes(damaged)


class Handler(BaseHTTPRequestHandler):
    """Serves `server.files` by the last part of the path, spoilt as `server.fault` says."""

    def do_HEAD(self):
        content = self.server.files.get(self.path.rpartition("/")[2])
        if content is None or self.server.fault == "missing":
            self.send_error(404)
            return None
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", f'"{hashlib.sha1(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)  # the Hub's client asks for these two
        self.end_headers()
        return content

    def do_GET(self):
        self.server.downloads.append(self.path)
        if content := self.do_HEAD():
            spoilt = {"cut off": content[: len(content) // 2], "corrupt": flipped(content)}
            self.wfile.write(spoilt.get(self.server.fault, content))

    def log_message(self, *args):
        """Keep quiet."""


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.downloads, server.fault = {}, [], None
        server.url = f"http://127.0.0.1:{server.server_port}/"
        thread = threading.Thread(target=server.serve_forever, args=[0.005])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    path = tmp_path / "my cache" / "一時 保存"
    monkeypatch.setenv("DEZERO_CACHE", str(path))
    return path


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "my data" / "画像 と 文章"
    path.mkdir(parents=True)
    return path


@pytest.fixture(params=[catalog.get_step(51), LAST], ids=lambda step: step.module_name)
def dz(request):
    return request.param.load()


@pytest.fixture
def datasets():
    """The data sets of the last step."""
    return LAST.load().datasets


def kept(cache):
    return sorted(path.read_bytes() for path in cache.rglob("*") if path.is_file())


def fill(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def served(dataset, server, files):
    """A subclass of `dataset` that finds these files on our server."""
    server.files.update(files)
    name = dataset.url.rpartition("/")[2]  # empty where the address is that of a folder
    settings = {"url": server.url + name, "checksums": {key: md5(files[key]) for key in files}}
    if name:
        settings["checksum"] = md5(files[name])
    return type(dataset.__name__, (dataset,), settings)


def assert_fails_cleanly(load, server, cache, fault):
    """The fault gives one line that names the address and the cause, and leaves no file."""
    server.fault = fault
    with pytest.raises(OSError, match=f"could not download {server.url}") as caught:
        load()
    cause = {"cut off": "IncompleteRead", "corrupt": "does not match", "missing": "404"}[fault]
    assert cause in str(caught.value)
    assert "\n" not in str(caught.value)
    assert kept(cache) == []
    server.fault = None


every_fault = pytest.mark.parametrize("fault", ["cut off", "corrupt", "missing"])


class TestGetFile:
    @pytest.fixture
    def url(self, server):
        server.files["a.bin"] = CONTENT
        return server.url + "a.bin"

    @pytest.mark.parametrize(
        "checksum",
        [None, md5(CONTENT), f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"],
        ids=["none", "md5", "sha256"],
    )
    def test_the_second_call_is_served_from_the_cache(self, dz, server, cache, url, checksum):
        path = dz.utils.get_file(url, checksum=checksum)
        assert Path(path).parent.samefile(cache)
        assert dz.utils.get_file(url, checksum=checksum) == path
        assert kept(cache) == [CONTENT]
        assert server.downloads == ["/a.bin"]

    def test_a_download_shows_a_progress_bar(self, dz, url, capsys):
        dz.utils.get_file(url)
        assert "100%" in capsys.readouterr().err

    def test_the_file_may_be_given_a_name(self, dz, cache, url):
        assert Path(dz.utils.get_file(url, "私の file.bin")).samefile(cache / "私の file.bin")

    @every_fault
    def test_a_bad_download_is_not_kept(self, dz, server, cache, url, fault):
        def load():
            return dz.utils.get_file(url, checksum=md5(CONTENT))

        assert_fails_cleanly(load, server, cache, fault)
        assert Path(load()).read_bytes() == CONTENT

    def test_a_cut_is_noticed_without_a_checksum(self, dz, server, cache, url):
        assert_fails_cleanly(lambda: dz.utils.get_file(url), server, cache, "cut off")

    def test_a_file_damaged_in_the_cache_is_fetched_again(self, dz, cache, url):
        Path(dz.utils.get_file(url, checksum=md5(CONTENT))).write_bytes(b"damaged")
        dz.utils.get_file(url, checksum=md5(CONTENT))
        assert kept(cache) == [CONTENT]

    def test_a_cache_that_is_no_folder_is_named(self, dz, cache, url):
        cache.parent.mkdir()
        cache.write_bytes(b"mine")
        with pytest.raises(OSError, match=cache.name):
            dz.utils.get_file(url)
        assert cache.read_bytes() == b"mine"


def idx(array, shape=None):
    header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *(shape or array.shape))
    return gzip.compress(header + array.tobytes(), mtime=0)


IDX_FILES = {
    IMAGES: idx(DIGITS[:3]),
    LABELS: idx(np.uint8([9, 0, 4])),
    "t10k-images-idx3-ubyte.gz": idx(DIGITS[3:]),
    "t10k-labels-idx1-ubyte.gz": idx(np.uint8([7, 2])),
}


def assert_holds(dataset, pixels, labels):
    samples = [dataset[i] for i in range(len(dataset))]
    x = np.stack([x for x, _ in samples])
    assert x.dtype == np.float32 and x.shape == pixels.shape
    np.testing.assert_allclose(x, pixels / 255, rtol=1e-6)
    assert [t for _, t in samples] == labels


class TestMNIST:
    @pytest.fixture(params=["MNIST", "FashionMNIST"])
    def mnist(self, request, dz, server):
        return served(getattr(dz.datasets, request.param), server, IDX_FILES)

    def test_each_half_downloads_its_own_files_once(self, mnist, server):
        for _ in range(2):
            assert_holds(mnist(), DIGITS[:3].reshape(3, 784), [9, 0, 4])
        assert sorted(server.downloads) == [f"/{IMAGES}", f"/{LABELS}"]
        assert_holds(mnist(train=False), DIGITS[3:].reshape(2, 784), [7, 2])
        assert len(server.downloads) == 4

    @every_fault
    def test_a_bad_download_is_not_kept(self, mnist, server, cache, fault):
        assert_fails_cleanly(mnist, server, cache, fault)
        assert len(mnist()) == 3

    def test_two_sets_with_the_same_file_names_share_a_cache(self, dz, server):
        digits = served(dz.datasets.MNIST, server, IDX_FILES)
        assert digits().label.tolist() == [9, 0, 4]
        other = IDX_FILES | {LABELS: idx(np.uint8([1, 2, 3]))}
        clothes = served(dz.datasets.FashionMNIST, server, other)
        clothes.url += "fashion/"
        assert clothes().label.tolist() == [1, 2, 3]
        assert digits().label.tolist() == [9, 0, 4]
        assert len(server.downloads) == 4

    @pytest.mark.parametrize("kind", [str, Path])
    def test_a_folder_needs_no_download(self, mnist, server, cache, folder, kind):
        dataset = mnist(folder=kind(fill(folder, IDX_FILES)))
        assert_holds(dataset, DIGITS[:3].reshape(3, 784), [9, 0, 4])
        assert server.downloads == [] and not cache.exists()

    def test_a_file_missing_from_the_folder_is_named(self, mnist, server, folder):
        with pytest.raises(FileNotFoundError, match=f"no {LABELS} in .*{folder.name}"):
            mnist(folder=fill(folder, {IMAGES: IDX_FILES[IMAGES]}))
        assert server.downloads == []

    DAMAGED = {
        "empty": b"",
        "not gzipped": b"<html>Not found</html>",
        "cut off": IDX_FILES[IMAGES][:-100],
        "corrupt": flipped(IDX_FILES[IMAGES]),
        "labels for images": IDX_FILES[LABELS],
        "half a header": gzip.compress(bytes([0, 0, 8, 3, 0, 0])),
        "too few pixels": idx(DIGITS[:2], (3, 28, 28)),
        "too many pixels": idx(DIGITS[:4], (3, 28, 28)),
    }

    @pytest.mark.parametrize("damage", DAMAGED)
    def test_a_damaged_file_is_named_and_left_alone(self, mnist, folder, damage):
        fill(folder, IDX_FILES | {IMAGES: self.DAMAGED[damage]})
        with pytest.raises(ValueError, match=f"cannot read .*{IMAGES}"):
            mnist(folder=folder)
        assert (folder / IMAGES).read_bytes() == self.DAMAGED[damage]

    def test_a_shape_past_the_limit_is_refused(self, mnist, folder):
        with pytest.raises(ValueError, match="past the limit"):
            mnist(folder=fill(folder, {IMAGES: idx(DIGITS, (2**32 - 1,) * 3)}))

    def test_images_and_labels_must_agree_in_number(self, mnist, folder):
        with pytest.raises(ValueError, match="3 images, but 2 labels"):
            mnist(folder=fill(folder, IDX_FILES | {LABELS: idx(np.uint8([1, 2]))}))

    def test_the_bundled_slice_of_the_real_files(self, dz):
        dataset = dz.datasets.FashionMNIST(train=False, folder=FASHION_SLICE)
        assert dataset.data.shape == (1000, 1, 28, 28)
        assert dataset.label[:5].tolist() == [9, 2, 1, 1, 6]


def archive(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


# A record is its label (in CIFAR-100, a coarse and a fine one) and then three planes of pixels.
# As in the real archive, the batches are not stored in order.
CIFAR_MEMBERS = {
    "CIFAR10": {
        f"cifar-10-batches-bin/{name}.bin": bytes([i + 1]) + PHOTOS[i].tobytes()
        for i, name in [(5, "test_batch"), *((i, f"data_batch_{i + 1}") for i in (3, 0, 4, 2, 1))]
    },
    "CIFAR100": {
        f"cifar-100-binary/{name}.bin": b"".join(
            bytes([19, i + 1]) + PHOTOS[i].tobytes() for i in rows
        )
        for name, rows in [("test", [5]), ("train", range(5))]
    },
}


@pytest.mark.parametrize("name", CIFAR_MEMBERS)
class TestCIFAR:
    @pytest.fixture
    def file_name(self, name):
        return f"cifar-{name.removeprefix('CIFAR')}-binary.tar.gz"

    @pytest.fixture
    def cifar(self, datasets, server, name, file_name):
        return served(getattr(datasets, name), server, {file_name: archive(CIFAR_MEMBERS[name])})

    def test_both_halves_come_from_one_download(self, cifar, server, cache, file_name):
        assert_holds(cifar(), PHOTOS[:5], [1, 2, 3, 4, 5])
        assert_holds(cifar(train=False), PHOTOS[5:], [6])
        assert server.downloads == [f"/{file_name}"]
        assert kept(cache) == [server.files[file_name]]

    @every_fault
    def test_a_bad_download_is_not_kept(self, cifar, server, cache, fault):
        assert_fails_cleanly(cifar, server, cache, fault)
        assert len(cifar()) == 5

    def test_a_folder_needs_no_download_and_gains_no_files(self, cifar, server, folder, file_name):
        assert_holds(cifar(folder=fill(folder, server.files)), PHOTOS[:5], [1, 2, 3, 4, 5])
        assert server.downloads == [] and os.listdir(folder) == [file_name]

    def test_a_missing_archive_is_named(self, cifar, folder, file_name):
        with pytest.raises(FileNotFoundError, match=file_name):
            cifar(folder=folder)

    @pytest.mark.parametrize("damage", ["cut off", "corrupt", "not an archive"])
    def test_a_damaged_archive_is_named(self, cifar, server, folder, file_name, damage):
        whole = server.files[file_name]
        damaged = {"cut off": whole[:-4000], "corrupt": flipped(whole), "not an archive": b"<html>"}
        with pytest.raises(ValueError, match=f"{file_name} is damaged"):
            cifar(folder=fill(folder, {file_name: damaged[damage]}))

    def test_an_archive_of_something_else_is_named(self, cifar, folder, file_name):
        with pytest.raises(ValueError, match=f"{file_name} lacks test"):
            cifar(train=False, folder=fill(folder, {file_name: archive({"readme": b"hello"})}))

    def test_part_of_a_record_is_refused(self, cifar, folder, name, file_name):
        members = {member: content[:-1] for member, content in CIFAR_MEMBERS[name].items()}
        with pytest.raises(ValueError, match="whole number of"):
            cifar(folder=fill(folder, {file_name: archive(members)}))

    def test_a_member_past_the_limit_is_refused(self, cifar, folder, file_name):
        member = tarfile.TarInfo("train.bin")
        member.size = 2**32
        with pytest.raises(ValueError, match="limit"):
            cifar(folder=fill(folder, {file_name: gzip.compress(member.tobuf())}))


class TestShakespear:
    TEXT = "To be, or not to be:\n生きるべきか\n"

    @pytest.fixture
    def shakespear(self, datasets, server):
        return served(datasets.Shakespear, server, {"input.txt": self.TEXT.encode()})

    def assert_holds_the_text(self, dataset):
        samples = [dataset[i] for i in range(len(dataset))]
        assert "".join(dataset.id_to_char[x] for x, _ in samples) == self.TEXT[:-1]
        assert [t for _, t in samples] == [dataset.char_to_id[char] for char in self.TEXT[1:]]

    def test_the_second_call_is_served_from_the_cache(self, shakespear, server):
        for _ in range(2):
            self.assert_holds_the_text(shakespear())
        assert server.downloads == ["/input.txt"]

    @pytest.mark.parametrize("fault", ["cut off", "missing"])  # the text has no checksum
    def test_a_bad_download_is_not_kept(self, shakespear, server, cache, fault):
        assert_fails_cleanly(shakespear, server, cache, fault)
        self.assert_holds_the_text(shakespear())

    def test_a_local_file_with_a_bom_and_crlf(self, shakespear, server, folder):
        fill(folder, {"input.txt": self.TEXT.replace("\n", "\r\n").encode("utf-8-sig")})
        self.assert_holds_the_text(shakespear(folder=folder))
        assert server.downloads == []

    def test_a_file_that_is_not_utf8_is_named(self, shakespear, folder):
        with pytest.raises(ValueError, match="input.txt"):
            shakespear(folder=fill(folder, {"input.txt": self.TEXT.encode("shift_jis")}))


class TestImageNetLabels:
    NAMES = {0: "tench, Tinca tinca", 1: "金魚"}
    CONFIG = json.dumps({"id2label": NAMES}, ensure_ascii=False).encode()

    @pytest.mark.parametrize("kind", [str, Path])
    @pytest.mark.parametrize("bom", [b"", b"\xef\xbb\xbf"], ids=["plain", "bom"])
    def test_a_folder(self, datasets, folder, kind, bom):
        fill(folder, {"config.json": bom + self.CONFIG})
        assert datasets.ImageNet.labels(kind(folder)) == self.NAMES

    def test_a_missing_file_is_named(self, datasets, folder):
        with pytest.raises(FileNotFoundError, match=f"no config.json in .*{folder.name}"):
            datasets.ImageNet.labels(folder)

    @pytest.mark.parametrize("content", [CONFIG[:20], b"{}"], ids=["cut off", "no labels"])
    def test_a_damaged_file_is_named(self, datasets, folder, content):
        with pytest.raises(ValueError, match="config.json"):
            datasets.ImageNet.labels(fill(folder, {"config.json": content}))

    def test_the_second_call_is_served_from_the_cache(self, server, cache):
        """The Hub's client reads its settings on import, so it gets a process of its own."""
        server.files["config.json"] = self.CONFIG
        environment = {key: value for key, value in os.environ.items() if "HF_" not in key} | {
            "HF_ENDPOINT": server.url.rstrip("/"),
            "HF_HOME": str(cache),
            "HF_HUB_CACHE": str(cache / "hub"),
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        program = (
            f"from dezero_steps.{LAST.module_name} import datasets\n"
            "print(ascii([datasets.ImageNet.labels(), datasets.ImageNet.labels()]))"
        )
        result = subprocess.run(
            [sys.executable, "-c", program], env=environment, capture_output=True, timeout=120
        )
        assert result.stdout.decode().strip() == ascii([self.NAMES] * 2), result.stderr
        assert server.downloads == ["/microsoft/resnet-50/resolve/main/config.json"]
