// What NVRTC declares by itself, so that clang-tidy can parse the kernels as C++.
#pragma once
#pragma clang system_header

#define __CUDACC_RTC__
#define __CUDA_ARCH__ 900
#define __device__
#define __global__
#define __shared__
#define __grid_constant__
#define __align__(bytes)

// clang-format off
struct uint2 { unsigned x, y; };
struct uint4 { unsigned x, y, z, w; };
extern const struct Dimensions { unsigned x, y, z; } threadIdx, blockIdx, blockDim, gridDim;

#define UNARY(name) float name(float); double name(double);
UNARY(exp) UNARY(log) UNARY(log1p) UNARY(sqrt) UNARY(erf) UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos)
UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh) UNARY(floor) UNARY(ceil)
UNARY(rint) UNARY(fabs) UNARY(fabsf) UNARY(__expf)
double pow(double, double), fmod(double, double);
float fmaf(float, float, float), copysignf(float, float), __fdividef(float, float), __uint_as_float(unsigned);
unsigned __float_as_uint(float), __umulhi(unsigned, unsigned), __funnelshift_lc(unsigned, unsigned, unsigned);
bool isinf(float);
unsigned long __cvta_generic_to_shared(const void*);
void* memcpy(void*, const void*, unsigned long);
void __syncthreads();
void __syncwarp();
int atomicMin(int*, int), atomicMax(int*, int), __popc(unsigned);
unsigned __ballot_sync(unsigned, bool);
template <class T> T min(T, T);
template <class T> T max(T, T);
template <class T> T __shfl_sync(unsigned, T, int);
template <class T> T __shfl_up_sync(unsigned, T, int);
template <class T> T __shfl_xor_sync(unsigned, T, int);
[[gnu::const]] unsigned __isGlobal(const void*);
