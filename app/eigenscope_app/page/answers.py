"""What the browser is sent for one request."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

from eigenscope_app.desk import UPLOAD_LIMITS, too_large
from eigenscope_app.page.controls import describe
from eigenscope_app.page.packet import pack
from eigenscope_app.picture import Picture
from eigenscope_app.visit import Visit

FAULT = "These settings hit a fault in Eigenscope. Its log has the details."
log = logging.getLogger(__name__)


def answers(visit: Visit, request: Mapping[str, Any]) -> Iterator[tuple[bytes, Picture | None]]:
    """Packets, each more complete than the last. There is always one, so the browser never waits in vain."""
    try:
        visit.apply(request)
    except (ValueError, TypeError) as error:
        visit.refusal = str(error)
    except Exception:
        log.exception("A request to the %s lab failed", visit.lab.name)
        visit.refusal = FAULT
    settings, desk = visit.settings, visit.desk
    state = {
        "number": request["number"],
        "lab": visit.lab.name,
        "restarts": visit.restarts,
        "changes": settings.changes,
        "presets": list(visit.lab.presets),
        "refusal": visit.refusal,
        "notices": visit.notices,
        "desk": desk and {
            "token": desk.token, "title": desk.title, "inUse": desk.in_use,
            "mostBytes": UPLOAD_LIMITS.bytes, "tooLarge": too_large(),
        },
    }  # fmt: skip

    def packet(**content: Any) -> bytes:
        return pack({**state, "controls": describe(settings), **content})

    try:
        for picture in visit.lab.draw(settings, visit.playhead):
            yield packet(picture=picture), picture
    except ValueError as error:
        yield packet(error=str(error)), None
    except Exception:
        log.exception("The %s lab failed", visit.lab.name)
        yield packet(error=FAULT), None
