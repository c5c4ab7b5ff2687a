"""Published versions: their manifests, and how to index, compare, verify and bundle them."""
