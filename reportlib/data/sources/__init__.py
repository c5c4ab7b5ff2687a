"""From a file, folder, query or frame to a `Table`, whose cells are not yet typed."""
