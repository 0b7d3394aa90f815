"""The scoring service: uploads over HTTP, live speech over a WebSocket, and the practice page."""

from fluentia.apps.service.app import create_app
from fluentia.apps.service.settings import Settings

__all__ = ["Settings", "create_app"]
