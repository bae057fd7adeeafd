"""The history of a git repository: as records for the demo, and as totals to check the demo against."""

import subprocess
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path

from devtools.commands import Failure, output_of

# A commit that touches more files is sent as several records, so that none passes Kafka's size limit.
FILES_PER_RECORD = 200
LONGEST_TEXT = 200
# The options undo whatever the user's git configuration says about the output.
LOG = ["-c", "log.showRoot=true", "log", "--no-show-signature", "--no-renames", "--no-relative", "--encoding=UTF-8"]
FIELDS = ["%H", "%P", "%an", "%ae", "%at", "%s"]


def head_of(repository: Path) -> str:
    """The newest commit. Reading up to it gives the same history even if someone commits meanwhile."""
    try:
        return output_of(["git", "-C", repository, "rev-parse", "--verify", "HEAD^{commit}"]).split()[-1]
    except Failure as failure:
        reason = str(failure).splitlines()[0]
        raise Failure(f"{repository} is not a git repository with a commit in it ({reason})") from None


def records(repository: Path, head: str) -> Iterator[dict[str, object]]:
    """Parents come before their children. A merge lists no files."""
    layout = "--format=" + "".join(f"%x00{field}" for field in FIELDS)
    tokens = _tokens(repository, [*LOG, "--reverse", "--topo-order", "--name-only", "-z", layout, head, "--"], b"\0")
    # An empty token begins each commit, since no file has an empty name.
    next(tokens, None)
    while fields := list(islice(tokens, len(FIELDS))):
        sha, parents, name, email, seconds, subject = fields
        files = list(takewhile(bool, tokens))
        if files:
            files[0] = files[0].removeprefix("\n")
        for start in range(0, max(len(files), 1), FILES_PER_RECORD):
            yield {
                "sha": sha,
                "parents": parents.split(),
                "author": {"name": name[:LONGEST_TEXT], "email": email},
                "time": int(seconds or 0),
                "subject": subject[:LONGEST_TEXT],
                "files": files[start : start + FILES_PER_RECORD],
            }


def totals(repository: Path, head: str) -> dict[str, int]:
    """By label and relationship type. Git is asked afresh, so that a mistake in `records` would show."""

    def lines(*arguments: str) -> Iterator[str]:
        return _tokens(repository, [*arguments, head, "--"], b"\n")

    parent_counts = [len(set(line.split())) - 1 for line in lines("rev-list", "--parents")]
    changes = Counter(filter(None, lines(*LOG, "--format=", "--name-only")))
    return {
        "Commit": len(parent_counts),
        "Author": len(set(lines(*LOG, "--format=<%ae>"))),
        "File": len(changes),
        "AUTHORED": len(parent_counts),
        "PARENT": sum(parent_counts),
        "CHANGED": changes.total(),
    }


def _tokens(repository: Path, arguments: list[str], terminator: bytes) -> Iterator[str]:
    with subprocess.Popen(["git", "-C", repository, *arguments], stdout=subprocess.PIPE) as git:
        rest = b""
        while git.stdout and (chunk := git.stdout.read(1 << 16)):
            *complete, rest = (rest + chunk).split(terminator)
            # Escaping, unlike replacing, keeps apart two names that are not UTF-8.
            yield from (token.decode(errors="backslashreplace") for token in complete)
    if git.returncode != 0:
        raise Failure(f"git could not read the history of {repository}")
