"""littlefs in a file, with the geometry of rp2's flash."""

import vfs

from .wire import BLOCK_BYTES, PAGE_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_BLOCK_COUNT, _BLOCK_SIZE, _ERASE = 4, 5, 6
_LittleFs: "Any" = vfs.VfsLfs2  # The stubs take it for an abstract class.


class BlockFile:
    def __init__(self, path: str, mode: str) -> None:
        self._file: Any = open(path, mode)  # noqa: SIM115
        self._blocks: int = self._file.seek(0, 2) // BLOCK_BYTES

    def program(self, offset: int, data: "Any") -> None:
        self._file.seek(offset)
        self._file.write(data)

    def erase(self, offset: int) -> None:
        self.program(offset, b"\xff" * BLOCK_BYTES)

    def readblocks(self, block: int, into: bytearray, offset: int = 0) -> None:
        self._file.seek(block * BLOCK_BYTES + offset)
        self._file.readinto(into)

    def writeblocks(self, block: int, data: bytearray, offset: int = 0) -> None:
        self.program(block * BLOCK_BYTES + offset, data)

    def ioctl(self, request: int, block: int) -> int:
        if request == _ERASE:
            self.erase(block * BLOCK_BYTES)
        if request == _BLOCK_COUNT:
            return self._blocks
        return BLOCK_BYTES if request == _BLOCK_SIZE else 0


def mount(device: "Any") -> None:
    """Make it the only filesystem. As in rp2's _boot.py, a failed mount formats it."""
    for _, mount_point in vfs.mount():
        vfs.umount(mount_point)
    try:
        filesystem = _LittleFs(device, progsize=PAGE_BYTES)
    except OSError:
        _LittleFs.mkfs(device, progsize=PAGE_BYTES)
        filesystem = _LittleFs(device, progsize=PAGE_BYTES)
    vfs.mount(filesystem, "/")
