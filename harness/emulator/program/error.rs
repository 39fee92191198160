//! Why a code object cannot be loaded.

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read the code object: {0}")]
    Elf(#[from] object::Error),
    #[error("{0}")]
    Metadata(String),
    #[error(
        "unsupported target {0}: the emulator has gfx90a, gfx942, and the chips of gfx10.3, gfx11 and gfx12"
    )]
    Target(String),
    #[error("the code object is not linked; link it with `ld.lld -shared`")]
    NotLinked,
    #[error("the code object's segments overlap, or take more than {} MiB", .0 >> 20)]
    Segments(u64),
    #[error("the code object needs `{0}`, which it does not define")]
    Undefined(String),
    #[error("unsupported relocation {0} in the code object")]
    Relocation(String),
    #[error("the code object has no kernel `{0}` with a descriptor")]
    NoKernel(String),
    #[error("unsupported {0} in the kernel's descriptor")]
    Descriptor(&'static str),
}
