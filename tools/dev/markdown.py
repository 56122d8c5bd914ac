"""Checks that the code in a page is code that the tests run, and that its links lead somewhere."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path
from urllib.parse import unquote

_RUN_BY_TESTS = {"c", "cpp", "c++", "cuda", "python", "py", "ruby", "rb"}
_BLOCK = re.compile(
    r"^(?:[ ]*<!-- example: (?P<example>\S+) -->\n)?"
    r"[ ]*(?P<fence>```+|~~~+)[ ]*(?P<language>\S*).*\n(?P<code>(?:.*\n)*?)[ ]*(?P=fence)$",
    re.MULTILINE,
)
_LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: (\S+)", re.MULTILINE)


def _is_excerpt(code: str, whole: str) -> bool:
    """Whether `code` is a run of whole lines of `whole`, at any depth of indentation."""
    wanted = textwrap.dedent(code).strip("\n")
    length = wanted.count("\n") + 1
    lines = whole.splitlines()
    runs = ("\n".join(lines[start : start + length]) for start in range(len(lines)))
    return bool(wanted) and any(textwrap.dedent(run) == wanted for run in runs)


def _snippet_fault(block: re.Match[str], root: Path) -> str | None:
    example = block["example"]
    if not example:
        needs_example = block["language"].lower() in _RUN_BY_TESTS
        return "needs <!-- example: docs/examples/FILE --> above it" if needs_example else None
    if not example.startswith("docs/examples/") or not (root / example).is_file():
        return f"names {example}, which is no file in docs/examples"
    if not _is_excerpt(block["code"], (root / example).read_text(encoding="utf-8")):
        return f"is not a run of lines of {example}"
    return None


def snippet_faults(page: Path, root: Path) -> list[str]:
    text = page.read_text(encoding="utf-8")
    return [
        f"the block at line {len(text[: block.start()].splitlines()) + 1} {fault}"
        for block in _BLOCK.finditer(text)
        if (fault := _snippet_fault(block, root))
    ]


def shell_blocks(page: Path) -> list[str]:
    """Those that are not taken from an example."""
    blocks = _BLOCK.finditer(page.read_text(encoding="utf-8"))
    return [block["code"] for block in blocks if block["language"] == "sh" and not block["example"]]


def _prose(page: Path) -> str:
    return _BLOCK.sub("", page.read_text(encoding="utf-8"))


def _anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ +(.*)", _prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def _resolves(link: str, page: Path) -> bool:
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or target.suffix != ".md" or anchor in _anchors(target))


def broken_links(page: Path) -> list[str]:
    text = re.sub(r"`[^`\n]*`", "", _prose(page))
    links = [inline or reference for inline, reference in _LINK.findall(text)]
    return [link for link in links if not re.match(r"\w+:", link) and not _resolves(link, page)]
