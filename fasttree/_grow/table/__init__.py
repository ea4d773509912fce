"""The coded table. Other kernels read it through `coded.pxd`."""
