"""A zip file, unpacked where only this user can read it and only for as long as it is needed."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..runtime.errors import Refusal
from ..runtime.private_folders import scratch_folder

MAX_UNPACKED_BYTES = 8 * 2**30
MAX_MEMBERS = 100_000


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """`zipfile` unpacks no more than a member declares, and nothing outside the folder."""
    with zipfile.ZipFile(path) as archive, scratch_folder() as folder:
        members = archive.infolist()
        size = sum(member.file_size for member in members)
        if size > MAX_UNPACKED_BYTES or len(members) > MAX_MEMBERS:
            raise Refusal(
                f"The zip unpacks to {size / 2**30:.1f} GiB in {len(members):,} files; the limits are "
                f"{MAX_UNPACKED_BYTES // 2**30} GiB and {MAX_MEMBERS:,}. Unpack it, and give the folder."
            )
        if any(member.flag_bits & 1 for member in members):
            raise Refusal("The zip has a password. Unpack it, and give the folder.")
        if size > shutil.disk_usage(folder).free:
            raise Refusal("There is no room in the temporary folder to unpack the zip.")
        archive.extractall(folder)
        files = {(member.filename, member.CRC) for member in members if not member.is_dir()}
        if sum(len(names) for _, _, names in folder.walk()) < len(files):
            raise Refusal("The zip holds different files under one name, so a scan could be lost. Unpack it by hand.")
        yield folder
