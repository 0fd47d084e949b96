//! The constants and structs of `cuda.h` that are used, under NVIDIA's names. A test compares them with the header.
#![expect(non_snake_case, reason = "NVIDIA's own names")]

use std::ffi::{c_int, c_uint, c_void};

use crate::Handle;

pub const CUDA_ERROR_INVALID_VALUE: c_int = 1;
pub const CUDA_ERROR_OUT_OF_MEMORY: c_int = 2;
pub const CUDA_ERROR_STUB_LIBRARY: c_int = 34;
pub const CUDA_ERROR_NO_DEVICE: c_int = 100;
pub const CUDA_ERROR_NOT_FOUND: c_int = 500;
pub const CUDA_ERROR_NOT_READY: c_int = 600;

pub const CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: c_int = 16;
pub const CU_DEVICE_ATTRIBUTE_COMPUTE_MODE: c_int = 20;
pub const CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING: c_int = 41;
pub const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: c_int = 75;
pub const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: c_int = 76;
pub const CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH: c_int = 95;
pub const CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_int = 97;
pub const CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: c_int = 115;
pub const CU_COMPUTEMODE_PROHIBITED: c_int = 2;

pub const CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: c_int = 0;
pub const CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: c_int = 1;
pub const CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: c_int = 3;
pub const CU_FUNC_ATTRIBUTE_NUM_REGS: c_int = 4;
pub const CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
pub const CU_LIMIT_STACK_SIZE: c_int = 0;
pub const CU_JIT_ERROR_LOG_BUFFER: c_int = 5;
pub const CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;
pub const CU_JIT_GENERATE_LINE_INFO: c_int = 13;

pub const CU_LAUNCH_PARAM_END_AS_INT: usize = 0;
pub const CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT: usize = 1;
pub const CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT: usize = 2;
pub const CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE: c_int = 2;
pub const CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: c_int = 6;
pub const CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC: u8 = 1;
pub const CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC: u8 = 1;

pub const CU_STREAM_NON_BLOCKING: c_uint = 1;
pub const CU_STREAM_CAPTURE_STATUS_NONE: c_int = 0;
pub const CU_STREAM_PER_THREAD: usize = 2;
pub const CU_EVENT_DISABLE_TIMING: c_uint = 2;

pub const CU_MEMHOSTALLOC_DEVICEMAP: c_uint = 2;
pub const CU_MEMORYTYPE_UNIFIED: c_int = 4;
pub const CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: c_int = 9;
pub const CU_MEM_ALLOCATION_TYPE_PINNED: c_int = 1;
pub const CU_MEM_LOCATION_TYPE_DEVICE: c_int = 1;
pub const CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: c_int = 4;
pub const CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: c_int = 5;

#[repr(C)]
pub struct CUmemPoolProps {
    pub allocType: c_int,
    pub handleTypes: c_int,
    pub location: [c_int; 2],
    pub rest: [u64; 9],
}

#[repr(C)]
pub struct CUDA_KERNEL_NODE_PARAMS_v1 {
    pub func: Handle,
    pub gridDimX: [c_uint; 3],
    pub blockDimX: [c_uint; 3],
    pub sharedMemBytes: c_uint,
    pub kernelParams: *mut *const u8,
    pub extra: *mut *mut c_void,
}

/// A union, of which only this member is used.
#[repr(C, align(8))]
pub struct CUkernelNodeAttrValue {
    pub cooperative: c_int,
    pub rest: [c_int; 15],
}

/// Its value is a union, of which only a first member of this type is used.
#[repr(C, align(8))]
pub struct CUlaunchAttribute {
    pub id: c_int,
    pub pad: c_int,
    pub value: [c_int; 16],
}

#[repr(C)]
pub struct CUlaunchConfig {
    pub gridDimX: [c_uint; 3],
    pub blockDimX: [c_uint; 3],
    pub sharedMemBytes: c_uint,
    pub hStream: Handle,
    pub attrs: *const CUlaunchAttribute,
    pub numAttrs: c_uint,
}

#[repr(C)]
pub struct CUgraphEdgeData {
    pub from_port: u8,
    pub to_port: u8,
    pub r#type: u8,
    pub reserved: [u8; 5],
}

#[repr(C)]
pub struct CUDA_MEMSET_NODE_PARAMS {
    pub dst: u64,
    pub pitch: usize,
    pub value: c_uint,
    pub elementSize: c_uint,
    pub width: usize,
    pub height: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct CUDA_MEMCPY3D {
    pub srcXInBytes: [usize; 4],
    pub srcMemoryType: c_int,
    pub srcHost: usize,
    pub srcDevice: u64,
    pub srcArray: [usize; 2],
    pub srcPitch: usize,
    pub srcHeight: usize,
    pub dstXInBytes: [usize; 4],
    pub dstMemoryType: c_int,
    pub dstHost: usize,
    pub dstDevice: u64,
    pub dstArray: [usize; 2],
    pub dstPitch: usize,
    pub dstHeight: usize,
    pub WidthInBytes: usize,
    pub Height: usize,
    pub Depth: usize,
}

pub const CU_TENSOR_MAP_DATA_TYPE_UINT8: c_int = 0;
pub const CU_TENSOR_MAP_DATA_TYPE_UINT16: c_int = 1;
pub const CU_TENSOR_MAP_DATA_TYPE_UINT32: c_int = 2;
pub const CU_TENSOR_MAP_DATA_TYPE_UINT64: c_int = 4;
pub const CU_TENSOR_MAP_INTERLEAVE_NONE: c_int = 0;
pub const CU_TENSOR_MAP_SWIZZLE_128B: c_int = 3;
pub const CU_TENSOR_MAP_L2_PROMOTION_L2_128B: c_int = 2;
pub const CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE: c_int = 0;

#[repr(C, align(128))]
pub struct CUtensorMap {
    pub opaque: [u64; 16],
}
