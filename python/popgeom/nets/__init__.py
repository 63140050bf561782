"""Networks: everything that needs PyTorch."""

import lazy_loader

from popgeom._base.extras import require_extra

require_extra("nets", "working with networks", "torch", "PIL")
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
