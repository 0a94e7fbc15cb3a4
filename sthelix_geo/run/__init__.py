"""One run of `build`: what it has observed, the helixes that follow from that, and how it is carried on."""
