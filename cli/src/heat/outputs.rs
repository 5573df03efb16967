//! The files that a run will write, and that they spare its inputs.

use std::collections::BTreeSet;

use anyhow::Result;

use super::frames::FrameNames;
use crate::args::HeatArgs;
use crate::files::{Claim, Plan};

pub fn plan(args: &HeatArgs, as_json: bool) -> Result<Plan> {
    let input = args.input.as_ref().and_then(|path| Claim::to_read("--input", path));
    let materials = [("--conductivity", &args.conductivity), ("--source", &args.source)];
    let materials = materials.map(|(flag, path)| path.as_ref().and_then(|path| Claim::to_read(flag, path)));
    let output = args.output.as_ref().map(|path| Claim::to_write("--output", path)).transpose()?;
    let png = args.png.as_ref().map(|path| Claim::to_write("--png", path)).transpose()?;
    let frames = match FrameNames::of(args)? {
        Some(names) => frames_at_risk(&names, [&input, &output, &png].into_iter().chain(&materials).flatten())?,
        None => Vec::new(),
    };
    if let Some(input) = &input {
        // `--output` may replace the input whole, which is how a run is resumed in place.
        let streamed_output = output.iter().filter(|output| output.name().is_none());
        streamed_output.chain(&png).chain(&frames).try_for_each(|claim| claim.check_spares(input))?;
    }
    for material in materials.iter().flatten() {
        output.iter().chain(&png).chain(&frames).try_for_each(|claim| claim.check_spares(material))?;
    }
    let stdout_flag = if as_json { Some("--json") } else { args.print.then_some("--print") };
    Ok(Plan { files: output.into_iter().chain(png).chain(frames).collect(), stdout_flag })
}

/// The first frame, and each that could meet another file. A run may have billions, but a frame
/// that does not exist yet can only meet a file of its own name.
fn frames_at_risk<'a>(names: &FrameNames<'_>, others: impl Iterator<Item = &'a Claim>) -> Result<Vec<Claim>> {
    let namesake = |claim: &Claim| names.step_named(claim.name()?);
    let mut steps: Vec<usize> = others.filter_map(namesake).chain(names.existing_steps()).chain([0]).collect();
    let (mut seen, mut frames) = (BTreeSet::new(), Vec::new());
    while let Some(step) = steps.pop() {
        if seen.insert(step) {
            let frame = Claim::to_write("the frame", &names.path(step))?;
            // It may be a link to a later frame.
            steps.extend(namesake(&frame));
            frames.push(frame);
        }
    }
    Ok(frames)
}
