"""Finds faults in the manual. Each function takes the folder that holds README.md, and yields a line for each."""

import re
from collections.abc import Iterator
from pathlib import Path


def prose_of(page: Path) -> str:
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def links_in(page: Path) -> Iterator[tuple[Path, str]]:
    """The file and the anchor of each link that stays on this machine."""
    for link in re.findall(r"\]\(([^) ]+)\)", re.sub(r"`[^`]*`", "", prose_of(page))):
        if not re.match(r"https?://", link):
            file, _, anchor = link.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"(?m)^#+ (.*)", prose_of(page))}


def broken_links(root: Path) -> Iterator[str]:
    for page in [*root.glob("*.md"), *root.glob("docs/**/*.md")]:
        for file, anchor in links_in(page):
            if not file.exists():
                yield f"{page.relative_to(root)} links to {file}, which is missing"
            elif anchor and file.suffix == ".md" and anchor not in anchors_of(file):
                yield f"{page.relative_to(root)} links to #{anchor}, which {file.name} lacks"


def unlisted_pages(root: Path) -> Iterator[str]:
    index = root / "docs/README.md"
    listed = {index, *(file for file, _ in links_in(index))}
    for page in sorted(set(root.glob("docs/**/*.md")) - listed):
        yield f"docs/README.md does not list {page.relative_to(root)}"


def unexplained_codes(root: Path) -> Iterator[str]:
    """The troubleshooting page has a row for each code in the headers, and for no other."""
    rows = set(re.findall(r"(?m)^\| (\d+) \| `(\w+)` \|", (root / "docs/troubleshooting.md").read_text()))
    codes = set()
    for header, pattern in {"reason.hpp": r"(\w+) = (\d+)", "result.hpp": r"(\w+) = (\d+)",
                            "c/core.h": r"(TANDEM_\w+) = (1\d\d)\b"}.items():
        found = re.findall(rf"(?m)^  {pattern}", (root / "sdk/include/tandem" / header).read_text())
        codes |= {(number, name) for name, number in found}
    for number, name in sorted(codes ^ rows):
        yield f"docs/troubleshooting.md and the headers differ over the code {number}, {name}"
