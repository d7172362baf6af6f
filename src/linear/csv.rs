//! Tables of numbers as people save them: with titles, headings, labels and decimal commas.

use super::Reading;

/// What programs write for a value that they lack. It is never a heading.
const MISSING: [&str; 10] =
    ["na", "n/a", "null", "none", "#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!"];

/// A line that is not blank.
struct Line {
    /// From 1.
    number: u64,
    fields: Vec<String>,
}

/// Returns the rows and columns, and the values. An error is a message.
pub(super) fn parse(bytes: &[u8], reading: &Reading) -> Result<(Vec<usize>, Vec<f64>), String> {
    if bytes.contains(&0) {
        return Err(
            "it is neither NPY nor plain text; save UTF-16 or a workbook as CSV in UTF-8".into()
        );
    }
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let text = text.trim_start_matches('\u{feff}');
    let mut lines = split(text, separator(text, reading))?;
    if !reading.has_decimal_commas && is_one_column_of_decimals(&lines, text) {
        lines = split(text, b';')?;
    }
    let last = lines.last().ok_or("it holds no numbers")?;
    let width = last.fields.len();
    let (headings, rows) =
        lines.split_at(lines.iter().take_while(|line| is_heading(line, width)).count());
    if rows.is_empty() {
        return Err(format!("line {} is not a row of numbers", last.number));
    }
    if let Some(odd) = rows.iter().find(|row| row.fields.len() != rows[0].fields.len()) {
        let counts =
            [&rows[0], odd].map(|row| format!("line {} has {}", row.number, row.fields.len()));
        return Err(format!(
            "its rows differ in length: {} value(s), and {}; if commas are decimal marks, pass --decimal-comma",
            counts[0], counts[1]
        ));
    }

    let names = headings.last().map_or(&[][..], |line| &line.fields);
    // Data frames save their index under an empty heading.
    let has_index = names.len() == width && names[0].is_empty();
    let has_labels = width > 1 && (has_index || rows.iter().all(|row| is_label(&row.fields[0])));
    let columns = match &reading.column {
        Some(wanted) => column(wanted, names, width).map(|column| column..column + 1)?,
        None => usize::from(has_labels)..width,
    };
    let cells = || {
        rows.iter()
            .flat_map(|row| row.fields[columns.clone()].iter().map(move |cell| (row.number, cell)))
    };
    let with_commas = || cells().filter(|cell| cell.1.contains(','));
    if let Some((line, cell)) = with_commas().next() {
        let may_group =
            separator(text, reading) != b';' && with_commas().all(|cell| is_grouped(cell.1));
        if !reading.has_decimal_commas && may_group {
            return Err(format!(
                "line {line}: the comma in \"{cell}\" may mark decimals or thousands; pass --decimal-comma, or save it without grouping"
            ));
        }
        if let Some((line, cell)) = cells().find(|cell| cell.1.contains('.')) {
            return Err(format!(
                "line {line}: \"{cell}\" has a point, but decimal commas are used; save it without grouping"
            ));
        }
    }
    let value = |(line, cell): (u64, &String)| match number(cell) {
        Some(value) if value.is_finite() => Ok(value),
        _ if cell.is_empty() => Err(format!("line {line} has an empty cell")),
        _ => Err(format!(
            "line {line}: \"{}\" is not a finite number",
            cell.chars().take(40).collect::<String>()
        )),
    };
    Ok((vec![rows.len(), columns.len()], cells().map(value).collect::<Result<_, _>>()?))
}

/// Judged by the last line, since titles come first and may hold anything.
fn separator(text: &str, reading: &Reading) -> u8 {
    let last = text.lines().rfind(|line| !line.starts_with('#') && line.contains(char::is_numeric));
    let last = last.unwrap_or_default().trim();
    match [';', '\t', ',', ' ']
        .into_iter()
        .filter(|&mark| mark != ',' || !reading.has_decimal_commas)
        .find(|&mark| last.contains(mark))
    {
        Some(mark) => mark as u8,
        None if reading.has_decimal_commas => b';',
        None => b',',
    }
}

