"""Numbers in, figures out. A chart function carries `@themed` and starts from `canvas`."""
