"""The demo's reading of a repository, on the kinds of commit that break a naive parser."""

import os
import subprocess

import pytest

from devtools import git_history
from devtools.commands import Failure

ODD_NAMES = [
    "\nleading newline",
    'quote" and\ttab',
    "tromsø 🚢",
    os.fsdecode(b"latin-\xe9"),
    os.fsdecode(b"latin-\xe8"),
]


def git(folder, *arguments, email="ada@example.org"):
    identity = ["-c", "user.name=Åda O'Neil", "-c", f"user.email={email}"]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    environment = {key: value for key, value in environment.items() if not key.startswith("GIT_AUTHOR")}
    subprocess.run(["git", "-C", folder, *identity, *arguments], env=environment, check=True, capture_output=True)


def commit(folder, subject, files=(), **author):
    for name in files:
        (folder / name).write_text(subject)
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--allow-empty-message", "--message", subject, **author)


def test_odd_commits_are_read_whole_and_agree_with_the_totals(tmp_path):
    many = [f"file-{number:03}" for number in range(git_history.FILES_PER_RECORD + 1)]
    git(tmp_path, "init", "--initial-branch=main")
    commit(tmp_path, "odd", ODD_NAMES)
    commit(tmp_path, "", email="")
    git(tmp_path, "switch", "--create", "side")
    commit(tmp_path, "many", many)
    git(tmp_path, "switch", "main")
    git(tmp_path, "merge", "--no-ff", "--message", "merge", "side")
    commit(tmp_path, "again", many[:1])

    head = git_history.head_of(tmp_path)
    records = list(git_history.records(tmp_path, head))

    assert [(record["subject"], len(record["parents"]), record["files"]) for record in records] == [
        ("odd", 0, ["\nleading newline", "latin-\\xe8", "latin-\\xe9", 'quote" and\ttab', "tromsø 🚢"]),
        ("", 1, []),
        ("many", 1, many[:-1]),
        ("many", 1, many[-1:]),
        ("merge", 2, []),
        ("again", 1, many[:1]),
    ]
    assert records[1]["author"] == {"name": "Åda O'Neil", "email": ""}
    totals = {"Commit": 5, "Author": 2, "File": 206, "AUTHORED": 5, "PARENT": 5, "CHANGED": 207}
    assert git_history.totals(tmp_path, head) == totals


def test_a_repository_without_commits_is_refused(tmp_path):
    git(tmp_path, "init")
    with pytest.raises(Failure, match="not a git repository with a commit"):
        git_history.head_of(tmp_path)
