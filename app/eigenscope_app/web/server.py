"""Serves the home page and the labs."""

import errno
import logging
import os
import signal
import threading
import warnings
import webbrowser
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import panel as pn
from bokeh.server.urls import per_app_patterns
from panel.io.server import get_server
from tornado.ioloop import PeriodicCallback
from tornado.websocket import WebSocketClosedError

from eigenscope import EigenscopeWarning
from eigenscope_app.core.following import Feed
from eigenscope_app.core.lab import Lab
from eigenscope_app.core.tuning import stop_workers
from eigenscope_app.core.turns import drop_all
from eigenscope_app.labs import LABS
from eigenscope_app.web import memory
from eigenscope_app.web.home import HomeHandler, TabHandler
from eigenscope_app.web.hosts import answer_only_to
from eigenscope_app.web.open_tabs import OpenTabs
from eigenscope_app.web.stage import WORKERS, Stage
from eigenscope_app.web.templates import PAGES, TEMPLATES
from eigenscope_app.web.upload import UploadHandler
from eigenscope_app.web.warm_up import PromptPosterHandler, PromptSession, begin_warming
from eigenscope_data.live import Stream

LOOPBACK = "127.0.0.1"
USUAL_PORT = 5006
PORTS_TRIED = 50
RELEASE_MS = 10_000
LOADING_MS = 120_000  # how long a page may take to connect, on a slow network
SWEEP_MS = 100
STOPPING_SECONDS = 1.0  # for work that is inside a step, such as compiling


@dataclass(frozen=True)
class Address:
    port: int | None = None  # None takes the first free one from the usual
    host: str = LOOPBACK
    origins: Sequence[
        str
    ] = ()  # the HOST[:PORT] names that visitors' browsers use, besides this machine's own
    prefix: str = ""

    @property
    def is_everywhere(self) -> bool:
        return self.host in ("0.0.0.0", "::")

    @property
    def own_names(self) -> list[str]:
        if self.is_everywhere or self.host == LOOPBACK:
            return ["localhost", LOOPBACK]
        return [f"[{self.host}]" if ":" in self.host else self.host]


def serve(
    tabs: OpenTabs, first: str, address: Address, open_browser: bool, stream: Stream | None = None
) -> None:
    """Run until interrupted, opening the page named `first`."""
    # On the page, divergence is a sentence.
    warnings.simplefilter("ignore", EigenscopeWarning)
    _adapt_sockets()
    memory.share_one_heap()
    server = _listen(tabs, address, stream)
    opening = f"http://{address.own_names[0]}:{server.port}{server.prefix}/{first}"
    server.start()
    PeriodicCallback(memory.release, RELEASE_MS).start()
    PeriodicCallback(tabs.tidy, RELEASE_MS).start()
    _stop_on_signals(server.io_loop.asyncio_loop)
    begin_warming(first)
    print(f"Eigenscope is running at {opening}  (Ctrl+C stops it)", flush=True)
    if open_browser:
        WORKERS.submit(webbrowser.open, opening)
    server.io_loop.start()
    drop_all()
    stop_workers()
    tabs.store.close()
    deadline = threading.Timer(STOPPING_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()


def _stop_on_signals(loop: Any) -> None:
    """Ctrl+C, `kill` and a closed terminal. Under nohup the last stays ignored."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(loop.stop))


def _adapt_sockets() -> None:
    index = next(index for index, (pattern, *_) in enumerate(per_app_patterns) if pattern == "/ws")
    usual: Any = per_app_patterns[index][1]

    class PromptSocket(usual):
        def open(self, *arguments: Any, **named: Any) -> Any:
            # A packet is several small writes, and Nagle's algorithm would hold the last for 40 ms.
            self.set_nodelay(True)
            return super().open(*arguments, **named)

        def check_origin(self, origin: str) -> bool:
            # The Host has been checked, and through a tunnel its port is not the server's.
            return urlsplit(origin).netloc.lower() == self.request.host.lower() or super().check_origin(
                origin
            )

        def on_close(self) -> None:
            # A page that loses its socket reloads, so nothing is kept waiting for it.
            if self.connection is not None and self.connection.session is not None:
                self.connection.session.request_expiration()
            super().on_close()

    per_app_patterns[index] = ("/ws", PromptSocket)
    for name in ("asyncio", "bokeh.server.views.ws", "panel.io.document"):
        logging.getLogger(name).addFilter(_is_news)


def _is_news(record: logging.LogRecord) -> bool:
    """A page that is closed while a packet is on its way, as on any stream, is no fault."""
    error = record.exc_info[1] if record.exc_info else None
    is_lost_packet = record.msg == "Failed sending message as connection was closed"
    return not (is_lost_packet or isinstance(error, WebSocketClosedError))


def _listen(tabs: OpenTabs, address: Address, stream: Stream | None) -> Any:
    for port in range(USUAL_PORT, USUAL_PORT + PORTS_TRIED) if address.port is None else [address.port]:
        try:
            server = get_server(
                {f"/{name}": _page(lab, tabs, stream) for name, lab in PAGES.items()},
                port=port,
                address=address.host,
                prefix=address.prefix,
                websocket_origin=list(address.origins) or None,
                location=False,
                use_index=False,
                redirect_root=False,
                unused_session_lifetime_milliseconds=LOADING_MS,
                check_unused_sessions_milliseconds=SWEEP_MS,
                extra_patterns=[
                    ("/?", HomeHandler),
                    (rf"/posters/({'|'.join(LABS)})\.svg", PromptPosterHandler),
                    ("/tab", TabHandler, {"tabs": tabs}),
                    ("/upload", UploadHandler, {"tabs": tabs}),
                ],
            )
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            continue
        # The port is known only now. A name given without one is also taken at this port and at HTTPS's.
        bare = [name for name in address.origins if ":" not in name]
        server._tornado.websocket_origins.update(
            [f"{name}:{server.port}" for name in (*address.own_names, *bare)],
            [f"{name}:443" for name in bare],
        )
        names = [origin.partition(":")[0] for origin in address.origins]
        answer_only_to([*names, *address.own_names], server._tornado)
        return server
    raise ValueError(f"Port {port} is in use. Choose another with --port.")


def _page(lab: Lab, tabs: OpenTabs, stream: Stream | None) -> Callable[[], Stage]:
    def page() -> Stage:
        document: Any = pn.state.curdoc
        document.template = TEMPLATES.get_template("lab.html")
        document.template_variables["lab"] = lab
        session = PromptSession(
            lab, lab.settings(**lab.on_stream if stream else {}), feed=Feed(stream) if lab.on_stream else None
        )
        stage = Stage(session, tabs, sizing_mode="stretch_both")
        if not pn.state.session_args:
            session.run_ahead()
        document.on_session_destroyed(lambda context: stage.close())
        return stage

    return page
