//! The element types that a file may hold.

use anyhow::{Result, bail};
use bytemuck::Pod;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy)]
pub struct Dtype {
    pub kind: Kind,
    pub bytes: usize,
    big_endian: bool,
}

/// What a file's elements can be converted to.
pub trait Element: Pod {
    fn from_signed(value: i64) -> Self;
    fn from_unsigned(value: u64) -> Self;
    fn from_float(value: f64) -> Self;
}

macro_rules! elements {
    ($($type:ty),*) => {$(
        impl Element for $type {
            fn from_signed(value: i64) -> Self {
                value as Self
            }
            fn from_unsigned(value: u64) -> Self {
                value as Self
            }
            fn from_float(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}

elements!(f32, f64, i32, u32, i64, u64);

/// NumPy's letters and names for a type, as a kind and a size. As there, a `long` has this machine's size.
fn with_size(name: &str) -> &str {
    let long = |codes: [&'static str; 2]| codes[usize::from(size_of::<std::ffi::c_long>() == 8)];
    match name {
        "?" | "bool" | "bool_" => "b1",
        "b" | "int8" | "byte" => "i1",
        "h" | "int16" | "short" => "i2",
        "i" | "int32" | "intc" => "i4",
        "q" | "p" | "n" | "int64" | "longlong" | "intp" | "int" | "int_" => "i8",
        "l" | "long" => long(["i4", "i8"]),
        "B" | "uint8" | "ubyte" => "u1",
        "H" | "uint16" | "ushort" => "u2",
        "I" | "uint32" | "uintc" => "u4",
        "Q" | "P" | "N" | "uint64" | "ulonglong" | "uintp" | "uint" => "u8",
        "L" | "ulong" => long(["u4", "u8"]),
        "e" | "float16" | "half" => "f2",
        "f" | "float32" | "single" => "f4",
        "d" | "float64" | "double" | "float" | "float_" => "f8",
        "g" | "float96" | "float128" | "longdouble" => "f16",
        "F" | "D" | "G" | "csingle" | "cdouble" | "clongdouble" => "c16",
        _ if name.starts_with("complex") => "c16",
        "object" | "object_" => "O",
        "c" | "str" | "str_" | "unicode" | "bytes" | "bytes_" => "S",
        _ if name.starts_with("datetime64") || name.starts_with("timedelta64") => "M",
        _ => name,
    }
}

impl Dtype {
    /// Takes a description such as `<f8`, `<d` or `float64`.
    pub fn parse(description: &str) -> Result<Self> {
        let big_endian = description.starts_with('>') || cfg!(target_endian = "big") && !description.starts_with('<');
        let code = with_size(description.trim_start_matches(['<', '>', '|', '=']));
        let (letter, size) = code.split_at_checked(1).unwrap_or_default();
        let kind = match (letter, size) {
            ("b", "1") => Ok(Kind::Bool),
            ("i", "1" | "2" | "4" | "8") => Ok(Kind::Signed),
            ("u", "1" | "2" | "4" | "8") => Ok(Kind::Unsigned),
            ("f", "2" | "4" | "8") => Ok(Kind::Float),
            ("f", "12" | "16") => Err("floats of more than 64 bits; save it with `.astype(float)`"),
            ("c", "8" | "16" | "24" | "32") => Err("complex numbers; save `.real`, `.imag` or `abs()` of it"),
            ("O", _) => Err("Python objects; save it with `.astype(float)`"),
            ("S" | "U" | "a", _) => Err("strings, and not numbers"),
            ("M" | "m", _) => Err("dates or times; save it with `.astype('int64')`"),
            _ => Err("a type that is not one of NumPy's floats, integers or bools"),
        };
        match kind {
            Ok(kind) => Ok(Self { kind, bytes: size.parse()?, big_endian }),
            Err(what) => bail!("its dtype is {description:?}: it holds {what}"),
        }
    }

    pub fn decode<T: Element>(self, bytes: &[u8]) -> Vec<T> {
        match self.bytes {
            1 => self.decode_sized::<T, 1>(bytes),
            2 => self.decode_sized::<T, 2>(bytes),
            4 => self.decode_sized::<T, 4>(bytes),
            _ => self.decode_sized::<T, 8>(bytes),
        }
    }

    fn decode_sized<T: Element, const BYTES: usize>(self, bytes: &[u8]) -> Vec<T> {
        let unused = 64 - 8 * BYTES;
        let convert = |element: &[u8; BYTES]| {
            let mut word = [0; 8];
            word[..BYTES].copy_from_slice(element);
            let bits = if self.big_endian { u64::from_be_bytes(word) >> unused } else { u64::from_le_bytes(word) };
            match (self.kind, BYTES) {
                (Kind::Bool, _) => T::from_unsigned(u64::from(bits != 0)),
                (Kind::Unsigned, _) => T::from_unsigned(bits),
                (Kind::Signed, _) => T::from_signed((bits << unused) as i64 >> unused),
                (Kind::Float, 2) => T::from_float(half::f16::from_bits(bits as u16).into()),
                (Kind::Float, 4) => T::from_float(f32::from_bits(bits as u32).into()),
                (Kind::Float, _) => T::from_float(f64::from_bits(bits)),
            }
        };
        bytes.as_chunks().0.iter().map(convert).collect()
    }
}
