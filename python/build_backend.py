"""Builds a wheel for pip (PEP 517): CMake lays out the package, and this only packs it."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path


def _name() -> str:
    found = re.search(r"project\(sampleprof VERSION (\S+)", Path("CMakeLists.txt").read_text())
    assert found
    return f"sampleprof-{found[1]}"


def _metadata() -> bytes:
    return (
        f"Metadata-Version: 2.1\nName: sampleprof\nVersion: {_name().partition('-')[2]}\n"
        "Summary: Read, edit, merge, slice and compare LLVM sample profiles\n"
        "Requires-Python: >=3.10\n"
    ).encode()


def _build_package() -> dict[str, bytes]:
    parts = [f"-DSAMPLEPROF_{part}=OFF" for part in ("TOOLS", "LLVM", "ADDONS", "TESTS", "INSTALL")]
    with tempfile.TemporaryDirectory() as build:
        subprocess.run(["cmake", "-S", ".", "-B", build, *parts], check=True)
        jobs = str(os.cpu_count() or 1)
        subprocess.run(["cmake", "--build", build, "-j", jobs, "-t", "sampleprof"], check=True)
        files = sorted(Path(build, "python", "sampleprof").iterdir())
        return {f"sampleprof/{file.name}": file.read_bytes() for file in files}


def _record_line(path: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{path},sha256={digest},{len(data)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    info = f"{_name()}.dist-info"
    files = _build_package()
    files[f"{info}/METADATA"] = _metadata()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    record = "".join(_record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()
    name = f"{_name()}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
        for path, data in files.items():
            wheel.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"{_name()}.tar.gz"
    information = f"--add-virtual-file={_name()}/PKG-INFO:{_metadata().decode()}"
    output = f"--output={Path(sdist_directory, name)}"
    subprocess.run(
        ["git", "archive", f"--prefix={_name()}/", information, output, "HEAD"], check=True
    )
    return name
