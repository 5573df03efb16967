//! The `gridstride` program.

mod args;
mod audience;
mod bench;
mod files;
mod heat;
mod info;
mod launcher;
mod measure;
mod new;
mod npy;
mod output;
mod picture;
mod reduce;
mod study;
mod team;
mod values;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::args::{Cli, Command};
use crate::audience::Gone;
use crate::output::note;
use crate::team::Team;

fn main() -> ExitCode {
    let team = Team::join();
    let outcome = match Cli::try_parse() {
        Ok(cli) => run(cli, &team).map(|()| ExitCode::SUCCESS),
        Err(usage) => {
            if team.is_leader() {
                _ = usage.print();
            }
            Ok(ExitCode::from(usage.exit_code() as u8))
        }
    };
    outcome.unwrap_or_else(|error| {
        if error.is::<Gone>() {
            return ExitCode::SUCCESS;
        }
        // The ranks agree on every failure, so one speaks for all.
        if team.is_leader() {
            note!("gridstride: {error:#}");
        }
        ExitCode::FAILURE
    })
}

fn run(cli: Cli, team: &Team) -> Result<()> {
    team.check_can_run(matches!(cli.command, Command::Heat(_)))?;
    let device = || team.open_device(cli.device.as_deref());
    let report = match cli.command {
        Command::Heat(args) => return heat::run(&args, cli.json, team, &device()?),
        Command::Reduce(args) => reduce::run(&args, cli.json, &device()?)?,
        Command::Study(args) => study::run(&args, cli.json, &device()?)?,
        Command::Bench(args) => bench::run(&args, &device()?)?,
        Command::New(args) => new::run(&args)?,
        Command::Info => info::run(&device()?)?,
    };
    team.on_leader(|| report.print(cli.json))
}
