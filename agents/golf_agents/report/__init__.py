"""Results as files: JSON, CSV, pages and animations."""
