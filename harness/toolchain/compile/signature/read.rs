//! Reads the constants that `signature.h` leaves in an ELF file.

use crate::model::number::DType;
use crate::model::status::Fault;
use object::{Object, ObjectSection, ObjectSymbol};
use serde::{Deserialize, Serialize};

/// The names that HIP, CUDA and the compilers have for each floating-point or packed type.
const SPELLINGS: &[(DType, &[&str])] = &[
    (DType::F64, &["double"]),
    (DType::F32, &["float"]),
    (DType::F16, &["__half", "__half_raw", "_Float16", "__fp16", "half"]),
    (DType::Bf16, &["bf16", "__bf16", "hip_bfloat16", "__hip_bfloat16", "__nv_bfloat16"]),
    (DType::F8E4M3, &["f8e4m3", "__hip_fp8_e4m3", "__nv_fp8_e4m3"]),
    (DType::F8E5M2, &["f8e5m2", "__hip_fp8_e5m2", "__nv_fp8_e5m2"]),
    (DType::F8E4M3Fnuz, &["f8e4m3fnuz", "__hip_fp8_e4m3_fnuz"]),
    (DType::F8E5M2Fnuz, &["f8e5m2fnuz", "__hip_fp8_e5m2_fnuz"]),
    (DType::E8M0, &["e8m0", "__hip_fp8_e8m0", "__nv_fp8_e8m0"]),
    (DType::F4E2M1, &["f4e2m1x2", "__hip_fp4x2_e2m1", "__nv_fp4x2_e2m1"]),
    (DType::I4, &["i4x2"]),
    (DType::U4, &["u4x2"]),
];

/// The parameters of one kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub(super) parameters: Vec<Type>,
}

/// A C++ type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Type {
    /// As the compiler spells it.
    pub name: String,
    pub size: usize,
    pub alignment: usize,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    Number(DType),
    Enum,
    Pointer(Box<Type>),
    /// A vector or an array.
    Lanes(Box<Type>),
    Struct(Vec<Type>),
    /// A class that cannot be looked into, `void`, or a reference.
    Opaque,
    /// A parameter of a prebuilt kernel, of which only the size is known.
    Unknown,
}

impl Signature {
    /// The signatures of the `count` kernels of a translation unit, from a code object, a cubin or a host library.
    pub fn read_all(elf: &[u8], count: usize) -> Result<Vec<Self>, Fault> {
        let file = object::File::parse(elf)
            .map_err(|error| Fault::error(format!("the compiler's output is no ELF file: {error}")))?;
        let read = |index| {
            let name = format!("wavecheck_signature_{index}");
            let symbol =
                file.symbols().chain(file.dynamic_symbols()).find(|symbol| symbol.name() == Ok(&name))?;
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            let text = section.data_range(symbol.address(), symbol.size()).ok()??;
            match parse(&mut std::str::from_utf8(text).ok()?.lines())?.kind {
                Kind::Struct(parameters) => Some(Self { parameters }),
                _ => None,
            }
        };
        let missing = || {
            Fault::error("the built code holds no description of its kernels; check the variant's `flags`")
        };
        (0..count).map(|index| read(index).ok_or_else(missing)).collect()
    }

    /// The C++ type of each parameter, with aliases resolved and an enum as its integer. A plain struct gives its fields'.
    pub fn spellings(&self) -> Vec<Vec<String>> {
        fn parts(one: &Type) -> Vec<String> {
            match &one.kind {
                Kind::Struct(fields) => fields.iter().flat_map(parts).collect(),
                Kind::Lanes(lane) => (0..one.size / lane.size.max(1)).flat_map(|_| parts(lane)).collect(),
                Kind::Enum => vec![format!("int{}_t", 8 * one.size)],
                _ => vec![one.name.clone()],
            }
        }
        self.parameters.iter().map(parts).collect()
    }

    /// A signature of which only the parameters' sizes are known.
    pub fn of_sizes(sizes: &[usize]) -> Self {
        let parameter =
            |&size| Type { name: format!("{size} bytes"), size, alignment: 1, kind: Kind::Unknown };
        Self { parameters: sizes.iter().map(parameter).collect() }
    }
}

fn parse<'a>(lines: &mut impl Iterator<Item = &'a str>) -> Option<Type> {
    let mut words = lines.next()?.splitn(5, ' ');
    let letter = words.next()?;
    let mut number = || words.next()?.parse::<usize>().ok();
    let (size, alignment, count) = (number()?, number()?.max(1), number()?);
    let name = words.next()?.trim_start_matches(['=', ' ']);
    let name = name.strip_suffix(']').unwrap_or(name).to_owned();
    let mut parts = (0..count).map(|_| parse(lines)).collect::<Option<Vec<_>>>()?;
    let kind = match letter {
        "i" | "u" => DType::from_name(&format!("{letter}{}", 8 * size)).map_or(Kind::Opaque, Kind::Number),
        "e" => Kind::Enum,
        "p" => parts.pop().map_or(Kind::Opaque, |target| Kind::Pointer(target.into())),
        "v" => Kind::Lanes(parts.pop()?.into()),
        _ => match floating(&name, size) {
            Some(kind) => kind,
            None if letter != "o" => Kind::Struct(parts),
            None if is_hip_vector(&name) => parts.pop().map_or(Kind::Opaque, |lane| Kind::Lanes(lane.into())),
            None => Kind::Opaque,
        },
    };
    Some(Type { name, size, alignment, kind })
}

/// The floating-point or packed type of this C++ name.
pub fn number_named(name: &str) -> Option<DType> {
    let name = name.strip_prefix("wavecheck::").unwrap_or(name);
    SPELLINGS.iter().find(|(_, names)| names.contains(&name)).map(|(dtype, _)| *dtype)
}

/// A floating-point type, or a packed group of one such as `__half2` or `__nv_fp8x4_e4m3`.
fn floating(name: &str, size: usize) -> Option<Kind> {
    let (name, find) = (name.strip_prefix("wavecheck::").unwrap_or(name), number_named);
    if let Some(dtype) = find(name) {
        return (dtype.size() == size).then_some(Kind::Number(dtype));
    }
    let lane = name.strip_suffix('2').filter(|lane| find(lane).is_some()).map(str::to_owned);
    let lane = lane.unwrap_or_else(|| name.replace("fp8x2_", "fp8_").replace("fp8x4_", "fp8_"));
    let dtype = find(&lane)?;
    let size = dtype.size();
    Some(Kind::Lanes(Type { name: lane, size, alignment: size, kind: Kind::Number(dtype) }.into()))
}

fn is_hip_vector(name: &str) -> bool {
    const LANES: &[&str] = &["char", "short", "int", "long", "longlong", "float", "double"];
    let lane = name.strip_suffix(['1', '2', '3', '4']).map(|lane| lane.strip_prefix('u').unwrap_or(lane));
    name.starts_with("HIP_vector_type<") || name == "dim3" || lane.is_some_and(|lane| LANES.contains(&lane))
}
