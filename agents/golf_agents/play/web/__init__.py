"""`golf play --web`: a local server for rounds, and the page in `page/` that shows them."""
