"""Takes in a dropped file over HTTP, straight to disk. The page's socket would drop at 20 MB."""

from typing import IO

from tornado.web import RequestHandler, stream_request_body

from eigenscope_app.desk import Desks


@stream_request_body
class UploadHandler(RequestHandler):
    def initialize(self, desks: Desks) -> None:
        self._desks = desks
        self._file: IO[bytes] | None = None

    def prepare(self) -> None:
        desk = self._desks.find(self.request.headers.get("X-Desk"))
        length = self.request.headers.get("Content-Length", "")
        try:
            if desk is None or not length.isdigit():
                raise ValueError("This page has lost its place on the server. Reload it.")
            path = desk.place_for(self.get_argument("batch"), self.get_argument("name"), int(length))
            self._file = path.open("wb")
        except (ValueError, OSError) as error:
            self.set_status(400)
            self.set_header("Content-Type", "text/plain; charset=utf-8")
            self.finish(
                f"The file cannot be stored: {error.strerror}." if isinstance(error, OSError) else str(error)
            )
        else:
            self.request.connection.set_max_body_size(int(length))  # type: ignore[union-attr]

    def data_received(self, chunk: bytes) -> None:
        if self._file:
            self._file.write(chunk)

    def put(self) -> None:
        self.on_connection_close()
        self.set_status(204)

    def on_connection_close(self) -> None:
        if self._file:
            self._file.close()
