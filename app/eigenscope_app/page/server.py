"""Serves the home page and the labs."""

import errno
import socket
import warnings
import webbrowser
from collections.abc import Callable
from typing import Any

import panel as pn
from panel.io.server import get_server

from eigenscope import EigenscopeWarning
from eigenscope_app.lab import Lab
from eigenscope_app.labs import LABS
from eigenscope_app.page.home import HomeHandler, PosterHandler, poster
from eigenscope_app.page.stage import WORKERS, Stage
from eigenscope_app.page.templates import TEMPLATES
from eigenscope_data import Recording

LOOPBACK = "127.0.0.1"
USUAL_PORT = 5006
PORTS_TRIED = 50


def serve(recording: Recording | None, port: int | None, open_browser: bool) -> None:
    """Run until interrupted. With no port, take the first free one from the usual."""
    pn.extension("mathjax")
    # On the page, divergence is a sentence.
    warnings.simplefilter("ignore", EigenscopeWarning)
    server = _listen(recording, port)
    first = "ecg" if recording else ""
    address = f"http://localhost:{server.port}/{first}"
    server.start()
    # Drawing the posters compiles the kernels while the browser starts.
    WORKERS.submit(lambda: [poster(name) for name in sorted(LABS, key=lambda name: name != first)])
    print(f"Eigenscope is running at {address}  (Ctrl+C stops it)", flush=True)
    if open_browser:
        WORKERS.submit(webbrowser.open, address)
    server.io_loop.start()


def _listen(recording: Recording | None, port: int | None) -> Any:
    for candidate in range(USUAL_PORT, USUAL_PORT + PORTS_TRIED) if port is None else [port]:
        try:
            server = get_server(
                {f"/{name}": _page(lab, recording) for name, lab in LABS.items()},
                port=candidate,
                address=LOOPBACK,
                location=False,
                use_index=False,
                redirect_root=False,
                extra_patterns=[("/?", HomeHandler), (rf"/posters/({'|'.join(LABS)})\.svg", PosterHandler)],
            )
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            continue
        server._tornado.websocket_origins.add(f"{LOOPBACK}:{server.port}")
        # A packet is several small writes; Nagle's algorithm would hold the last for 40 ms.
        for listener in server._http._sockets.values():
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return server
    raise ValueError(f"Port {candidate} is in use. Choose another with --port.")


def _page(lab: Lab, recording: Recording | None) -> Callable[[], Stage]:
    def page() -> Stage:
        document: Any = pn.state.curdoc
        document.template = TEMPLATES.get_template("lab.html")
        document.template_variables["lab"] = lab
        return Stage(lab, lab.settings(recording=recording), sizing_mode="stretch_both")

    return page
