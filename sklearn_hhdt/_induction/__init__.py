"""Arrays and a design to a tree: the kernels that fit, and the Python that steers them.

Kernels allocate nothing and trust their input. One that runs out of room says so, and `engine`
gives it more.
"""
