//! CUDA's names, and what stands for each in SYCL.
//!
//! Only names that NVIDIA defines are listed, never a bare `cuda` prefix: programs use it for their own.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::pattern::{matches, matches_any};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `threadIdx` and its kin.
    Index,
    /// `__global__` and its kin.
    Specifier,
    /// A function or constant of device code.
    Intrinsic,
    /// A type or helper that ports often define for themselves.
    Utility,
    /// The runtime, the driver and the libraries.
    Api,
    /// `<<<...>>>`.
    Launch,
    Header,
}

#[derive(Debug)]
pub struct Feature {
    names: &'static str,
    pub kind: Kind,
    /// Completes "write ...".
    pub instead: &'static str,
}

const fn row(kind: Kind, names: &'static str, instead: &'static str) -> Feature {
    Feature { names, kind, instead }
}

/// The feature that a global name, or the first segment of a qualified one, belongs to.
pub fn feature(name: &str) -> Option<&'static Feature> {
    // Every word of a program is asked about, so the names are filed by their first letters.
    type Names = Vec<(&'static str, &'static Feature)>;
    static BY_START: LazyLock<FxHashMap<&[u8], Names>> = LazyLock::new(|| {
        let mut by_start: FxHashMap<_, Names> = FxHashMap::default();
        for row in FEATURES {
            row.names.split(' ').for_each(|name| by_start.entry(&name.as_bytes()[..3]).or_default().push((name, row)));
        }
        by_start
    });
    let listed = BY_START.get(name.as_bytes().get(..3)?)?;
    listed.iter().find(|(entry, _)| matches(entry.as_bytes(), name)).map(|&(_, row)| row)
}

/// The feature for one of the namespaces of CUDA's C++ libraries.
pub fn namespace(name: &str) -> Option<&'static Feature> {
    NAMESPACES.iter().find(|row| matches_any(row.names, name))
}

/// Whether an `#include` of this name asks for a header of the CUDA toolkit.
pub fn is_header(name: &str) -> bool {
    matches_any(HEADER.names, name)
}

/// Whether an `#include` of this name asks for HIP, which has CUDA's built-ins and syntax.
pub fn is_hip_header(name: &str) -> bool {
    matches_any("hip/* hipblas* hipcub/* hipfft* hiprand* hipsparse* rocprim/*", name)
}

/// Whether this header belongs to a library that defines CUDA's names where CUDA is absent.
pub fn is_emulating_header(name: &str) -> bool {
    is_hip_header(name) || matches_any("cutlass/* cute/*", name)
}

/// Whether this header of a SYCL implementation brings in CUDA's types for interoperability.
pub fn is_interop_header(name: &str) -> bool {
    name.contains("sycl/") && name.contains("backend/cuda")
}

/// Whether this SYCL name reaches the back end beneath a SYCL object (SYCL 2020, 4.5.1 and 4.10).
pub fn is_interop_name(name: &str) -> bool {
    matches!(name, "host_task" | "interop_handle" | "interop_task" | "ext_oneapi_cuda" | "make_queue")
        || name.starts_with("get_native")
}

/// Whether a macro of this name is likely to select SYCL.
pub fn is_sycl_switch(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["SYCL", "DPCPP", "ONEAPI", "DPCT", "ACPP", "ADAPTIVECPP"].iter().any(|word| name.contains(word))
}

/// Whether a macro of this name is likely to select CUDA or HIP in place of SYCL.
pub fn is_rival_switch(name: &str) -> bool {
    let has = |words: &str| name.split('_').any(|word| matches_any(words, word));
    has("CUDA CUDACC HIP HIPCC ROCM") && !has("NO DISABLE DISABLED WITHOUT") && !is_sycl_switch(name)
}

/// Whether a macro of this name is likely to choose SYCL over CUDA, as `USE_SYCL` does, and not one of its options.
pub fn is_sycl_selector(name: &str) -> bool {
    selected(name).is_some_and(is_sycl_switch)
}

/// The same for CUDA or HIP: `USE_CUDA`, but not `CUDA_CALLABLE`.
pub fn is_rival_selector(name: &str) -> bool {
    is_rival_switch(name) && selected(name).is_some_and(|word| matches_any("CUDA HIP ROCM", word))
}

fn selected(name: &str) -> Option<&str> {
    name.rsplit('_').find(|word| !matches!(*word, "" | "ENABLED" | "BACKEND" | "BUILD" | "PORT"))
}

pub static LAUNCH: Feature = row(
    Kind::Launch,
    "",
    "`q.parallel_for(sycl::nd_range<3>(grid * block, block), [=](sycl::nd_item<3> item) { ... })`, with both ranges \
     in z, y, x order; the first counts work-items, not blocks",
);

