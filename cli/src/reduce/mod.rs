//! `gridstride reduce`.

mod axis;

use anyhow::Result;
use gridstride::{Buffer, Device, Float, Number, SumMethod};
use serde_json::{Value, json};

use self::axis::Request;
use crate::args::{Method, ReduceArgs};
use crate::npy::{Element, Kind, NpyFile};
use crate::output::{Report, note, number, shortest, table};

/// A result, as text and as JSON.
type Figure = (String, Value);

fn float<T: Float>(value: T) -> Figure {
    (shortest(value), number(value))
}

fn integer(value: impl Into<i128>) -> Figure {
    let value: i128 = value.into();
    (value.to_string(), serde_json::Number::from_i128(value).map_or_else(|| number(value as f64), Value::Number))
}

fn index(index: Option<usize>) -> Option<Figure> {
    index.map(|index| integer(index as u64))
}

pub fn run(args: &ReduceArgs, as_json: bool, device: &Device) -> Result<Report> {
    let mut file = NpyFile::open(&args.file)?;
    let along = Request::of(args, &file.header.shape, as_json)?;
    let along = along.as_ref();
    let figures = match (file.header.dtype.kind, file.header.dtype.bytes) {
        (Kind::Float, 8) => of_floats::<f64>(&mut file, args.method, along, device)?,
        (Kind::Float, _) => of_floats::<f32>(&mut file, args.method, along, device)?,
        (Kind::Signed, 8) => of_integers::<i64>(&mut file, Kind::Signed, along, device)?,
        (Kind::Signed | Kind::Bool, _) => of_integers::<i32>(&mut file, Kind::Signed, along, device)?,
        (Kind::Unsigned, 8) => of_integers::<u64>(&mut file, Kind::Unsigned, along, device)?,
        (Kind::Unsigned, _) => of_integers::<u32>(&mut file, Kind::Unsigned, along, device)?,
    };
    let (id, len) = (&device.info().id, file.header.len);
    let mut json = json!({ "device": id, "n": len });
    let mut rows = vec![vec!["device".to_owned(), id.clone()], vec!["n".to_owned(), len.to_string()]];
    for (name, figure) in ["sum", "l2", "min", "max", "argmin", "argmax"].into_iter().zip(figures) {
        let (text, value) = figure.unwrap_or(("none".to_owned(), Value::Null));
        json[name] = value;
        rows.push(vec![name.to_owned(), text]);
    }
    if let Some(along) = along {
        (json["axis"], json["output_shape"]) = (along.axis.into(), along.shape_of_sums().into());
        rows.extend(["axis", "output_shape"].map(|name| vec![name.to_owned(), json[name].to_string()]));
        if along.takes_stdout {
            note!("{}", table(&rows).trim_end());
            rows.clear();
        }
    }
    Ok(Report { text: table(&rows), json })
}

fn upload<T: Element>(file: &mut NpyFile, device: &Device) -> Result<Buffer<T>> {
    let mut x = device.zeros(file.header.len)?;
    file.read_flat(|first, values| Ok(device.upload_into(values, x.slice_mut(first..first + values.len())?)?))?;
    Ok(x)
}

fn of_floats<T: Float + Element>(
    file: &mut NpyFile,
    method: Method,
    along: Option<&Request>,
    device: &Device,
) -> Result<[Option<Figure>; 6]> {
    let x = upload::<T>(file, device)?;
    if let Some(along) = along {
        along.save(device, Kind::Float, &along.sums(device, &x)?)?;
    }
    let stats = device.stats(&x)?;
    let sum = match method {
        Method::Tree => stats.sum(),
        Method::Atomic => device.sum_with(SumMethod::Atomic, &x)?,
        Method::Exact => device.sum_with(SumMethod::Exact, &x)?,
    };
    let [sum, norm, min, max] = [Some(sum), Some(stats.norm()), stats.min(), stats.max()].map(|value| value.map(float));
    Ok([sum, norm, min, max, index(stats.argmin()), index(stats.argmax())])
}

fn of_integers<T>(
    file: &mut NpyFile,
    kind: Kind,
    along: Option<&Request>,
    device: &Device,
) -> Result<[Option<Figure>; 6]>
where
    T: Number<Sum: Into<i128>> + Element + Into<i128>,
{
    let (as_floats, rough_sums) = {
        let x = upload::<f64>(file, device)?;
        (device.stats(&x)?, along.map(|along| along.sums(device, &x)).transpose()?)
    };
    let x = upload::<T>(file, device)?;
    if let Some((along, rough_sums)) = along.zip(rough_sums) {
        let sums = along.sums(device, &x)?;
        axis::check_fit(device, &sums, &rough_sums).and_then(|()| along.save(device, kind, &sums))?;
    }
    // The integer sum is exact but wraps at 2⁶⁴. The float sum tells how many times it did.
    let wrapped: i128 = device.sum(&x)?.into();
    let wraps = ((as_floats.sum() - wrapped as f64) / 2f64.powi(64)).round() as i128;
    let (min, max) = (device.min(&x)?.map(integer), device.max(&x)?.map(integer));
    Ok([
        Some(integer(wrapped + (wraps << 64))),
        Some(float(as_floats.norm())),
        min,
        max,
        index(device.argmin(&x)?),
        index(device.argmax(&x)?),
    ])
}
