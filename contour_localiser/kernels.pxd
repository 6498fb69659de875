# The C library functions that kernels may call. The build gives this file to each kernel.
from libc.string cimport memcpy, memset

# Only abs() lets GCC sum differences in one instruction, and Cython 0.29's own needs the GIL.
cdef extern from "stdlib.h" nogil:
    int absi "abs"(int)

cdef extern from "math.h" nogil:
    float sqrtf(float)
    float fabsf(float)
    float fminf(float, float)
    float fmaxf(float, float)
    float expf(float)
    float logf(float)
    float atan2f(float, float)
    float cosf(float)
    float sinf(float)
    double exp(double)
    double log(double)
