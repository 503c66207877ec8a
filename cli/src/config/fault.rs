//! A mistake in a config file, shown at its line.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report};
use postern_domain::base::invalid::Invalid;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Fault {
    file: String,
    line: usize,
    field: String,
    problem: String,
    remedy: String,
    #[serde(skip)]
    text: String,
    #[serde(skip)]
    span: Range<usize>,
}

#[derive(Debug, Serialize, thiserror::Error)]
pub struct Faults(pub Vec<Fault>);

impl Fault {
    pub fn new(path: &Path, text: &str, span: Range<usize>, Invalid { field, problem, remedy }: Invalid) -> Self {
        let line = 1 + text.bytes().take(span.start).filter(|byte| *byte == b'\n').count();
        Self { file: path.display().to_string(), line, field, problem, remedy, text: text.to_owned(), span }
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let handler =
            GraphicalReportHandler::new_themed(GraphicalTheme::default()).with_context_lines(1).with_wrap_lines(false);
        let plural = if self.0.len() == 1 { "" } else { "s" };
        writeln!(f, "the config has {} mistake{plural}", self.0.len())?;
        for fault in &self.0 {
            let field = if fault.field.is_empty() { String::new() } else { format!("`{}`: ", fault.field) };
            // Drawing the source takes about a second for each megabyte of a line, so a file with a very long line gets
            // a plain message.
            if fault.text.lines().any(|line| line.len() > 10_000) {
                writeln!(f, "{}:{}: {field}{}; {}", fault.file, fault.line, fault.problem, fault.remedy)?;
                continue;
            }
            let diagnostic = MietteDiagnostic::new(format!("{field}{}", fault.problem))
                .with_label(LabeledSpan::underline(fault.span.clone()))
                .with_help(&fault.remedy);
            let report = Report::new(diagnostic).with_source_code(NamedSource::new(&fault.file, fault.text.clone()));
            writeln!(f)?;
            handler.render_report(f, report.as_ref())?;
        }
        Ok(())
    }
}