pub static HEADER: Feature = row(
    Kind::Header,
    "cuda.h cuda_runtime.h cuda_runtime_api.h cuda_fp16.h cuda_bf16.h cuda_fp8.h cuda_profiler_api.h \
     cuda_gl_interop.h cuda_pipeline.h device_launch_parameters.h device_functions.h driver_types.h \
     cooperative_groups.h cooperative_groups/* cublas.h cublas_v2.h cublasLt.h cufft.h cufftXt.h curand.h \
     curand_kernel.h cusparse.h cusparse_v2.h cusolverDn.h cusolverSp.h cudnn.h cuComplex.h nvrtc.h nvToolsExt.h \
     nvtx3/* cub/* cuda/std/*",
    "`#include <sycl/sycl.hpp>` alone, once nothing in the file needs CUDA",
);

static NAMESPACES: &[Feature] = &[
    row(Kind::Api, "cooperative_groups", "`item.get_group()` or `item.get_sub_group()`, and SYCL's group functions"),
    row(Kind::Api, "cub", "SYCL's group algorithms in a kernel, and oneDPL on the host"),
    row(Kind::Api, "nvcuda", "plain loops, or DPC++'s `joint_matrix` extension"),
    row(Kind::Utility, "thrust", "oneDPL's algorithms on USM memory"),
];

