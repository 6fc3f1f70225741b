"""The kernels that send rows down a tree, which prediction and the engine share."""
