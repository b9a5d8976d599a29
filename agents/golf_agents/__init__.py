"""Baselines, trained agents, exact solvers and the benchmark for golf-env.

`__init__.pyi` lists the public names. They load on first use, so that importing this package costs
neither Numba nor torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
