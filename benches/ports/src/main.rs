//! Times the ported kernels, and prints them beside their originals. It reads what ports.cu prints from its input.

use gridstride::{Device, Float, Launch, Ptx, Result};
use ports_kernels::terms::{double, single};
use ports_kernels::{Port, programs};

/// The default build, and the one with `fast_math`.
static BUILDS: [Ptx; 2] = [
    gridstride::include_ptx!("ports_kernels"),
    // SAFETY: build.rs compiled it from the same crate.
    unsafe { Ptx::new(include_str!(concat!(env!("OUT_DIR"), "/fast.ptx"))) },
];

// As in ports.cu.
const BATCHES: usize = 9;
const CALLS: usize = 3;

/// One line of the input.
struct Original {
    microseconds: f64,
    checksum: f64,
    len: usize,
    n: u32,
    launch: Launch,
}

impl Original {
    fn find(label: &str, lines: &str) -> Self {
        let line = lines.lines().find_map(|line| line.strip_prefix(label));
        let words = line.unwrap_or_else(|| panic!("the input has no line for {label}")).split(' ');
        let numbers: Vec<f64> = words.map(|word| word.parse().expect("ports.cu prints numbers")).collect();
        let [len, n, grid_x, grid_y, block_x, block_y] = std::array::from_fn(|i| numbers[2 + i] as u32);
        let launch = Launch::new([grid_x, grid_y], [block_x, block_y]);
        Self { microseconds: numbers[0], checksum: numbers[1], len: len as usize, n, launch }
    }
}

/// Prints the original's time, and gives each build's speed beside it, once their checksums are found to agree.
fn measure<T: Float>(device: &Device, (name, kernel): &Port<T>, originals: &str) -> Result<Vec<f64>> {
    let label = format!("{name} {} ", std::any::type_name::<T>());
    let Original { microseconds, checksum, len, n, launch } = Original::find(&label, originals);
    let x: Vec<T> = (0..len).map(|i| T::from_f64((i * 7919 % 1000 + 10) as f64 / 2048.0)).collect();
    let picks: Vec<u32> = (0..len).map(|i| ((i * i).wrapping_mul(7919) % 16_777_213 % len) as u32).collect();
    let (x, picks) = (device.upload(&x)?, device.upload(&picks)?);
    print!(" {microseconds:.0} |");
    let speed = |(build, ptx): (usize, &Ptx)| {
        let (kernel, mut y) = (device.load(*ptx, kernel())?, device.zeros(len)?);
        // SAFETY: the arrays and the launch are the original's.
        let call = |y: &mut _| unsafe { kernel.launch(launch, (&x, &picks, y, n)) };
        call(&mut y)?;
        let weighted = device.download(&y)?.into_iter().enumerate().map(|(i, y)| y.into() * (i % 7 + 1) as f64);
        // A sum of sines may nearly cancel, so the error is judged against the sizes of its parts.
        let (found, scale) = weighted.fold((0.0, 0.0), |(sum, scale), y| (sum + y, scale + y.abs()));
        let mut allowed = scale * if size_of::<T>() == 4 { 2e-5 } else { 1e-11 };
        // With no approximation and no branch on a rounded value, it must be closer. The weights' mean is 4.
        if build == 0 && single::ALL.iter().any(|term| term.0 == *name) {
            allowed = allowed.min(1e-6 * checksum.abs().max(4.0 * len as f64 * f64::from(n)));
        }
        assert!((found - checksum).abs() <= allowed, "{label}sums to {found}, and the original to {checksum}");

        let batch = |_| device.time(|| (0..CALLS).try_for_each(|_| call(&mut y)));
        let mut times = (0..BATCHES).map(batch).collect::<Result<Vec<_>>>()?;
        times.sort();
        let speed = microseconds / (times[BATCHES / 2].as_secs_f64() * 1e6 / CALLS as f64);
        print!(" {speed:.2}× |");
        Ok(speed)
    };
    BUILDS.iter().enumerate().map(speed).collect()
}

/// Prints a row for each name, and one of geometric means. `speeds` prints and gives a row's figures for each type.
fn table(heading: &str, names: &[&str], speeds: impl Fn(usize) -> Result<Vec<Vec<f64>>>) -> Result<()> {
    println!("{heading}\n|---|{}", "--:|".repeat(heading.matches('|').count() - 2));
    let mut rows = Vec::new();
    for (row, name) in names.iter().enumerate() {
        print!("| `{name}` |");
        rows.push(speeds(row)?);
        println!();
    }
    print!("| Geometric mean |");
    for kind in 0..rows[0].len() {
        print!(" |");
        for build in 0..BUILDS.len() {
            print!(" {:.2}× |", rows.iter().map(|row| row[kind][build].powf(1.0 / rows.len() as f64)).product::<f64>());
        }
    }
    println!("\n");
    Ok(())
}

fn main() -> Result<()> {
    let device = &Device::auto()?;
    let originals = &std::io::read_to_string(std::io::stdin()).expect("the input is text");
    let names = |ports: &[Port<f32>]| Vec::from_iter(ports.iter().map(|port| port.0));
    table("| Kernel | nvcc's µs | Our speed | With `fast_math` |", &names(programs::ALL), |row| {
        Ok(vec![measure(device, &programs::ALL[row], originals)?])
    })?;
    let heading = "| Term | f32: nvcc's µs | Our speed | `fast_math` | f64: nvcc's µs | Our speed | `fast_math` |";
    table(heading, &names(single::ALL), |row| {
        Ok(vec![measure(device, &single::ALL[row], originals)?, measure(device, &double::ALL[row], originals)?])
    })
}
