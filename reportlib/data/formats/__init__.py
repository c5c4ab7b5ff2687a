"""One reader for each kind of source. Each returns a `Part`, with cells not yet typed."""
