//! Every function and constant that the driver uses. Tests check each against the vendors' headers.
#![allow(unsafe_code)]

use super::Error;
use super::library::Library;
use std::ffi::{c_char, c_int, c_uint, c_void};

/// A module, function, stream, event, graph, context or program.
pub(super) type Handle = *mut c_void;
/// A place in device memory: a pointer to HIP, an integer to CUDA.
pub(super) type Address = u64;

/// Declares a struct of C functions. Each has one name for every library that can fill the struct,
/// and after `|` the name that newer releases give it. `linked` is whether `hip-runtime-sys` binds the first names.
macro_rules! table {
    (
        $(#[$doc:meta])* $table:ident, linked: $linked:tt {
            $($field:ident: [$first:ident $(| $newer:ident)? $(, $($second:ident)|+)?] fn($($parameter:ty),*) -> $result:ty;)+
        }
    ) => {
        $(#[$doc])*
        pub(super) struct $table {
            $(pub $field: unsafe extern "C" fn($($parameter),*) -> $result,)+
        }

        impl $table {
            #[cfg(test)]
            pub const DECLARED: &[Declaration] = &[$(Declaration {
                names: &[&[stringify!($first) $(, stringify!($newer))?] $(, &[$(stringify!($second)),+])?],
                types: &[stringify!($result) $(, stringify!($parameter))*],
            }),+];

            /// Resolves the names in position `column`.
            pub fn load(library: &Library, column: usize) -> Result<Self, Error> {
                Ok(Self {
                    $($field: {
                        let names: &[&[&str]] = &[&[stringify!($first) $(, stringify!($newer))?] $(, &[$(stringify!($second)),+])?];
                        let address = library.symbol(names[column])?;
                        // SAFETY: the vendor's header gives the function of this name this signature.
                        unsafe { std::mem::transmute::<*const c_void, unsafe extern "C" fn($($parameter),*) -> $result>(address) }
                    },)+
                })
            }

            /// Takes the functions that the program is linked to. This compiles only if their signatures agree with the table's.
            #[cfg(all(feature = "hip-link", $linked))]
            pub fn linked() -> Self {
                use super::linked::Linked;
                Self { $($field: (hip_runtime_sys::$first as unsafe extern "C" fn($(inferred!($parameter)),*) -> _).plain(),)+ }
            }
        }
    };
}

#[cfg(feature = "hip-link")]
macro_rules! inferred {
    ($_:ty) => {
        _
    };
}

/// One function of a table.
#[cfg(test)]
pub(super) struct Declaration {
    /// For each library, from the oldest name to the newest.
    pub names: &'static [&'static [&'static str]],
    /// The Rust types of the result, and then of the parameters.
    pub types: &'static [&'static str],
}

/// The column of AMD's names.
pub(super) const HIP: usize = 0;
/// The column of NVIDIA's names.
pub(super) const CUDA: usize = 1;

table! {
    /// What HIP and CUDA's driver API have in common.
    Calls, linked: true {
        init: [hipInit, cuInit] fn(c_uint) -> c_int;
        version: [hipRuntimeGetVersion, cuDriverGetVersion] fn(*mut c_int) -> c_int;
        device_count: [hipGetDeviceCount, cuDeviceGetCount] fn(*mut c_int) -> c_int;
        device: [hipDeviceGet, cuDeviceGet] fn(*mut c_int, c_int) -> c_int;
        device_name: [hipDeviceGetName, cuDeviceGetName] fn(*mut c_char, c_int, c_int) -> c_int;
        device_attribute: [hipDeviceGetAttribute, cuDeviceGetAttribute] fn(*mut c_int, c_int, c_int) -> c_int;
        device_memory: [hipDeviceTotalMem, cuDeviceTotalMem_v2] fn(*mut usize, c_int) -> c_int;
        device_pci_address: [hipDeviceGetPCIBusId, cuDeviceGetPCIBusId] fn(*mut c_char, c_int, c_int) -> c_int;

        memory_info: [hipMemGetInfo, cuMemGetInfo_v2] fn(*mut usize, *mut usize) -> c_int;
        allocate: [hipMalloc, cuMemAlloc_v2] fn(*mut Address, usize) -> c_int;
        free: [hipFree, cuMemFree_v2] fn(Address) -> c_int;
        upload: [hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2] fn(Address, *const c_void, usize, Handle) -> c_int;
        download: [hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2] fn(*mut c_void, Address, usize, Handle) -> c_int;
        copy: [hipMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2] fn(Address, Address, usize, Handle) -> c_int;
        fill: [hipMemsetD8Async, cuMemsetD8Async] fn(Address, u8, usize, Handle) -> c_int;

        module_load: [hipModuleLoadData, cuModuleLoadData] fn(*mut Handle, *const c_void) -> c_int;
        module_unload: [hipModuleUnload, cuModuleUnload] fn(Handle) -> c_int;
        module_function: [hipModuleGetFunction, cuModuleGetFunction] fn(*mut Handle, Handle, *const c_char) -> c_int;
        function_attribute: [hipFuncGetAttribute, cuFuncGetAttribute] fn(*mut c_int, c_int, Handle) -> c_int;
        launch: [hipModuleLaunchKernel, cuLaunchKernel]
            fn(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut c_void, *mut *mut c_void) -> c_int;

        stream_create: [hipStreamCreateWithFlags, cuStreamCreate] fn(*mut Handle, c_uint) -> c_int;
        stream_destroy: [hipStreamDestroy, cuStreamDestroy_v2] fn(Handle) -> c_int;
        stream_wait: [hipStreamSynchronize, cuStreamSynchronize] fn(Handle) -> c_int;
        event_create: [hipEventCreateWithFlags, cuEventCreate] fn(*mut Handle, c_uint) -> c_int;
        event_destroy: [hipEventDestroy, cuEventDestroy_v2] fn(Handle) -> c_int;
        event_record: [hipEventRecord, cuEventRecord] fn(Handle, Handle) -> c_int;
        event_wait: [hipEventSynchronize, cuEventSynchronize] fn(Handle) -> c_int;
        event_elapsed: [hipEventElapsedTime, cuEventElapsedTime | cuEventElapsedTime_v2] fn(*mut f32, Handle, Handle) -> c_int;

        capture_begin: [hipStreamBeginCapture, cuStreamBeginCapture_v2] fn(Handle, c_int) -> c_int;
        capture_end: [hipStreamEndCapture, cuStreamEndCapture] fn(Handle, *mut Handle) -> c_int;
        graph_instantiate: [hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags] fn(*mut Handle, Handle, u64) -> c_int;
        graph_launch: [hipGraphLaunch, cuGraphLaunch] fn(Handle, Handle) -> c_int;
        graph_destroy: [hipGraphDestroy, cuGraphDestroy] fn(Handle) -> c_int;
        instance_destroy: [hipGraphExecDestroy, cuGraphExecDestroy] fn(Handle) -> c_int;
    }
}

table! {
    /// The calls that only HIP has.
    HipCalls, linked: true {
        set_device: [hipSetDevice] fn(c_int) -> c_int;
        properties: [hipGetDeviceProperties | hipGetDevicePropertiesR0600] fn(*mut c_void, c_int) -> c_int;
        error_name: [hipGetErrorName] fn(c_int) -> *const c_char;
    }
}

table! {
    /// The calls that only CUDA has.
    CudaCalls, linked: false {
        retain_context: [cuDevicePrimaryCtxRetain] fn(*mut Handle, c_int) -> c_int;
        set_context: [cuCtxSetCurrent] fn(Handle) -> c_int;
        set_function_attribute: [cuFuncSetAttribute] fn(Handle, c_int, c_int) -> c_int;
        pin: [cuMemHostRegister_v2] fn(*mut c_void, usize, c_uint) -> c_int;
        unpin: [cuMemHostUnregister] fn(*mut c_void) -> c_int;
        error_name: [cuGetErrorName] fn(c_int, *mut *const c_char) -> c_int;
    }
}

table! {
    /// What hipRTC and NVRTC have in common.
    RtcCalls, linked: false {
        create: [hiprtcCreateProgram, nvrtcCreateProgram]
            fn(*mut Handle, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char) -> c_int;
        destroy: [hiprtcDestroyProgram, nvrtcDestroyProgram] fn(*mut Handle) -> c_int;
        compile: [hiprtcCompileProgram, nvrtcCompileProgram] fn(Handle, c_int, *const *const c_char) -> c_int;
        log_size: [hiprtcGetProgramLogSize, nvrtcGetProgramLogSize] fn(Handle, *mut usize) -> c_int;
        log: [hiprtcGetProgramLog, nvrtcGetProgramLog] fn(Handle, *mut c_char) -> c_int;
        code_size: [hiprtcGetCodeSize, nvrtcGetCUBINSize] fn(Handle, *mut usize) -> c_int;
        code: [hiprtcGetCode, nvrtcGetCUBIN] fn(Handle, *mut c_char) -> c_int;
        error_name: [hiprtcGetErrorString, nvrtcGetErrorString] fn(c_int) -> *const c_char;
    }
}

table! {
    /// The calls that are used only with NVRTC.
    NvrtcCalls, linked: false {
        version: [nvrtcVersion] fn(*mut c_int, *mut c_int) -> c_int;
        add_name: [nvrtcAddNameExpression] fn(Handle, *const c_char) -> c_int;
        lowered_name: [nvrtcGetLoweredName] fn(Handle, *const c_char, *mut *const c_char) -> c_int;
        ptx_size: [nvrtcGetPTXSize] fn(Handle, *mut usize) -> c_int;
        ptx: [nvrtcGetPTX] fn(Handle, *mut c_char) -> c_int;
    }
}

type ReadCode = unsafe extern "C" fn(u64, *mut c_char, u64, *mut c_void) -> u64;
type PrintText = unsafe extern "C" fn(*const c_char, *mut c_void);
type PrintAddress = unsafe extern "C" fn(u64, *mut c_void);

table! {
    /// The disassembler of AMD's code object manager.
    ComgrCalls, linked: false {
        create: [amd_comgr_create_disassembly_info] fn(*const c_char, ReadCode, PrintText, PrintAddress, *mut u64) -> c_int;
        disassemble: [amd_comgr_disassemble_instruction] fn(u64, u64, *mut c_void, *mut u64) -> c_int;
        destroy: [amd_comgr_destroy_disassembly_info] fn(u64) -> c_int;
    }
}

/// Declares enumerators, each with its name and value in HIP and in CUDA.
macro_rules! constants {
    ($($constant:ident = [$($name:literal: $value:literal),+];)+) => {
        $(pub(super) const $constant: &[c_int] = &[$($value),+];)+

        #[cfg(test)]
        pub(super) const CONSTANTS: &[(&str, c_int)] = &[$($(($name, $value)),+),+];
    };
}

constants! {
    COMPUTE_UNITS = ["hipDeviceAttributeMultiprocessorCount": 63, "CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT": 16];
    WAVE_SIZE = ["hipDeviceAttributeWarpSize": 87, "CU_DEVICE_ATTRIBUTE_WARP_SIZE": 10];
    L2_BYTES = ["hipDeviceAttributeL2CacheSize": 19, "CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE": 38];
    INTEGRATED = ["hipDeviceAttributeIntegrated": 16, "CU_DEVICE_ATTRIBUTE_INTEGRATED": 18];
    LARGEST_BLOCK = ["HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK": 0, "CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK": 0];
    NON_BLOCKING = ["hipStreamNonBlocking": 1, "CU_STREAM_NON_BLOCKING": 1];
    CAPTURE_THIS_THREAD = ["hipStreamCaptureModeThreadLocal": 1, "CU_STREAM_CAPTURE_MODE_THREAD_LOCAL": 1];
    HIP_UNFENCED_EVENT = ["hipEventDisableSystemFence": 0x2000_0000];
    CUDA_CAPABILITY = ["CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": 75, "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": 76];
    CUDA_DYNAMIC_SHARED = ["CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES": 8];
}

/// Where `gcnArchName` lies in what `hipGetDevicePropertiesR0600` fills.
pub(super) const TARGET_OFFSET: usize = 1160;
/// Where it lies in what the unversioned `hipGetDeviceProperties` fills, in every release.
pub(super) const OLD_TARGET_OFFSET: usize = 396;
/// Room for either struct.
pub(super) const PROPERTIES_BYTES: usize = 4096;
