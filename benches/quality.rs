//! Scores picture quality on a folder of PNG files: `cargo bench --bench quality -- FOLDER`.

use anyhow::{Result, ensure};
use clap::Parser;
use denoise_image::{
    Channels, Engine, Image, Options, Prior, Rule, SampleType, add_noise, io, mean_squared_error,
};
use std::path::{Path, PathBuf};

/// Clean images get synthetic noise. If the folder holds pairs NAME.noisy.png and NAME.clean.png,
/// those are scored instead.
#[derive(Parser)]
struct Args {
    folder: PathBuf,
    /// Levels of synthetic noise
    #[arg(long, value_delimiter = ',', default_value = "15,25,50")]
    sigma: Vec<f64>,
    /// Round and clip the noisy images to the files' sample type
    #[arg(long)]
    clip: bool,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print each image's PSNR too
    #[arg(long)]
    each: bool,
    #[arg(long)]
    adapter: Option<String>,
    /// Passed by Cargo
    #[arg(long, hide = true)]
    bench: bool,
}

struct Case {
    name: String,
    clean: Image,
    noisy: Image,
    peak: f64,
}

impl Case {
    fn psnr(&self, image: &Image) -> Result<f64> {
        Ok(10.0 * (self.peak.powi(2) / mean_squared_error(&self.clean, image)?).log10())
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut engine = args.adapter.as_deref().map_or_else(Engine::new, Engine::with_adapter)?;
    println!("Adapter: {}", engine.adapter().name);

    let entries = std::fs::read_dir(&args.folder)?.map(|entry| Ok(entry?.path()));
    let mut files: Vec<PathBuf> = entries.collect::<Result<_>>()?;
    files.retain(|file| io::is_writable(file));
    files.sort();
    ensure!(!files.is_empty(), "{} holds no PNG files", args.folder.display());

    let pairs: Vec<_> = files.iter().filter_map(|file| real_case(file)).collect::<Result<_>>()?;
    if !pairs.is_empty() {
        println!("\n{} images with real noise", pairs.len());
        return score(&mut engine, &pairs, None, args.each);
    }
    for &sigma in &args.sigma {
        let case = |(file, index): (&PathBuf, u64)| {
            synthetic_case(file, sigma, args.seed * 1000 + index, args.clip)
        };
        let cases: Vec<_> = files.iter().zip(0..).map(case).collect::<Result<_>>()?;
        println!("\n{} images at σ = {sigma}", cases.len());
        score(&mut engine, &cases, Some(sigma), args.each)?;
    }
    Ok(())
}

fn load(file: &Path) -> Result<Case> {
    let (clean, _) = io::read(file)?;
    let name = file.file_stem().unwrap_or_default().to_string_lossy().into();
    let peak = clean.sample_type().max_value().unwrap_or(1.0);
    Ok(Case { name, noisy: clean.clone(), clean, peak })
}

fn real_case(file: &Path) -> Option<Result<Case>> {
    let stem = file.to_str()?.strip_suffix(".clean.png")?;
    let noisy = PathBuf::from(format!("{stem}.noisy.png"));
    noisy.exists().then(|| Ok(Case { noisy: io::read(noisy)?.0, ..load(file)? }))
}

fn synthetic_case(file: &Path, sigma: f64, seed: u64, clip: bool) -> Result<Case> {
    let mut case = load(file)?;
    if !clip {
        case.clean = Image::from_values(case.clean.shape(), SampleType::F32, case.clean.values())?;
    }
    case.noisy = add_noise(&case.clean, sigma, seed)?;
    Ok(case)
}

/// The first method is the yardstick.
fn methods<'a>(sigma: Option<f64>, is_colour: bool) -> Vec<(&'static str, Options<'a>)> {
    let tv = Options::default().prior(Prior::Tv);
    let given = |rule| tv.clone().rule(rule).sigma(sigma);
    let mut methods = vec![("TV, best α", given(Rule::Oracle)), ("no options", Options::default())];
    if sigma.is_some() {
        methods.extend([
            ("upre, σ given", given(Rule::Upre)),
            ("gcv", tv.clone().rule(Rule::Gcv)),
            ("edf, σ given", given(Rule::Edf)),
            ("discrepancy, σ given", given(Rule::Discrepancy)),
            ("chi2, σ given", given(Rule::Chi2)),
            ("tv-aniso, upre, σ given", given(Rule::Upre).prior(Prior::TvAniso)),
        ]);
    }
    if is_colour {
        methods
            .push(("R, G, B apart, best α", given(Rule::Oracle).channels(Channels::Independent)));
    }
    methods
}

fn score(engine: &mut Engine, cases: &[Case], sigma: Option<f64>, each: bool) -> Result<()> {
    let is_colour = cases.iter().any(|case| case.clean.shape().layout.colours() == 3);
    let mut rows = Vec::new();
    for (name, options) in methods(sigma, is_colour) {
        let psnr = |case: &Case| {
            case.psnr(&engine.restore(&case.noisy, &options.clone().reference(&case.clean))?.image)
        };
        rows.push((name, cases.iter().map(psnr).collect::<Result<Vec<_>>>()?));
    }
    rows.push(("input", cases.iter().map(|case| case.psnr(&case.noisy)).collect::<Result<_>>()?));

    println!("{:26} {:>8} {:>10} {:>11}", "", "PSNR", "mean loss", "worst loss");
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    for (name, psnrs) in &rows {
        let losses: Vec<_> = rows[0].1.iter().zip(psnrs).map(|(best, psnr)| best - psnr).collect();
        let worst = losses.iter().copied().fold(f64::MIN, f64::max);
        println!("{name:26} {:8.2} {:10.3} {worst:11.3}", mean(psnrs), mean(&losses));
    }
    for (index, case) in cases.iter().enumerate().filter(|_| each) {
        let psnrs: String = rows.iter().map(|row| format!(" {:6.2}", row.1[index])).collect();
        println!("{:26}{psnrs}", case.name);
    }
    Ok(())
}
