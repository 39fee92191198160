//! The macros that a compiler for the target would define.

use super::builtins;
use crate::model::chip::Target;

/// The host builtins that libraries test with `__has_builtin`. That macro is redefined to answer for the GPU, so
/// the host compiler's answers are saved first.
const HOST_BUILTINS: &str = "__builtin_addressof __builtin_assume __builtin_assume_aligned __builtin_bit_cast \
    __builtin_bitreverse32 __builtin_bitreverse64 __builtin_bswap16 __builtin_bswap32 __builtin_bswap64 __builtin_clz \
    __builtin_clzll __builtin_constant_p __builtin_convertvector __builtin_ctz __builtin_ctzll __builtin_expect \
    __builtin_is_constant_evaluated __builtin_isnan __builtin_launder __builtin_memcpy __builtin_nontemporal_load \
    __builtin_nontemporal_store __builtin_operator_new __builtin_popcount __builtin_popcountll __builtin_shufflevector \
    __builtin_source_location __builtin_sprintf __builtin_strlen __builtin_toupper __builtin_trap __builtin_unreachable \
    __has_unique_object_representations __integer_pack __is_aggregate __is_same __make_integer_seq __type_pack_element \
    __reference_constructs_from_temporary __reference_converts_from_temporary";

/// The text that comes before a translation unit. `cu_mode` is whether the variant's flags ask for that mode.
pub fn definitions(target: &Target, shared_slot: usize, cu_mode: bool) -> String {
    let processor = &target.processor;
    let mut text = String::new();
    let mut define = |name: &str, value: &dyn std::fmt::Display| text += &format!("#define {name} {value}\n");
    for name in ["__AMD__", "__AMDGCN__", "__AMDGPU__", "__HIP__", "__HIPCC__", "__HIP_DEVICE_COMPILE__"] {
        define(name, &1);
    }
    define("__HIP_PLATFORM_AMD__", &1);
    define(&format!("__{}__", processor.name.replace('-', "_")), &1);
    define(&format!("__GFX{}__", builtins::generation(processor)), &1);
    define("__AMDGCN_WAVEFRONT_SIZE", &processor.wave);
    define("__AMDGCN_WAVEFRONT_SIZE__", &processor.wave);
    define("__AMDGCN_CUMODE__", &u8::from(builtins::generation(processor) < 10 || cu_mode));
    define("__amdgcn_processor__", &format!("\"{}\"", processor.name));
    define("__amdgcn_target_id__", &format!("\"{}\"", target.id));
    for (feature, setting) in target.id.features() {
        if let Some(on) = setting {
            define(&format!("__amdgcn_feature_{feature}__"), &u8::from(on));
        }
    }
    define("WAVECHECK_SIMULATED", &1);
    define("WAVECHECK_GENERATION", &builtins::generation(processor));
    define("WAVECHECK_SHARED_SLOT", &shared_slot);
    define("WAVECHECK_FP8_IS_FNUZ", &u8::from(processor.capabilities.contains("fp8.fnuz")));
    define("WAVECHECK_FLUSHES_SUBNORMALS", &u8::from(processor.flushes_subnormals));
    for name in builtins::available(processor) {
        define(&format!("WAVECHECK_HAS_{}{name}", builtins::PREFIX), &1);
    }
    for name in HOST_BUILTINS.split_whitespace() {
        text += &format!("#if __has_builtin({name})\n#define WAVECHECK_HAS_{name} 1\n#endif\n");
    }
    text + "#undef __has_builtin\n#define __has_builtin(name) WAVECHECK_HAS_##name\n"
}