fn split(text: &str, separator: u8) -> Result<Vec<Line>, String> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    // Numbers are in lines of their own, so an odd quote in a title must not swallow them.
    let mut parser =
        builder.quoting(text.matches('"').count().is_multiple_of(2)).from_reader(text.as_bytes());
    let (mut lines, mut record) = (Vec::new(), csv::StringRecord::new());
    while parser.read_record(&mut record).map_err(|error| error.to_string())? {
        let fields =
            record.iter().map(str::trim).filter(|field| separator != b' ' || !field.is_empty());
        let mut fields: Vec<String> = fields.map(Into::into).collect();
        while fields.pop_if(|field| field.is_empty()).is_some() {}
        let end = parser.position();
        let number = end.line() - u64::from(text.as_bytes()[end.byte() as usize - 1] == b'\n');
        let is_comment = |first: &String| first.starts_with('#') && is_word(first);
        if !fields.first().is_none_or(is_comment) {
            lines.push(Line { number, fields });
        }
    }
    Ok(lines)
}

/// One column of decimal commas reads as two of integers, but no integer is written as 05 or -0.
fn is_one_column_of_decimals(lines: &[Line], text: &str) -> bool {
    let rows =
        || lines.iter().map(|line| &line.fields[..]).skip_while(|row| number(&row[0]).is_none());
    let is_halves = |row: &[String]| row.len() <= 2 && row.iter().all(|cell| !cell.contains('.'));
    let is_telling = |row: &[String]| matches!(row, [whole, rest] if whole == "-0" || (rest.len() > 1 && rest.starts_with('0')));
    separator(text, &Reading::default()) == b',' && rows().all(is_halves) && rows().any(is_telling)
}

fn number(cell: &str) -> Option<f64> {
    cell.parse().ok().or_else(|| cell.replace(',', ".").replace('−', "-").parse().ok())
}

/// Text that is neither a number, nor a missing one, nor a mistyped one.
fn is_word(cell: &str) -> bool {
    let starts_as_number = cell.starts_with(|c: char| c.is_ascii_digit() || "+-−.".contains(c));
    number(cell).is_none()
        && !MISSING.contains(&&*cell.to_lowercase())
        && (!starts_as_number || cell.contains(' '))
}

/// A name, a date or a time.
fn is_label(cell: &str) -> bool {
    let parts: Vec<_> = cell.split(['-', '/', '.']).map(str::len).collect();
    let is_date = matches!(parts[..], [1 | 2 | 4, 1 | 2, 1 | 2 | 4]) && number(cell).is_none();
    !cell.is_empty() && (is_word(cell) || is_date || cell.contains(':'))
}

fn is_heading(line: &Line, width: usize) -> bool {
    let (first, rest) = (&line.fields[0], &line.fields[1..]);
    // A data frame numbers the columns that have no names.
    let is_numbered =
        first.is_empty() && rest.iter().zip(0..).all(|(cell, n)| cell.parse() == Ok(n));
    match line.fields.len() == width {
        true => is_numbered || line.fields.iter().all(|cell| is_word(cell)),
        false => is_word(first) || is_label(first),
    }
}

/// Whether it reads as 1,234 does.
fn is_grouped(cell: &str) -> bool {
    let (whole, rest) = cell.trim_start_matches('-').split_once(',').unwrap_or_default();
    (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
}

fn column(wanted: &str, names: &[String], width: usize) -> Result<usize, String> {
    let by_number = wanted.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    let found = by_number.or_else(|| names.iter().position(|name| name == wanted));
    found.filter(|&column| column < width).ok_or_else(|| {
        let names =
            if names.len() == width { format!(": {}", names.join(", ")) } else { String::new() };
        format!("it has no column \"{wanted}\", but {width} column(s){names}")
    })
}
