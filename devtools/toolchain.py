"""The compilers, libraries and JDKs, each fetched when it is first needed."""

import os
import sys
from functools import cache
from pathlib import Path

from devtools import conda

# The sysroot sets the oldest glibc that the jar will load on.
TOOLS = (
    "gcc_{platform}=14",
    "sysroot_{platform}=2.17",
    "patchelf",
    "autoconf",
    "automake",
    "libtool",
    "make",
    "pkg-config",
    "m4",
)
# From 8.21, libcurl brings in ICU and the C++ library.
LIBRARIES = (
    "librdkafka=2.14.1",
    "jansson=2.15.0",
    "libffi=3.7.0",
    "libcurl=8.20",
    "check",
    "zlib",
    "xxhash",
    "openssl",
)
BROWSER = ("firefox", "geckodriver", "gtk3", "alsa-lib", "font-ttf-dejavu-sans-mono", "font-ttf-ubuntu")
JDKS = {17: ("openjdk=17", "maven=3.9"), 21: ("openjdk=21",)}


@cache
def tools() -> Path:
    return conda.prefix("tools", TOOLS)


@cache
def libraries() -> Path:
    # With the real prefix in them, the libraries would read settings and plug-ins from that path on a user's machine.
    return conda.prefix("libraries", LIBRARIES, baked_prefix="/nonexistent")


@cache
def jdk_prefix(release: int) -> Path:
    return conda.prefix(f"jdk-{release}", JDKS[release])


@cache
def browser() -> Path:
    return conda.prefix("browser", BROWSER)


def java_home(release: int) -> Path:
    return jdk_prefix(release) / "lib" / "jvm"


def gnu_tool(name: str) -> Path:
    """The compiler or one of the binary utilities, whose file names begin with the target's triplet."""
    return next(tools().glob(f"bin/*-conda*-linux-gnu-{name}"))


def sysroot() -> Path:
    return next(tools().glob("*-conda-linux-gnu/sysroot"))


def python_tool(name: str) -> Path:
    return Path(sys.prefix) / "bin" / name


def autotools_environment() -> dict[str, str]:
    lib = libraries() / "lib"
    return {name.upper(): str(gnu_tool(name)) for name in ("ar", "nm", "objdump", "ranlib", "strip")} | {
        "PATH": f"{tools() / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "CC": str(gnu_tool("gcc")),
        "CFLAGS": "-O2 -g",
        # rdkafka.pc names the false prefix in a way that --define-prefix cannot mend.
        "CPPFLAGS": f"-isystem {libraries() / 'include'}",
        "LDFLAGS": f"-L{lib} -Wl,-rpath,{lib}",
        "PKG_CONFIG": "pkg-config --define-prefix",
        "PKG_CONFIG_LIBDIR": str(lib / "pkgconfig"),
        "PKG_CONFIG_PATH": "",
        "JAVA_HOME": str(java_home(17)),
    }
