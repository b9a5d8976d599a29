"""Plumbing that knows little of Golf: files, optional installs, this machine and workers."""
