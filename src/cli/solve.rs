//! The `solve` command: reading the vectors, and writing their solutions in the same layout.

mod args;
mod results;
mod tables;

pub use args::Args;
pub use results::describe;
pub use tables::Tables;

use super::arrays::Arrays;
use super::batch::Signals;
use super::outputs::{Destination, Guard, is_done};
use super::{UsageError, json};
use anyhow::{Context, Result, bail, ensure};
use denoise_image::Engine;
use denoise_image::learn::Model;
use denoise_image::linear::{Array, Matrix, Reading, Solution, System};
use results::Done;
use std::borrow::Borrow;
use std::path::Path;
use std::time::Instant;

pub fn run(args: &Args) -> Result<()> {
    Signals::catch()?;
    let start = Instant::now();
    let output = args.output()?;
    let destination = Destination::File(&output);
    let companions = [&args.matrix, &args.reference, &args.model];
    destination.plan(std::slice::from_ref(&args.input), &companions, None)?;
    let sources = companions.into_iter().flatten().chain([&args.input]);
    let guard = Guard::new(args.force, args.skip_existing, sources);
    let result = match args.skip_existing && is_done(&output) {
        true => Ok(None),
        false => destination
            .prepare(&output, &guard)
            .and_then(|()| solve_and_write(args, &output, &guard)),
    };
    let seconds = start.elapsed().as_secs_f64();
    if args.json {
        json::print(&describe(args, &output, &result, seconds))?;
    }
    results::summarise(args, &output, result?.as_ref(), seconds);
    Ok(())
}

/// `None` if another run has written the output meanwhile.
fn solve_and_write(args: &Args, output: &Path, guard: &Guard) -> Result<Option<Done>> {
    let open = || args.adapter.as_deref().map_or_else(Engine::new, Engine::with_adapter);
    let done = solve(args, &Arrays::default(), open)?;
    let write = |safe: &_| Array::write_with(output, &done.shape, &done.values(), safe);
    Ok(guard.write(output, write)?.then_some(done))
}

/// `open` is called once the inputs have been checked.
pub fn solve<E: Borrow<Engine>>(
    args: &Args,
    arrays: &Arrays,
    open: impl FnOnce() -> denoise_image::Result<E>,
) -> Result<Done> {
    let plain = Reading { column: None, has_decimal_commas: args.decimal_comma };
    let model = args.model.as_ref().map(Model::load).transpose()?;
    args.check(model.as_ref())?;
    let mut tables = Tables::with_flags(arrays);
    let input = tables.read(&args.input, &Reading { column: args.column.clone(), ..plain })?;
    let matrix = args.matrix.as_deref().map(|path| tables.read_matrix(path, &plain)).transpose()?;
    let system = matrix.map(System::dense).transpose()?;

    let expected = system.as_ref().map(|system| vec![system.equations()]);
    // A picture is one vector only to an operator. Its rows, end to end, are no signal.
    let is_operator = system.is_some() || matches!(model, Some(Model::Operator(_)));
    let of_model =
        model.as_ref().and_then(Model::data_shape).filter(|shape| is_operator || shape.len() == 1);
    let expected = of_model.or(expected.as_deref());
    let shape = input.shape.clone();
    let data =
        vectors(input, expected).with_context(|| format!("cannot use {}", args.input.display()))?;
    let read_reference = |path: &Path| -> Result<Matrix> {
        let reference = tables.read(path, &plain)?;
        let (count, length) = (data.rows(), reference.values.len());
        let fits = count == 1 || reference.shape[0] == count;
        ensure!(
            fits,
            "the reference {} needs a row for each of the {count} vectors",
            path.display()
        );
        Matrix::new(count, length / count, reference.values)
            .with_context(|| format!("cannot use {}", path.display()))
    };
    let reference = args.reference.as_deref().map(read_reference).transpose()?;
    let fault = "--decimal-comma has no effect, since no file is text";
    ensure!(tables.has_text || !args.decimal_comma, UsageError(fault.into()));
    let options = args.options().reference(reference.as_ref());
    options.check()?;

    let opened = open()?;
    let engine: &Engine = opened.borrow();
    let solutions = match &model {
        Some(model) => model.solve(engine, system.as_ref(), &data, &options, args.reconstruction()),
        None => system
            .unwrap_or_else(|| System::identity(data.columns()))
            .solve(engine, &data, &options),
    };
    let solutions = solutions.with_context(|| format!("cannot solve {}", args.input.display()))?;
    let length = solutions[0].x.len();
    if let Some(reference) = &reference {
        ensure!(
            reference.columns() == length,
            "the reference has {} values, but x has {length}",
            reference.columns()
        );
    }

    let shape = output_shape(&shape, &data, &solutions, model.as_ref());
    let adapter = engine.adapter().name.clone();
    Ok(Done { adapter, data, reference, solutions, shape, remarks: tables.remarks })
}

/// `expected` is the shape of one vector, if a matrix or a model sets it.
fn vectors(input: Array, expected: Option<&[usize]>) -> Result<Matrix> {
    if expected == Some(&input.shape) {
        return Ok(Matrix::new(1, input.values.len(), input.values)?);
    }
    let length = expected.map(|shape| shape.iter().product());
    match input.shape[..] {
        [_, 1] if length == Some(1) => return Ok(input.into_matrix()?),
        // The columns of a sheet are as likely to be times, or further signals.
        [rows, columns] if input.is_text && !input.is_vector() && length != Some(columns) => bail!(
            "it has {rows} rows and {columns} columns, where one row or one column is needed; choose \
             a column with --column, or pass --decimal-comma if its commas are decimal marks"
        ),
        [_, _, _, ..]
            if expected.is_none_or(|shape| shape.len() > 1 && shape != &input.shape[1..]) =>
        {
            bail!("its shape is {:?}, where one vector or one to a row is needed", input.shape)
        }
        _ => {}
    }
    Ok(input.into_vectors()?)
}

/// A row stays a row, a column a column, and a learned picture gets its own shape.
fn output_shape(
    input: &[usize],
    data: &Matrix,
    solutions: &[Solution],
    model: Option<&Model>,
) -> Vec<usize> {
    let (count, length) = (solutions.len(), solutions[0].x.len());
    let is_single = count == 1 && (input.len() == 1 || input[0] > 1);
    let is_flat = input.len() <= 2 && input.contains(&data.columns());
    match model {
        Some(Model::Operator(operator)) if !is_flat => {
            (!is_single).then_some(count).iter().chain(operator.shapes()[0]).copied().collect()
        }
        _ if length == data.columns() => input.into(),
        _ if is_single && input.len() == 2 && is_flat => vec![length, 1],
        _ if is_single => vec![length],
        _ => vec![count, length],
    }
}
