"""Downloads from a Hub on the loopback address, and the dtypes of safetensors files."""

import json
import os
import subprocess
import sys
import threading
from http.server import ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import save_file

from dezero_steps import catalog
from tests.framework.harness import on_steps
from tests.framework.test_loaders import CONTENT, Handler

PROGRAM = f"""
import time
from dezero_steps.{catalog.steps()[-1].module_name} import utils

time.sleep = lambda seconds: None  # between the client's retries
try:
    print(utils.hub_file("some/model", "weights").stat().st_size)
except OSError as error:
    print("OSError:", error)
"""


class HubOrProxy(Handler):
    def do_CONNECT(self):
        self.send_error(403)


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), HubOrProxy) as server:
        server.files, server.downloads, server.fault = {"weights": CONTENT}, [], None
        server.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=[0.005])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def download(hub, tmp_path):
    """The Hub's client reads its settings on import, so it gets a process of its own."""

    def run(**settings):
        environment = {
            key: value
            for key, value in os.environ.items()
            if not any(word in key.upper() for word in ("HF_", "PROXY", "TQDM"))
        }
        environment |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "no_proxy": "localhost"}
        environment |= {"HF_HUB_DISABLE_TELEMETRY": "1", **settings}
        command = [sys.executable, "-c", PROGRAM]
        return subprocess.run(
            command, env=environment, capture_output=True, errors="replace", timeout=120
        )

    return run


def test_a_cut_off_download_is_an_oserror_and_the_next_shows_a_bar_without_a_terminal(
    hub, download
):
    hub.fault = "cut off"
    assert download().stdout.startswith("OSError: could not download weights of some/model")
    hub.fault = None
    result = download()
    assert result.stdout == f"{len(CONTENT)}\n" and "100%" in result.stderr


def test_a_proxy_that_refuses_is_an_oserror(hub, download):
    result = download(HF_ENDPOINT=hub.url.replace("http", "https"), https_proxy=hub.url)
    assert result.stdout.startswith("OSError: could not download") and "403" in result.stdout


@pytest.mark.parametrize("switch", ["HF_HUB_DISABLE_PROGRESS_BARS", "TQDM_DISABLE"])
def test_the_bar_can_be_turned_off(download, switch):
    result = download(**{switch: "1"})
    assert (result.stdout, result.stderr) == (f"{len(CONTENT)}\n", "")


def write_tensor(folder, dtype, shape, data):
    entry = {"dtype": dtype, "shape": shape, "data_offsets": [0, len(data)]}
    header = json.dumps({"fc.weight": entry}).encode()
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + data)


@on_steps(58)
def test_bfloat16_becomes_float32(dz, tmp_path):
    bits = np.array([0x3F80, 0xC020, 0x4049, 0x0001, 0x7F80, 0x7FC0], "<u2")
    write_tensor(tmp_path, "BF16", [2, 3], bits.tobytes())
    right = np.array([[1, -2.5, 3.140625], [2.0**-133, np.inf, np.nan]], np.float32)
    np.testing.assert_array_equal(dz.utils.read_tensors(tmp_path)["fc.weight"], right, strict=True)


@on_steps(58)
@pytest.mark.parametrize("dtype", ["F8_E4M3", "F8_E5M2"])
def test_a_dtype_that_numpy_lacks_is_named(dz, tmp_path, dtype):
    write_tensor(tmp_path, dtype, [2], b"ab")
    with pytest.raises(ValueError, match=f"fc.weight in .*model.safetensors .* {dtype}"):
        dz.utils.read_tensors(tmp_path)


@on_steps(58)
def test_numpys_own_dtypes_are_read_as_they_were_written(dz, tmp_path):
    arrays = {
        f"{dtype} {shape}": np.random.randint(-99, 99, shape).astype(dtype)
        for dtype in "? u1 u2 u4 u8 i1 i2 i4 i8 f2 f4 f8".split()
        for shape in [(), (0, 2), (2, 3)]
    }
    save_file(arrays, tmp_path / "model.safetensors")
    found = dz.utils.read_tensors(tmp_path)
    assert found.keys() == arrays.keys()
    for name, array in found.items():
        np.testing.assert_array_equal(array, arrays[name], strict=True)
        assert array.flags.writeable
