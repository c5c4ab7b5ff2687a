"""From a file, folder, query or frame to a `RawData`, whose cells are not yet typed."""
