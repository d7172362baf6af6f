//! Scores picture quality on a folder of PNG files: `cargo bench --bench quality -- FOLDER`.

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use denoise_image::{
    Border, Channels, Engine, Image, Options, Prior, Psf, Rule, SampleType, Shape, add_blur,
    add_noise, io, mean_squared_error, name_of,
};
use std::path::{Path, PathBuf};

/// Clean images get synthetic noise. If the folder holds pairs NAME.noisy.EXT and NAME.clean.EXT,
/// those are scored instead.
#[derive(Parser)]
struct Args {
    folder: PathBuf,
    /// Levels of synthetic noise
    #[arg(long, value_delimiter = ',', default_value = "15,25,50")]
    sigma: Vec<f64>,
    /// Blur the scenes, cut a frame from each, and deblur: a PSF file or a shape such as box:15
    #[arg(long)]
    psf: Option<String>,
    /// Also score every other prior, and the rules that judge the path of solutions
    #[arg(long)]
    all: bool,
    /// Score only the best α, the default, the network, dct and TV
    #[arg(long)]
    brief: bool,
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
    let psf = args
        .psf
        .as_deref()
        .map(|psf| psf.parse().or_else(|_| Psf::from_image(&io::read(psf)?.0, 1)));
    let psf = psf.transpose()?;
    ensure!(!files.is_empty(), "{} holds no PNG files", args.folder.display());

    let pairs: Vec<_> = files.iter().filter_map(|file| real_case(file)).collect::<Result<_>>()?;
    if !pairs.is_empty() {
        println!("\n{} images with real noise", pairs.len());
        return score(&mut engine, &pairs, None, psf.as_ref(), &args);
    }
    for &sigma in &args.sigma {
        let case = |(file, index): (&PathBuf, u64)| {
            synthetic_case(file, psf.as_ref(), sigma, args.seed * 1000 + index, args.clip)
        };
        let cases: Vec<_> = files.iter().zip(0..).map(case).collect::<Result<_>>()?;
        println!("\n{} images at σ = {sigma}", cases.len());
        score(&mut engine, &cases, Some(sigma), psf.as_ref(), &args)?;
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
    let (stem, extension) = file.to_str()?.rsplit_once(".clean.")?;
    let noisy = PathBuf::from(format!("{stem}.noisy.{extension}"));
    noisy.exists().then(|| Ok(Case { noisy: io::read(noisy)?.0, ..load(file)? }))
}

fn synthetic_case(
    file: &Path,
    psf: Option<&Psf>,
    sigma: f64,
    seed: u64,
    clip: bool,
) -> Result<Case> {
    let mut case = load(file)?;
    if !clip {
        case.clean = Image::from_values(case.clean.shape(), SampleType::F32, case.clean.values())?;
    }
    let mut blurred = case.clean.clone();
    if let Some(psf) = psf {
        blurred = inside(&add_blur(&case.clean, psf, Border::Unknown), psf)?;
        case.clean = inside(&case.clean, psf)?;
    }
    let noisy = add_noise(&blurred, sigma, seed)?;
    case.noisy = Image::from_values(noisy.shape(), case.clean.sample_type(), noisy.values())?;
    Ok(case)
}

/// The part of a scene whose blur draws on nothing beyond the scene's edge.
fn inside(scene: &Image, psf: &Psf) -> Result<Image> {
    let (Shape { width, height, layout, .. }, [across, down]) = (scene.shape(), psf.size());
    ensure!(width > across && height > down, "the PSF is larger than a scene");
    let is_inside = |pixel: usize| {
        (across / 2..width - across / 2).contains(&(pixel % width))
            && (down / 2..height - down / 2).contains(&(pixel / width))
    };
    let values =
        scene.values().enumerate().filter(|(index, _)| is_inside(index / layout.channels()));
    let shape = Shape::new(width + 1 - across, height + 1 - down, layout);
    Ok(Image::from_values(shape, scene.sample_type(), values.map(|(_, value)| value))?)
}

/// The first method is the yardstick.
fn methods<'a>(sigma: Option<f64>, is_colour: bool, args: &Args) -> Vec<(String, Options<'a>)> {
    let tv = Options::default().prior(Prior::Tv);
    let best = tv.clone().rule(Rule::Oracle).sigma(sigma);
    let mut methods =
        vec![("TV, best α".into(), best.clone()), ("no options".into(), Options::default())];
    methods.push(("network".into(), Options::default().prior(Prior::Network)));
    methods.push(("dct".into(), Options::default().prior(Prior::Dct)));
    methods.push(("tv".into(), tv.clone()));
    if is_colour && !args.brief {
        methods.push(("R, G, B apart, best α".into(), best.channels(Channels::Independent)));
    }
    let usual = [Rule::Upre, Rule::Gcv, Rule::Edf, Rule::Discrepancy, Rule::Chi2];
    let rules = if args.all { Rule::value_variants() } else { &usual };
    for &rule in
        rules.iter().filter(|&&rule| sigma.is_some() && rule != Rule::Oracle && !args.brief)
    {
        methods.push((format!("{}, σ given", name_of(rule)), tv.clone().rule(rule).sigma(sigma)));
    }
    let others = Prior::value_variants()
        .iter()
        .filter(|p| args.all && ![Prior::Auto, Prior::Network, Prior::Tv, Prior::Dct].contains(p));
    methods.extend(others.map(|&prior| (name_of(prior), Options::default().prior(prior))));
    methods
}

fn score(
    engine: &mut Engine,
    cases: &[Case],
    sigma: Option<f64>,
    psf: Option<&Psf>,
    args: &Args,
) -> Result<()> {
    let is_colour = cases.iter().any(|case| case.clean.shape().layout.colours() == 3);
    let mut rows = Vec::new();
    for (name, options) in methods(sigma, is_colour, args) {
        let options = options.psf(psf);
        if options.check().is_err() {
            continue;
        }
        let psnr = |case: &Case| {
            case.psnr(&engine.restore(&case.noisy, &options.clone().reference(&case.clean))?.image)
        };
        rows.push((name, cases.iter().map(psnr).collect::<Result<Vec<_>>>()?));
    }
    rows.push((
        "input".into(),
        cases.iter().map(|case| case.psnr(&case.noisy)).collect::<Result<_>>()?,
    ));

    println!("{:26} {:>8} {:>10} {:>11}", "", "PSNR", "mean loss", "worst loss");
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    for (name, psnrs) in &rows {
        let losses: Vec<_> = rows[0].1.iter().zip(psnrs).map(|(best, psnr)| best - psnr).collect();
        let worst = losses.iter().copied().fold(f64::MIN, f64::max);
        println!("{name:26} {:8.2} {:10.3} {worst:11.3}", mean(psnrs), mean(&losses));
    }
    for (index, case) in cases.iter().enumerate().filter(|_| args.each) {
        let psnrs: String = rows.iter().map(|row| format!(" {:6.2}", row.1[index])).collect();
        println!("{:26}{psnrs}", case.name);
    }
    Ok(())
}
