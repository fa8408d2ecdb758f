"""Learn how drivers and planners really order their stops, and plan new routes the same way.

The public names are in `__init__.pyi`. Each is imported when it is first used, so the command starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.0"
