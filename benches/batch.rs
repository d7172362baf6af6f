//! Times the command on a folder of mixed files, against the limit that its stages set, and
//! watches its memory. It reads `/proc`, so it needs Linux.
//!
//!     cargo bench --bench batch -- [FILES] [FOLDER]

use anyhow::{Context, Result, ensure};
use denoise_image::io::{self, Saving, Stack};
use denoise_image::{Engine, Image, Layout, Options, Prior, SampleType, Shape, add_noise};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// The unit of the times in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;
/// Files that are held at once while each stage is timed by itself.
const CHUNK: usize = 500;
const KINDS: [(&str, Layout, SampleType); 6] = [
    ("png", Layout::Grey, SampleType::U8),
    ("jpg", Layout::Rgb, SampleType::U8),
    ("tif", Layout::Grey, SampleType::U16),
    ("fits", Layout::Grey, SampleType::F32),
    ("png", Layout::Rgb, SampleType::U8),
    ("npy", Layout::Grey, SampleType::I16),
];

/// Wall time, and the CPU time of this process and of the children that it has waited for.
struct Clock(Instant, f64);

impl Clock {
    fn start() -> Result<Self> {
        let stat = std::fs::read_to_string("/proc/self/stat")?;
        let fields = stat.rsplit(')').next().context("no fields")?.split_whitespace();
        let ticks: f64 = fields.skip(11).take(4).map(str::parse::<f64>).sum::<Result<_, _>>()?;
        Ok(Self(Instant::now(), ticks / TICKS_PER_SECOND))
    }

    /// Adds the wall and CPU seconds since the last call to `total`.
    fn lap(&mut self, total: &mut [f64; 2]) -> Result<()> {
        let last = std::mem::replace(self, Self::start()?);
        *total = [total[0] + (self.0 - last.0).as_secs_f64(), total[1] + self.1 - last.1];
        Ok(())
    }
}

/// Crops of 32 to 160 pixels on a side, and one in 50 of 512×384.
fn make_files(folder: &Path, count: usize) -> Result<Vec<PathBuf>> {
    let scene = io::read(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/astronaut.png"))?.0;
    let (whole, values): (_, Vec<_>) = (scene.shape(), scene.values().collect());
    let make = |index: usize| {
        let (extension, layout, sample_type) = KINDS[index % KINDS.len()];
        let small = (32 + index * 37 % 129, 32 + index * 53 % 129);
        let (width, height) = if index % 50 == 49 { (512, 384) } else { small };
        let samples = (0..width * height * layout.channels()).map(|at| {
            let (pixel, channel) = (at / layout.channels(), at % layout.channels());
            let (x, y) = (pixel % width + 7 * index, pixel / width + 11 * index);
            values[3 * (y % whole.height * whole.width + x % whole.width) + channel]
        });
        let clean = Image::from_values(Shape::new(width, height, layout), sample_type, samples)?;
        std::fs::create_dir_all(folder.join(format!("{:03}", index / 100)))?;
        let path = folder.join(format!("{:03}/{index:06}.{extension}", index / 100));
        io::write(&path, &add_noise(&clean, 15.0, index as u64)?, &Default::default())?;
        Ok(path)
    };
    (0..count).map(make).collect()
}

/// Wall and CPU seconds of reading, solving and writing, one after the other.
fn time_stages(files: &[PathBuf], out: &Path) -> Result<[[f64; 2]; 3]> {
    std::fs::create_dir_all(out)?;
    let (mut engine, options) = (Engine::new()?, Options::default().prior(Prior::Tv));
    let (mut totals, mut clock) = ([[0.0; 2]; 3], Clock::start()?);
    for files in files.chunks(CHUNK) {
        let mut stacks = files.iter().map(Stack::read).collect::<Result<Vec<_>, _>>()?;
        clock.lap(&mut totals[0])?;
        for plane in stacks.iter_mut().flat_map(|stack| &mut stack.planes) {
            plane.image = engine.restore(&plane.image, &options)?.image;
        }
        clock.lap(&mut totals[1])?;
        for (stack, file) in stacks.iter().zip(files) {
            stack.write(out.join(file.file_name().context("no name")?), &Saving::default())?;
        }
        clock.lap(&mut totals[2])?;
    }
    Ok(totals)
}

/// Wall and CPU seconds, and the peak of resident memory so far, in MiB, in each tenth of the run.
fn time_command(folder: &Path, count: usize, jobs: &[&str]) -> Result<([f64; 2], Vec<usize>)> {
    let (mut total, mut clock, mut peaks) = ([0.0; 2], Clock::start()?, Vec::new());
    let mut command = Command::new(env!("CARGO_BIN_EXE_denoise-image"));
    command.args("raw -o out --prior tv --force --quiet --json".split(' ')).args(jobs);
    let mut child =
        command.current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let lines = BufReader::new(child.stdout.take().context("no stdout")?).lines();
    for _ in lines.skip(count / 11).step_by((count / 10).max(1)) {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id()))?;
        let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
        peaks.extend(peak.and_then(|kib| kib.parse::<usize>().ok()).map(|kib| kib >> 10));
    }
    ensure!(child.wait()?.success(), "the command failed");
    clock.lap(&mut total)?;
    Ok((total, peaks))
}

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1).filter(|arg| arg != "--bench");
    let count = args.next().map_or(Ok(2000), |text| text.parse())?;
    let temporary = tempfile::tempdir()?;
    let folder = args.next().map_or(temporary.path().into(), PathBuf::from);
    let files = make_files(&folder.join("raw"), count)?;
    let cores = std::thread::available_parallelism()?.get();
    println!("{count} files on {}, {cores} cores", Engine::new()?.adapter().name);

    // Fills the driver's cache of shaders.
    time_stages(&files[..count.min(100)], &folder.join("stages"))?;
    let stages = time_stages(&files, &folder.join("stages"))?;
    for (name, [wall, cpu]) in ["read", "solve", "write"].iter().zip(stages) {
        println!("{name:>8} alone: {wall:6.2} s, CPU {cpu:6.2} s");
    }
    let limit = stages.iter().map(|stage| stage[1]).sum::<f64>() / cores as f64;
    println!("summed CPU time over the cores: {limit:.2} s");
    for jobs in [&[][..], &["--jobs", "1"]] {
        let ([wall, cpu], peaks) = time_command(&folder, count, jobs)?;
        let (name, ratio) = (format!("command {}", jobs.join(" ")), wall / limit);
        println!("{name:16}: {wall:6.2} s ({ratio:.2} × that), CPU {cpu:6.2} s, MiB {peaks:?}");
    }
    Ok(())
}
