//! What the CUDA original says of approximate math.