static FEATURES: &[Feature] = &[
    row(Kind::Index, "threadIdx", "`item.get_local_id(d)`, where x is the last dimension (2 in an `nd_item<3>`)"),
    row(Kind::Index, "blockIdx", "`item.get_group(d)`, where x is the last dimension (2 in an `nd_item<3>`)"),
    row(Kind::Index, "blockDim", "`item.get_local_range(d)`, where x is the last dimension (2 in an `nd_item<3>`)"),
    row(Kind::Index, "gridDim", "`item.get_group_range(d)`, where x is the last dimension (2 in an `nd_item<3>`)"),
    row(Kind::Intrinsic, "warpSize", "`item.get_sub_group().get_max_local_range()[0]`, which is not always 32"),
    row(Kind::Specifier, "__global__", "a plain function, called from the lambda of a `parallel_for`"),
    row(
        Kind::Specifier,
        "__device__ __host__",
        "no specifier on a function (`SYCL_EXTERNAL` if another file calls it), and USM memory for a variable",
    ),
    row(
        Kind::Specifier,
        "__shared__",
        "a `sycl::local_accessor`; without the specifier each work-item has its own copy",
    ),
    row(Kind::Specifier, "__constant__", "a `constexpr` variable, or device memory passed to the kernel"),
    row(Kind::Specifier, "__managed__", "memory from `sycl::malloc_shared`"),
    row(Kind::Specifier, "__forceinline__", "`inline`"),
    row(
        Kind::Specifier,
        "__launch_bounds__",
        "nothing: it is a maximum, and any smaller work-group is valid. DPC++ has the kernel property \
         `max_linear_work_group_size<N>` for it",
    ),
    row(
        Kind::Intrinsic,
        "__syncthreads",
        "`sycl::group_barrier(item.get_group())`, which even work-items that are out of range must reach",
    ),
    row(
        Kind::Intrinsic,
        "__syncthreads_and __syncthreads_or __syncthreads_count",
        "`sycl::group_barrier`, then `all_of_group`, `any_of_group` or `reduce_over_group` on the work-group",
    ),
    row(Kind::Intrinsic, "__syncwarp", "`sycl::group_barrier(item.get_sub_group())`, which takes no mask"),
    row(
        Kind::Intrinsic,
        "__threadfence __threadfence_block __threadfence_system",
        "`sycl::atomic_fence` with the scope `device`, `work_group` or `system`",
    ),
    row(Kind::Intrinsic, "__shfl __shfl_sync", "`sycl::select_from_group(sg, x, lane)`, which every lane must reach"),
    row(
        Kind::Intrinsic,
        "__shfl_down __shfl_down_sync",
        "`sycl::shift_group_left(sg, x, delta)`, which every lane must reach",
    ),
    row(
        Kind::Intrinsic,
        "__shfl_up __shfl_up_sync",
        "`sycl::shift_group_right(sg, x, delta)`, which every lane must reach",
    ),
    row(
        Kind::Intrinsic,
        "__shfl_xor __shfl_xor_sync",
        "`sycl::permute_group_by_xor(sg, x, mask)`, which every lane must reach",
    ),
    row(
        Kind::Intrinsic,
        "__any __any_sync __all __all_sync",
        "`sycl::any_of_group` or `sycl::all_of_group` on the sub-group, which every lane must reach",
    ),
    row(
        Kind::Intrinsic,
        "__ballot __ballot_sync __activemask __match_any_sync __match_all_sync __reduce_add_sync __reduce_min_sync \
         __reduce_max_sync __reduce_and_sync __reduce_or_sync __reduce_xor_sync",
        "`sycl::reduce_over_group` on the sub-group, which every lane must reach and which may have 64 lanes",
    ),
    row(
        Kind::Intrinsic,
        "atomicAdd atomicSub atomicExch atomicMin atomicMax atomicInc atomicDec atomicCAS atomicAnd atomicOr atomicXor",
        "the operation on a `sycl::atomic_ref<T, memory_order::relaxed, memory_scope::device>`",
    ),
    row(
        Kind::Intrinsic,
        "atomicAdd_block atomicSub_block atomicExch_block atomicMin_block atomicMax_block atomicInc_block \
         atomicDec_block atomicCAS_block atomicAnd_block atomicOr_block atomicXor_block",
        "the operation on a `sycl::atomic_ref<T, memory_order::relaxed, memory_scope::work_group>`",
    ),
    row(
        Kind::Intrinsic,
        "atomicAdd_system atomicSub_system atomicExch_system atomicMin_system atomicMax_system atomicInc_system \
         atomicDec_system atomicCAS_system atomicAnd_system atomicOr_system atomicXor_system",
        "the operation on a `sycl::atomic_ref<T, memory_order::relaxed, memory_scope::system>`",
    ),
    row(
        Kind::Intrinsic,
        "__ldg __ldca __ldcg __ldcs __ldcv __stcg __stcs __stwt",
        "a plain access through the pointer",
    ),
    row(Kind::Intrinsic, "__popc __popcll", "`sycl::popcount`"),
    row(Kind::Intrinsic, "__clz __clzll __ffs __ffsll", "`sycl::clz`; for `__ffs`, `x == 0 ? 0 : sycl::ctz(x) + 1`"),
    row(Kind::Intrinsic, "__mul24 __umul24 __mulhi __umulhi __mul64hi __umul64hi", "`sycl::mul24` or `sycl::mul_hi`"),
    row(
        Kind::Intrinsic,
        "__brev __brevll __byte_perm __funnelshift_* __dp4a __dp2a_* __sad __usad __vadd2 __vadd4 __vsub2 __vsub4 \
         __vsubss4 __vcmp* __vabsdiff*",
        "the same operation with shifts and masks",
    ),
    row(
        Kind::Intrinsic,
        "__expf __exp10f __logf __log2f __log10f __sinf __cosf __tanf __sincosf __powf __fdividef __saturatef",
        "the `sycl::` math function, or its `sycl::native::` form where accuracy does not matter",
    ),
    row(
        Kind::Intrinsic,
        "__fadd_r* __fsub_r* __fmul_r* __fdiv_r* __fmaf_r* __frcp_r* __fsqrt_r* __frsqrt_rn __dadd_r* __dsub_r* \
         __dmul_r* __ddiv_r* __fma_r* __drcp_r* __dsqrt_r*",
        "the plain operator or `sycl::` function; standard SYCL cannot choose its rounding",
    ),
    row(
        Kind::Intrinsic,
        "__float_as_int __float_as_uint __int_as_float __uint_as_float __double_as_longlong __longlong_as_double",
        "`sycl::bit_cast`",
    ),
    row(
        Kind::Intrinsic,
        "__float2* __floats2* __double2* __int2float_* __int2double_* __uint2float_* __ll2* __half2* __bfloat162* \
         __hadd* __hsub* __hmul* __hfma* __hdiv",
        "a cast or an operator on `sycl::half` or `float`; `sycl::vec::convert` takes a rounding mode",
    ),
    row(
        Kind::Intrinsic,
        "tex1D tex1Dfetch tex2D tex3D tex2DLayered surf2Dread surf2Dwrite",
        "a read of plain memory, or a SYCL image accessor",
    ),
    row(Kind::Intrinsic, "clock64 __nanosleep", "nothing in the kernel; time it with event profiling"),
    row(Kind::Utility, "dim3", "`sycl::range<3>(z, y, x)`: the order is reversed and no value defaults to 1"),
    row(Kind::Utility, "cudaStream_t", "a `sycl::queue` with `property::queue::in_order`"),
    row(Kind::Utility, "__half __nv_bfloat16 __nv_bfloat162", "`sycl::half`, or DPC++'s `bfloat16` extension"),
    row(
        Kind::Utility,
        "make_float2 make_float3 make_float4 make_double2 make_double3 make_double4 make_int2 make_int3 make_int4 \
         make_uint2 make_uint3 make_uint4 make_uchar4",
        "the constructor of the `sycl::vec`; one of three elements takes the room of four",
    ),
    row(
        Kind::Utility,
        "cuComplex cuFloatComplex cuDoubleComplex make_cuComplex make_cuFloatComplex make_cuDoubleComplex",
        "`std::complex` or `sycl::float2`",
    ),
    row(Kind::Api, "cudaMallocManaged", "`sycl::malloc_shared(bytes, q)`"),
    row(Kind::Api, "cudaMallocHost cudaHostAlloc*", "`sycl::malloc_host(bytes, q)`"),
    row(
        Kind::Api,
        "cudaMalloc cudaMallocAsync cudaMallocPitch cudaMalloc3D* cudaMallocArray",
        "`sycl::malloc_device(bytes, q)`",
    ),
    row(
        Kind::Api,
        "cudaFree cudaFreeHost cudaFreeAsync cudaFreeArray",
        "`q.wait()` and then `sycl::free(p, q)`, which does not wait by itself",
    ),
    row(
        Kind::Api,
        "cudaMemcpyHostTo* cudaMemcpyDeviceTo* cudaMemcpyDefault cudaMemcpyKind",
        "nothing: `q.memcpy` finds the direction from the pointers",
    ),
    row(Kind::Api, "cudaMemcpy*", "`q.memcpy(to, from, bytes)`, with `.wait()` where CUDA's call blocks"),
    row(Kind::Api, "cudaMemset*", "`q.memset(p, value, bytes)`"),
    row(Kind::Api, "cudaDeviceSynchronize cudaThreadSynchronize", "`q.wait_and_throw()` on each queue of the device"),
    row(Kind::Api, "cudaStreamSynchronize", "`q.wait_and_throw()`"),
    row(Kind::Api, "cudaStream*", "a `sycl::queue` with `property::queue::in_order`, and its methods"),
    row(
        Kind::Api,
        "cudaEvent*",
        "the `sycl::event` that each command returns; timing needs `property::queue::enable_profiling`",
    ),
    row(
        Kind::Api,
        "cudaError* cudaSuccess cudaGetLastError cudaPeekAtLastError cudaGetErrorString cudaGetErrorName",
        "`catch (const sycl::exception &)`, and `q.wait_and_throw()` for errors in kernels",
    ),
    row(
        Kind::Api,
        "cudaSetDevice* cudaGetDevice* cudaChooseDevice cudaDeviceProp cudaDeviceGet* cudaDeviceSet* cudaDeviceReset \
         cudaDeviceAttr cudaDevAttr* cudaDeviceCanAccessPeer cudaDeviceEnablePeerAccess cudaComputeMode* \
         cudaMemGetInfo cudaDriverGetVersion cudaRuntimeGetVersion cudaThreadExit",
        "a `sycl::device` from a selector or `sycl::device::get_devices()`, and its `get_info`",
    ),
    row(Kind::Api, "cudaLaunch*", "`q.parallel_for`, or `host_task` for a host function"),
    row(
        Kind::Api,
        "cudaGraph* cudaFunc* cudaOccupancy* cudaProfiler* cudaHostRegister* cudaHostUnregister cudaHostGet* \
         cudaHostFn_t cudaHostNodeParams cudaKernelNodeParams cudaMemPrefetchAsync cudaMemAdvise* cudaMemPool* \
         cudaPointer* cudaGetSymbol* cudaIpc* cudaArray cudaArray_t cudaPitchedPtr cudaExtent cudaChannelFormat* \
         cudaCreateChannelDesc cudaCreateTextureObject cudaDestroyTextureObject cudaTexture* cudaBindTexture* \
         cudaUnbindTexture cudaResource* cudaDataType* CUresult CUdevice CUdeviceptr CUcontext CUmodule CUfunction \
         CUstream CUevent CUDA_SUCCESS cuInit cuCtx* cuDeviceGet* cuMemAlloc* cuMemFree* cuMemcpy* cuMemset* \
         cuModule* cuLaunchKernel cuStreamCreate cuStreamSynchronize cuStreamDestroy cuGetError* nvrtc* nvtxRange*",
        "the matching call on a `sycl::queue`, or remove it where SYCL has none",
    ),
    row(
        Kind::Api,
        "cublasCreate cublasDestroy cublasHandle_t cublasStatus_t cublasOperation_t cublasSet* cublasGet* cublasGemm* \
         cublasLt* cublasS* cublasD* cublasCg* cublasZ* cublasH* cublasI* CUBLAS_OP_* CUBLAS_STATUS_* cufftHandle \
         cufftResult cufftPlan* cufftExec* cufftDestroy cufftComplex cufftDoubleComplex cufftReal curandState* \
         curandStatus_t curandGenerat* curandCreate* curandDestroy* curandSet* curand_init curand_uniform* \
         curand_normal* cusparseCreate* cusparseDestroy* cusparseHandle_t cusparseStatus_t cusparseSp* cusolverDn* \
         cusolverStatus_t",
        "the oneMKL call, which takes a `sycl::queue` in place of a handle",
    ),
    row(
        Kind::Api,
        "cudnnCreate* cudnnDestroy* cudnnSet* cudnnHandle_t cudnnStatus_t cudnnConvolution*",
        "the oneDNN call",
    ),
];
