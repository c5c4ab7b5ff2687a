"""Model validation reports from parameterized notebooks, and the metrics behind them.

The public names are listed in `__init__.pyi`. Each is imported when it is first used.
"""

from typing import Any

import lazy_loader

from reportlib._version import __version__ as __version__
from reportlib.views import VIEWS

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _html_view(result: Any) -> str:
    from reportlib.render.display import to_html

    return to_html(result)


VIEWS["text/html"] = _html_view
