"""File systems that a test mounts, in a namespace that ends with the tests' process."""

import ctypes
import shutil
import subprocess

import pytest

CLONE_NEWNS = 0x20000


class Mounts:
    def __init__(self):
        if ctypes.CDLL(None).unshare(CLONE_NEWNS) != 0:
            pytest.skip("needs root, for a mount namespace")
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)
        self.directories = set()

    def __call__(self, directory, *arguments, program="mount"):
        directory.mkdir(parents=True, exist_ok=True)
        done = subprocess.run([program, *arguments, directory], capture_output=True, text=True)
        if done.returncode != 0:
            pytest.skip(f"cannot mount here: {done.stderr}")
        self.directories.add(directory)
        return directory

    def close(self):
        for directory in self.directories:
            subprocess.run(["umount", "--lazy", directory], check=True)


def fill_disk(directory):
    """Uses all free space in `directory` for a file named filler."""
    with open(directory / "filler", "ab", buffering=0) as filler, pytest.raises(OSError):
        while True:
            filler.write(bytes(4096))


def mount_image(faro, mount):
    """Mounts an ext4 image at `disk`, and returns the paths of both."""
    image = faro.root / "image"
    subprocess.run(["/sbin/mkfs.ext4", "-q", image, "96M"], check=True, capture_output=True)
    return image, mount(faro / "disk", "-o", "loop", image)


def simulate_power_loss(mount, image, disk, process=None):
    """Remounts `disk` from a copy of `image`, which has only the data flushed to the device."""
    copy = shutil.copy(image, image.with_name("after"))
    if process:
        process.kill()
    subprocess.run(["umount", disk], check=True)
    copy.replace(image)
    mount(disk, "-o", "loop", image)
