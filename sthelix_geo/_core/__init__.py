"""Tools that know nothing of helixes, files or the Earth: flat arrays, kernels, threads and plane geometry."""
