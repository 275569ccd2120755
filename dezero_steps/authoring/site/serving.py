"""Serve a built website to this machine alone. A browser runs no worker from a plain file."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from ...errors import CourseError


class Handler(SimpleHTTPRequestHandler):
    # Python would ask Windows' registry, which often calls scripts plain text.
    extensions_map = dict.fromkeys([".js", ".mjs"], "text/javascript")

    def log_message(self, format: str, *args: Any) -> None:
        """Keep quiet."""


def server(folder: Path, port: int) -> ThreadingHTTPServer:
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), partial(Handler, directory=str(folder)))
    except OSError as error:
        raise CourseError(f"Cannot serve on port {port}: {error.strerror}. Try --port.") from error
