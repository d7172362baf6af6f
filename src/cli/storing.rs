//! Reading an input, and writing its results.

use super::args::RestoreArgs;
use super::outputs::{Destination, Guard, is_done};
use super::record::Done;
use super::restore::Run;
use super::{provenance, psf};
use anyhow::{Context, Result};
use denoise_image::SampleType;
use denoise_image::io::{Plane, Saving, Shelved, Stack};
use denoise_image::learn::Model;
use std::path::{Path, PathBuf};

impl RestoreArgs {
    /// The files that are read along with every input.
    pub fn companions(&self) -> [&Option<PathBuf>; 4] {
        [&self.reference, &self.mask, &self.blur.psf, &self.model.model]
    }

    /// For the files that are made from `inputs`.
    pub fn guard<'a>(&'a self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Guard {
        let sources = inputs.into_iter().chain(self.companions().into_iter().flatten());
        Guard::new(self.force, self.skip_existing, sources)
    }

    /// The options that name a further file to write, with that file.
    pub fn side_outputs(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let options = [("--residual", &self.residual), ("--save-psf", &self.save_psf)];
        options.into_iter().filter_map(|(option, path)| Some((option, path.as_deref()?)))
    }

    /// Whether `--skip-existing` applies to the input that has this output.
    pub fn skips(&self, output: &Path) -> bool {
        self.skip_existing && is_done(output) && self.side_outputs().all(|(_, path)| is_done(path))
    }
}

impl Run<'_> {
    /// Also checks that the result can be written, before any work is spent on it.
    pub fn read(&self, input: &Path, output: &Path, guard: &Guard) -> Result<Stack<Shelved>> {
        let args = self.args;
        let stack = args.files.read_input(input, output)?;
        // A learned operator decides the type and shape of its result.
        if !matches!(self.model, Some(Model::Operator(_))) {
            stack.check_writable(output, &args.files.saving()).with_context(|| failure(input))?;
        }
        if let Some(path) = &args.residual {
            stack.check_writable(path, &residual_saving())?;
        }
        for (_, path) in args.side_outputs() {
            Destination::File(path).prepare(path, guard)?;
        }
        self.destination.prepare(output, guard)?;
        Ok(stack)
    }

    /// Returns false if another run has written all of it meanwhile.
    pub fn write(
        &self,
        stack: &Stack<Shelved>,
        residuals: Vec<Plane<Shelved>>,
        done: &Done,
        output: &Path,
        guard: &Guard,
    ) -> Result<bool> {
        let history =
            |deed, path| provenance::history(deed, &self.args.normal_form(path), done, path);
        let write = |stack: &Stack<Shelved>, path: &Path, saving: Saving| {
            guard
                .write(path, |safeguards| stack.write(path, &saving.safeguards(safeguards.clone())))
        };
        let mut wrote_more = false;
        if let Some(path) = &self.args.save_psf {
            let saving = Saving::default().history(history("PSF of a run", path));
            wrote_more = write(&psf::used(done)?.into(), path, saving)?;
        }
        if let Some(path) = &self.args.residual {
            let residual = Stack { planes: residuals, metadata: stack.metadata.clone() };
            let saving = residual_saving().history(history("residual of a run", path));
            wrote_more |= write(&residual, path, saving)?;
        }
        let saving = self.args.files.saving().history(history(provenance::RESTORED, output));
        let saving = saving.depth(done.depth);
        Ok(write(stack, output, saving)? || wrote_more)
    }
}

pub fn failure(input: &Path) -> String {
    format!("cannot restore {}", input.display())
}

fn residual_saving() -> Saving {
    Saving::default().depth(SampleType::F32)
}
