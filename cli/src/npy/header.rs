//! The header of a `.npy` file, in format versions 1 to 3.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::dtype::{Dtype, Kind};

const MAGIC: &[u8] = b"\x93NUMPY";
/// Far more than any array of numbers needs.
const MAX_HEADER_BYTES: usize = 1 << 20;

pub struct Header {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub len: usize,
    pub fortran_order: bool,
    pub data_start: u64,
}

fn read_up_to(file: &mut impl Read, bytes: usize) -> Result<Vec<u8>> {
    let mut found = Vec::new();
    file.take(bytes as u64).read_to_end(&mut found)?;
    Ok(found)
}

/// What a file that starts like this is.
fn other_format(start: &[u8]) -> &'static str {
    let is_text = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    match start {
        [] => "it is empty, and not a .npy file",
        [b'P', b'K', 3 | 5, ..] => {
            "it is an .npz or zip archive, and not a .npy file; save one of its arrays with `numpy.save`"
        }
        [0x1f, 0x8b, ..] => "it is compressed with gzip, and not a .npy file; unpack it first",
        [0x89, b'P', b'N', b'G', ..] | [0x89, b'H', b'D', b'F', ..] | [0x80, ..] => {
            "it is not a .npy file; write one with `numpy.save`"
        }
        _ if start.iter().all(is_text) || start.starts_with(&[0xff, 0xfe]) => {
            "it is text, such as CSV, and not a .npy file; convert it with `numpy.save(name, numpy.loadtxt(path, delimiter=','))`"
        }
        _ => "it is not a .npy file; write one with `numpy.save`",
    }
}

/// A header is a Python literal, which once its spaces are gone differs from JSON only in these spellings. Python 2
/// wrote a `u` before some strings, and an `L` after its long integers.
fn as_json(compact: &str) -> Option<Value> {
    const SPELLINGS: [[&str; 2]; 12] = [
        ["{u'", "{'"],
        [":u'", ":'"],
        [",u'", ",'"],
        ["'", "\""],
        ["L,", ","],
        ["L)", ")"],
        [",)", ")"],
        [",}", "}"],
        ["(", "["],
        [")", "]"],
        [":True", ":true"],
        [":False", ":false"],
    ];
    serde_json::from_str(&SPELLINGS.iter().fold(compact.to_owned(), |text, [from, to]| text.replace(from, to))).ok()
}

impl Header {
    pub fn read(file: &mut impl Read) -> Result<Self> {
        const CUT_SHORT: &str = "it is truncated: it ends inside its header";
        let start = read_up_to(file, MAGIC.len() + 2)?;
        let length_bytes = match start.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            Some([major, minor]) => bail!("it is in .npy format version {major}.{minor}, and only 1 to 3 are known"),
            Some(_) => bail!(CUT_SHORT),
            None if !start.is_empty() && MAGIC.starts_with(&start) => bail!(CUT_SHORT),
            None => bail!(other_format(&start)),
        };
        let length = read_up_to(file, length_bytes)?;
        ensure!(length.len() == length_bytes, CUT_SHORT);
        let length = length.iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
        ensure!(length <= MAX_HEADER_BYTES, "its header is damaged: it claims to be {length} bytes long");
        let text = read_up_to(file, length)?;
        ensure!(text.len() == length, CUT_SHORT);
        Self::parse(&String::from_utf8_lossy(&text), (start.len() + length_bytes + length) as u64)
    }

    fn parse(text: &str, data_start: u64) -> Result<Self> {
        const DAMAGED: &str = "its header is damaged";
        let compact: String = text.split_whitespace().collect();
        ensure!(!compact.contains(":[("), "it holds a structured array; save one of its fields");
        let fields = as_json(&compact).context(DAMAGED)?;
        let field = |name: &str| fields.get(name).with_context(|| format!("{DAMAGED}: it has no `{name}`"));
        let dtype = Dtype::parse(field("descr")?.as_str().context(DAMAGED)?)?;
        let fortran_order = field("fortran_order")?.as_bool().context(DAMAGED)?;
        let sizes = field("shape")?;
        let too_large = || format!("its header claims a shape of {sizes}, which no file can hold");
        let size = |size: &Value| size.as_u64().and_then(|size| usize::try_from(size).ok()).with_context(too_large);
        let shape: Vec<usize> = sizes.as_array().context(DAMAGED)?.iter().map(size).collect::<Result<_>>()?;
        shape.iter().try_fold(dtype.bytes, |bytes, &size| bytes.checked_mul(size.max(1))).with_context(too_large)?;
        Ok(Self { dtype, len: shape.iter().product(), shape, fortran_order, data_start })
    }

    pub fn data_bytes(&self) -> u64 {
        (self.len * self.dtype.bytes) as u64
    }
}

/// The header of a C-ordered array whose elements have `bytes` bytes, in this machine's byte order.
pub fn header_bytes(kind: Kind, bytes: usize, shape: &[usize]) -> Vec<u8> {
    let order = if cfg!(target_endian = "big") { '>' } else { '<' };
    let letter = match kind {
        Kind::Bool => 'b',
        Kind::Signed => 'i',
        Kind::Unsigned => 'u',
        Kind::Float => 'f',
    };
    let sizes =
        shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ") + if shape.len() == 1 { "," } else { "" };
    let text = format!("{{'descr': '{order}{letter}{bytes}', 'fortran_order': False, 'shape': ({sizes}), }}");
    // The data starts on a multiple of 64 bytes, after ten of magic, version and length.
    let text = format!("{text:<0$}\n", (text.len() + 11).next_multiple_of(64) - 11);
    [MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}
