//! The library's MPI interface. The program's tests have more jobs.

use std::ops::Range;
use std::process::{Command, Output};

use gridstride::mpi::rsmpi::traits::Communicator;
use gridstride::mpi::{SlabSolver, agree, open_device, rsmpi};
use gridstride::{Boundary, Device, Error, ErrorKind, Field, Ptx, Result, Side, Sides, Solver, Stencil, reference};
use gridstride_std::stencil;
use gridstride_std::stencil::{Axes, Cross};

#[test]
fn an_error_that_ranks_share_keeps_its_kind() {
    let universe = rsmpi::initialize().unwrap();
    let world = universe.world();
    let (device, heat) = (open_device(&world, None).unwrap(), Stencil::heat(2, 0.2).unwrap());
    let errors = [
        SlabSolver::new(&world, &device, &heat, &[1 << 25, 1 << 25], Boundary::Fixed).unwrap_err(),
        open_device(&world, Some("tpu")).unwrap_err(),
        agree(&world, Err::<(), _>("no such file")).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Error::Rank { rank: 0, .. })));
    assert_eq!(errors.map(|error| error.kind()), [ErrorKind::OutOfMemory, ErrorKind::InvalidInput, ErrorKind::Other]);
}

#[stencil(fallback = false)]
fn driven(
    u: Axes<f64, 2, 2>,
    #[previous] before: f64,
    k: &Cross<f64>,
    #[position] at: [usize; 2],
    #[step] step: u64,
) -> f64 {
    0.3 * (u.at(0, -2) * k.south + u.at(0, 2) * k.north + u.at(1, 1)) - 0.1 * before + (at[0] as u64 * step % 7) as f64
}

#[stencil(fallback = false)]
fn driven_line(u: Axes<f64, 1, 2>, #[previous] before: f64, k: &f64, #[position] at: [usize; 1]) -> f64 {
    0.3 * (u.at(0, -2) * k + u.at(0, 1)) - 0.1 * before + (at[0] % 7) as f64
}

/// It starts itself again as each rank.
#[test]
fn ranks_share_any_problem_and_get_the_same_bits() -> Result<()> {
    if std::env::var_os("OMPI_COMM_WORLD_RANK").is_some() {
        let universe = rsmpi::initialize().unwrap();
        let world = universe.world();
        let silent = agree(&world, if world.rank() == 1 { Err("") } else { Ok(()) });
        assert_eq!(silent.unwrap_err().to_string(), "rank 1: ");
        return compare_with_one_device(&world).and_then(|()| compare_lines(&world));
    }
    // On the CPU, the way for device pointers works with any library. Neighbours need not want the same way.
    for ways in [["", "", ""], ["host", "host", "host"], ["device", "shared", "shared"]] {
        let output = run_job("ranks_share_any_problem", ways);
        let passed = String::from_utf8_lossy(&output.stdout).matches("1 passed").count();
        assert!(output.status.success() && passed == 3, "{ways:?}: {output:?}");
    }
    let refused = run_job("ranks_share_any_problem", ["", "pigeon", ""]);
    assert!(!refused.status.success() && format!("{refused:?}").contains("GRIDSTRIDE_HALOS is `pigeon`"));
    Ok(())
}

#[test]
fn ranks_share_the_end_of_one_that_panics() {
    if std::env::var_os("OMPI_COMM_WORLD_RANK").is_some() {
        let universe = rsmpi::initialize().unwrap();
        let (world, heat) = (universe.world(), Stencil::heat(2, 0.2).unwrap());
        let mut plate = SlabSolver::new(&world, &Device::cpu(), &heat, &[9, 9], Boundary::Fixed).unwrap();
        assert_ne!(world.rank(), 1);
        return plate.step(1).unwrap();
    }
    let output = run_job("ranks_share_the_end", [""; 3]);
    assert_eq!(output.status.code(), Some(101), "{output:?}");
}

fn run_job(test: &str, ways: [&str; 3]) -> Output {
    // The other test's MPI job shows in this process's environment.
    let mut job = Command::new("timeout");
    job.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH"));
    job.args("100 mpirun --allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1".split(' '));
    job.args(["--mca", "mpi_yield_when_idle", "1"]).env("HOME", std::env::temp_dir());
    for (rank, way) in ways.into_iter().enumerate() {
        job.args((rank > 0).then_some(":")).args(["-n", "1", "env", &format!("GRIDSTRIDE_HALOS={way}")]);
        job.arg(std::env::current_exe().unwrap()).arg(test);
    }
    job.output().unwrap()
}

