"""The scoring service: uploads over HTTP, live speech over a WebSocket, and the practice page."""

from fluentia.apps.service.settings import Settings
from fluentia.errors import needs_extra

with needs_extra("serve"):
    import python_multipart  # noqa: F401 (or Starlette would miss it at the first upload)

    from fluentia.apps.service.app import create_app

__all__ = ["Settings", "create_app"]
