//! What all files of a run share, and solving one of them.

use super::args::RestoreArgs;
use super::arrays::Arrays;
use super::outputs::Destination;
use super::planes::{Outcome, Watcher};
use super::record::Done;
use super::sharing::Shared;
use super::{UsageError, files};
use anyhow::{Result, ensure};
use denoise_image::io::{Format, Metadata, Plane, Reading, Shelved, Stack};
use denoise_image::learn::Model;
use denoise_image::{
    Engine, Group, Image, Options, Planes, Progress, Psf, Sharing, StackCalibration, StackOptions,
    StackPsf,
};
use std::path::PathBuf;

/// What all files of a run have in common.
pub struct Run<'a> {
    pub args: &'a RestoreArgs,
    pub destination: Destination<'a>,
    references: Vec<Plane>,
    /// None, one for all planes, or one for each.
    pub masks: Vec<Plane>,
    pub psf: Option<Psf>,
    pub stack_psf: Option<StackPsf>,
    pub model: Option<Model>,
    pub shared: Option<Shared>,
    /// Set if the input is a part of a larger array.
    pub whole: Option<&'a StackCalibration>,
    arrays: Arrays,
}

impl<'a> Run<'a> {
    pub fn new(
        args: &'a RestoreArgs,
        destination: Destination<'a>,
        arrays: Arrays,
    ) -> Result<Self> {
        let read = |path: &Option<PathBuf>, reading| {
            path.as_ref().map(|path| args.files.read_companion(&arrays, path, &reading)).transpose()
        };
        let (psf, stack_psf) = args.blur.load(&arrays)?;
        let run = Self {
            args,
            destination,
            references: read(&args.reference, args.files.reading())?
                .map(|stack| stack.planes)
                .unwrap_or_default(),
            masks: read(&args.mask, Reading::default())?.map(files::upright).unwrap_or_default(),
            psf,
            stack_psf,
            model: args.model.model.as_ref().map(Model::load).transpose()?,
            shared: None,
            whole: None,
            arrays,
        };
        if let Some(Model::Operator(_)) = run.model {
            let unused = args.unused_by_operator();
            ensure!(
                unused.is_empty(),
                UsageError(format!("a learned operator takes no {}", unused.join(" or ")))
            );
        }
        args.check()?;
        let is_joint = run.stack_psf.is_some() || args.planes == Planes::Together;
        let fault =
            "a model works on single planes, so it takes no 3-D PSF and no --planes together";
        ensure!(!is_joint || run.model.is_none(), UsageError(fault.into()));
        let fault = "with a 3-D PSF each stack has its own α, so --share-alpha cannot apply";
        ensure!(run.stack_psf.is_none() || !args.batch.share_alpha, UsageError(fault.into()));
        run.stack_options().check()?;
        Ok(run)
    }

    pub fn mask(&self, plane: usize) -> Option<&Image> {
        self.masks.get(plane).or(self.masks.first()).map(|plane| &plane.image)
    }

    pub fn options(&self) -> Options<'_> {
        self.args.options().psf(self.psf.as_ref())
    }

    pub fn stack_options(&self) -> StackOptions<'_> {
        let planes = if self.model.is_some() { Planes::Apart } else { self.args.planes };
        StackOptions::from(self.options()).psf(&self.stack_psf).planes(planes).masks(&self.masks)
    }

    /// Puts the results into `stack`.
    pub fn solve(
        &self,
        engine: &mut Engine,
        stack: &mut Stack<Shelved>,
        format: Option<Format>,
        observer: &dyn Fn(Progress),
        wants_page: &dyn Fn(&Done) -> bool,
    ) -> Result<Outcome> {
        let find = |series, image: &Image, metadata: &Metadata| {
            self.shared.as_ref()?.find(self, series, image, metadata).cloned()
        };
        let sharing = match self {
            Self { whole: Some(whole), .. } => Sharing::Whole(whole),
            Self { shared: Some(_), .. } => Sharing::Given(&find),
            Self { model: Some(_), .. } => Sharing::None,
            _ => Sharing::Series,
        };
        let options = self.stack_options().format(format).sharing(sharing).observer(observer);
        let reread = self
            .args
            .reference
            .as_ref()
            .and_then(|path| files::read_like(&self.arrays, path, &self.references, stack));
        let options = options.references(reread.as_ref().unwrap_or(&self.references));

        let done = self.before_solving(stack, format);
        let (scores, exhibits) = Default::default();
        let mut watcher = Watcher { run: self, wants_page, done, scores, exhibits };
        let restored = engine
            .restore_stack_with(stack, &options, |engine, job| watcher.restore(engine, &job))?;

        let Watcher { mut done, scores, exhibits, .. } = watcher;
        // The library has added up the planes' warnings.
        done.warnings.retain(|known| restored.warnings.iter().all(|w| w.code() != known.code));
        restored.warnings.iter().for_each(|warning| done.warn(warning.code(), warning));
        for note in restored.psfs.iter().flat_map(|psf| psf.notes()) {
            done.warn(note.code(), note);
        }
        let channels =
            |Group { series, channels, .. }| channels.into_iter().map(move |c| (series, c));
        let done = Done {
            prior: restored.prior,
            rule: restored.rule,
            groups: restored
                .groups
                .iter()
                .flat_map(|g| vec![g.planes.clone(); g.channels.len()])
                .collect(),
            channels: restored.groups.into_iter().flat_map(channels).collect(),
            planes_together: restored.planes_together,
            volume_psfs: restored.psfs,
            missing: restored.missing,
            depth: restored.depth,
            flux_ratio: restored.flux_ratio,
            quality: scores.quality(),
            ..done
        };
        Ok(Outcome { done, residuals: restored.residuals, exhibits })
    }

    /// What is known from the file and the options alone.
    fn before_solving(&self, stack: &Stack<Shelved>, format: Option<Format>) -> Done {
        let metadata = &stack.metadata;
        let mut done = Done {
            planes: stack.planes.len(),
            axes: Some(metadata.axes().clone()),
            cfa: self.args.cfa_of(metadata),
            ..Done::default()
        };
        let left_out = format.map(|format| metadata.left_out(format)).unwrap_or_default();
        if !left_out.is_empty() {
            let parts = left_out.join(", and its ");
            done.warn("left-out", format!("the output lacks the input's {parts}"));
        }
        let stale = metadata.stale_extensions();
        if !stale.is_empty() && format == Some(Format::Fits) {
            let message = format!(
                "the errors in {} are those of the input, not the result",
                stale.join(", ")
            );
            done.warn("stale-errors", message);
        }
        self.psf.iter().flat_map(Psf::notes).for_each(|note| done.warn(note.code(), note));
        done
    }
}
