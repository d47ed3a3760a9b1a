"""Chromium without a window: from PATH, else Debian 13's, unpacked into the cache."""

import os
import shutil
import tempfile

from .programs import STABLE, cached, debian, relocate, run

_QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")


def _unpack(root):
    debian(
        STABLE, root, "--mode=chrootless", "--variant=extract", "--include=chromium-headless-shell,fonts-dejavu-core"
    )
    relocate(root, "usr/lib/chromium/chrom*")
    (root / "fonts.conf").write_text(
        f"<fontconfig><dir>{root}/usr/share/fonts</dir><cachedir>{root}/font-cache</cachedir></fontconfig>"
    )


def chromium(page, *flags):
    """What it prints for a file."""
    program, settings = shutil.which("chromium"), {}
    if not program:
        root = cached("chromium", _unpack)
        program, settings = (
            root / "usr/lib/chromium/chromium-headless-shell",
            {"FONTCONFIG_FILE": str(root / "fonts.conf")},
        )
        # These libraries have a search path of their own, which hides the program's.
        settings["LD_LIBRARY_PATH"] = ":".join(
            str(path) for lib in root.glob("usr/lib/*-gnu") for path in (lib, lib / "pulseaudio")
        )
    # Its sandbox does not work for root, nor from a tree that was only unpacked.
    unguarded = ["--no-sandbox"] if os.geteuid() == 0 or settings else []
    with tempfile.TemporaryDirectory() as profile:
        offline = [*(f"--disable-{name}" for name in _QUIET), "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"]
        return run(
            program,
            "--headless",
            f"--user-data-dir={profile}",
            *offline,
            *unguarded,
            *flags,
            page.as_uri(),
            env={**os.environ, **settings},
            timeout=120,
        )
