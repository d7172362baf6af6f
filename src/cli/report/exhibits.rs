//! What a page needs of a file, gathered as its planes pass by. Its size does not follow theirs.

use super::course::Course;
use super::exhibit::{Exhibit, volume_blur};
use super::methods::Methods;
use super::recipe::Recipe;
use super::subject::Subject;
use crate::cli::record::Done;
use crate::cli::restore::Run;
use crate::cli::terminal::words::series_name;
use anyhow::Result;
use denoise_image::io::{Axis, AxisKind};
use denoise_image::{Engine, PlaneJob, Restored};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const SHOWN_SERIES: usize = 4;
/// In all the planes that a page's sliders show of the input. The result has as many.
const SLIDER_SAMPLES: usize = 3 << 20;

#[derive(Default)]
pub struct Exhibits {
    series: BTreeMap<usize, Series>,
    /// How many the file has.
    series_count: usize,
    has_page: bool,
    recipe: Option<Recipe>,
}

struct Series {
    /// Along z and time, the outer one first.
    courses: Vec<Course>,
    /// Whether the file's axes describe its planes. If not, their number is only bounded.
    is_regular: bool,
    planes_seen: usize,
    /// With the words for its place.
    middle: Option<(Exhibit, String)>,
}

impl Exhibits {
    /// The planes of each series come in rising order.
    pub fn add(
        &mut self,
        engine: &mut Engine,
        run: &Run,
        job: &PlaneJob,
        restored: &Restored,
        wants_page: impl Fn() -> bool,
    ) -> Result<()> {
        self.recipe.get_or_insert_with(|| Recipe::new(run, job)).note(job);
        self.series_count = self.series_count.max(job.series + 1);
        if job.series >= SHOWN_SERIES {
            return Ok(());
        }
        let series = self.series.entry(job.series).or_insert_with(|| Series::new(job));
        let places = series.next_places();
        let off_middle = |axis: usize| places[axis] != series.courses[axis].length / 2;
        let off_middle: Vec<_> = (0..places.len()).filter(|&axis| off_middle(axis)).collect();
        // A learned operator's result may have another shape.
        if job.image.shape() == restored.image.shape() {
            for (axis, course) in series.courses.iter_mut().enumerate() {
                let is_shown = off_middle.iter().all(|&other| other == axis);
                course.add(places[axis], is_shown, job, restored)?;
            }
        }
        let is_middle = if series.is_regular { off_middle.is_empty() } else { job.is_middle };
        if is_middle && (self.has_page || wants_page()) {
            self.has_page = true;
            let words = series.courses.iter().zip(places).map(|(course, at)| course.name_of(at));
            let words = words.collect::<Vec<_>>().join(", ");
            let exhibit = Exhibit::new(engine, &Subject::new(run, job, restored)?)?;
            series.middle = Some((exhibit, words));
        }
        Ok(())
    }

    /// `None` if the file has no page.
    pub fn thumbnail(&self) -> Option<&str> {
        self.series.values().find_map(|series| Some(&*series.middle.as_ref()?.0.thumbnail))
    }

    /// One for each series that is shown.
    pub fn sections(&self, done: &Done) -> Result<Vec<Value>> {
        let mut sections = Vec::new();
        for (&number, series) in &self.series {
            let Some((exhibit, place)) = &series.middle else { continue };
            let courses = series.courses.iter().filter_map(|course| course.section().transpose());
            let volume_psf = done
                .volume_psfs
                .get(number)
                .filter(|_| done.volume_psfs.len() == self.series_count);
            let mut section = json!(exhibit);
            section["title"] = json!((self.series_count > 1).then(|| series_name(done, number)));
            section["place"] = json!((series.planes_seen > 1).then_some(place));
            section["courses"] = courses.collect::<Result<_>>()?;
            if let Some(psf) = volume_psf {
                section["psf"] = volume_blur(psf)?;
            }
            sections.push(section);
        }
        Ok(sections)
    }

    pub fn unshown(&self, done: &Done) -> Option<String> {
        let (last, count) = (series_name(done, SHOWN_SERIES - 1), self.series_count);
        (count > SHOWN_SERIES).then(|| format!("This page ends with {last} of {count}."))
    }

    pub fn methods(&self, done: &Done) -> Option<Methods> {
        self.recipe.as_ref().map(|recipe| Methods::new(recipe, done))
    }
}

impl Series {
    fn new(job: &PlaneJob) -> Self {
        let (axes, planes) = (job.metadata.axes(), job.progress[1]);
        let length_of = |kinds: &[AxisKind]| -> usize {
            axes.iter().filter(|axis| kinds.contains(&axis.kind)).map(|axis| axis.length).product()
        };
        let (length, series) =
            (length_of(&[AxisKind::Z, AxisKind::T]), length_of(&[AxisKind::C, AxisKind::Q]));
        // Three channels may be solved as the colours of one series.
        let is_regular = planes == length * series || (series, planes) == (3, length);
        let is_long =
            |axis: &&Axis| matches!(axis.kind, AxisKind::Z | AxisKind::T) && axis.length > 1;
        let courses = match is_regular {
            true => {
                let long = || axes.iter().filter(is_long);
                let shares = (planes / length).min(SHOWN_SERIES) * long().count();
                long().map(|axis| Course::along(axis, axes, SLIDER_SAMPLES / shares)).collect()
            }
            false => vec![Course::of_pages(planes, SLIDER_SAMPLES / SHOWN_SERIES)],
        };
        Self { courses, is_regular, planes_seen: 0, middle: None }
    }

    /// Where the plane that has come lies on each course.
    fn next_places(&mut self) -> Vec<usize> {
        let (mut rest, mut places) = (self.planes_seen, vec![0; self.courses.len()]);
        for (place, course) in places.iter_mut().zip(&self.courses).rev() {
            (*place, rest) = (rest % course.length, rest / course.length);
        }
        self.planes_seen += 1;
        places
    }
}
