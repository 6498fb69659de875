# The C library functions that kernels may call. The build gives this file to each kernel.
from libc.string cimport memcpy, memset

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
