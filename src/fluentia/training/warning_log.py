"""The warnings of a long run: kept for its result, and logged at once, since the user may want to stop it."""

import logging

from fluentia.core.wording import printable

logger = logging.getLogger(__name__)


def warn(warnings: list[str], *found: str) -> None:
    for warning in found:
        if warning not in warnings:
            warnings.append(warning)
            logger.warning("fluentia: warning: %s", printable(warning))
