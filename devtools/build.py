"""./dev build"""

from concurrent.futures import ThreadPoolExecutor

from devtools import autotools, jar, javac
from devtools.commands import say
from devtools.project import JAR, ROOT


def build() -> None:
    with ThreadPoolExecutor() as pool:
        adapters = pool.submit(javac.adapter_classes)
        library = autotools.make("plain") / ".libs" / "libweir.so"
        jar.write(library, javac.loader_classes(), adapters.result())
    say(f"Built {JAR.relative_to(ROOT)} ({JAR.stat().st_size / 1e6:.1f} MB)")
