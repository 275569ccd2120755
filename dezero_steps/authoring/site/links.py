"""Check the finished pages: each internal link has its target, and none needs the network."""

import os
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    """What one page refers to, and the places in it that can be referred to."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors = {""}
        self.addresses: dict[tuple[str, str], None] = {}  # tag and address, in order, once each
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and (name == "id" or (tag, name) == ("a", "name")):
                self.anchors.add(value)
            elif value and name in ("href", "src") and not value.startswith("data:"):
                self.addresses[tag, value] = None


def faults(site: Path) -> list[str]:
    """One line for each link to nothing, and for each thing that a page would have to download."""
    files = {path for path in site.rglob("*") if path.is_file()}
    pages = {path: Page(path) for path in sorted(files) if path.suffix == ".html"}
    found = []
    for path, page in pages.items():
        name = path.relative_to(site).as_posix()
        for tag, address in page.addresses:
            url = urlsplit(address)
            if url.scheme or url.netloc:
                if tag != "a":
                    found.append(f"{name}: needs the network for {address}")
                continue
            target = Path(os.path.normpath(path.parent / unquote(url.path))) if url.path else path
            if target not in files or (
                target in pages and unquote(url.fragment) not in pages[target].anchors
            ):
                found.append(f"{name}: broken link to {address}")
    return found
