"""What `atomic_file` does with whatever is at its path already."""

import os
import stat

import pytest

from tests.framework.harness import on_steps

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and permissions")


@on_steps(26)
@pytest.mark.parametrize("name", ["pipe", "link"])
def test_a_pipe_is_refused_and_stays(dz, tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("pipe")
    with pytest.raises(OSError, match=f"{name}: it is no ordinary file"):
        with dz.utils.atomic_file(tmp_path / name) as file:
            file.write(b"new")
    assert (tmp_path / name).is_fifo() and sorted(os.listdir(tmp_path)) == ["link", "pipe"]


@on_steps(53)
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444], ids=oct)
def test_saving_keeps_the_mode(dz, tmp_path, mode):
    path = tmp_path / "weights.npz"
    path.touch()
    path.chmod(mode)
    dz.layers.Linear(2, in_size=3).save_weights(path)
    assert stat.S_IMODE(path.stat().st_mode) == mode and path.stat().st_size > 0
