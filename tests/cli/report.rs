//! The HTML report.

use crate::build::{Page, npy_file, tiff_file};
use crate::folder::Folder;
use crate::support::{asset, draw, sampler};
use base64::prelude::{BASE64_STANDARD, Engine};
use denoise_image::{Image, Layout, SampleType, add_noise};
use serde_json::Value;

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

fn values<'a>(html: &'a str, attribute: &str) -> Vec<&'a str> {
    let start = format!(" {attribute}=\"");
    html.split(&start).skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
}

/// Fails if the page loads one from elsewhere.
fn pictures(folder: &Folder, html: &str) -> Vec<Image> {
    let decode = |address: &str| {
        let data = address.strip_prefix("data:image/png;base64,").unwrap();
        folder.write("picture.png", BASE64_STANDARD.decode(data).unwrap());
        folder.image("picture.png")
    };
    values(html, "src").into_iter().map(decode).collect()
}

/// Those under the pictures of the strip.
fn options(html: &str) -> Vec<&str> {
    html.split("<figcaption><code>").skip(1).map(|rest| rest.split('<').next().unwrap()).collect()
}

fn methods(html: &str) -> &str {
    html.split("class=\"methods\"").nth(1).unwrap().split("<script>").next().unwrap()
}

/// The samples of each picture of the first section in `html`, decoded as the page's script does.
fn samples(folder: &Folder, html: &str) -> Vec<Vec<f64>> {
    let section = html.split("</section>").next().unwrap();
    let tone = values(section, "data-tone")[0].replace("&quot;", "\"");
    let coding = &serde_json::from_str::<Value>(&tone).unwrap()["coding"];
    let [origin, unit, first, last] = ["/origin", "/unit", "/ends/0", "/ends/1"]
        .map(|key| coding.pointer(key).unwrap().as_f64().unwrap());
    let decode = |rest: &str| {
        let tag = rest.split('>').next().unwrap();
        let fine = BASE64_STANDARD.decode(values(tag, "data-fine")[0]).unwrap();
        let fine = fine.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        let coarse = pictures(folder, tag).remove(0);
        let codes = coarse.values().zip(fine).map(|(coarse, fine)| 16.0 * coarse + f64::from(fine));
        codes.map(|code| origin + unit * (first + code / 4095.0 * (last - first)).sinh()).collect()
    };
    section.split("<img class=\"toned\"").skip(1).map(decode).collect()
}

#[test]
fn a_page_holds_the_exact_pixels_the_strip_and_the_curves() {
    let folder = Folder::new();
    folder.succeed("noisy.png -o plain.png --prior tv");
    folder.succeed("noisy.png -o out.png --prior tv --report page.html");
    assert!(folder.read("plain.png") == folder.read("out.png"));
    let html = text(&folder, "page.html");
    let [after, before, removed, _, strip @ ..] = &pictures(&folder, &html)[..] else { panic!() };
    assert!(*after == folder.image("out.png") && *before == folder.image("noisy.png"));
    let changes = before.values().zip(after.values()).map(|(y, x)| y - x);
    assert!(changes.zip(removed.values()).all(|(change, shown)| change * (shown - 127.5) >= 0.0));

    let roughness = |image: &Image| -> f64 {
        image.values().zip(image.values().skip(1)).map(|(a, b)| (a - b).abs()).sum()
    };
    assert!(strip.len() == 5 && strip[2] == *after);
    assert!(strip.is_sorted_by(|a, b| roughness(a) > roughness(b)));
    assert_eq!(options(&html)[3], "--strength 2");
    folder.succeed("noisy.png -o stronger.png --prior tv --strength 2");
    assert!(strip[3] == folder.image("stronger.png"));
    let version = format!("denoised with denoise-image {}.", env!("CARGO_PKG_VERSION"));
    for words in [&version, "was estimated", "total variation (Rudin et al. 1992)", "(Stein 1981; "]
    {
        assert!(methods(&html).contains(words), "{words}");
    }
    assert!(methods(&html).matches("<li>").count() == 3 && !methods(&html).contains("U-Net"));
    for rule in ["<b>upre</b>, used", "<b>gcv<", "<b>chi2<", "<b>discrepancy<", "<b>l-curve<"] {
        assert!(html.contains(rule), "{rule}");
    }
    assert!(values(&html, "href").is_empty() && html.contains("type=\"range\""));
    folder.fail("noisy.png -o other.png --report page.html", 1, "page.html exists");
}

