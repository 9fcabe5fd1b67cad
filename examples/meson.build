# Linked statically, so that each runs wherever it is copied.
histogram = executable('histogram', 'histogram.c', dependencies: static_dep)
