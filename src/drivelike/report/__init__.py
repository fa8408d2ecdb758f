"""HTML, maps and charts."""
