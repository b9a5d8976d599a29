"""Stored `.zip` files name `Muon` by this path."""

from golf_agents.networks.optimizer import Muon as Muon
