"""The modules of bench/gpu-check. They need only Python 3.10 and its standard library."""
