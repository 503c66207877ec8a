"""Every relative link in the docs leads to a file, and every anchor to a heading."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[3]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose_of(page: Path) -> str:
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def links_of(page: Path) -> list[str]:
    prose = re.sub(r"`[^`]*`", "", prose_of(page))
    return re.findall(r"\]\(([^)\s]+)", prose) + re.findall(r"^\[[^\]]+\]: +(\S+)", prose, flags=re.MULTILINE)


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them: without punctuation, and numbered from a heading's second use."""
    headings = re.findall(r"^#+ +(.+)$", prose_of(page), flags=re.MULTILINE)
    uses = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{anchor}-{use}" if use else anchor for anchor, count in uses.items() for use in range(count)}


def is_broken(page: Path, link: str) -> bool:
    url = urlsplit(link)
    if url.scheme:
        return False
    linked = page.parent / unquote(url.path) if url.path else page
    if not linked.exists():
        return True
    return bool(url.fragment) and linked.suffix == ".md" and url.fragment not in anchors_of(linked)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page: Path) -> None:
    assert [link for link in links_of(page) if is_broken(page, link)] == []


def test_the_index_lists_every_page() -> None:
    index = ROOT / "docs/README.md"
    listed = {index.parent / urlsplit(link).path for link in links_of(index)}
    assert set(index.parent.rglob("*.md")) - listed == {index}