#[test]
fn the_index_puts_failed_and_doubtful_files_first_and_text_stays_text() {
    let folder = Folder::with_series(1);
    let hostile = "<img src=x onerror='go()'>{script}";
    let name = if cfg!(unix) { hostile } else { "odd" };
    let flat = Page::new([8, 8], 8, &[9; 64]).described(&format!("</q>{hostile}"));
    folder.write(&format!("raw/y{name}.tif"), tiff_file([flat]));
    folder.write(&format!("raw/z{name}.png"), "text");
    assert_eq!(folder.run("raw -o out --prior tv --report out/a#1.html").status, 1);

    let index = text(&folder, "out/a#1.html");
    assert_eq!(values(&index, "class")[1..], ["failed", "doubtful", "ok"]);
    let links = values(&index, "href");
    let page = text(&folder, &format!("out/a#1{}", links[0].strip_prefix("a%231").unwrap()));
    assert!(links.len() == 2 && page.contains("no-noise") && page.contains("&lt;/q&gt;&lt;img"));
    assert!(![&index, &page].iter().any(|html| html.contains("<img src=x")));

    folder.run("raw -o out --prior tv --report out/a#1.html --skip-existing");
    assert_eq!(values(&text(&folder, "out/a#1.html"), "href").len(), 2);
}

#[test]
fn any_file_that_can_be_restored_can_be_reported() {
    let folder = Folder::new();
    let value =
        |x, y, c| if (x, y) == (2, 2) { f64::NAN } else { ((x * 37 + y * 91 + c * 5) % 23) as f64 };
    for (size, layout, sample_type, args) in [
        ((1, 1), Layout::Grey, SampleType::U16, "--prior tv"),
        ((1, 300), Layout::Rgb, SampleType::I16, "--alpha 0"),
        ((20, 17), Layout::Rgba, SampleType::F32, "--alpha 2"),
        ((24, 24), Layout::Grey, SampleType::F64, "--psf box:3 --prior smooth --sigma 6"),
    ] {
        folder.save("in.tif", &draw(size, layout, sample_type, value));
        folder.succeed(&format!("in.tif --force --report page.html {args}"));
        let html = text(&folder, "page.html");
        let shape = pictures(&folder, &html)[0].shape();
        assert!(
            (shape.width, shape.height) == size && !html.contains(">NaN") && !html.contains(" NaN")
        );
    }
}

#[test]
fn what_is_under_zero_alpha_shows_in_no_picture() {
    let folder = Folder::new();
    let noisy = folder.image("noisy.png");
    let at = crate::support::sampler(&noisy);
    let value = |x, y, c| if c == 1 { 255.0 * f64::from(x >= 30) } else { at(x, y, 0) };
    folder.save("in.png", &draw((60, 48), Layout::GreyAlpha, SampleType::U8, value));
    folder.succeed("in.png noisy.png -o out --alpha 9 --report index.html");
    let index = text(&folder, "index.html");
    let mut shown = pictures(&folder, &text(&folder, values(&index, "href")[0]));
    shown.push(pictures(&folder, &index).remove(0));
    assert!(shown.len() > 8);
    for picture in shown {
        let is_blank = |is_left: bool| {
            let half = picture.values().zip(0..).filter(|pair| (pair.1 % 60 < 30) == is_left);
            half.map(|pair| pair.0 as u8).collect::<std::collections::HashSet<_>>().len() == 1
        };
        assert!(is_blank(true) && !is_blank(false));
    }
}

#[test]
fn the_option_under_a_crop_gives_that_picture_in_the_whole() {
    let (folder, at) = (Folder::new(), sampler(&asset("coins.png")));
    let clean = draw((320, 20), Layout::Grey, SampleType::U8, |x, y, c| at(x % 300, y + 40, c));
    folder.save("wide.png", &add_noise(&clean, 15.0, 1).unwrap());
    folder.succeed("wide.png --prior dct --strength 0.8 --report page.html");
    let html = text(&folder, "page.html");
    assert_eq!(options(&html)[1..3], ["--strength 0.56", "--strength 0.8"]);
    assert!(html.contains("crop, with") && !html.contains("as a guide"));

    folder.succeed("wide.png --prior dct --strength 0.56 -o weaker.png");
    let (shown, whole) =
        (sampler(&pictures(&folder, &html)[5]), sampler(&folder.image("weaker.png")));
    let is_at = |left: usize| {
        (0..176 * 20)
            .map(|i| (i % 176, i / 176))
            .all(|(x, y)| (shown(x, y, 0) - whole(left + x, y, 0)).abs() <= 1.0)
    };
    assert!((0..=320 - 176).any(is_at));
}

