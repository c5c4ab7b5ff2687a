"""Markdown, HTML and TeX, read into parts of a page."""
