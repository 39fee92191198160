//! Writes a page's charts, and gathers what its template needs to show them.

use super::writer::Writer;
use crate::report::site::chart::{Chart, data, svg};
use crate::support::exit::ExitError;
use serde::Serialize;
use serde_json::{Value, json};

const WIDE: i32 = 900;
/// Text in a wide chart would shrink to nothing on a phone.
const NARROW: i32 = 380;

/// The charts of one page.
#[derive(Default, Serialize)]
pub struct Figures {
    /// The JSON of each chart that was given to `source`.
    sources: Vec<String>,
}

impl Figures {
    /// Keeps the data of `chart` for the script, and returns its number.
    pub fn source(&mut self, chart: &Chart) -> Result<usize, ExitError> {
        self.sources.push(data(chart).map_err(ExitError::machine)?);
        Ok(self.sources.len() - 1)
    }
}

/// Draws `chart` into `charts/{name}.svg`. It is the chart of the `source`, or another view of that.
pub fn figure(writer: &Writer, name: &str, chart: &Chart, source: usize) -> Result<Value, ExitError> {
    let draw = |ending: &str, width: i32| {
        let path = format!("charts/{name}{ending}.svg");
        let (text, frame) =
            svg(chart, width).map_err(|error| ExitError::machine(format!("cannot draw {path}: {error}")))?;
        writer.folder.write(&path, &text).map(|()| json!({ "path": path, "frame": frame }))
    };
    let (wide, narrow) = (draw("", WIDE)?, draw("-narrow", NARROW)?);
    Ok(json!({
        "title": chart.title,
        "caption": chart.quantity.caption(),
        "setup": json!({ "source": source, "quantity": chart.quantity, "wide": wide["frame"], "narrow": narrow["frame"] }).to_string(),
        "wide": wide,
        "narrow": narrow,
    }))
}