#[test]
fn a_linear_sky_shows_its_noise_and_keeps_its_stars() {
    let folder = Folder::new();
    let star = |x: usize, y: usize, _| {
        700.0 + 5e4 * (-((x.abs_diff(20).pow(2) + y.abs_diff(20).pow(2)) as f64) / 3.0).exp()
    };
    let sky = add_noise(&draw((48, 40), Layout::Grey, SampleType::F32, star), 5.0, 1).unwrap();
    folder.save("raw/sky.fits", &sky);
    // A mosaic has no trials of other rules, which would take most of the time.
    folder.succeed("raw -o out --alpha 1 --cfa RGGB --report index.html");
    let index = text(&folder, "index.html");
    let mut greys: Vec<_> = pictures(&folder, &index)[0].values().collect();
    greys.sort_by(f64::total_cmp);
    let [dark, light] = [1, 5].map(|sixth| greys[sixth * greys.len() / 6]);
    assert!(dark > 20.0 && light < 100.0 && light - dark > 12.0, "{dark} {light}");

    let page = text(&folder, values(&index, "href")[0]);
    let is_near = |(real, shown): (f64, &f64)| (real - shown).abs() < 0.1 + 0.002 * (real - 700.0);
    assert!(sky.values().zip(&samples(&folder, &page)[1]).all(is_near));
}

#[test]
fn a_long_series_of_volumes_is_shown_along_both_axes_within_bounds() {
    let (folder, frames) = (Folder::new(), 34);
    // Each sample tells its frame, its slice and its column.
    let sample = |i: usize| (100 * (i / 64 / 4) + 20 * (i / 64 % 4) + i % 8) as f32;
    let bytes: Vec<_> = (0..frames * 4 * 64).flat_map(|i| sample(i).to_le_bytes()).collect();
    folder.write("a.npy", npy_file("<f4", false, &format!("({frames}, 4, 8, 8)"), &bytes));
    folder.succeed("a.npy --axes TZYX --alpha 0 --report page.html");
    let html = text(&folder, "page.html");
    assert!(html.contains("Before and after: frame 18, slice 3<"));
    let [_, time, depth] = html.split("<section class=\"course\">").collect::<Vec<_>>()[..] else {
        panic!()
    };
    let names = values(time, "data-name");
    assert_eq!((names.len(), names[0], names[31]), (32, "frame 1 of 34", "frame 34 of 34"));
    let projections = samples(&folder, depth.split("<section>").nth(1).unwrap());
    let time = samples(&folder, time);
    let holds = |shown: &[f64], wanted: &dyn Fn(usize) -> usize, count: usize| {
        shown.len() == count && (0..count).all(|i| (shown[i] - wanted(i) as f64).abs() < 1.0)
    };
    assert!(holds(&time[62], &|i| 3340 + i % 8, 64));
    // After the planes: the middle row over time, and the brightest of each row through the depth.
    assert!(holds(&time[64], &|i| 100 * (i / 8) + 40 + i % 8, 8 * frames));
    assert!(holds(&projections[2], &|i| 1700 + 20 * (i / 8) + 7, 8 * 4));
    assert_eq!(html.matches("class=\"brightness\"").count(), 2);
}

#[test]
fn a_deconvolved_volume_says_what_was_done_and_what_is_not_shown() {
    let folder = Folder::new();
    let noisy: Vec<_> = folder.image("noisy.png").values().map(|value| value as u8).collect();
    folder.write("a.npy", npy_file("|u1", false, "(3, 16, 16)", &noisy[..3 * 256]));
    let command = "a.npy --axes ZYX --voxel 0.5,0.2,0.2 --psf confocal:1.2,500 --prior auto --alpha 2 \
                   --force --report page.html";
    let summary = folder.succeed(command).stderr;
    assert!(summary.contains("method: deconvolution in 3-D") && summary.contains("α 2, as given"));
    let html = text(&folder, "page.html");
    assert!(html.contains("Other strengths are not shown") && html.contains("--residual removed"));
    for words in ["confocal microscope of NA 1.2", "Poisson", "roughness", "set by hand: α = 2."] {
        assert!(methods(&html).contains(words), "{words}");
    }
    assert!(!methods(&html).contains("U-Net"));
    folder.succeed(&format!("{command} --residual removed.tif"));
    assert!(text(&folder, "page.html").contains("alt=\"What was removed\""));
}

#[test]
fn every_paper_that_a_page_can_cite_is_in_the_manual() {
    let manual = include_str!("../../docs/methods.md");
    let papers = include_str!("../../src/cli/report/papers.rs").split("r#\"").skip(1);
    let papers: Vec<_> = papers.map(|rest| rest.split("\"#").next().unwrap()).collect();
    assert!(papers.len() > 20);
    papers.iter().for_each(|paper| assert!(manual.contains(paper), "{paper}"));
}
