//! `gridstride info`.

use anyhow::Result;
use gridstride::{Device, Error, Float, kernels};
use serde_json::{Value, json};

use crate::output::{Report, object_tables};

pub fn run(device: &Device) -> Result<Report> {
    let mut devices = vec![describe(&Device::cpu())];
    // A GPU that is absent or broken is news here, and no failure.
    let gpus = Device::gpu_count().and_then(|count| {
        (0..count).try_for_each(|ordinal| Device::gpu(ordinal).map(|gpu| devices.push(describe(&gpu))))
    });
    let problem = gpus.as_ref().err().map(Error::to_string);
    let kernels = [resources::<f32>(device)?, resources::<f64>(device)?].concat();
    let sections = [
        object_tables(&devices),
        problem.clone().map(|text| text + "\n").unwrap_or_default(),
        format!("in use: {device}\n"),
        object_tables(&kernels),
    ];
    Ok(Report {
        text: sections.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n"),
        json: json!({ "device": device.info().id, "devices": devices, "gpu_problem": problem, "kernels": kernels }),
    })
}

fn describe(device: &Device) -> Value {
    let info = device.info();
    json!({
        "id": info.id,
        "name": info.name,
        "memory_bytes": info.memory_bytes,
        "multiprocessors": info.multiprocessors,
        "compute_capability": info.compute_capability.map(|(major, minor)| format!("{major}.{minor}")),
    })
}

fn resources<T: Float>(device: &Device) -> Result<Vec<Value>> {
    let rows = kernels::resources::<T>(device)?.into_iter().map(|(name, used)| {
        json!({
            "name": name,
            "dtype": std::any::type_name::<T>(),
            "registers": used.registers,
            "shared_bytes": used.shared_bytes,
            "local_bytes": used.local_bytes,
            "occupancy": used.occupancy,
        })
    });
    Ok(rows.collect())
}
