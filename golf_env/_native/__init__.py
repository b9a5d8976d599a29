"""The game in compiled code, on rows of 64 bytes. Importing this package loads no Numba."""
