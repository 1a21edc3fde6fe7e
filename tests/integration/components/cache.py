"""Virtual environments and programs, kept outside the checkout under a hash of their pins."""

import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
PINS = CHECKOUT / "tests/integration/pins"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "seamline"

# A virtual environment links to the interpreter that made it, so it is part of the key.
_PYTHON = Path(sys.executable).resolve()


def virtual_environment(name, *requirements):
    """Return the `bin` folder of an environment that holds the given requirements files."""

    def build(folder):
        uv = _uv()
        subprocess.run([uv, "venv", "--quiet", "--python", _PYTHON, folder / "venv"], check=True)
        files = [f"--requirements={path}" for path in requirements]
        install = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder / "venv"]
        subprocess.run([*install, *files], check=True)

    return cached(name, requirements, build, built_with=_PYTHON) / "venv/bin"


def go_program(name, module, package):
    """Return the executable `name`, built from a package that the Go module in a folder requires."""

    def build(folder):
        if shutil.which("go") is None:
            raise RuntimeError(f"{name} is built from source: install Go, and put `go` on PATH")
        command = ["go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", folder / name, package]
        subprocess.run(command, cwd=module, env={**os.environ, "CGO_ENABLED": "0"}, check=True)

    return cached(name, sorted(module.iterdir()), build, built_with=platform.machine()) / name


def debian_package(name, pin):
    """Return the `bin` folder of the package that a file names, unpacked without root."""

    def build(folder):
        # Lists of its own, since the system's may be empty or out of date, and only root can fetch those.
        apt = folder / "apt"
        (apt / "partial").mkdir(parents=True)
        apt_get = ["apt-get", "-qq", "-o", f"Dir::State::Lists={apt}", "-o", f"Dir::Cache={apt}"]
        subprocess.run([*apt_get, "update"], check=True)
        subprocess.run([*apt_get, "download", pin.read_text().strip()], cwd=apt, check=True)
        subprocess.run(["dpkg-deb", "--extract", *apt.glob("*.deb"), folder], check=True)
        shutil.rmtree(apt)

    return cached(name, [pin], build, built_with=platform.machine()) / "usr/bin"


def conda_environment(name, pins):
    """Return the `bin` folder of an environment that holds the conda-forge packages that a file names."""

    def build(folder):
        if shutil.which("micromamba") is None:
            raise RuntimeError(f"{name} comes from conda-forge: put `micromamba` on PATH")
        create = ["micromamba", "create", "--quiet", "--yes", "--prefix", folder / "env", "--file", pins]
        subprocess.run([*create, "--override-channels", "--channel", "conda-forge"], check=True)

    return cached(name, [pins], build, built_with=platform.machine()) / "env/bin"


def _uv():
    def build(folder):
        subprocess.run([_PYTHON, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", "-r", PINS / "uv.txt"], check=True)

    return cached("uv", [PINS / "uv.txt"], build, built_with=_PYTHON) / "bin/uv"


def cached(name, pins, build, built_with):
    key = hashlib.sha256(b"\0".join([str(built_with).encode(), *(path.read_bytes() for path in pins)]))
    folder = CACHE / f"{name}-{key.hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # An environment cannot be built aside and renamed, so a marker tells a whole one from a broken one.
        if not (folder / "complete").exists():
            print(f"Installing {name} in {folder}", file=sys.stderr, flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            (folder / "complete").touch()
    return folder
