"""The card network and its heads. This package needs torch."""
