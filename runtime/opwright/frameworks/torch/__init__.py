"""The PyTorch adapter."""

from opwright.frameworks.torch.adapter import ADAPTER as ADAPTER
