"""Tables and charts of any figures."""
