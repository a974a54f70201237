//! Figures in columns, for people to read.

use itertools::Itertools;

/// Lines up rows of equal length: names in the first column to the left, and figures to the right.
pub fn align(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths = (0..rows.first().map_or(0, Vec::len)).map(width).collect_vec();
    let pad = |(column, (cell, &width))| if column == 0 { format!("{cell:width$}") } else { format!("{cell:>width$}") };
    rows.iter().map(|row| row.iter().zip(&widths).enumerate().map(pad).join("  ").trim_end().to_owned()).join("\n")
}
