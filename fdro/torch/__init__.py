"""The robust risk as a PyTorch loss. It needs PyTorch: pip install torch."""

try:
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    error.add_note("fdro.torch needs PyTorch: pip install torch")
    raise

from fdro.torch._group_loss import RobustGroupLoss
from fdro.torch._loss import RobustLoss

__all__ = ["RobustGroupLoss", "RobustLoss"]