fn compare_with_one_device(world: &impl Communicator) -> Result<()> {
    let (device, shape) = (Device::cpu(), [50, 37]);
    let random = |seed, rows: Range<usize>| {
        (rows.start * 37..rows.end * 37).map(|i| reference::random(seed, i)).collect::<Vec<f64>>()
    };
    let material = Field::new(&shape, random(1, 0..50))?;
    let stencils = |dt| -> Result<_> {
        let wave = Stencil::wave(8, &material, dt, &[1.0, 2.0])?;
        Ok([wave, Stencil::custom(Ptx::CPU_ONLY, driven(), (&material,)).with_spacing(dt, &[1.0; 2])?])
    };
    let mixed = Sides { north: Side::FixedAt(2.0), west: Side::Flux(1.0), ..Sides::all(Side::Mirrored) };
    let ring = Sides { north: Side::Periodic, south: Side::Periodic, ..mixed };
    let probes = [[49, 3], [0, 0], [17, 36], [16, 5]];
    // The wave's tile of f64 has room for the halo of two steps.
    for ((first, second), depth) in stencils(0.2)?.iter().zip(&stencils(0.3)?).zip([2, 3]) {
        for (sides, fused) in [(mixed, 1), (mixed, depth), (ring, 1), (ring, depth)] {
            let (mut whole, mut samples) = (Solver::with_sides(&device, first, &shape, sides)?, device.zeros(8)?);
            whole
                .write_all(&random(2, 0..50))
                .and_then(|()| whole.write_previous(&[0..50, 0..37], &random(3, 0..50)))?;
            whole.set_step_number(5).and_then(|()| whole.step(10)).and_then(|()| whole.set_stencil(second))?;
            whole.step_sampling(9, 4, &probes, &mut samples)?;

            let mut split = SlabSolver::with_sides(world, &device, first, &shape, sides)?;
            let own = [split.slab(), 0..37];
            split.set_fused_steps(fused)?;
            assert_eq!(split.fused_steps(), fused);
            split
                .write(&own, &random(2, split.slab()))
                .and_then(|()| split.write_previous(&own, &random(3, split.slab())))?;
            split.set_step_number(5).and_then(|()| split.step(10)).and_then(|()| split.set_stencil(second))?;
            assert_eq!(split.step_sampling(9, 4, &probes)?, device.download(&samples)?);
            assert_eq!(split.step_until(1e-9, 7)?, whole.step_until(1e-9, 7)?);
            assert!(split.read(&own)? == whole.read(&own)? && split.read_previous(&own)? == whole.read_previous(&own)?);
        }
    }
    let thin = SlabSolver::new(
        world,
        &device,
        &Stencil::wave(8, &Field::uniform(1.0), 0.1, &[1.0; 2])?,
        &[11, 9],
        Boundary::Fixed,
    );
    assert!(thin.unwrap_err().to_string().contains("each needs 4 slices"));
    Ok(())
}

fn compare_lines(world: &impl Communicator) -> Result<()> {
    let random = |seed, cells: Range<usize>| cells.map(|i| reference::random(seed, i)).collect::<Vec<f64>>();
    let (material, probes) = (Field::new(&[100], random(1, 0..100))?, [[99], [33], [34]]);
    let mixed = Sides { west: Side::FixedAt(2.0), ..Sides::all(Side::Flux(1.0)) };
    let (rule, filter) = (Stencil::custom(Ptx::CPU_ONLY, driven_line(), (&material,)), Stencil::filter(&[0.07; 13])?);
    let (conduction, ring) = (Stencil::conduction(&material, &material, 0.2, &[1.0])?, Boundary::Periodic.into());
    let cases =
        [(&rule, mixed), (&rule, ring), (&conduction, mixed), (&filter, ring), (&filter, Boundary::Fixed.into())];
    for device in [Device::cpu(), Device::open("cpu:grid")?] {
        for ((stencil, sides), fused) in cases.into_iter().flat_map(|case| [(case, 1), (case, 3)]) {
            let (mut whole, mut samples) = (Solver::with_sides(&device, stencil, &[100], sides)?, device.zeros(6)?);
            whole.write_all(&random(2, 0..100)).and_then(|()| whole.step_sampling(11, 5, &probes, &mut samples))?;

            let mut split = SlabSolver::with_sides(world, &device, stencil, &[100], sides)?;
            let own = [split.slab()];
            split.set_fused_steps(fused).and_then(|()| split.write(&own, &random(2, split.slab())))?;
            assert_eq!(split.step_sampling(11, 5, &probes)?, device.download(&samples)?);
            assert_eq!(split.step_until(1e-9, 7)?, whole.step_until(1e-9, 7)?);
            assert_eq!((split.read(&own)?, split.stats()?.argmax()), (whole.read(&own)?, whole.stats()?.argmax()));
        }
    }
    let mut narrow = SlabSolver::with_sides(world, &Device::cpu(), &Stencil::filter(&[0.3; 3])?, &[100], ring)?;
    assert!(narrow.set_stencil(&filter).unwrap_err().to_string().contains("a radius of 1"));
    Ok(())
}
